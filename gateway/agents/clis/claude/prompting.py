"""Reaches a Claude Code that runs outside tmux: a prompt by its messaging socket, an interrupt by its hooks."""

import asyncio
import hashlib
import json
import os
import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from gateway.agents import stop_requests, transcripts
from gateway.agents.clis.claude.session_files import status_file, status_stem
from gateway.agents.live import Desk
from gateway.agents.terminal.sender import TmuxSender
from host.desk.ask_service import Answerer
from host.desk.asks import records as asks
from host.desk.asks.records import AskState
from host.desk.asks.steps import INTERRUPTED
from host.desk.prompts import records as prompts
from host.desk.prompts import timing
from host.desk.prompts.records import Prompt
from host.desk.prompts.senders import Delivery
from host.desk.sessions import copies
from host.desk.sessions import records as sessions
from host.desk.sessions.records import Session
from host.desk.sessions.states import Signal, State
from host.store.sql import Tx

PEER_PROTOCOL = 1
LOOK_EVERY_S = 0.1
TAKEN_WITHIN_S = 15
NEXT_TOOL_WITHIN_S = 60
TELL_AFTER_S = 3
USE_TMUX = "start `claude` inside tmux next time"
AS_A_TEAMMATE = (
    "Outside tmux, Claude Code takes it as a teammate's request and not as your own word, so it approves nothing."
)
NO_SOCKET = Delivery("failed", f"It runs outside tmux and has no messaging socket that Andon knows; {USE_TMUX}.")
IN_A_MENU = Delivery("queued", "It is queued until the dialog or the menu in its terminal is closed.")
NOT_TAKEN = Delivery(
    "failed",
    "It went to Claude Code's messaging socket, but no turn began. One that bypasses permissions holds a teammate's"
    f" request for you to accept in its terminal, so it may yet arrive; {USE_TMUX}.",
)
AT_NEXT_TOOL = "Outside tmux, Claude Code can be stopped only at its next tool call. Andon is waiting for that."


@dataclass(frozen=True)
class _Inbox:
    path: str
    token: str = field(repr=False)
    status: object


@dataclass(frozen=True)
class SocketSender:
    desk: Desk
    tmux: TmuxSender

    async def reaches(self, session: Session, prompt: Prompt) -> bool:
        return prompt.kind == "prompt" and not await self.tmux.is_in_tmux(session)

    async def obstacle(self, session: Session, prompt: Prompt) -> Delivery | None:
        if not (inbox := self._inbox(session)):
            return NO_SOCKET
        if inbox.status == "waiting":
            return IN_A_MENU
        return timing.BEHIND_TURN if inbox.status == "busy" and not session.background else None

    async def send(self, session: Session, prompt: Prompt) -> Delivery:
        if not (inbox := self._inbox(session)):
            return NO_SOCKET
        try:
            _, writer = await asyncio.open_unix_connection(inbox.path)
        except OSError:
            return NO_SOCKET
        frames = [
            {"type": "auth", "token": inbox.token},
            {"type": "user", "message": {"role": "user", "content": prompt.text}},
        ]
        writer.write("".join(json.dumps(frame) + "\n" for frame in frames).encode())
        with closing(writer):  # the socket gives no receipt
            store = self.desk.sessions.store
            has_begun = await store.wait_until(
                lambda: self._has_begun(session, prompt), bool, TAKEN_WITHIN_S, subject=session.id
            )
        return Delivery("delivered", f"It began a turn. {AS_A_TEAMMATE}") if has_begun else NOT_TAKEN

    def _has_begun(self, session: Session, prompt: Prompt) -> bool:
        now = sessions.by_id(self.desk.sessions.store, session.id)
        return now.state is not State.OFFLINE and (now.reported_at or 0) > (prompt.sent_at or 0)

    def _inbox(self, session: Session) -> _Inbox | None:
        """As its other sessions find it. The token is read for each prompt, and kept nowhere."""
        if not (session.transcript and session.pid and session.has_live_process(self.desk.probe.birth_of)):
            return None
        match status_file(session):
            case {"messagingSocketPath": str(path), "status": status, **said}:
                stem = status_stem(session.transcript, session.pid)
                key = transcripts.document(f"{stem}.{hashlib.sha256(os.fsencode(path)).hexdigest()}.key") or {}
                if said.get("peerProtocol") == PEER_PROTOCOL and "peerToken" in key and Path(path).is_socket():
                    return _Inbox(path, key["peerToken"], status)
        return None


@dataclass(frozen=True)
class HookStopper:
    desk: Desk
    tmux: TmuxSender

    async def reaches(self, session: Session, prompt: Prompt) -> bool:
        return (
            prompt.kind == "interrupt" and session.reported_at is not None and not await self.tmux.is_in_tmux(session)
        )

    async def obstacle(self, session: Session, prompt: Prompt) -> Delivery | None:
        if session.state is State.WAITING and not asks.open_asks(self.desk.sessions.store, session.id):
            return Delivery("failed", f"It waits at a dialog that only its keyboard can close; {USE_TMUX}.")
        return None

    async def send(self, session: Session, prompt: Prompt) -> Delivery:
        store = self.desk.sessions.store
        pid = session.pid if copies.others(store, session, store.clock()) else None
        request = Path(stop_requests.path_of(str(self.desk.home.root), session.agent, session.own_id, pid))
        request.parent.mkdir(exist_ok=True)
        request.write_bytes(b"")
        try:
            return await self._await_stop(session, prompt, request)
        finally:
            request.unlink(missing_ok=True)

    async def _await_stop(self, session: Session, prompt: Prompt, request: Path) -> Delivery:
        store, began, is_told = self.desk.sessions.store, time.monotonic(), False
        while (waited_s := time.monotonic() - began) < NEXT_TOOL_WITHIN_S:
            request.touch()
            if timing.is_at_rest(now := sessions.by_id(store, session.id)) and now.since > (prompt.sent_at or 0):
                if request.stat().st_size:
                    return Delivery("delivered", "The turn was stopped at a tool call, which did not run.")
                return Delivery("failed", "The turn ended by itself before it called another tool.")
            if asks.open_asks(store, session.id):
                await store.write(lambda tx: self._end_holds(tx, prompt))
            elif not is_told and waited_s > TELL_AFTER_S:
                is_told = bool(await store.write(lambda tx: prompts.move(tx, prompt.id, "sending", AT_NEXT_TOOL)))
            await asyncio.sleep(LOOK_EVERY_S)
        if request.stat().st_size:
            return Delivery("failed", "A tool call was refused, but the turn was not seen to end. Look at the session.")
        return Delivery("failed", f"It called no tool within {NEXT_TOOL_WITHIN_S} s, so its turn goes on; {USE_TMUX}.")

    def _end_holds(self, tx: Tx, prompt: Prompt) -> None:
        """A hook that holds a request looks for the stop once its ask has closed."""
        by, reason = Answerer(prompt.who, prompt.door), INTERRUPTED
        for ask in asks.open_asks(tx, prompt.session_id):
            self.desk.asks.close(
                tx, ask, AskState.WITHDRAWN, Signal.ASKED, f"is withdrawn: {reason}", reason=reason, **vars(by)
            )
