"""How every door words an ask's place and its detail. Each takes an ask as the API gives it."""

from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from host.base import diffs
from host.base.escaping import visible, visible_with_tabs

if TYPE_CHECKING:
    from host.replies.desk import Ask, Place

_KINDS = {"+": "added", "-": "removed"}


def where(ask: "Place") -> str:
    """Such as "slot 2, api on main, in ~/api (the session began in ~/shop)". Empty if nothing is known."""
    parts = (
        "" if ask["slot"] is None else f"slot {ask['slot']}",
        " on ".join(filter(None, (ask["project"], ask["branch"]))),
        ask["folder"] and f"in {from_home(ask['folder'])}",
    )
    began = f" (the session began in {from_home(ask['began_in'])})" if ask["began_in"] else ""
    return visible(", ".join(filter(None, parts)) + began)


def from_home(folder: str) -> str:
    home, path = Path.home(), PurePath(folder)
    return str("~" / path.relative_to(home)) if home.name and path.is_relative_to(home) else folder


def detail_lines(ask: "Ask") -> list[tuple[str, str]]:
    """Each line's kind (added, removed, marker or plain) and its text, with tabs kept and all else unseen named."""
    lines = ask["detail"].removesuffix("\n").split("\n") if ask["detail"] else []
    is_diff = ask["detail_kind"] == "diff"
    return [(_kind(line) if is_diff else "plain", visible_with_tabs(line)) for line in lines]


def _kind(line: str) -> str:
    return "marker" if line.startswith((diffs.MARKER, "*** ")) else _KINDS.get(line[:1], "plain")
