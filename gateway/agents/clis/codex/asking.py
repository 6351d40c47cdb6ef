"""Keeps a session's asks equal to what its threads wait for, and carries each answer to its own request, once."""

import logging
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic import ValidationError

from gateway.agents import translator, wording
from gateway.agents.clis.codex import offers, plan_dialog, turns
from gateway.agents.clis.codex.connection import Connection
from gateway.agents.clis.codex.offers import REF_PREFIX, Offer
from gateway.agents.clis.codex.places import AGENT
from gateway.agents.clis.codex.protocol import Message, Refused
from gateway.agents.clis.codex.threads import Thread
from gateway.agents.clis.codex.turns import Ending
from gateway.agents.live import Desk
from gateway.agents.translator import DECIDED, Decision, Json, digest
from host.base.errors import Conflict
from host.base.limits import MAX_NAME_CHARS, WHILE_IT_WAITS_S
from host.desk.ask_request import AskRequest
from host.desk.ask_service import Asks
from host.desk.asks import exact, records
from host.desk.asks.records import Ask, AskState
from host.desk.sessions import records as sessions
from host.desk.sessions.records import Session
from host.desk.sessions.states import Signal, State
from host.store.sql import Tx

# The daemon replays a thread's requests just after it has answered a subscription.
REPLAY_S = 3.0
# A hook may withdraw an ask a moment before the daemon says that its request is over.
REOPEN_AFTER_S = 1.0
MAX_REOPENINGS = 10
MAX_QUOTED_CHARS = 200
IMPLEMENT = "Implement the plan."  # what its own dialog sends
Send = Callable[[Decision, str | None], Awaitable[None]]  # with the words that the person added
log = logging.getLogger(__name__)


