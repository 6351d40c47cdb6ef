"""How commands reach the gateway and print what it says."""

import json
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.cli.written import Safe
from host.escaping import visible

if TYPE_CHECKING:
    from gateway.client import Client

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[int, typer.Option(min=1, max=1000, help="The most items to print.")]
Cursor = Annotated[str | None, typer.Option(help="Go on from a list's `next`.")]

COLOURS = {
    "working": "blue",
    "waiting": "bold yellow",
    "done": "green",
    "error": "red",
    "limited": "cyan",
    "stale": "dim",
    "offline": "dim",
    "online": "green",
    "allowed": "green",
    "denied": "red",
    "needs_input": "bold yellow",
    "failed": "red",
    "timeout": "red",
    "complete": "green",
    "L4": "bold red",
}


def connect() -> "Client":
    from gateway.client import Client  # `--help` and `serve` need no HTTP client

    return Client(door="cli")


def show(data: object, as_json: bool, text: str) -> None:
    print(json.dumps(data) if as_json else _safe(text), flush=True)


def note(text: str) -> None:
    """Progress and advice, kept out of the data on standard output."""
    print(_safe(text), file=sys.stderr, flush=True)


def _safe(text: str) -> str:
    return text if isinstance(text, Safe) else visible(text, keep_newlines=True)


def show_table(
    page: Mapping[str, Any],
    as_json: bool,
    headings: Sequence[str],
    rows: Iterable[Sequence[object]],
    empty: str,
    long_columns: int = 0,
) -> None:
    """The last `long_columns` go on lines of their own under each row, if the terminal has no room for them."""
    if as_json or not page["items"]:
        show(page, as_json, empty)
        return
    from rich.console import Console
    from rich.padding import Padding
    from rich.table import Column, Table
    from rich.text import Text

    cells = [[Text(text, COLOURS.get(text, "")) for text in map(_cell, row)] for row in rows]

    def table(count: int) -> Table:
        made = Table(*(Column(heading, overflow="fold") for heading in headings[:count]), box=None, pad_edge=False)
        for row in cells:
            made.add_row(*row[:count])
        return made

    unbounded = Console(width=10_000)
    console = Console() if sys.stdout.isatty() else unbounded
    if long_columns and unbounded.measure(table(len(headings))).maximum > console.width:
        lines = unbounded.render_lines(table(-long_columns), pad=False)
        for line, row in zip(lines, [[], *cells], strict=True):
            text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            text.rstrip()
            console.print(text, soft_wrap=True)
            for cell in filter(None, row[-long_columns:]):
                console.print(Padding.indent(cell, 6))
    else:
        console.print(table(len(headings)))
    more(page)


def _cell(value: object) -> str:
    return value if isinstance(value, Safe) else "" if value is None else visible(str(value))


def more(page: Mapping[str, Any]) -> None:
    if page["next"]:
        note(f"There are more: add --cursor {page['next']}")


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def ago(epoch: float) -> str:
    return duration(time.time() - epoch)


def local_time(epoch: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(epoch))
