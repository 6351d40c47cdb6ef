"""Tells the parts of a long text from separate messages, and puts them together.

An app cuts a text of over 4,096 UTF-16 units, trims each part, and marks none. Telegram Desktop cuts at the best break
in the second half, Android's app at one in the last 300 units, and iOS's after the last line break or full stop,
however early that is. So length and time are the only signs.
"""

from collections.abc import Sequence

from gateway.chat.telegram.wire import Entity, Message
from host.chat.splitting import units

MAX_UNITS = 4096
# All of a message and half of it, less what may have been trimmed.
FULL_UNITS, HALF_UNITS = 4000, 2000
NEAR_THE_CUT = 300


def is_long(text: str) -> bool:
    return units(text) >= HALF_UNITS


def was_cut_between(first: str, second: str) -> bool:
    """No app cuts what would fit in one message, nor early if there is a later place for it."""
    room = FULL_UNITS - units(first)
    return units(second) > room and (is_long(first) or not {"\n", "."} & set(second[: room // 2]))


def put_together(parts: Sequence[Message]) -> tuple[str, list[Entity]]:
    text = previous = ""
    entities: list[Entity] = []
    for part in parts:
        ended_at = units(text)
        text += _seam(previous, part.text) if previous else ""
        start = units(text)
        for entity in part.entities:
            moved = entity.model_copy(update={"offset": entity.offset + start})
            last = entities[-1] if entities and entity.offset == 0 else None
            if last and (last.type, last.url, last.offset + last.length) == (entity.type, entity.url, ended_at):
                # Such as a code block that the cut went through.
                last.length = moved.offset + moved.length - last.offset
            else:
                entities.append(moved)
        text, previous = text + part.text, part.text
    return text, entities


def _seam(first: str, second: str) -> str:
    """The likeliest white space to have been trimmed at the cut."""
    is_in_a_name = first.endswith(".") and (second[0].islower() or second[0].isdigit() or second[0] == "_")
    if MAX_UNITS in (len(first), units(first)) or is_in_a_name or second[0].isspace():
        return ""
    if "\n" in first or "\n" in second or not is_long(first):
        return "\n"
    if " " in first[-NEAR_THE_CUT:]:
        return " "
    return "\n" if first[-1].isalnum() else ""  # a text with no spaces is cut after a sign
