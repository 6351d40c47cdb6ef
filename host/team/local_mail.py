"""Teams and messages in this machine's team.db. `MailBackend` says what each operation does."""

import json
import os
import time
from collections.abc import Callable, Sequence
from functools import cache

from host.base.errors import Conflict
from host.team import chains, jobs, messages, roster
from host.team.backend import ChainStopped, Handover, MailBackend
from host.team.budget import HopBudget, read_budget
from host.team.database import TeamDatabase, poll
from host.team.locks import Lock
from host.team.records import MAX_KEY_CHARS, MAX_PAGE, Address, Message, check_names, check_number, check_text

# Another reader normally holds a mailbox for the few milliseconds that printing takes.
MAILBOX_PATIENCE_S = 1.0


class LocalMail(roster.LocalRoster, MailBackend):
    look_s = 0.2

    def __init__(self, path: str | os.PathLike[str], budget: HopBudget | None = None) -> None:
        """The file and its folder are made on first use. Without a budget, gateway.toml's is read when needed."""
        self.database = TeamDatabase(path)
        self.budget: Callable[[], HopBudget] = cache(lambda: budget or read_budget(os.fspath(path)))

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
        wanted = f"{messages.UNREAD} AND (NOT ? OR job IS NOT NULL) AND id NOT IN (SELECT value FROM json_each(?))"
        given = (team, name, jobs_only, json.dumps(leaving_out))
        return self.database.run(f"SELECT max(id) FROM messages WHERE {wanted}", *given)[0][0] or 0

    def history(
        self, team: str, name: str | None = None, *, limit: int = 100, before: int | None = None
    ) -> list[Message]:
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
        with self.database.writing() as db:
            chains.renew_member_budgets(db, Address(team, name))

    def held(self) -> list[Message]:
        with self.database.reading() as db:
            return sorted(messages.select(db, "state = 'held' LIMIT ?", MAX_PAGE))

    def release(self, chain: int) -> list[Message]:
        check_number(chain, "a chain's id")
        with self.database.writing() as db:
            held = sorted(messages.select(db, "state = 'held' AND chain = ?", chain))
            if not held:
                raise Conflict(f"chain {chain} has no held messages; `gateway msg held` lists those that do")
            db.execute("UPDATE messages SET state = 'unread' WHERE state = 'held' AND chain = ?", (chain,))
            chains.renew_budget(db, chain)
            for message in held:
                messages.log_sent(db, message)
        return [message._replace(state="unread") for message in held]

    def open_jobs(self, team: str, name: str) -> list[Message]:
        return jobs.open_for(self.database, Address(team, name))

    def finish(self, job: str, state: jobs.Ending, result: str) -> None:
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
