"""What commands share: their groups and options, reaching the gateway, printing, and asking the owner."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import typer

from gateway.client import Client
from gateway.text.written import SafeText
from host.base.escaping import visible

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[int, typer.Option(min=1, max=1000, help="The most items to print.")]
Cursor = Annotated[str | None, typer.Option(help="Go on from a list's `next`.")]

EXIT_TIMEOUT = 124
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


def add_group(commands: typer.Typer, name: str, summary: str) -> typer.Typer:
    commands.add_typer(group := typer.Typer(no_args_is_help=True, help=summary), name=name)
    return group


def connect() -> Client:
    return Client(door="cli")


def show(data: object, as_json: bool, text: str = "", *notes: str | None) -> None:
    """The notes go only with the text."""
    print(json.dumps(data) if as_json else _safe(text), flush=True)
    if not as_json:
        note(*notes)


def note(*texts: str | None) -> None:
    """Progress and advice, kept out of the data on standard output."""
    for text in texts:
        if text is not None:
            print(_safe(text), file=sys.stderr, flush=True)


def _safe(text: str) -> str:
    return text if isinstance(text, SafeText) else visible(text, keep_newlines=True)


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
    note(more(page))


def _cell(value: object) -> str:
    return value if isinstance(value, SafeText) else "" if value is None else visible(str(value))


def more(page: Mapping[str, Any]) -> str | None:
    return f"There are more: add --cursor {page['next']}" if page["next"] else None


def confirm(question: str) -> bool:
    """No answer is no."""
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        if sys.stdin.isatty():
            raise
        note("")
        return False
