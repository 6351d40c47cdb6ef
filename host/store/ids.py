"""Lets a person give the start of an id."""

from typing import TYPE_CHECKING

from host.base.errors import Invalid

if TYPE_CHECKING:
    from host.store.sql import Reader

MAX_LISTED = 5


def complete(reader: "Reader", table: str, start: str, likely: str = "1", *parameters: object) -> str:
    """The one id that begins so, looking first at the rows that are `likely` meant. With none, `start` itself.

    `table` and `likely` are SQL of ours, never a user's text.
    """
    query = f"SELECT id, {likely} FROM {table} WHERE id >= ? AND id < ? ORDER BY id = ? DESC, 2 DESC, id LIMIT ?"
    found = reader.tuples(query, *parameters, start, f"{start}~", start, MAX_LISTED + 1) if start else []
    if not found or found[0][0] == start:
        return start
    return the_only(start, [row_id for row_id, is_likely in found if is_likely == found[0][1]])


def the_only(start: str, meant: list[str]) -> str:
    if len(meant) > 1:
        listed = ", ".join(meant[:MAX_LISTED]) + (" and more" if len(meant) > MAX_LISTED else "")
        raise Invalid(f"{start!r} is the start of {listed}; give more of the id")
    return meant[0]
