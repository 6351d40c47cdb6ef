"""Jobs in a peer's mailbox, and the peer's reports on them."""

import time
from typing import Literal, get_args

from host.base.errors import Conflict, Invalid, NotFound
from host.store import ids
from host.team import messages
from host.team.budget import HopBudget
from host.team.database import TeamDatabase
from host.team.locks import Lock
from host.team.records import GATEWAY_NAME, Address, Message, check_text

Ending = Literal["done", "failed", "needs_input"]
MAX_RESULT_BYTES = 1024 * 1024


def lock(database: TeamDatabase, job: str) -> Lock:
    """Taken for as long as a job waits for its report, so that no way of ending the job can leave it on offer."""
    return Lock(database.path, "job", job)


def is_awaited(database: TeamDatabase, job: str) -> bool:
    return lock(database, job).is_taken()


def assign(database: TeamDatabase, peer: Address, job: str, text: str) -> Message:
    draft = Message(0, peer.team, GATEWAY_NAME, peer.name, "unread", time.time(), None, 0, 1, None, job, text)
    with database.writing() as db:
        db.execute("UPDATE messages SET state = 'withdrawn' WHERE job = ? AND state = 'unread'", (job,))
        return messages.post(db, draft, None, None, HopBudget)


def open_for(database: TeamDatabase, peer: Address) -> list[Message]:
    with database.reading() as db:
        unreported = messages.select(
            db,
            "id IN (SELECT max(id) FROM messages WHERE job IS NOT NULL GROUP BY job)"
            " AND id NOT IN (SELECT message FROM reports) AND team = ? AND recipient = ? ORDER BY id",
            *peer,
        )
    return [message for message in unreported if message.job and is_awaited(database, message.job)]


def report(database: TeamDatabase, job: str, state: Ending, result: str) -> None:
    """Saying the same again is harmless."""
    check_text(job, "job's id", 1024)
    check_text(result, "result", MAX_RESULT_BYTES)
    if state not in get_args(Ending):
        raise Invalid(f"a job cannot end as {state!r}; use one of {', '.join(get_args(Ending))}")
    with database.writing() as db:
        query = "SELECT job, max(id) FROM messages WHERE job >= ? AND job < ? GROUP BY job ORDER BY job LIMIT ?"
        tasks = dict(db.execute(query, (job, f"{job}~", ids.MAX_LISTED + 1)).fetchall())
        if not tasks:
            raise NotFound(f"job {job} was not handed to a peer; check its id in the message that brought it")
        job = job if job in tasks else ids.the_only(job, [*tasks])
        task = tasks[job]
        earlier = db.execute("SELECT state, result FROM reports WHERE message = ?", (task,)).fetchone()
        if earlier == (state, result):
            return
        if earlier or not is_awaited(database, job):
            how = f"was reported as {earlier[0]} already" if earlier else "was cancelled or ran out of time"
            raise Conflict(f"job {job} {how}, so this result was not recorded; tell your owner instead")
        db.execute("INSERT INTO reports VALUES (?, ?, ?)", (task, state, result))


def report_on(database: TeamDatabase, task: Message) -> tuple[str, str] | None:
    return next(iter(database.run("SELECT state, result FROM reports WHERE message = ?", task.id)), None)
