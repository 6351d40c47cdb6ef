"""Who is in which team, where each name is remembered, and who holds it as a role."""

import json
import os
import time
from sqlite3 import Connection
from typing import TYPE_CHECKING

from host.base.errors import Conflict, Invalid, NotFound
from host.store.catalogue import ROLE_DROPPED, ROLE_TAKEN, TEAM_JOINED, TEAM_LEFT
from host.store.event_types import EventType
from host.team import processes
from host.team.database import TeamDatabase, log_change
from host.team.records import DELIVERIES, Address, Delivery, Holder, Member, Seat, check_names

if TYPE_CHECKING:
    from host.store.payloads import MemberChange

MAX_NAMES_IN_AN_ERROR = 20
MEMBERS = """
    SELECT team, name, delivery, joined_at,
        (SELECT json_group_array(json_array(project, agent)) FROM seats WHERE (team, name) = (m.team, m.name)),
        (SELECT holder FROM roles WHERE (team, name) = (m.team, m.name)),
        (SELECT count(*) FROM messages WHERE (team, recipient) = (m.team, m.name) AND state = 'unread')
    FROM members m
"""


class LocalRoster:
    """The part of `LocalMail` that is about members. `MailBackend` says what each operation does."""

    database: TeamDatabase

    def join(self, team: str, name: str, seat: Seat | None = None, delivery: Delivery | None = None) -> Member:
        check_names(team, name)
        if delivery not in (None, *DELIVERIES):
            raise Invalid(f"there is no delivery {delivery!r}; use one of {', '.join(DELIVERIES)}")
        with self.database.writing() as db:
            add(db, Address(team, name), seat, delivery)
            return self.member(team, name)

    def leave(self, team: str, name: str) -> None:
        check_names(team, name)
        with self.database.writing() as db:
            if not db.execute("DELETE FROM members WHERE team = ? AND name = ?", (team, name)).rowcount:
                raise NotFound(f"{name} is not in team {team}; `gateway team list` shows who is")
            _log(db, TEAM_LEFT, Address(team, name))

    def members(self, team: str | None = None) -> list[Member]:
        check_names(*filter(None, [team]))
        return self._select("?1 IS NULL OR team = ?1", team)

    def member(self, team: str, name: str) -> Member:
        check_names(team, name)
        for member in self._select("team = ? AND name = ?", team, name):
            return member
        with self.database.reading() as db:
            raise unknown(db, Address(team, name))

    def claim(self, team: str, name: str, holder: Holder) -> Member:
        """A holder has one role in a team, so taking another gives up the first."""
        check_names(team, name)
        with self.database.writing() as db:
            present = self.member(team, name).holder
            if present and not _is_same(present, holder):
                who = f"process {present.process.pid}" if present.process else "another session"
                advice = "choose another name, or have that session run `gateway team drop` or end"
                raise Conflict(f"{team}/{name} is held by {who}; {advice}")
            for member in self._select("team = ? AND name != ?", team, name):
                if member.holder and _is_same(member.holder, holder):
                    _drop(db, member.address)
            if not present:
                holder = holder._replace(mark=holder.mark or new_mark())
                _log(db, ROLE_TAKEN, Address(team, name))
                db.execute("INSERT OR REPLACE INTO roles VALUES (?, ?, ?)", (team, name, json.dumps(holder._asdict())))
            return self.member(team, name)

    def rebind(self, team: str, name: str, holder: Holder) -> None:
        update = "UPDATE roles SET holder = ? WHERE team = ? AND name = ? AND json_extract(holder, '$.mark') = ?"
        self.database.run(update, json.dumps(holder._asdict()), team, name, holder.mark)

    def drop(self, team: str, name: str, mark: str | None = None) -> None:
        with self.database.writing() as db:
            _drop(db, Address(team, name), mark)

    def reap(self) -> None:
        """The roles of the dead are free already. Removing them spares each later hook the look at their processes."""
        with self.database.writing() as db:
            for team, name, holder in db.execute("SELECT team, name, holder FROM roles").fetchall():
                if not _live(holder):
                    _drop(db, Address(team, name))

    def _select(self, where: str, *parameters: object) -> list[Member]:
        """`where` is SQL of ours, never a user's text."""
        rows = self.database.run(f"{MEMBERS} WHERE {where} ORDER BY team, name", *parameters)
        return [
            Member(team, name, delivery, at, tuple(map(Seat._make, json.loads(seats))), _live(holder), unread)
            for team, name, delivery, at, seats, holder, unread in rows
        ]


def has(db: Connection, address: Address) -> bool:
    return bool(db.execute("SELECT 1 FROM members WHERE team = ? AND name = ?", address).fetchone())


def unknown(db: Connection, address: Address, otherwise: str = "") -> NotFound:
    rows = db.execute("SELECT name FROM members WHERE team = ? LIMIT ?", (address.team, MAX_NAMES_IN_AN_ERROR))
    if names := ", ".join(name for (name,) in rows):
        fact = f"{address.name} is not in team {address.team}, which has {names}"
    else:
        fact = f"there is no team {address.team}"
    return NotFound(f"{fact}; correct the name, or add it with `gateway team join`{otherwise}")


def add(db: Connection, address: Address, seat: Seat | None, delivery: Delivery | None) -> bool:
    """Return whether the name is new."""
    row = (*address, delivery or "turn", time.time())
    if is_new := bool(db.execute("INSERT OR IGNORE INTO members VALUES (?, ?, ?, ?)", row).rowcount):
        _log(db, TEAM_JOINED, address)
    elif delivery:
        db.execute("UPDATE members SET delivery = ? WHERE team = ? AND name = ?", (delivery, *address))
    if seat:
        if seat.agent:  # naming the CLI narrows an earlier join that named none
            db.execute("DELETE FROM seats WHERE (team, name, project, agent) = (?, ?, ?, '')", (*address, seat.project))
        db.execute(
            "INSERT INTO seats SELECT ?1, ?2, ?3, ?4 WHERE NOT EXISTS"
            " (SELECT 1 FROM seats WHERE (team, name, project) = (?1, ?2, ?3) AND ?4 IN (agent, ''))",
            (*address, *seat),
        )
    return is_new


def new_mark() -> str:
    return os.urandom(8).hex()


def _drop(db: Connection, address: Address, mark: str | None = None) -> None:
    held = "team = ?1 AND name = ?2 AND (?3 IS NULL OR json_extract(holder, '$.mark') = ?3)"
    if db.execute(f"DELETE FROM roles WHERE {held}", (*address, mark)).rowcount:
        _log(db, ROLE_DROPPED, address)


def _is_same(one: Holder, other: Holder) -> bool:
    if one.process and other.process:
        return one.process == other.process
    return bool(one.session) and one.session == other.session


def _live(stored: str | None) -> Holder | None:
    if not stored:
        return None
    holder = Holder(**json.loads(stored)).with_typed_process()
    return holder if processes.lives(holder) else None


def _log(db: Connection, event_type: EventType["MemberChange"], address: Address) -> None:
    log_change(db, event_type.about(address, {"team": address.team, "name": address.name}))
