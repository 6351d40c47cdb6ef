"""The way into a session that every CLI with an input box has: typing into its tmux pane."""

from contextlib import suppress
from dataclasses import dataclass

import psutil

from gateway.agents.context import tmux_fields
from gateway.agents.declaration import InputBox
from gateway.agents.live import Desk
from gateway.agents.terminal.pane import AgentPane
from gateway.agents.terminal.typist import STOPPED, Typist
from host.base.errors import Unavailable
from host.desk.asks import records as asks
from host.desk.prompts import timing
from host.desk.prompts.records import Prompt
from host.desk.prompts.senders import Delivery
from host.desk.sessions import records
from host.desk.sessions.records import Session
from host.desk.sessions.states import Signal, State
from host.store.sql import Tx

# Long enough for a person who has just stopped a turn to begin their own next prompt.
KEYBOARD_QUIET_S = 5
NOT_IN_TMUX = Delivery(
    "failed", "This session does not run in tmux, and its CLI has no other way in; start it in tmux next time."
)
NOT_IN_FRONT = Delivery("failed", "Its terminal now belongs to another session, so nothing was typed.")


@dataclass(frozen=True)
class TmuxSender:
    """It goes last in a CLI's list, as it takes every session and tells the owner of one outside tmux what to do."""

    desk: Desk
    box: InputBox

    async def reaches(self, session: Session, prompt: Prompt) -> bool:
        return True

    async def obstacle(self, session: Session, prompt: Prompt) -> Delivery | None:
        if isinstance(typist := self._typist(session), Delivery):
            return typist
        try:
            if prompt.kind == "interrupt":
                return await typist.stop_obstacle(self._is_working(session), self._is_at_dialog(session))
            return await typist.obstacle(prompt.text) or (None if self._is_resting(session) else timing.BEHIND_TURN)
        except Unavailable as error:
            return Delivery("failed", f"Nothing was typed: {error}.")

    async def send(self, session: Session, prompt: Prompt) -> Delivery:
        if isinstance(typist := self._typist(session), Delivery):
            return typist
        if prompt.kind == "interrupt":
            outcome = await typist.stop(lambda: self._is_working(session), self._is_at_dialog(session))
            if outcome is STOPPED:
                with suppress(Unavailable):  # the turn has stopped all the same
                    await self.desk.sessions.store.write(lambda tx: self._note_stop(tx, session))
            return outcome
        return await typist.enter(
            prompt.text, lambda: self._is_resting(session), lambda: self._has_begun(session, prompt)
        )

    async def is_in_tmux(self, session: Session) -> bool:
        """A program that was started from a pane, such as an editor, passes the pane's name on to its own terminals."""
        typist = self._typist(session)
        try:
            return await typist.is_in_pane() if isinstance(typist, Typist) else typist is not NOT_IN_TMUX
        except Unavailable:
            return True  # `obstacle` tells the owner

    def _note_stop(self, tx: Tx, before: Session) -> None:
        """Few CLIs fire a hook for it. One that has, or that holds an ask, knows better."""
        session = records.by_id(tx, before.id)
        if session.reported_at == before.reported_at and not asks.open_asks(tx, session.id):
            records.signal(tx, session, Signal.INTERRUPTED, "you interrupted it", self.desk.sessions.settings)

    def _typist(self, session: Session) -> Typist | Delivery:
        pane, pid = pane_of(session), session.pid
        if not (pane and pid):
            return NOT_IN_TMUX
        if self._is_behind_another(session, pane):
            return NOT_IN_FRONT
        return Typist(pane, self.box, pid, lambda: session.has_live_process(self.desk.probe.birth_of), KEYBOARD_QUIET_S)

    def _is_behind_another(self, session: Session, pane: AgentPane) -> bool:
        """The box on the screen may be that of a later conversation, or of the agent that started this one."""
        where = "slot NOTNULL AND state != 'offline' AND id != ? AND host = ? AND tmux_socket = ? AND tmux_pane = ?"
        others = records.select(self.desk.sessions.store, where, session.id, session.host, pane.socket, pane.id)
        starters = set()
        with suppress(psutil.Error):
            starters = {parent.pid for parent in psutil.Process(session.pid).parents()} if others else set()
        return any(
            other.pid in starters
            or (other.pid == session.pid and (other.reported_at or 0) > (session.reported_at or 0))
            for other in others
        )

    def _is_resting(self, session: Session) -> bool:
        """As its hooks and its own files say now. Where they know nothing, the screen alone decides."""
        session = records.by_id(self.desk.sessions.store, session.id)
        status = self.desk.asks.files.status(session)
        if status and status.state in (State.WORKING, State.WAITING) and status.since > session.since:
            return session.background and status.state is State.WORKING
        return session.reported_at is None or session.state is State.STALE or timing.is_at_rest(session)

    def _has_begun(self, session: Session, prompt: Prompt) -> bool:
        """By its process, since some CLIs name a session only at its first prompt."""
        query = "SELECT 1 FROM sessions WHERE slot NOTNULL AND pid = ? AND state != 'offline' AND reported_at > ?"
        status = self.desk.asks.files.status(session)
        is_reported = self.desk.sessions.store.value(query, session.pid, prompt.sent_at)
        return bool(is_reported or (status and status.since > (prompt.sent_at or 0)))

    def _is_working(self, session: Session) -> bool:
        """Its light alone is no reason for a key: it stays blue for a moment after Esc at the keyboard."""
        status = self.desk.asks.files.status(session)
        return bool(status and status.state in (State.WORKING, State.WAITING))

    def _is_at_dialog(self, session: Session) -> bool:
        status = self.desk.asks.files.status(session)
        if status and (status.state is State.WAITING or status.since > session.since):
            return status.state is State.WAITING
        return session.is_at_dialog


def pane_of(session: Session) -> AgentPane | None:
    """Its hooks name it. For a session that has yet to report, the environment of its process does."""
    socket, pane = session.tmux_socket, session.tmux_pane
    if session.reported_at is None and session.pid:
        with suppress(psutil.Error):
            named = tmux_fields(psutil.Process(session.pid).environ())
            socket, pane = named.get("tmux_socket"), named.get("tmux_pane")
    return AgentPane(socket, pane) if socket and pane else None
