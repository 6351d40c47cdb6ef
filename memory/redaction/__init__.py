"""Takes secrets out of a text: those with a known shape, and values that a label or a program marks as secret.

Every rule reads a bounded stretch around what it finds, or skips what it has read, so the time is linear in the text.
"""

from collections.abc import Sequence
from itertools import chain

from memory.redaction.spans import MARK, Span

__all__ = ["MARK", "Span", "cover", "find_secrets", "redact"]

MAX_PASSES = 5


def redact(text: str) -> str:
    """Never lengthens the text, and changes nothing the second time."""
    # A mask changes what stands next to its neighbours, and so may show one of them to be a secret too.
    for _ in range(MAX_PASSES):
        if not (spans := find_secrets(text)):
            return text
        text = cover(text, spans)
    return _mask(len(text))


def find_secrets(text: str) -> list[Span]:
    """In order, and apart from each other."""
    if not text:
        return []
    # Compiling the rules takes longer than most commands run, and most never redact.
    from memory.redaction import commands, labelled, shapes

    merged: list[Span] = []
    for span in sorted(chain(shapes.find(text), labelled.find(text), commands.find(text))):
        if merged and span.start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return [span for span in merged if text[span.start : span.end] != _mask(span.end - span.start)]


def cover(text: str, spans: Sequence[Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], _mask(end - start)]
        position = end
    return "".join([*pieces, text[position:]])


def _mask(length: int) -> str:
    return MARK if length >= len(MARK) else "*" * length
