"""Text for the screen. Textual reads any plain string as markup, so none from outside is passed as one."""

from rich.text import Text

from gateway.text.written import SafeText
from host.base.escaping import visible

BLUE, AMBER, GREEN, RED, CYAN, GREY = "#61a5fa", "#fbbf24", "#4ade80", "#f87171", "#5eead4", "#8b94a3"
# Each has a mark as well as a colour.
STATES = {
    "working": ("●", BLUE),
    "running": ("●", BLUE),
    "waiting": ("▲", f"bold {AMBER}"),
    "needs_input": ("▲", f"bold {AMBER}"),
    "done": ("✓", GREEN),
    "error": ("✗", RED),
    "failed": ("✗", RED),
    "timeout": ("✗", RED),
    "limited": ("◆", CYAN),
    "stale": ("?", GREY),
}


def line(text: object, style: str = "", max_chars: int | None = None) -> Text:
    whole = "" if text is None else str(text)
    shown = whole if max_chars is None or len(whole) <= max_chars else f"{whole[:max_chars]}…"
    return Text(shown if isinstance(text, SafeText) else visible(shown), style)


def fitted(text: object, cells: int) -> Text:
    shown = line(text, max_chars=2 * cells)
    shown.truncate(cells, overflow="ellipsis")
    return shown


def state(name: str) -> Text:
    mark, style = STATES.get(name, ("○", GREY))
    return line(f"{mark} {name}", style)
