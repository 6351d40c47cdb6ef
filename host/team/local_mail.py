"""Every operation on teams and messages. The doors use these methods alone, which take and give plain values."""

import json
import os
import time
from collections.abc import Callable, Sequence
from typing import Self

from host.errors import Conflict, Invalid
from host.team import chains, identity, jobs, messages, roster
from host.team.budget import Budget, read_budget
from host.team.database import Database, poll
from host.team.locks import Lock
from host.team.records import (
    DELIVERIES,
    MAX_KEY_CHARS,
    MAX_PAGE,
    Address,
    Caller,
    Delivery,
    Holder,
    Member,
    Message,
    Seat,
    check_names,
    check_number,
    check_text,
)

# Another reader normally holds a mailbox for the few milliseconds that printing takes.
MAILBOX_PATIENCE_S = 1.0


class ChainStopped(Conflict):
    """The message is kept, and only the owner can release it."""

    def __init__(self, held: Message) -> None:
        super().__init__(
            f"message {held.id} is held, not delivered: chain {held.chain} has used its hop budget with no person in"
            " it, and may be a loop. Send no more; end your turn and tell your owner where the work stands"
        )
        self.held = held


class Handover:
    """Unread messages, oldest first, that no other reader gets until this ends. It ends with its process too.

    As a context manager it gives the messages, and acknowledges them unless the block raises or calls `release`.
    """

    def __init__(
        self,
        taken: list[Message],
        more: bool,
        unlock: Callable[[], None],
        mark_read: Callable[[Sequence[Message]], None],
    ) -> None:
        self.messages, self.more = taken, more
        self._unlock, self._mark_read = unlock, mark_read
        self._is_open = True

    def __enter__(self) -> list[Message]:
        return self.messages

    def __exit__(self, error_type: object, *_: object) -> None:
        self.acknowledge([] if error_type else None)

    def acknowledge(self, only: Sequence[Message] | None = None) -> None:
        """Mark the messages read, or only some of them; the others stay unread."""
        try:
            if self._is_open and (read := self.messages if only is None else only):
                self._mark_read(read)
        finally:
            self.release()

    def release(self) -> None:
        was_open, self._is_open = self._is_open, False
        if was_open:
            self._unlock()


