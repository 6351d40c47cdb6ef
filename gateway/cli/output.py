"""What commands share: their groups and options, reaching the gateway, printing, and asking the owner."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from gateway.client import Client
from gateway.text.written import SafeText
from host.base.escaping import visible

if TYPE_CHECKING:
    from rich.console import Console

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[int, typer.Option(min=1, max=1000, help="The most items to print.")]
Cursor = Annotated[str | None, typer.Option(help="Go on from a list's `next`.")]
Slot = Annotated[str, typer.Argument(metavar="SLOT", help="As `gateway status` lists it, or the session's id.")]

EXIT_TIMEOUT = 124
UNDER_CELLS = 6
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


class Remark(NamedTuple):
    """Words under a table's row, cut to so many rows of the terminal."""

    text: SafeText
    style: str = ""
    max_rows: int = 1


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
    remarks: Sequence[Sequence[Remark]] = (),
) -> None:
    """The last `long_columns` go under each row, if the terminal has no room for them.

    So do a row's `remarks`, except in a pipe, where they end its line, so that each item is still one line.
    """
    if as_json or not page["items"]:
        show(page, as_json, empty)
        return
    from rich.console import Console
    from rich.padding import Padding
    from rich.table import Column, Table
    from rich.text import Text

    cells = [[Text(text, COLOURS.get(text, "")) for text in map(_cell, row)] for row in rows]
    unbounded = Console(width=10_000)
    console = Console() if sys.stdout.isatty() else unbounded
    if any(remarks) and console is unbounded:
        for row, said in zip(cells, remarks, strict=True):
            row.append(Text(" · ".join(remark.text for remark in said)))
        headings, remarks = (*headings, "LATEST"), ()
    names = [*map(Text, headings)]

    def table(count: int) -> Table:
        made = Table(*(Column(name, overflow="fold") for name in names[:count]), box=None, pad_edge=False)
        for row in cells:
            made.add_row(*row[:count])
        return made

    is_too_wide = long_columns and unbounded.measure(table(len(headings))).maximum > console.width
    if is_too_wide or any(remarks):
        count = len(headings) - (long_columns if is_too_wide else 0)
        for cell in (cell for row in (names, *cells) for cell in row[:count]):
            cell.no_wrap, cell.overflow = True, "ellipsis"
        lines = console.render_lines(table(count), pad=False)
        for line, row, said in zip(lines, [[], *cells], [(), *(remarks or [()] * len(cells))], strict=True):
            text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            text.rstrip()
            console.print(text, soft_wrap=True)
            for remark in said:
                _print_remark(console, remark)
            moved = [cell for cell in row[count:] if cell]
            # Under remarks they share a line, so that a day's sessions fit on one screen.
            for cell in [Text("; ", "dim").join(moved)] if said and moved else moved:
                console.print(Padding.indent(cell, UNDER_CELLS))
    else:
        console.print(table(len(headings)))
    note(more(page))


def _print_remark(console: "Console", remark: Remark) -> None:
    from rich.text import Text

    width = max(console.width - UNDER_CELLS, 2)
    rows = [*Text(remark.text, remark.style).wrap(console, width)]
    if len(rows) > remark.max_rows:
        rows[remark.max_rows - 1].truncate(width - 1)
        rows[remark.max_rows - 1].rstrip()
        rows[remark.max_rows - 1].append("…")
    for row in rows[: remark.max_rows]:
        row.rstrip()
        console.print(Text(" " * UNDER_CELLS) + row, soft_wrap=True)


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
