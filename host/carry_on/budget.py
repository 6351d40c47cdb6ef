"""Shares a number of characters among texts: a short one stays whole, and the long ones get equal parts."""

from collections.abc import Sequence
from dataclasses import dataclass

from host.base.escaping import quoted, readable

# Less of a text than this tells nothing.
LEAST_CHARS = 600
CUT_NOTE_CHARS = 60


@dataclass(frozen=True)
class Piece:
    """`heading` is Andon's own, and has nothing in it that another wrote. `text` is ready for the prompt."""

    heading: str
    text: str
    is_quoted: bool

    @classmethod
    def data(cls, heading: str, text: str) -> "Piece":
        return cls(heading, quoted(text), True)

    @classmethod
    def of_the_owner(cls, heading: str, text: str) -> "Piece":
        return cls(heading, readable(text).strip(), False)

    @property
    def size(self) -> int:
        return len(self.heading) + len(self.text) + len("\n\n\n")

    def within(self, chars: int) -> str:
        """A long one loses its middle, since a task begins with its point and a message ends with it."""
        if self.size <= chars:
            return f"{self.heading}\n{self.text}"
        kept = chars - (self.size - len(self.text)) - CUT_NOTE_CHARS
        start, end = self.text[: kept - kept // 3], self.text[len(self.text) - kept // 3 :]
        if self.is_quoted:
            end = "> " + end.removeprefix("> ")
        return f"{self.heading}\n{start}\n[{len(self.text) - kept:,} characters are left out here.]\n{end}"


def shares(sizes: Sequence[int], chars: int) -> list[int]:
    given = [0] * len(sizes)
    for done, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        given[index] = min(sizes[index], chars // (len(sizes) - done))
        chars -= given[index]
    return given


def fit(pieces: Sequence[Piece], chars: int) -> list[str]:
    """As many of the first pieces as can each have a useful part."""
    kept = list(pieces)
    while sum(min(piece.size, LEAST_CHARS) for piece in kept) > chars:
        kept.pop()
    parts = shares([piece.size for piece in kept], chars)
    return [piece.within(part) for piece, part in zip(kept, parts, strict=True)]
