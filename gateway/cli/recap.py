"""What happened while the owner was out."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli.output import COLOURS, AsJson, connect, show
from host.base.escaping import BAR, brief, readable, visible

if TYPE_CHECKING:
    from rich.console import Console

    from host.replies.recap import Recap

commands = typer.Typer()
MAX_WIDTH = 100
MAX_QUOTED_ROWS = 4
STYLES = COLOURS | {"exited": "red", "budget_limited": "red", "expired": "yellow"}
SINCE = "As in 90m, 2h, 3d, 14:00, yesterday or '2027-01-31 14:00'. Without it, since you left."


@commands.command()
def recap(
    since: Annotated[str | None, typer.Option(metavar="TIME", help=SINCE)] = None, as_json: AsJson = False
) -> None:
    """Tell what waits, failed, finished and was decided while you were out, and what it cost."""
    from host.recap.since import parse

    start = None if since is None else parse(since, time.time())
    found = connect().recap(start)
    if as_json:
        show(found, as_json)
    else:
        print_recap(found)


def print_recap(found: "Recap") -> None:
    from rich.console import Console

    from host.recap import wording

    console = Console()
    for line in wording.opening(found):
        _print(console, line)
    for section in wording.sections(found):
        console.print()
        _print(console, section.heading, style="bold")
        for item in section.items:
            _print(console, item.line, "  ", "    ", marked=(len(item.label), STYLES.get(item.state, "")))
            if item.title:
                _print(console, f"“{brief(item.title)}”", "    ", max_rows=1)
            for quote in item.quotes:
                # What was asked is shown with every character, as it is where one decides on it.
                words = visible(quote) if item.work.get("ask") else " ".join(readable(quote).split())
                _print(console, words, f"    {BAR}", max_rows=MAX_QUOTED_ROWS)
        if section.rest:
            _print(console, section.rest, "  ", style="dim")
    if notes := wording.closing(found):
        console.print()
        for line in notes:
            _print(console, visible(line), style="dim")


def _print(
    console: "Console",
    words: str,
    indent: str = "",
    hanging: str | None = None,
    *,
    style: str = "",
    marked: tuple[int, str] = (0, ""),
    max_rows: int | None = None,
) -> None:
    """Each row has the indent, so that no wrapped text can pose as one of our lines."""
    from rich.text import Text

    hanging = indent if hanging is None else hanging
    text = Text(words, style)
    text.stylize(marked[1], 0, marked[0])
    width = max(min(console.width, MAX_WIDTH) - len(hanging), 10)
    rows = [*text.wrap(console, width, overflow="fold")]
    for number, row in enumerate(rows[:max_rows], 1):
        row.rstrip()
        if number == max_rows and len(rows) > number:
            row.truncate(width - 1)
            row.append("…")
        console.print(Text(indent if number == 1 else hanging) + row, soft_wrap=True)
