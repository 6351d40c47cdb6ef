"""How `gateway usage` prints quotas and spending: tables with bars."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from host.base.escaping import visible
from host.base.times import clock_time, duration
from host.desk.asks.display import from_home
from host.desk.usage import wording
from host.replies.desk import ListedSession
from host.replies.usage import Allowance, ProjectSum, Quota, Sum, Usage

METER_CELLS, BAR_CELLS, NAME_CELLS = 10, 24, 28
FIGURES = ("USED", "CONTEXT", "TOKENS", "COST")
NO_QUOTAS = "No quota is known. An agent tells its own with its next answer, once `gateway setup` has connected it."


def print_usage(accounts: Sequence[Allowance], sessions: Sequence[ListedSession], spent: Usage) -> None:
    console = Console(width=None if sys.stdout.isatty() else 10_000, highlight=False)
    parts = [_quotas(accounts, spent["end"]), *_sessions(sessions), *_spending(spent)]
    for number, part in enumerate(parts):
        if number:
            console.print()
        for line in console.render_lines(part, pad=False):
            text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            text.rstrip()
            console.print(text, soft_wrap=True)


def _quotas(accounts: Sequence[Allowance], now: float) -> RenderableType:
    rows: list[Sequence[str | Text]] = []
    for account in accounts:
        own: list[Sequence[str | Text]] = [_quota(each, now) for each in account["quotas"]] or [
            ("", "", wording.UNKNOWN)
        ]
        if limit := wording.limit(account, now):
            own.append(("", "", "", "", "", Text(limit, "bold cyan")))
        rows += [("" if number else _name(account["label"]), *row) for number, row in enumerate(own)]
    return _table(("AGENT", "WINDOW", "", "USED", "RESETS", "READ", ""), rows) if rows else Text(NO_QUOTAS)


def _quota(quota: Quota, now: float) -> Sequence[str | Text]:
    window, used, read = (
        _name(wording.window(quota["window"])),
        quota["used_percent"],
        f"{duration(quota['age_s'])} ago",
    )
    if used is None:
        return window, "", wording.UNKNOWN, "", read, "it has reset since"
    style = "yellow" if quota["is_low"] else "green"
    filled = _cells(used / 100, METER_CELLS)
    meter = Text.assemble((_sign("█", "#") * filled, style), (_sign("░", ".") * (METER_CELLS - filled), "dim"))
    resets = clock_time(quota["resets_at"], now) if quota["resets_at"] else wording.UNKNOWN
    state = "spent" if used >= 100 else "low" * quota["is_low"]
    warning = f"runs out {clock_time(quota['runs_out_at'], now)}" if quota["runs_out_at"] else state
    return window, meter, wording.percent(used), resets, read, Text(warning, style)


def _sessions(sessions: Sequence[ListedSession]) -> Iterator[RenderableType]:
    rows = [
        (
            *(str(each["slot"]), _name(each["agent"]), _name(each["project"] or "")),
            *(wording.percent(each["context_percent"]), wording.count(wording.tokens(each))),
            wording.cost(each["cost_usd"]),
        )
        for each in sessions
        if wording.session(each)
    ]
    if rows:
        yield _table(("SLOT", "AGENT", "PROJECT", "CONTEXT", "TOKENS", "COST"), rows)


def _spending(spent: Usage) -> Iterator[RenderableType]:
    total, count = spent["total"], len(spent["days"])
    span = "Today" if count == 1 else f"The last {count} days"
    if not spent["agents"]:
        yield Text(f"{span}: no tokens and no cost were reported.")
        return
    yield Text(f"{span}: {wording.spent(total, total['has_unpriced'])}", "bold")
    by_cost = not total["has_unpriced"]  # else an agent that names no cost would look idle
    if count > 1:
        yield _chart("DAY", [(f"{date.fromisoformat(day['day']):%a %b %d}", day) for day in spent["days"]], by_cost)
    yield _chart("PROJECT", [*zip(_project_names(spent["projects"]), spent["projects"], strict=True)], by_cost)
    yield _chart("AGENT", [(each["agent"], each) for each in spent["agents"]], by_cost)
    has_parts = total["has_unpriced"] and total["cost_usd"] is not None
    yield Text(spent["note"] + " A + marks a sum that lacks their cost." * has_parts, "dim")


def _project_names(projects: Sequence[ProjectSum]) -> Iterator[str]:
    """Two of one name are told by their folders."""
    counts = Counter(each["project"] for each in projects)
    for each in projects:
        is_shared = counts[each["project"]] > 1 and each["project_id"]
        yield from_home(each["project_id"] or "") if is_shared else each["project"] or "(no folder)"


def _chart(heading: str, sums: Sequence[tuple[str, Sum]], by_cost: bool) -> Table:
    sizes = [(each["cost_usd"] if by_cost else wording.tokens(each)) or 0 for _, each in sums]
    rows: list[Sequence[str | Text]] = []
    for (name, each), size in zip(sums, sizes, strict=True):
        bar = Text(_sign("█", "#") * _cells(size / (max(sizes) or 1), BAR_CELLS), "blue")
        figures = wording.count(wording.tokens(each)), wording.cost(each["cost_usd"], each["has_unpriced"])
        rows.append((_name(name), *figures, bar) if wording.spent(each) else (_name(name),))
    return _table((heading, "TOKENS", "COST", "by cost" if by_cost else "by tokens"), rows)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    columns = (Column(name, justify="right" if name in FIGURES else "left", overflow="fold") for name in headings)
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(cell) for cell in row))
    return table


def _name(name: str) -> str:
    """By its end, which is what tells two folders apart."""
    shown = visible(name)
    return shown if len(shown) <= NAME_CELLS or not sys.stdout.isatty() else f"…{shown[1 - NAME_CELLS :]}"


def _cells(share: float, cells: int) -> int:
    """Neither empty nor full unless it is."""
    return min(max(round(share * cells), share > 0), cells - (share < 1))


def _sign(drawn: str, plain: str) -> str:
    return drawn if sys.stdout.encoding.lower().startswith("utf") else plain