@dataclass
class Asking:
    desk: Desk
    connection: Connection
    socket: str
    _offers: dict[str, Offer | None] = field(default_factory=dict)  # these two by ref
    _answered: set[str] = field(default_factory=set)
    is_unsettled: bool = False  # whether time alone will change something

    async def sync(self, session: Session, threads: list[Thread], ending: Ending | None) -> None:
        self.is_unsettled = False
        waiting = {
            offers.ref_of(request): (thread, request)
            for thread in threads
            if thread.subscribed_at
            for request in thread.requests.values()
        }
        plan_ref = REF_PREFIX + digest(session.session, ending.turn.id) if ending and ending.plan else None
        await self._withdraw_others(session, threads, {*waiting, plan_ref})
        self._offers = {ref: offer for ref, offer in self._offers.items() if ref in waiting}
        self._answered &= {*waiting, plan_ref}
        if self.desk.asks.settings.hold_s.get(AGENT) == 0:
            return
        for ref, (thread, request) in waiting.items():
            if ref not in self._offers:
                self._offers[ref] = await self._offer_for(session, thread, request)
            if (offer := self._offers[ref]) and request in thread.requests.values():
                await self._advance(session, offer.ask, thread.id, partial(self._reply, thread, request, offer))
        # An idle one was resumed long after its plan, or its owner has turned that down.
        if ending and ending.plan and plan_ref and session.state is not State.IDLE:
            ask = translator.Ask("plan", wording.plan(ending.plan), plan_ref)
            await self._advance(session, ask, session.session, partial(self._follow_plan, session, ending))

    async def _withdraw_others(self, session: Session, threads: list[Thread], refs: Collection[str | None]) -> None:
        over = [ask for ask in own_asks(self.desk.asks, session) if ask.ref not in refs]
        if any(thread.is_waiting and time.monotonic() - (thread.subscribed_at or 0) < REPLAY_S for thread in threads):
            # One from before a restart may yet be replayed.
            self.is_unsettled = any(ask.ref not in self._offers for ask in over)
            over = [ask for ask in over if ask.ref in self._offers]
        if over:
            reason = "it was answered at the keyboard, or its turn ended"
            await self.desk.asks.store.write(lambda tx: withdraw(tx, self.desk.asks, over, Signal.ANSWERED, reason))

    async def _offer_for(self, session: Session, thread: Thread, request: Message) -> Offer | None:
        changes = None
        if request.method == offers.FILE_CHANGE:
            changes = await turns.changes_of(self.socket, thread.id, (request.params or {}).get("itemId"))
        return offers.offer_for(request, session.cwd or "", changes)

    async def _advance(self, session: Session, asked: translator.Ask, thread: str, send: Send) -> None:
        store = self.desk.asks.store
        earlier = records.select(store, "session_id = ? AND ref = ? ORDER BY rowid", session.id, asked.ref)
        last = earlier[-1] if earlier else None
        if not last:
            await self._open(session, asked, thread)
        elif last.state in DECIDED and asked.ref not in self._answered:
            self._answered.add(asked.ref)
            await send(Decision(asked, {**exact.with_answer(store, last).public()}), last.answer)
        # A subagent goes on waiting when its parent's turn ends, which withdraws all of the session's asks.
        elif last.state is AskState.WITHDRAWN and not last.who and len(earlier) <= MAX_REOPENINGS:
            if store.clock() - (last.closed_at or 0) < REOPEN_AFTER_S:
                self.is_unsettled = True
            else:
                await self._open(session, asked, thread)

    async def _open(self, session: Session, ask: translator.Ask, thread: str) -> None:
        if sessions.by_id(self.desk.asks.store, session.id).state is State.OFFLINE:
            return
        fields: Json = {"agent": AGENT, "session": session.session, "tool": ask.tool[:MAX_NAME_CHARS], "ref": ask.ref}
        fields |= vars(ask.request) | {"rules": ask.rules, "timeout_s": WHILE_IT_WAITS_S}
        # By its rollout, an answer is refused that comes between a restart and the next word from the daemon.
        fields["call_transcript"] = session.transcript if thread == session.session else None
        with suppress(ValidationError, Conflict):  # what cannot be shown whole is left to its own dialog
            await self.desk.asks.open(AskRequest.model_validate(fields))

    async def _reply(self, thread: Thread, request: Message, offer: Offer, said: Decision, reason: str | None) -> None:
        if reason and not said.allowed:
            # A reply has no room for a reason. Sent first, it reaches the model together with the refusal.
            quoted = " ".join(offer.ask.request.text.split())
            quoted = quoted if len(quoted) <= MAX_QUOTED_CHARS else f"{quoted[:MAX_QUOTED_CHARS]}…"
            turn = (request.params or {}).get("turnId")
            try:
                await turns.steer(self.connection, thread.id, turn, f"I denied your request ({quoted}): {reason}")
            except Refused:
                log.warning("Codex took no reason for a denial in thread %s", thread.id)
        await self.connection.send({"id": request.id, "result": offer.result(said)})

    async def _follow_plan(self, session: Session, ending: Ending, said: Decision, comments: str | None) -> None:
        """No request waits for this. It is the next prompt, so it goes only while the plan is the last word."""
        await plan_dialog.close(session)
        turn = await turns.latest(self.connection, session.session)
        if not turn or turn.id != ending.turn.id:
            return
        try:
            if text := IMPLEMENT if said.allowed else comments:
                await turns.start_in_mode(self.connection, session.session, text, "default" if said.allowed else "plan")
                return
            signal, evidence = Signal.INTERRUPTED, "its plan was turned down without comments"
        except Refused:
            signal, evidence = Signal.FAILED, "its daemon refused the answer to its plan; answer it in its terminal"
        settings = self.desk.sessions.settings
        await self.desk.asks.store.write(
            lambda tx: sessions.signal(tx, sessions.by_id(tx, session.id), signal, evidence, settings)
        )


def own_asks(asks: Asks, session: Session) -> list[Ask]:
    return [ask for ask in records.open_asks(asks.store, session.id) if (ask.ref or "").startswith(REF_PREFIX)]


def withdraw(tx: Tx, asks: Asks, over: list[Ask], signal: Signal, reason: str) -> None:
    for ask in over:
        if records.by_id(tx, ask.id).state is AskState.OPEN:
            # No hook names the link's refs, so a wait for one would outlast its dialog.
            asks.close(tx, replace(ask, ref=None), AskState.WITHDRAWN, signal, f"is withdrawn: {reason}", reason=reason)
