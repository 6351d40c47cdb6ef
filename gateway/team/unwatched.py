"""Wakes a resting session that has no waker: it joined its team, or changed its mode, after its turn had ended.

A hook leaves a waker only for a session that is in a team by then, and a turn that Esc ends may fire no hook at all.
"""

import asyncio
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial

from gateway.agents import carried_on
from gateway.home import Home
from gateway.team.caller import open_mail
from host.base.errors import Conflict, Unavailable
from host.desk.ask_service import Answerer
from host.desk.prompts import records as prompts
from host.desk.prompts import timing
from host.desk.prompts.service import PromptRequest, Prompts
from host.desk.sessions import records as sessions
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.store.catalogue import SESSION_CHANGED
from host.store.sql import Tx
from host.team import processes
from host.team.backend import MailBackend
from host.team.listener import Listener
from host.team.quoting import WAKE_NOTE
from host.team.records import TeamCaller

LOOK_EVERY_S = 2
# Time for the hook that reported the end of a turn to leave its own waker.
HOOK_FIRST_S = 3
TEAM = Answerer("team", "team")
OVERTAKEN = "The session began a turn by itself, whose end hands its messages over."


@dataclass
class UnwatchedSessions:
    home: Home
    prompts: Prompts

    async def run(self) -> None:
        store, mail = self.prompts.store, open_mail(str(self.home.root))
        mail.database.busy_timeout_s = LOOK_EVERY_S
        with closing(mail.database):
            while not store.closing:
                seen, here = store.last_event, self._sessions_here()
                with suppress(Unavailable):  # the team's file, or a worker's link, has its own report
                    await self._look(mail, here)
                await asyncio.sleep(LOOK_EVERY_S)
                if not here:
                    await store.wait_past(seen, types=(SESSION_CHANGED,))

    def _sessions_here(self) -> list[Session]:
        where = (
            "slot NOTNULL AND host = ? AND state != 'offline' AND job IS NULL AND pid NOTNULL AND reported_at NOTNULL"
        )
        return sessions.select(self.prompts.store, where, self.prompts.sessions.host)

    async def _look(self, mail: MailBackend, here: list[Session]) -> None:
        store, resting = self.prompts.store, []
        for session in here:
            on_their_way = prompts.on_their_way(store, session.id)
            if not timing.is_at_rest(session):
                for waking in (each for each in on_their_way if (each.door, each.text) == (TEAM.door, WAKE_NOTE)):
                    await store.write(partial(_drop, prompt_id=waking.id))
            elif not (on_their_way or session.state is State.LIMITED) and store.clock() - session.since > HOOK_FIRST_S:
                resting.append(session)
        resting = [
            each for each in resting if not carried_on.is_under_way(str(self.home.root), each.agent, each.own_id)
        ]
        if resting and self.home.team_db.exists():
            for session in await asyncio.to_thread(_with_mail, mail, resting):
                with suppress(Conflict):  # it has just ended
                    await self.prompts.say(session.id, PromptRequest(text=WAKE_NOTE), TEAM)


def _drop(tx: Tx, prompt_id: str) -> None:
    if prompts.by_id(tx, prompt_id).state == "queued":
        prompts.move(tx, prompt_id, "cancelled", OVERTAKEN)


def _with_mail(mail: MailBackend, resting: list[Session]) -> list[Session]:
    """Those to wake. Each is marked as woken, so that its hooks hand the messages over, and it is woken only once."""
    if not any(
        member.unread and (member.holder or member.delivery in ("monitor", "both")) for member in mail.members()
    ):
        return []
    found = []
    for session in resting:
        pid = session.pid or 0
        caller = TeamCaller(session.cwd or "", session.agent, session.own_id, pid=pid)
        listener = Listener(mail, caller, partial(processes.describe, pid))
        if not session.cwd or listener.progress().rest or listener.is_copy():
            continue
        if reason := listener.reason_to_wake(listener.members()):
            listener.waking(reason)
            found.append(session)
    return found
