"""The other sessions and jobs in a checkout where a carry-on's job is under way, which must not start by themselves."""

from collections.abc import Iterable, Iterator
from functools import cache

from host.carry_on import records, writers
from host.carry_on.records import CarryOn
from host.desk.sessions import records as sessions
from host.desk.sessions.records import Session
from host.jobs import queries
from host.store.sql import Reader, Tx, new_id

ANDON = "andon"
KEPT_WAITING = "Its quota has reset, and it was kept from going on beside another agent."


def sessions_beside(reader: Reader, own_host: str) -> Iterator[tuple[Session, CarryOn]]:
    """In any state, since one whose limit has ended or gone stale may still go on by itself."""
    taken = _by_checkout(reader, own_host, _under_way(reader))
    where = "slot NOTNULL AND host = ? AND job ISNULL AND state != 'offline' ORDER BY slot"
    for session in sessions.select(reader, where, own_host) if taken else ():
        if (carry_on := taken.get(writers.checkout_of(session, own_host))) and carry_on.session_id != session.id:
            yield session, carry_on


def wait_for(tx: Tx, session: Session, refused_at: float) -> None:
    """Have a session whose own turn was refused prompted in its place, unless its work is seen to already."""
    if records.select(tx, "session_id = ? AND (closed_at ISNULL OR keeps_asleep)", session.id):
        return
    before = tx.value("SELECT max(id) FROM events WHERE subject = ? AND at <= ?", session.id, refused_at)
    carry_on = CarryOn(
        *(new_id(), session.id, session.slot, "resume", "waiting", session.agent, KEPT_WAITING, ANDON, ANDON),
        is_forced=False,
        keeps_asleep=False,
        after_event=before or 0,
        created_at=tx.now,
        resumes_at=refused_at,
    )
    records.insert(tx, carry_on)


def jobs_kept_waiting(own_host: str, reader: Reader) -> list[str]:
    """The ids of the queued jobs that would begin beside one that runs, though nobody has asked since."""
    running = (each for each in _under_way(reader) if queries.is_running(reader, each.job))
    if not (taken := _by_checkout(reader, own_host, running)):
        return []
    queued = queries.queued_in_place(reader, own_host, but="SELECT job FROM carry_ons WHERE job NOTNULL")
    checkout_at = cache(writers.checkout_at)
    return [
        job_id
        for job_id, cwd, queued_at, is_a_persons in queued
        if (carry_on := taken.get(checkout_at(cwd))) and not (is_a_persons and queued_at > carry_on.created_at)
    ]


def _under_way(reader: Reader) -> list[CarryOn]:
    return records.select(reader, "closed_at ISNULL AND kind = 'job' AND NOT is_forced")


def _by_checkout(reader: Reader, own_host: str, carry_ons: Iterable[CarryOn]) -> dict[str | None, CarryOn]:
    found: dict[str | None, CarryOn] = {}
    for carry_on in carry_ons:
        origin = sessions.find(reader, carry_on.session_id)
        if origin and (checkout := writers.checkout_of(origin, own_host)):
            found[checkout] = carry_on
    return found
