"""Cuts and masks what an agent says and is told. A secret is found before the cut, which could hide what it is."""

from host.base.limits import CUT_MARGIN_CHARS, MAX_LINE_SENT_CHARS, MAX_MESSAGE_CHARS
from memory.redaction import Span, cover, find_secrets, redact

MAX_TITLE_CHARS = 120
MAX_ACTIVITY_CHARS = 200
START_CUT = f"[Its start was cut: it had over {MAX_MESSAGE_CHARS:,} characters.]\n\n"
END_CUT = f"\n\n[Its end was cut: it had over {MAX_MESSAGE_CHARS:,} characters.]"


def storable(text: str, *, by_its_end: bool = False) -> str:
    """As much as masking needs, with half a surrogate pair spelt out, since that is no UTF-8."""
    limit = MAX_MESSAGE_CHARS + CUT_MARGIN_CHARS
    part = slice(-limit, None) if by_its_end else slice(limit)
    return text[part].encode(errors="backslashreplace").decode()[part]


def masked_message(text: str) -> str:
    """A long one keeps its end, where its conclusion and any question are."""
    if len(text) <= MAX_MESSAGE_CHARS:
        return redact(text)
    return START_CUT + _masked_part(text, len(text) - MAX_MESSAGE_CHARS + len(START_CUT), len(text))


def masked_prompt(text: str) -> str:
    if len(text) <= MAX_MESSAGE_CHARS:
        return redact(text)
    return _masked_part(text, 0, MAX_MESSAGE_CHARS - len(END_CUT)) + END_CUT


def masked_line(text: str, limit: int, *, first_only: bool = False) -> str:
    """On one line of at most `limit` characters."""
    text = storable(text.lstrip()[:MAX_LINE_SENT_CHARS])[:MAX_LINE_SENT_CHARS]
    end = min(limit, len(text.partition("\n")[0])) if first_only else limit
    line = " ".join(_masked_part(text, 0, end).split())
    return f"{line[: limit - 1]}…" if end == limit < len(text) else line


def _masked_part(text: str, start: int, end: int) -> str:
    spans = [span for span in find_secrets(text) if span.end > start and span.start < end]
    within = [Span(max(span.start, start) - start, min(span.end, end) - start) for span in spans]
    return redact(cover(text[start:end], within)) if within else text[start:end]
