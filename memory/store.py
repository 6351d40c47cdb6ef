"""The operations on memory.db."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from memory import faults, presence, projects, rows, writing
from memory.database import UnusableDatabase, open_database
from memory.entries import EVERYTHING, Entry, Filter, NewEntry
from memory.migrations import MIGRATIONS
from memory.model import EmbeddingModel, UnusableModel
from memory.projects import Project
from memory.results import Hit, Results
from memory.scope import Scope
from memory.terms import MAX_QUERY_CHARS

if TYPE_CHECKING:
    from memory.encoder import Encoder
    from memory.index import SearchIndex

# Small enough that no other writer waits long, and that a process can stop between two batches.
WRITE_BATCH, EMBED_BATCH = 1000, 16
# A search first embeds the entries that wait, if that takes no more than about a second.
MAX_CATCH_UP = 64
# Fewer could be a slip that names an entry by chance, and forgetting is for good.
MIN_ID_CHARS = 4
MAX_CANDIDATES = 5
Progress = Callable[[int], object]


class UnknownEntry(LookupError):
    """No entry has that id, or several begin so."""


class Memory:
    """Every call blocks, may come from any thread, and raises `UnusableDatabase` if the file cannot be used.

    Without a `model`, search goes by keywords. No call downloads one: `EmbeddingModel.fetch` does.
    """

    def __init__(self, path: str | os.PathLike[str], model: EmbeddingModel | None = None) -> None:
        self.path, self.model = Path(path), model
        # Whether the last search had to do without the model, or without some vectors.
        self.wants_meaning = False
        self._index: SearchIndex | None = None
        self._searching = threading.Lock()

    def add(self, new: NewEntry, *, key: str | None = None) -> Entry:
        """Return the entry once it is on disk, with its secrets redacted. A repeat is merged into the earlier entry.

        A `key` that was given before returns its entry and changes nothing.
        """
        draft = next(self._drafts([new]))
        with self._open("IMMEDIATE") as database:
            if known := database.execute("SELECT number FROM keys WHERE key = ?", (key,)).fetchone():
                return rows.by_number(database, known[0])
            number, _ = writing.save(database, draft)
            if key is not None:
                database.execute("INSERT INTO keys VALUES (?, ?)", (key, number))
            return rows.by_number(database, number)

    def add_all(self, entries: Iterable[NewEntry], progress: Progress | None = None) -> int:
        """Return how many were no repeats. They commit in batches, and `progress` is told how many are done."""
        added, done, drafts = 0, 0, self._drafts(entries)
        while batch := list(islice(drafts, WRITE_BATCH)):
            with self._open("IMMEDIATE") as database:
                added += sum(writing.save(database, draft)[1] for draft in batch)
            done += len(batch)
            if progress:
                progress(done)
        return added

    def get(self, entry_id: str) -> Entry:
        with self._open() as database:
            return rows.to_entry(_row(database, entry_id))

    def history(self, entry_id: str) -> list[Entry]:
        """Every value that a fact's subject and predicate have had, newest first. Other entries have none."""
        with self._open() as database:
            return [rows.to_entry(row) for row in writing.history(database, _row(database, entry_id)["matter"])]

    def count(self) -> int:
        with self._open() as database:
            return int(database.execute("SELECT count(*) FROM entries").fetchone()[0])

    def entries(self, where: Filter = EVERYTHING, *, limit: int = 100, cursor: int | None = None) -> Results[Entry]:
        """The last added first."""
        condition, values = rows.condition(where)
        with self._open() as database:
            found = database.execute(
                f"SELECT * FROM entries WHERE {condition} AND number < :cursor ORDER BY number DESC LIMIT :limit",
                values | {"cursor": 2**63 - 1 if cursor is None else cursor, "limit": limit + 1},
            ).fetchall()
        return Results(map(rows.to_entry, found[:limit]), found[limit - 1]["number"] if len(found) > limit else None)

    def batches(self, where: Filter = EVERYTHING) -> Iterator[list[Entry]]:
        """Every entry, the first added first, which is the order that an import needs."""
        condition, values = rows.condition(where)
        query = f"SELECT * FROM entries NOT INDEXED WHERE {condition} AND number > :after ORDER BY number LIMIT :limit"
        after = 0
        while True:
            with self._open() as database:
                found = database.execute(query, values | {"after": after, "limit": WRITE_BATCH}).fetchall()
            if not found:
                return
            after = found[-1]["number"]
            yield [rows.to_entry(row) for row in found]

    def search(self, query: str, where: Filter = EVERYTHING, *, limit: int = 10, offset: int = 0) -> Results[Hit]:
        """The best matches first, and among equals the latest. Any text is a valid query."""
        with self._open(None) as database:
            notice = self._prepare_meaning(database)
            with self._indexed(database) as index:
                hits = index.search(database, query[:MAX_QUERY_CHARS], where, limit, offset)
        hits.notice = notice
        return hits

    def relevant(self, task: str, scope: Scope, *, limit: int = 10) -> list[Entry]:
        """The entries that bear on a task: often none. The best come first, and events last."""
        if not (self.path.exists() or presence.was_made(self.path)):
            return []
        with self._open(None) as database:
            named = filter(None, (projects.sole(database, name) for name in scope.projects))
            scope = replace(scope, projects=(*scope.projects, *(project.id for project in named)))
            selection, values = scope.selection()
            if not database.execute(f"SELECT 1 FROM ({selection}) LIMIT 1", values).fetchall():
                return []
            # An event must share words with the task anyway, so events alone are not worth loading a model for.
            if database.execute(f"SELECT 1 FROM ({selection}) WHERE kind != 'event' LIMIT 1", values).fetchall():
                self._prepare_meaning(database)
            from memory.relevance import relevant

            with self._indexed(database) as index:
                return relevant(database, index, task[:MAX_QUERY_CHARS], scope, limit)

    def has_met(self, project: Project) -> bool:
        with self._open() as database:
            return projects.is_settled(database, project)

    def meet(self, project: Project) -> None:
        """Note a project. It gets its entries from before a move, and those that wait for the first of its name."""
        with self._open("IMMEDIATE") as database:
            projects.meet(database, project)

    def projects_named(self, name: str, host: str | None = None) -> list[Project]:
        with self._open() as database:
            return projects.named(database, name, host)

    def project_counts(self) -> list[dict[str, Any]]:
        """The `project`, `project_id` and number of `entries` of each project that has any."""
        with self._open() as database:
            return [*map(dict, projects.counts(database))]

    def move(self, to: Project, entry_ids: Iterable[str] = (), source: str | None = None) -> int:
        """Give a project these entries, and all with the project id or the mere name `source`. Return how many."""
        with self._open("IMMEDIATE") as database:
            numbers = [_row(database, entry_id)["number"] for entry_id in entry_ids]
            return projects.move(database, numbers + (projects.numbers_in(database, source) if source else []), to)

    def upgrade_waits(self) -> bool:
        """Whether entries from before projects had ids still need `relabel` and `finish_upgrade`."""
        with self._open() as database:
            return projects.old_entries_wait(database)

    def relabel(self, changes: Mapping[str, Mapping[str, Any]]) -> None:
        with self._open("IMMEDIATE") as database:
            writing.relabel(database, {_row(database, each)["number"]: fields for each, fields in changes.items()})

    def finish_upgrade(self, known: Iterable[Project]) -> None:
        with self._open("IMMEDIATE") as database:
            for project in known:
                projects.register(database, project)
            database.execute("DELETE FROM unplaced")

    def model_changed(self) -> bool:
        """Whether another model has indexed more than this one. It loads neither."""
        if not (self.model and self.path.exists()):
            return False
        with self._open() as database:
            reached = dict(database.execute("SELECT model, max(number) FROM vectors GROUP BY model").fetchall())
        return bool(reached) and reached.get(self.model.identity(), 0) < max(reached.values())

    def unembedded(self) -> int:
        """How many entries wait for `embed`. Loads the model, or raises `UnusableModel`."""
        with self._open(None) as database:
            return self._unembedded(database)

    def embed(self) -> int:
        """Embed the next few entries, and return how many: 0 if none waits, or another process is at it."""
        encoder = self._encoder()
        with suppress(Timeout), self._open(None) as database, FileLock(f"{self.path}.embedding", timeout=1):
            query = f"SELECT * {_UNEMBEDDED} ORDER BY number LIMIT {EMBED_BATCH}"
            texts = {row["number"]: rows.to_entry(row).wording for row in database.execute(query, (encoder.identity,))}
            vectors = [
                (encoder.identity, encoder.encode(text).astype("float16").tobytes(), number)
                for number, text in texts.items()
            ]
            if vectors:
                database.execute("BEGIN IMMEDIATE")
                # By way of `entries`, so that one that was forgotten meanwhile gets no vector.
                database.executemany("REPLACE INTO vectors SELECT ?, number, ? FROM entries WHERE number = ?", vectors)
                database.commit()
            return len(vectors)
        return 0

    def embed_all(self, progress: Progress | None = None) -> None:
        """`progress` is told how many entries still wait."""
        while waiting := self.unembedded():
            if progress:
                progress(waiting)
            self.embed()

    def drop_other_vectors(self) -> None:
        """Free the room that the vectors of earlier models take."""
        identity = self._encoder().identity
        with self._open("IMMEDIATE") as database:
            database.execute("DELETE FROM vectors WHERE model != ?", (identity,))

    def forget(self, *entry_ids: str) -> None:
        """Remove all of these entries or none, and leave no trace of their text in the database's files."""
        with self._open("IMMEDIATE") as database:
            writing.remove(database, [_row(database, entry_id) for entry_id in entry_ids])
        with self._open(None) as database:
            # Pages keep stale copies of rows that moved, and the write-ahead log keeps stale pages.
            database.execute("PRAGMA temp_store = MEMORY")
            database.execute("VACUUM")
            if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise UnusableDatabase(
                    f"forgotten, but the text stays in the files of {self.path} while another program reads it;"
                    " close that program"
                )

    def _drafts(self, entries: Iterable[NewEntry]) -> Iterator[writing.PreparedEntry]:
        """An entry that names its project gets the id, if one project has that name."""

        @cache
        def sole(name: str) -> Project | None:
            with self._open() as database:
                return projects.sole(database, name)

        for new in entries:
            by_name = None if new.project_id or not new.project or projects.is_outcome(new) else sole(new.project)
            yield writing.PreparedEntry.of(new.model_copy(update={"project_id": by_name.id}) if by_name else new)

    def _unembedded(self, database: sqlite3.Connection) -> int:
        return int(database.execute(f"SELECT count(*) {_UNEMBEDDED}", (self._encoder().identity,)).fetchone()[0])

    def _prepare_meaning(self, database: sqlite3.Connection) -> str | None:
        """Load a fetched model, and embed the latest entries if they are few. Return what falls short."""
        try:
            waiting = self._unembedded(database)
            if 0 < waiting <= MAX_CATCH_UP:
                for _ in range(0, waiting, EMBED_BATCH):
                    self.embed()
                waiting = self._unembedded(database)
            notice = f"{waiting} entries are found by keywords only until they are indexed" if waiting else None
        except UnusableModel as error:
            notice = f"searched by keywords only: {error}"
        self.wants_meaning = notice is not None
        return notice

    def _encoder(self) -> "Encoder":
        if not self.model:
            raise UnusableModel("no embedding model is set")
        return self.model.load()

    @contextmanager
    def _indexed(self, database: sqlite3.Connection) -> Iterator["SearchIndex"]:
        from memory.index import SearchIndex  # numpy, which a process that only writes never needs

        # The lock comes first, so that the index never has to go back to an older view.
        with self._searching:
            database.execute("BEGIN")
            index, self._index = self._index or SearchIndex(), None
            index.follow(database, self.model.encoder if self.model else None)
            self._index = index  # one that failed halfway is not kept
            yield index

    @contextmanager
    def _open(self, transaction: str | None = "DEFERRED") -> Iterator[sqlite3.Connection]:
        """A connection for each call, so that no search queues behind a write and a replaced file is noticed."""
        try:
            with closing(open_database(self.path, MIGRATIONS)) as database:
                if transaction:
                    database.execute(f"BEGIN {transaction}")
                yield database
                database.commit()
        except (sqlite3.DatabaseError, OSError) as error:
            raise UnusableDatabase(faults.explain(self.path, error)) from error


_UNEMBEDDED = "FROM entries WHERE number > (SELECT coalesce(max(number), 0) FROM vectors WHERE model = ?)"


def _row(database: sqlite3.Connection, entry_id: str) -> sqlite3.Row:
    """By its id, or the start of it."""
    found: list[sqlite3.Row] = []
    if entry_id.isascii() and len(entry_id) >= MIN_ID_CHARS:
        query = "SELECT * FROM entries WHERE id >= ? AND id < ? ORDER BY id LIMIT ?"
        found = database.execute(query, (entry_id, f"{entry_id}~", MAX_CANDIDATES + 1)).fetchall()
    if not found:
        short = f", and an id takes {MIN_ID_CHARS} characters at least" if len(entry_id) < MIN_ID_CHARS else ""
        raise UnknownEntry(f"there is no entry {entry_id[:40]!r}{short}; `gateway memory list` shows them")
    if len(found) > 1:
        listed = ", ".join(row["id"] for row in found[:MAX_CANDIDATES]) + " and more" * (len(found) > MAX_CANDIDATES)
        raise UnknownEntry(f"{entry_id!r} is the start of {listed}; give more of the id")
    return found[0]
