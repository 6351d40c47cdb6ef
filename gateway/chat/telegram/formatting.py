"""Writes a text's formatting back into it as Markdown, where that carries meaning: links, code, quotes, deletions."""

import re
from collections.abc import Sequence

from gateway.chat.telegram.wire import Entity
from host.base.escaping import quoted

CODE = ("code", "pre")
# A command's name, and its first word: a code, a job or an agent.
COMMAND_HEAD = re.compile(r"\s*(/\S*\s*\S*\s*)?")


def marked(kind: str, text: str, *, url: str = "", language: str = "") -> str:
    """Emphasis is left out: its stars would change a name or a path."""
    if not text.strip():
        return url or text
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    match kind:
        case "code" if "\n" not in text:
            return f"`{text}`" if ticks == "`" else f"{ticks} {text} {ticks}"
        case "code" | "pre":
            fence, lines = ticks.ljust(3, "`"), text.strip("\n")
            return f"{fence}{language}\n{lines}\n{fence}"
        case "blockquote" | "expandable_blockquote" | "pullquote":
            return quoted(text)
        case "strikethrough":
            return f"~~{text}~~"
    is_its_own_address = text.rstrip("/") in (url.rstrip("/"), url.partition("://")[2].rstrip("/"))
    return f"[{text}]({url})" if url and not is_its_own_address else text


def is_whole_argument(before: str, after: str) -> bool:
    """Code that is all of a message, or of what a command takes, stays bare: a shell would run its backticks."""
    return bool(COMMAND_HEAD.fullmatch(before)) and (
        not after.strip() or (before.lstrip().startswith("/") and len(before.split()) == 1)
    )


def with_entities(text: str, entities: Sequence[Entity]) -> str:
    units = text.encode("utf-16-le", errors="replace")

    def between(start: int, end: int) -> str:
        return units[2 * start : 2 * end].decode("utf-16-le", errors="replace")

    def render(start: int, end: int) -> str:
        """Entities nest, and never overlap."""
        written = ""
        while pending and pending[-1].offset < end:
            entity = pending.pop()
            first = max(entity.offset, start)
            last = max(first, min(entity.offset + entity.length, end))
            written += between(start, first)
            inner = render(first, last)
            if not (entity.type in CODE and is_whole_argument(between(0, first), between(last, len(units)))):
                inner = marked(entity.type, inner, url=entity.url, language=entity.language)
                if inner.startswith(("```", "> ")) and inner != between(first, last):  # a block has lines of its own
                    written += "\n" if written and not written.endswith("\n") else ""
                    inner += "\n" if last < end and between(last, last + 1) != "\n" else ""
            written, start = written + inner, last
        return written + between(start, end)

    pending = sorted(entities, key=lambda entity: (entity.offset, -entity.length, entity.type in CODE), reverse=True)
    return render(0, len(units) // 2)
