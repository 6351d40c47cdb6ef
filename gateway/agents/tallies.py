"""Sums the figures that a transcript gives answer by answer, at a bounded cost whatever it holds.

A sum is of the answers since a given time, so a gateway that restarts arrives at the same one.
"""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

from gateway.agents.transcripts import TAIL_BYTES, UNREADABLE, Version, bytes_before, open_file, seconds, version_of
from gateway.agents.translator import Json
from host.desk.usage.readings import Reading, Totals

# How much is read at one place of a long file, to learn whether all before that place is too old to count.
SAMPLE_BYTES = 256 * 1024
# A repeat is known as one if it comes within so many answers.
REMEMBERED_ANSWERS = 1024
# No answer uses more. A line that says so is a fault, and would spoil the sum for good.
MAX_ANSWER_TOKENS = 10**8
# A file that is not asked about for so long is read anew the next time.
FORGET_S = 600


class Answer(NamedTuple):
    key: str  # lines that share it tell of one answer
    at: float
    figures: Mapping[str, Any]  # named as in `Totals`


@dataclass(frozen=True)
class Tally:
    figures: Mapping[str, float] = field(default_factory=dict)
    at: float | None = None  # of the newest answer that added to them

    def __add__(self, other: "Tally") -> "Tally":
        figures = {
            name: self.figures.get(name, 0) + other.figures.get(name, 0) for name in {*self.figures, *other.figures}
        }
        return Tally(figures, max(self.at or 0, other.at or 0) or None)

    def reading(self) -> Reading:
        return Reading(totals=Totals.model_validate(self.figures), spent_at=self.at)


@dataclass
class _Progress:
    end: int  # of what has been read
    after: float  # what is older is not added
    tally: Tally
    overlap: bytes = b""
    version: Version | None = None  # once all of it has been read
    asked_at: float = 0
    answers: dict[str, dict[str, float]] = field(default_factory=dict)


class Tallies:
    """Only a line that holds `mark` is parsed. One for which `tell` gives None, or raises, adds nothing."""

    def __init__(self, tell: Callable[[Json], Answer | None], mark: str) -> None:
        self._tell, self._mark = tell, mark.encode()
        self._files: dict[tuple[str, float], _Progress] = {}

    def of(self, path: str | None, since: float) -> Tally | None:
        """Of the answers dated after `since`. A call reads TAIL_BYTES at most, and gives None while more is left."""
        if not path or not (version := version_of(path)):
            return None
        progress, now = self._files.get((path, since)), time.monotonic()
        if not progress:
            self._files = {key: each for key, each in self._files.items() if now - each.asked_at < FORGET_S}
        if not progress or progress.version != version:
            try:
                with open_file(path) as file:
                    if not progress or bytes_before(file, progress.end) != progress.overlap:
                        counted = progress.tally if progress else Tally()  # what a rewind cuts out stays spent
                        after = counted.at or since
                        progress = _Progress(self._start(file, version.size, after), after, counted)
                        self._files[path, since] = progress
                    self._advance(progress, file, version)
            except OSError:
                return None
        progress.asked_at = now
        return progress.tally if progress.version == version else None

    def of_all(self, paths: Iterable[str | None], since: float) -> Tally:
        """Of those that have been read to their end. A sum that falls short for a while is never counted anew."""
        return sum(filter(None, (self.of(path, since) for path in paths)), Tally())

    def _start(self, file: BinaryIO, size: int, since: float) -> int:
        """Steps back in growing strides, which spares reading the past of a conversation that was resumed."""
        stride = TAIL_BYTES
        while stride < size:
            file.seek(size - stride)
            if (times := [*_times(file.read(SAMPLE_BYTES))]) and max(times) <= since:
                return size - stride
            stride *= 2
        return 0

    def _advance(self, progress: _Progress, file: BinaryIO, version: Version) -> None:
        file.seek(progress.end)
        content = file.read(min(TAIL_BYTES, max(0, version.size - progress.end)))
        is_all = len(content) < TAIL_BYTES
        # A line that is being written is left for the next call. One that is longer than a call reads is passed over.
        whole = content.rfind(b"\n") + 1 or (0 if is_all else len(content))
        for answer in self._answers(content[:whole]):
            _add(progress, answer)
        progress.end += whole
        progress.overlap, progress.version = bytes_before(file, progress.end), version if is_all else None

    def _answers(self, content: bytes) -> Iterator[Answer]:
        """Searching for the mark spares splitting megabytes into lines."""
        end = 0
        while (at := content.find(self._mark, end)) >= 0 and (end := content.find(b"\n", at)) >= 0:
            with suppress(*UNREADABLE):
                if answer := self._tell(json.loads(content[content.rfind(b"\n", 0, at) + 1 : end])):
                    figures = Totals.model_validate(answer.figures).known()
                    if max(figures.values(), default=0) <= MAX_ANSWER_TOKENS:
                        yield Answer(str(answer.key), answer.at, figures)


def _times(sample: bytes) -> Iterator[float]:
    """Of every whole line, since a file may have few with the mark, or none."""
    for line in sample.split(b"\n")[1:-1]:
        with suppress(*UNREADABLE):
            yield seconds(json.loads(line)["timestamp"])


def _add(progress: _Progress, answer: Answer) -> None:
    """A repeat may say more than the line before it, which was written while the answer was still coming."""
    known = progress.answers.setdefault(answer.key, {})
    growth = {name: value - known.get(name, 0) for name, value in answer.figures.items() if value > known.get(name, -1)}
    known.update({name: answer.figures[name] for name in growth})
    if growth and answer.at > progress.after:
        progress.tally += Tally(growth, answer.at)
    if len(progress.answers) > REMEMBERED_ANSWERS:
        del progress.answers[next(iter(progress.answers))]
