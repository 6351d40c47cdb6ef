"""Adds what agmsg has and team.db lacks, so that a second run, or one after an interruption, repeats nothing."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from sqlite3 import Connection

from host.base.errors import Invalid
from host.team import messages, roster
from host.team.agmsg import rosters, stores
from host.team.agmsg.stores import AgmsgMessage
from host.team.database import TeamDatabase
from host.team.records import Address, Message, Seat, State, check_names

# agmsg has no limit on a message, and history is worth keeping even where it could not be sent today.
MAX_TEXT_BYTES = 4 * 1024 * 1024
# Hooks and senders wait while a batch is written.
BATCH = 500
BATCHES_PER_NOTE = 20


@dataclass
class ImportCounts:
    members: int = 0
    messages: int = 0
    # Of the messages that an earlier run brought: how many there are, and how many agmsg has marked read since.
    known: int = 0
    marked_read: int = 0
    skipped: int = 0


class AgmsgImport:
    def __init__(self, database: TeamDatabase, note: Callable[[str], None]) -> None:
        """`note` is told of progress, and of whatever is skipped."""
        self._database, self._note, self._tally = database, note, ImportCounts()
        self._complaints: set[str] = set()

    def run(self, path: Path, cli_names: Mapping[str, str]) -> ImportCounts:
        """`cli_names` has our name for each CLI that agmsg calls otherwise."""
        found, members = stores.find(path), rosters.members(path, cli_names)
        if not (found or members):
            raise Invalid(f"{path} has no store or roster of agmsg's; give the folder that holds its db/ and teams/")
        for store in found:
            self._add_store(store)
        with self._database.writing() as db:
            for address, seats in members.items():
                self._add_member(db, address, seats)
        if not members:
            self._note("No roster was found, so nobody has joined; give the folder that holds agmsg's teams/ for that.")
        return self._tally

    def _add_store(self, store: Path) -> None:
        self._note(f"Reading {store} ...")
        keyed, batches = _keyed(stores.letters(store)), 0
        while batch := list(islice(keyed, BATCH)):
            with self._database.writing() as db:
                for key, letter in batch:
                    self._add_letter(db, key, letter)
            if not (batches := batches + 1) % BATCHES_PER_NOTE:
                self._note(f"{batches * BATCH} messages ...")

    def _add_letter(self, db: Connection, key: str, letter: AgmsgMessage) -> None:
        if not self._can_name(letter.team):
            return
        if len(letter.text.encode()) > MAX_TEXT_BYTES:
            self._skip(f"a message from {letter.sender} to {letter.recipient} is over {MAX_TEXT_BYTES // 2**20} MiB")
        elif known := db.execute("SELECT id FROM messages WHERE team = ? AND key = ?", (letter.team, key)).fetchone():
            self._tally.known += 1
            if letter.read_at:
                marking = "UPDATE messages SET state = 'read', read_at = ? WHERE id = ? AND state = 'unread'"
                self._tally.marked_read += db.execute(marking, (letter.read_at, *known)).rowcount
        else:
            state: State = "read" if letter.read_at else "unread"
            message = Message(id=0, state=state, chain=0, hop=1, reply_to=None, job=None, **letter._asdict())
            messages.insert(db, message, key)
            self._tally.messages += 1

    def _add_member(self, db: Connection, address: Address, seats: list[Seat]) -> None:
        if self._can_name(*address):
            self._tally.members += roster.add(db, address, None, None)
            for seat in seats:
                roster.add(db, address, seat, None)

    def _can_name(self, *names: str) -> bool:
        try:
            check_names(*names)
        except Invalid as error:
            self._skip(f"{error}. Rename it in agmsg, and import again")
            return False
        return True

    def _skip(self, complaint: str) -> None:
        self._tally.skipped += 1
        if complaint not in self._complaints:
            self._complaints.add(complaint)
            self._note(f"Skipped: {complaint}.")


def _keyed(letters: Iterator[AgmsgMessage]) -> Iterator[tuple[str, AgmsgMessage]]:
    """A key comes from the contents, because agmsg gives a message a new id as it upgrades or moves a store."""
    twins: Counter[str] = Counter()
    for letter in letters:
        digest = hashlib.blake2s(json.dumps(letter._replace(read_at=None)).encode(), digest_size=16).hexdigest()
        twins[digest] += 1
        yield f"agmsg:{digest}:{twins[digest]}", letter
