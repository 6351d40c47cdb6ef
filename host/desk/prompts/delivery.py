"""Hands the prompts for this machine's sessions to their CLIs: in order, one for each turn, and at most once."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from host.base.errors import Unavailable
from host.desk.asks import records as asks
from host.desk.prompts import evidence, records, timing
from host.desk.prompts.records import JUST_TAKEN, TAKEN_BACK, Prompt
from host.desk.prompts.senders import Delivery, Sender, first_that_reaches, no_way_in
from host.desk.sessions import records as sessions
from host.desk.sessions.records import Session
from host.desk.sessions.service import Sessions
from host.store.catalogue import ASK_CLOSED, ASK_OPENED, PROMPT_CHANGED, SESSION_CHANGED
from host.store.sql import Reader, Tx

# No event tells of a draft that was cleared, or of a menu that was closed.
LOOK_EVERY_S = 1.0
LEAST_PAUSE_S = 0.1
LOOK_TIMEOUT_S, SEND_TIMEOUT_S = 20, 90
NEWS = (PROMPT_CHANGED, SESSION_CHANGED, ASK_OPENED, ASK_CLOSED)
NOT_KNOWN = "so it is not known whether it arrived. It will not be sent again; look at the session first."
CUT_SHORT = Delivery("failed", f"Andon was stopped while it sent this, {NOT_KNOWN}")
STOPPED_WITH_TURN = "You interrupted the turn that it was queued behind; send it again if it still fits."
log = logging.getLogger(__name__)


@dataclass
class Deliveries:
    sessions: Sessions
    senders: Mapping[str, Sequence[Sender]]  # by agent
    birth_of: Callable[[int], float | None]

    def __post_init__(self) -> None:
        self._store = self.sessions.store

    async def run(self) -> None:
        """Each session has a task for as long as it has prompts, so a slow one holds up no other."""
        query = (
            "SELECT DISTINCT session_id FROM prompts LEFT JOIN main.sessions ON sessions.id = session_id"
            " WHERE prompts.state IN ('queued', 'sending') AND coalesce(host, ?1) = ?1"
        )
        served: set[str] = set()
        async with asyncio.TaskGroup() as tasks:
            while not self._store.closing:
                seen = self._store.last_event
                for (session_id,) in self._store.tuples(query, self.sessions.host):
                    if session_id not in served:
                        served.add(session_id)
                        tasks.create_task(self._serve(session_id, served))
                await self._store.wait_past(seen, types=(PROMPT_CHANGED,))

    async def _serve(self, session_id: str, served: set[str]) -> None:
        while not self._store.closing and (waiting := records.on_their_way(self._store, session_id)):
            try:
                seen = self._store.last_event
                # Asking a sender may start a process, which the other sessions' events are not worth.
                is_held_by_records = _hindrance(self._store, waiting[0], self._store.clock())
                await self._step(waiting)
            except Unavailable:  # of the store, which says so itself
                await asyncio.sleep(LOOK_EVERY_S)
            else:
                await asyncio.sleep(LEAST_PAUSE_S)
                await self._store.wait_past(seen, LOOK_EVERY_S, types=NEWS if is_held_by_records else (PROMPT_CHANGED,))
        served.remove(session_id)

    async def _step(self, waiting: list[Prompt]) -> None:
        session = sessions.find(self._store, waiting[0].session_id)
        queued = []
        for prompt in waiting:
            if prompt.state == "sending":  # as an earlier run left it
                has_arrived = await evidence.comes(self.sessions, prompt)
                await self._note(prompt, evidence.ARRIVED if has_arrived else CUT_SHORT)
            elif verdict := timing.too_late(session, prompt, self._store.clock()):
                await self._note(prompt, verdict)
            else:
                queued.append(prompt)
        prompts = [each for each in queued if each.kind == "prompt"]
        for earlier, prompt in enumerate(prompts[1:], 1):
            await self._note(prompt, timing.behind(earlier))
        if session and queued:
            await self._try(session, next((each for each in queued if each.kind == "interrupt"), queued[0]))

    async def _try(self, session: Session, prompt: Prompt) -> None:
        hindrance = _hindrance(self._store, prompt, self._store.clock())
        if hindrance and (hindrance.state == "failed" or hindrance.note == prompt.note):
            await self._note(prompt, hindrance)
            return
        try:
            # Also for one that must wait, so that the owner hears at once if it can never be sent.
            async with asyncio.timeout(LOOK_TIMEOUT_S):
                sender = await first_that_reaches(self.senders.get(session.agent, ()), session, prompt)
                obstacle = await sender.obstacle(session, prompt) if sender else no_way_in(session, prompt)
        except Exception as error:  # noqa: BLE001 - it concerns this prompt alone
            sender, obstacle = None, Delivery("failed", f"It was not sent, as {_explained(prompt, error)}.")
        if obstacle and obstacle.state == "failed" and session.pid and not session.has_live_process(self.birth_of):
            obstacle = timing.ENDED  # before the watch has seen it, a sender finds only that its way in is gone
        if verdict := obstacle if obstacle and obstacle.state == "failed" else hindrance or obstacle:
            await self._note(prompt, verdict)
        elif sender and (sending := await self._store.write(partial(_begin, prompt.id))):
            await self._send(sender, session, sending)

    async def _send(self, sender: Sender, session: Session, prompt: Prompt) -> None:
        try:
            async with asyncio.timeout(SEND_TIMEOUT_S):
                outcome = await sender.send(session, prompt)
        except Exception as error:  # noqa: BLE001 - it concerns this prompt alone
            outcome = Delivery("failed", f"While it was being sent, {_explained(prompt, error)}, {NOT_KNOWN}")
        while True:  # only this task knows the outcome, so it waits for the disk
            try:
                await self._note(prompt, outcome)
                break
            except Unavailable:
                await asyncio.sleep(LOOK_EVERY_S)
        if outcome.state == "queued":
            await asyncio.sleep(LOOK_EVERY_S)  # its own events would wake the next try at once

    async def _note(self, prompt: Prompt, delivery: Delivery) -> None:
        if (prompt.state, prompt.note) != (delivery.state, delivery.note):
            await self._store.write(lambda tx: _record(tx, prompt, delivery))


def _hindrance(reader: Reader, prompt: Prompt, now: float) -> Delivery | None:
    if not (session := sessions.find(reader, prompt.session_id)):
        return timing.ENDED
    ask = next((ask.id for ask in asks.open_asks(reader, session.id)), None)
    last = records.last_delivered(reader, session.id)
    return timing.too_late(session, prompt, now) or timing.hindrance(session, prompt, ask, last, now)


def _begin(prompt_id: str, tx: Tx) -> Prompt | None:
    """Nothing if it was taken back, or overtaken, while its sender looked."""
    prompt = records.by_id(tx, prompt_id)
    if prompt.state != "queued" or _hindrance(tx, prompt, tx.now):
        return None
    if prompt.kind == "prompt" and any(e.kind == "interrupt" for e in records.on_their_way(tx, prompt.session_id)):
        return None
    return records.move(tx, prompt.id, "sending", JUST_TAKEN)


def _record(tx: Tx, prompt: Prompt, delivery: Delivery) -> None:
    if prompt.kind == "interrupt" and delivery.state == "delivered":
        # They were written for a turn that went well, and the first would start a new one at once.
        for earlier in takewhile(lambda each: each.id != prompt.id, records.on_their_way(tx, prompt.session_id)):
            records.move(tx, earlier.id, "cancelled", STOPPED_WITH_TURN)
    if delivery.state == "queued" and records.by_id(tx, prompt.id).is_taken_back:
        records.move(tx, prompt.id, "cancelled", TAKEN_BACK)
    else:
        records.move(tx, prompt.id, delivery.state, delivery.note)


def _explained(prompt: Prompt, error: Exception) -> str:
    """An error's own message is left out, since it may quote the prompt or a CLI's token."""
    if isinstance(error, TimeoutError):
        return "its CLI did not answer in time"
    name = type(error).__name__
    log.error("prompt %s met %s at\n%s", prompt.id, name, "".join(traceback.format_tb(error.__traceback__)))
    return f"Andon met an error ({name}; its log has more)"
