"""Corrects a session's light where its hooks and its daemon disagree.

Hooks come first and say more. None tells of an error, of `/compact`, of an answer at the keyboard, of a subagent's end,
or that a silent tool still runs.
"""

import time
from dataclasses import dataclass
from typing import Any

from gateway.agents.clis.codex import failures
from gateway.agents.clis.codex.places import AGENT
from gateway.agents.clis.codex.threads import Thread
from gateway.agents.clis.codex.turns import Ending
from gateway.agents.translator import AT_THE_KEYBOARD
from host.desk.asks import records as asks
from host.desk.sessions import records
from host.desk.sessions.records import Session
from host.desk.sessions.reports import Report
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import State
from host.store.sql import Tx

HOOK_LEAD_S = 1.0
Correction = dict[str, Any]  # the fields of a report


@dataclass
class Light:
    sessions: Sessions
    _doubt: tuple[object, float] | None = None  # what was found wrong, and since when
    _failure_told: str | None = None

    @property
    def is_unsettled(self) -> bool:
        return self._doubt is not None

    async def sync(self, session: Session, root: Thread, threads: list[Thread], ending: Ending | None) -> None:
        store, doubt, self._doubt = self.sessions.store, self._doubt, None
        if asks.open_asks(store, session.id) or session.firm_ttl:
            return
        # A thread that is resumed after a failure is merely idle.
        has_just_failed = root.changes and root.status and root.status.type == "systemError"
        if has_just_failed and ending and ending.turn.status == "failed" and self._failure_told != ending.turn.id:
            correction: Correction | None = _after(ending)  # no hook is coming
        elif correction := _correction(session, root, threads, ending):
            found = session.state, session.since, sum(thread.changes for thread in threads)
            self._doubt = doubt if doubt and doubt[0] == found else (found, time.monotonic())
            if time.monotonic() - self._doubt[1] < HOOK_LEAD_S:
                return
        else:
            await self._keep_fresh(session, threads)
            return
        await self.sessions.backlog.record()
        report = Report(agent=AGENT, session=session.session, event="by its daemon", **correction or {})
        if await store.write(lambda tx: _is_unchanged(tx, session) and self.sessions.apply(tx, report)):
            self._doubt, self._failure_told = None, ending.turn.id if ending else None
        else:
            self._doubt = self._doubt or (None, 0)

    async def _keep_fresh(self, session: Session, threads: list[Thread]) -> None:
        store, settings = self.sessions.store, self.sessions.settings
        if not session.expires_at or not any(thread.is_active for thread in threads):
            return
        is_due = store.clock() - session.seen_at > settings.working_ttl_s / 4
        if is_due and session.is_in_turn:
            fresh = records.enter(session, session.state, "its daemon says so", store.clock(), settings)
            await store.write(lambda tx: _is_unchanged(tx, session) and records.save(tx, fresh))


def _is_unchanged(tx: Tx, session: Session) -> bool:
    return records.by_id(tx, session.id) == session


def _correction(session: Session, root: Thread, threads: list[Thread], ending: Ending | None) -> Correction | None:
    if any(thread.is_waiting for thread in threads):
        return None if session.is_at_dialog else {"state": State.WAITING, "detail": "a dialog is open in its terminal"}
    if root.is_active:
        # Its Stop hook says `done` while the turn is still active, and the owner's other hooks may take long.
        is_behind = session.is_at_dialog or session.state is State.STALE or root.active_since > session.since
        return {"state": State.WORKING, "settles": "*"} if is_behind and session.state is not State.WORKING else None
    if any(thread.is_active for thread in threads):
        if (session.state is State.WORKING and session.background) or session.ended_on_question:
            return None
        is_outcome_grave = session.state in (State.ERROR, State.LIMITED)
        subagents = {"state": State.WORKING, "detail": "its subagents run", "settles": "*", "background": True}
        return None if is_outcome_grave else subagents
    if session.is_at_dialog and ending and ending.plan:
        return None
    return _after(ending) if session.is_at_dialog or session.state in (State.WORKING, State.STALE) else None


def _after(ending: Ending | None) -> Correction:
    if not ending:
        return {"state": State.IDLE}
    if ending.turn.status == "failed":
        error, at = ending.turn.error, ending.turn.completed_at or time.time()
        status = failures.status_after(error.message if error else "", error and error.codex_error_info, at)
        return {"state": status.state, "detail": status.detail, "resets_at": status.resets_at}
    if ending.turn.status != "completed":
        return {"state": State.IDLE, "detail": "interrupted"}
    if ending.plan:
        return {"state": State.WAITING, "detail": AT_THE_KEYBOARD["plan"]}
    return {"state": State.DONE, "message": ending.message}
