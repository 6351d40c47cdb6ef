"""The gateway's part in teams: it copies team.db's changes into the event log, and serves messages to the API."""

import asyncio
import logging
import time
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from host.base.errors import Conflict, Unavailable
from host.base.inputs import Name
from host.desk.sessions import records
from host.desk.sessions.reports import Report
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import State
from host.store.catalogue import (
    CHAIN_RESUMED,
    CHAIN_STOPPED,
    MESSAGE_READ,
    MESSAGE_SENT,
    ROLE_DROPPED,
    ROLE_TAKEN,
    TEAM_JOINED,
    TEAM_LEFT,
)
from host.store.event_types import EventType, EventTypes
from host.store.sleepers import SharedPoll
from host.store.sql import Tx, new_id
from host.team.backend import Handover
from host.team.budget import HopBudget
from host.team.local_mail import LocalMail
from host.team.records import MAX_PAGE
from host.team.settings import TeamSettings

POLL_S = 0.5
WAIT_POLL_S = 0.05
BATCH = 500
MAX_CHANGE_CHARS = 32768
# The light of a stopped chain is a session of this agent.
CHAIN_AGENT = "team"
# Any agent can write team.db, so it must not be able to put another kind of event in the log.
OF_CHAINS: EventTypes = (CHAIN_STOPPED, CHAIN_RESUMED)
CHANGES: EventTypes = (TEAM_JOINED, TEAM_LEFT, ROLE_TAKEN, ROLE_DROPPED, MESSAGE_SENT, MESSAGE_READ, *OF_CHAINS)
log = logging.getLogger(__name__)

Row = tuple[int, str, str, str]


class ChangeFields(BaseModel):
    """All that a change may say. Anything else in it is dropped."""

    team: Name | None = None
    name: Name | None = None
    sender: Name | None = Field(None, alias="from")
    to: Name | None = None
    chain: int | None = None
    hop: int | None = None
    hops: int | None = None
    ids: Annotated[list[int], Field(max_length=MAX_PAGE)] | None = None
    members: Annotated[list[Name], Field(max_length=10)] | None = None


class Teams:
    def __init__(self, sessions: Sessions, path: Path, settings: TeamSettings) -> None:
        self._sessions, self._path = sessions, path
        self.mail = LocalMail(path)
        self.configure(settings)
        self.problem: str | None = None
        self._mail = SharedPoll(self._mailboxes_with_mail, WAIT_POLL_S)
        self._leases: dict[str, Handover] = {}

    def configure(self, settings: TeamSettings) -> None:
        self.mail.budget = lambda: HopBudget(settings.hop_budget, settings.chain_idle_s)

    async def run(self) -> None:
        while True:
            try:
                copied = await self._copy_changes()
                self.problem = None
            except Unavailable as error:
                if not self.problem:
                    log.warning("%s", error)
                copied, self.problem = 0, str(error)
            await asyncio.sleep(0 if copied == BATCH else POLL_S)

    async def lease(
        self, team: str, name: str, limit: int, wait_s: float, lease_s: float, **which: Any
    ) -> tuple[str, Handover]:
        """Hold messages for a reader elsewhere, whose death only the end of the lease can tell."""
        deadline, store = time.monotonic() + wait_s, self._sessions.store
        # The wait is here and not on a thread, of which there are few.
        while not (handover := await asyncio.to_thread(self.mail.take, team, name, limit=limit, **which)).messages:
            if (left_s := deadline - time.monotonic()) <= 0 or store.closing:
                return "", handover
            await self._mail.until(lambda full: (team, name) in full or store.closing, left_s)
        lease_id = new_id()
        self._leases[lease_id] = handover
        asyncio.get_running_loop().call_later(lease_s, self.end_lease, lease_id)
        return lease_id, handover

    async def acknowledge(self, lease_id: str) -> None:
        if not (handover := self._leases.pop(lease_id, None)):
            raise Conflict("that receipt was used or its lease is over; take the inbox again for what is still unread")
        await asyncio.to_thread(handover.acknowledge)

    def end_lease(self, lease_id: str) -> None:
        if handover := self._leases.pop(lease_id, None):
            handover.release()

    async def _mailboxes_with_mail(self) -> set[tuple[str, str]]:
        unread = "SELECT DISTINCT team, recipient FROM messages WHERE state = 'unread'"
        return set(await asyncio.to_thread(self.mail.database.run, unread))

    async def _copy_changes(self) -> int:
        if not self._path.exists():
            return 0
        origin, rows = await asyncio.to_thread(self._read_changes)
        if not rows:
            return 0

        def copy(tx: Tx) -> None:
            position = tx.value("SELECT position FROM team_cursors WHERE origin = ?", origin) or 0
            for number, change, subject, data in rows:
                if number > position and change in CHANGES:
                    self._record(tx, CHANGES[CHANGES.index(change)], subject, data)
            tx.run("INSERT OR REPLACE INTO team_cursors VALUES (?, ?)", origin, max(position, rows[-1][0]))

        await self._sessions.store.write(copy)
        await asyncio.to_thread(self.mail.database.run, "DELETE FROM changes WHERE number <= ?", rows[-1][0])
        return len(rows)

    def _read_changes(self) -> tuple[str, list[Row]]:
        fields = "number, type, substr(CAST(subject AS TEXT), 1, 200), substr(data, 1, ?)"
        rows = self.mail.database.run(f"SELECT {fields} FROM changes ORDER BY number LIMIT ?", MAX_CHANGE_CHARS, BATCH)
        return self.mail.database.run("SELECT coalesce(max(id), '') FROM origin")[0][0] if rows else "", rows

    def _record(self, tx: Tx, change: EventType[Any], subject: str, data: str) -> None:
        try:
            facts: dict[str, Any] = ChangeFields.model_validate_json(data).model_dump(by_alias=True, exclude_none=True)
        except ValidationError:
            log.warning("team.db holds a malformed %s, which was dropped", change)
            return
        if change in OF_CHAINS and not (subject.isascii() and subject.isdigit() and len(subject) < 20):
            return
        light = {"agent": CHAIN_AGENT, "session": f"chain {subject}", "event": change}
        if change == CHAIN_STOPPED:
            members = ", ".join(facts.get("members", ()))[:1000]
            facts["detail"] = f"Messages among {members} were stopped after {facts.get('hops')} hops with no person."
            detail = f"{facts['detail']} See `gateway msg held`."
            self._sessions.apply(tx, Report.model_validate(light | {"state": State.ERROR, "detail": detail}))
        elif change == CHAIN_RESUMED and records.by_name(tx, self._sessions.host, CHAIN_AGENT, light["session"]):
            for state in (State.IDLE, State.OFFLINE):  # an error would outlive its session
                self._sessions.apply(tx, Report.model_validate(light | {"state": state}))
        tx.emit(change.about(subject, facts))
