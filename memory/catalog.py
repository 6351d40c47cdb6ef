"""What ranking needs of every entry, in arrays that follow memory.db. An entry's number is its place in each array."""

import sqlite3
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.vectors import Vectors

Scores = NDArray[np.float32]
Mask = NDArray[np.bool_]
Numbers = NDArray[np.int64]

# A long conversation drifts, so its turns lend each other relevance only within an episode.
EPISODE_GAP_S = 3600
EPISODE_TURNS = 50
_CHANGES = """
    SELECT number, id IS NOT NULL AS present, superseded_by IS NULL, term_count, author,
        coalesce(project_id, project), thread,
        CAST(strftime('%s', created_at) AS INTEGER), thread IS NOT NULL AND (instr(text, '?') OR instr(text, '？'))
    FROM changes LEFT JOIN entries USING (number) WHERE position > ? ORDER BY +number
"""
# Number 0 is no entry, and stands for "none" in the links between turns. Codes of 0 also mean none.
_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("exists", "current", "asks"), np.bool_),
    **dict.fromkeys(("author", "time", "episode", "previous", "following"), np.int64),
    "length": np.float32,
}


class _Turn(NamedTuple):
    number: int
    time: int
    episode: int
    place: int


class Catalog:
    exists: Mask
    current: Mask
    asks: Mask
    author: Numbers
    time: Numbers
    episode: Numbers
    previous: Numbers
    following: Numbers
    length: Scores
    size: int
    _position: int

    def __init__(self) -> None:
        self._clear(None)

    def follow(self, database: sqlite3.Connection) -> None:
        """Catch up with the transaction's view of the entries."""
        origin, position = database.execute("SELECT stamp, (SELECT max(position) FROM changes) FROM origin").fetchone()
        if origin != self._origin or (position or 0) < self._position:
            self._clear(origin)
        if (position or 0) == self._position:
            return
        changes = database.execute(_CHANGES, (self._position,)).fetchall()
        if any(not change["present"] and change["number"] < self.size for change in changes):
            self._clear(origin)  # forgetting is rare, and unlinks turns
            changes = database.execute(_CHANGES, (0,)).fetchall()
        if present := [change for change in changes if change["present"]]:
            self._note(present)
        self._position = position
        self.count = int(self.exists.sum())
        self.mean_length = float(self.length.sum()) / max(self.count, 1) or 1

    @property
    def has_threads(self) -> bool:
        return bool(self._threads)

    def zeros(self) -> Scores:
        return np.zeros(self.size, np.float32)

    def _clear(self, origin: int | None) -> None:
        self._origin, self._position = origin, 0
        self.size = self.count = 0
        self.mean_length = 1.0
        self.authors: dict[str, int] = {}
        self.speakers: set[str] = set()
        self.vectors = Vectors()
        self._threads: dict[tuple[str | None, str], _Turn] = {}
        self._room: dict[str, NDArray[Any]] = {name: np.zeros(0, dtype) for name, dtype in _COLUMNS.items()}
        self._grow(1)

    def _grow(self, size: int) -> None:
        self.size = max(size, self.size)
        for name, column in self._room.items():
            if len(column) < self.size:
                self._room[name] = np.pad(column, (0, 2 * self.size - len(column)))
            setattr(self, name, self._room[name][: self.size])

    def _note(self, changes: list[sqlite3.Row]) -> None:
        """A column at a time, because a command reads the whole catalog for its one search."""
        old_size = self.size
        self._grow(changes[-1]["number"] + 1)
        listed, _, current, length, authors, projects, threads, times, asks = zip(*changes, strict=True)
        numbers = np.array(listed)
        self.exists[numbers], self.current[numbers], self.length[numbers] = True, current, length
        self.time[numbers], self.asks[numbers] = times, asks
        self.author[numbers] = [self.authors.setdefault(name, len(self.authors) + 1) if name else 0 for name in authors]
        for number, author, project, thread, time in zip(listed, authors, projects, threads, times, strict=True):
            if thread and number >= old_size:
                self._link(number, (project, thread), time)
                if author:
                    self.speakers.add(author)

    def _link(self, number: int, thread: tuple[str | None, str], time: int) -> None:
        last = self._threads.get(thread)
        episode, place = number, 1
        if last and abs(time - last.time) <= EPISODE_GAP_S:
            self.previous[number], self.following[last.number] = last.number, number
            if last.place < EPISODE_TURNS:
                episode, place = last.episode, last.place + 1
        self.episode[number] = episode
        self._threads[thread] = _Turn(number, time, episode, place)