class Mailroom:
    # How often one who waits should look for news.
    look_s = 0.2

    def __init__(self, path: str | os.PathLike[str], budget: Budget | None = None) -> None:
        """The file and its folder are made on first use. Without a budget, gateway.toml's is read when needed."""
        self.database = Database(path)
        self._budget = budget

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def budget(self) -> Budget:
        self._budget = self._budget or read_budget(self.database.path)
        return self._budget

    def set_budget(self, budget: Budget) -> None:
        self._budget = budget

    def join(self, team: str, name: str, seat: Seat | None = None, delivery: Delivery | None = None) -> Member:
        """Joining again is harmless. Without a seat the name belongs to no project, so no hook takes its messages."""
        check_names(team, name)
        if delivery not in (None, *DELIVERIES):
            raise Invalid(f"there is no delivery {delivery!r}; use one of {', '.join(DELIVERIES)}")
        with self.database.writing() as db:
            roster.join(db, Address(team, name), seat, delivery)
            return roster.get(db, Address(team, name))

    def leave(self, team: str, name: str) -> None:
        """Its messages stay, and the unread ones wait for its return."""
        check_names(team, name)
        with self.database.writing() as db:
            roster.leave(db, Address(team, name))

    def members(self, team: str | None = None) -> list[Member]:
        check_names(*filter(None, [team]))
        with self.database.reading() as db:
            return roster.select(db, "?1 IS NULL OR team = ?1", team)

    def member(self, team: str, name: str) -> Member:
        check_names(team, name)
        with self.database.reading() as db:
            return roster.get(db, Address(team, name))

    def whoami(self, caller: Caller) -> list[Member]:
        """Every name that the caller could go by."""
        return identity.candidates(self.members(), caller)

    def resolve(
        self, caller: Caller, team: str | None = None, name: str | None = None, to: str | None = None
    ) -> Address:
        """The one name that the caller goes by, given what it stated and whom it writes to."""
        check_names(*(each for each in (team, name, to) if each is not None))
        return Address(team, name) if team and name else identity.resolve(self.members(team), caller, name, to)

    def claim(self, team: str, name: str, holder: Holder) -> Member:
        """Hold a member's name as an exclusive role, for as long as the holder lives."""
        check_names(team, name)
        with self.database.writing() as db:
            roster.claim(db, Address(team, name), holder)
            return roster.get(db, Address(team, name))

    def rebind(self, team: str, name: str, holder: Holder) -> None:
        """Record more about the role's holder, unless it has changed hands meanwhile."""
        with self.database.writing() as db:
            roster.bind(db, Address(team, name), holder)

    def drop(self, team: str, name: str, mark: str | None = None) -> None:
        """With a `mark`, only that holding of the role ends."""
        with self.database.writing() as db:
            roster.drop(db, Address(team, name), mark)

    def reap(self) -> None:
        with self.database.writing() as db:
            roster.reap(db)

    def send(
        self,
        team: str,
        sender: str,
        to: str,
        text: str,
        *,
        force: bool = False,
        reply_to: int | None = None,
        key: str | None = None,
        new_chain: bool = False,
    ) -> Message:
        """Return once the message is on disk. Raises ChainStopped if it is one hop too many.

        `force` lets either name be outside the team. A repeat with the same `key` returns the first message.
        `new_chain` is for a person, or a program that starts a bounded exchange. Never let an agent set it.
        """
        check_names(team, sender, to)
        check_text(text)
        if key is not None:
            check_number(len(key), "the length of a key", MAX_KEY_CHARS)
        draft = Message(0, team, sender, to, "unread", time.time(), None, 0, 1, reply_to, None, text)
        with self.database.writing() as db:
            if repeated := messages.select(db, "team = ? AND key = ?", team, key):
                message = repeated[0]
                if (message.sender, message.recipient, message.text) != (sender, to, text):
                    raise Conflict(f"message {message.id} has that key and other contents; use a new key")
            else:
                for address in (Address(team, sender), Address(team, to)):
                    if not force and not roster.has(db, address):
                        raise roster.unknown(db, address, ", or send with --force")
                stated = None if reply_to is None else messages.get(db, reply_to)
                cause = None if new_chain else chains.cause_of(db, Address(team, sender), self.budget, stated)
                message = messages.post(db, draft, key, cause, self.budget)
        if message.state == "held":
            raise ChainStopped(message)
        return message

    def take(
        self, team: str, name: str, *, limit: int = 100, wait_s: float = 0, sender: str | None = None, after: int = 0
    ) -> Handover:
        """Hand over the oldest unread messages, waiting up to `wait_s` for the first.

        `sender` keeps to the messages of one name, and `after` to those past an id.
        """
        check_names(team, name)
        check_number(limit, "the limit", MAX_PAGE)
        reader, deadline = Address(team, name), time.monotonic() + wait_s
        with self.database.reading() as db:
            if not roster.has(db, reader) and not self._unread(reader, 1):
                raise roster.unknown(db, reader)
        lock = Lock(self.database.path, "mailbox", *reader)
        taken: list[Message] = []
        while not taken and poll(lambda: self._unread(reader, 1, sender, after), deadline - time.monotonic()):
            if lock.acquire(MAILBOX_PATIENCE_S):
                try:
                    taken = self._current(reader, limit + 1, sender, after)
                finally:
                    if not taken:
                        lock.release()
            elif time.monotonic() >= deadline:
                break

        return Handover(taken[:limit], len(taken) > limit, lock.release, lambda read: self.mark_read(team, name, read))

    def mark_read(self, team: str, name: str, read: Sequence[Message]) -> None:
        with self.database.writing() as db:
            messages.mark_read(db, Address(team, name), read, self.budget)

    def newest_unread(self, team: str, name: str, jobs_only: bool, leaving_out: Sequence[int]) -> int:
        """Its id, or 0."""
        with self.database.reading() as db:
            found = db.execute(
                f"SELECT coalesce(max(id), 0) FROM messages WHERE {messages.UNREAD} AND (NOT ? OR job IS NOT NULL)"
                " AND id NOT IN (SELECT value FROM json_each(?))",
                (team, name, jobs_only, json.dumps(leaving_out)),
            )
            return int(found.fetchone()[0])

    def history(
        self, team: str, name: str | None = None, *, limit: int = 100, before: int | None = None
    ) -> list[Message]:
        """A team's messages, or those from and to one name, newest first. It marks nothing."""
        check_names(team, *filter(None, [name]))
        check_number(limit, "the limit", MAX_PAGE + 1)
        with self.database.reading() as db:
            edge = (float("inf"), 0) if before is None else (messages.get(db, before).created_at, before)
            return messages.select(
                db,
                "team = ?1 AND (?2 IS NULL OR ?2 IN (sender, recipient)) AND (created_at, id) < (?3, ?4)"
                " ORDER BY created_at DESC, id DESC LIMIT ?5",
                *(team, name, *edge, limit),
            )

    def message(self, message_id: int) -> Message:
        with self.database.reading() as db:
            return messages.get(db, message_id)

    def attend(self, team: str, name: str) -> None:
        """A person has spoken to this member, so the chain that it is in gets a new budget."""
        with self.database.writing() as db:
            chains.excuse_member(db, Address(team, name))

    def held(self) -> list[Message]:
        with self.database.reading() as db:
            return sorted(messages.select(db, "state = 'held' LIMIT ?", MAX_PAGE))

    def release(self, chain: int) -> list[Message]:
        """Deliver what the hop budget held, and give the chain a new budget. For the owner only."""
        check_number(chain, "a chain's id")
        with self.database.writing() as db:
            held = sorted(messages.select(db, "state = 'held' AND chain = ?", chain))
            if not held:
                raise Conflict(f"chain {chain} has no held messages; `gateway msg held` lists those that do")
            db.execute("UPDATE messages SET state = 'unread' WHERE state = 'held' AND chain = ?", (chain,))
            chains.excuse(db, chain)
            for message in held:
                messages.log_sent(db, message)
        return [message._replace(state="unread") for message in held]

    def open_jobs(self, team: str, name: str) -> list[Message]:
        """The jobs that wait for this member's report."""
        return jobs.open_for(self.database, Address(team, name))

    def finish(self, job: str, state: jobs.Ending, result: str) -> None:
        """Report how a job that was handed to a peer has ended."""
        jobs.report(self.database, job, state, result)

    def _unread(self, reader: Address, limit: int, sender: str | None = None, after: int = 0) -> list[Message]:
        with self.database.reading() as db:
            where = f"{messages.UNREAD} AND sender = coalesce(?, sender) AND id > ? ORDER BY id LIMIT ?"
            return messages.select(db, where, *reader, sender, after, limit)

    def _current(self, reader: Address, limit: int, sender: str | None, after: int) -> list[Message]:
        """The unread messages, less the jobs that nobody waits for any more, however they were ended."""
        while True:
            unread = self._unread(reader, limit, sender, after)
            over = [(each.id,) for each in unread if each.job and not jobs.is_awaited(self.database, each.job)]
            if not over:
                return unread
            with self.database.writing() as db:
                db.executemany("UPDATE messages SET state = 'withdrawn' WHERE id = ?", over)
