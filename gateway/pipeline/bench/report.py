"""A bench's results as JSON, CSV, Markdown and a page that loads nothing."""

import csv
import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from gateway.pipeline.bench.measure import MODES, Row
from gateway.pipeline.work import Mode
from host.base.errors import Unavailable
from host.base.escaping import readable, visible

# Each measure's label, and whether more of it is better.
MEASURES = {
    "right": ("Right answers", True),
    "reused": ("Tasks that reused memory", True),
    "messages": ("Messages", False),
    "bytes": ("Bytes in messages", False),
    "shared_bytes": ("Bytes in shared memory", False),
    "tokens": ("Tokens in messages", False),
    "agent_tokens": ("Tokens that agents reported", False),
    "files_searched": ("Files searched", False),
    "seconds": ("Seconds", False),
}
# With three rounds each, chance alone puts one mode wholly ahead once in ten runs; with five, once in 126.
MIN_ROUNDS_FOR_TIME = 5


@dataclass(frozen=True)
class Comparison:
    label: str
    figures: dict[Mode, str]
    percent_of_larger: dict[Mode, float]
    verdict: str


def compare(results: dict[str, Any]) -> list[Comparison]:
    has_agents = set(results["roles"].values()) != {"built in"}
    comparisons = []
    for name, (label, more_is_better) in MEASURES.items():
        totals = {mode: results["modes"][mode][name] for mode in MODES}
        if None in totals.values() or (name == "agent_tokens" and not has_agents):
            continue
        larger = max(total["median"] for total in totals.values()) or 1
        varies = name == "seconds" or has_agents
        if name == "shared_bytes":
            verdict = "only structured mode uses it"
        else:
            verdict = _verdict(totals, more_is_better, too_few=varies and results["rounds"] < MIN_ROUNDS_FOR_TIME)
        shares = {mode: round(100 * total["median"] / larger, 1) for mode, total in totals.items()}
        comparisons.append(Comparison(label, {mode: _figure(totals[mode]) for mode in MODES}, shares, verdict))
    return comparisons


def _verdict(totals: dict[Mode, Row], more_is_better: bool, too_few: bool) -> str:
    (lower_mode, lower), (higher_mode, higher) = sorted(totals.items(), key=lambda each: each[1]["median"])
    if lower == higher:
        return "the same"
    if too_few:
        return "too few rounds to tell"
    if lower["max"] >= higher["min"]:
        return "no clear difference"
    if more_is_better:
        return f"{higher_mode} wins, by {higher['median'] - lower['median']:g}"
    return f"{lower_mode} wins, with {1 - lower['median'] / higher['median']:.0%} less"


def _figure(total: Row) -> str:
    middle, least, most = (
        f"{value:,.0f}" if value == int(value) else f"{value:,.2f}"
        for value in (total["median"], total["min"], total["max"])
    )
    return middle if least == most else f"{middle} ({least} to {most})"


def prepare(folder: Path) -> None:
    """Before the run, so that no result is measured and then lost."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise _unwritable(folder, error) from None


def write_reports(results: dict[str, Any], folder: Path) -> list[Path]:
    pages = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters |= {"markdown": _markdown_text, "readable": readable}
    pages.filters["visible"] = lambda text: visible(text, keep_newlines=True)
    first_round = [row for row in results["tasks"] if row["round"] == 1]
    context = results | {
        "comparisons": compare(results),
        "method": _method(results),
        "first_round": sorted(first_round, key=lambda row: (int(row["task"][:-1]), row["task"])),
    }
    paths = {kind: folder / f"report.{kind}" for kind in ("json", "csv", "md", "html")}
    try:
        paths["json"].write_text(json.dumps(results, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
        _write_csv(results["tasks"], paths["csv"])
        for kind in ("md", "html"):
            paths[kind].write_text(pages.get_template(paths[kind].name).render(context), encoding="utf-8")
    except OSError as error:
        raise _unwritable(folder, error) from None
    return list(paths.values())


def _method(results: dict[str, Any]) -> list[str]:
    handshake = results["modes"]["structured"]["handshake"]
    return [
        "Both modes have the same roles and tasks. Each round starts four new processes and an empty memory.",
        "A total is a round's sum; the median of the rounds is given, with the range if they differ. A mode wins only"
        f" if all its rounds beat all of the other's. What varies by chance needs {MIN_ROUNDS_FOR_TIME} rounds.",
        "Text mode sends labelled lines. Structured mode sends JSON envelopes, and the table of which words stand near"
        " which sentence as float32 in shared memory; in text mode the executor works that table out again.",
        f"Tokens are counted in the messages alone, by {results['token_method']}. Built-in roles spend none.",
        f"Left out of the totals: starting the processes, and structured mode's handshake of {handshake['messages']}"
        f" messages, {handshake['bytes']:,} bytes and {handshake['tokens']:,} tokens a round.",
        "An answer is right if it holds one of the expected texts, or if none is expected and none is given. The"
        " built-in roles were developed with the built-in tasks in view, so those do not measure their accuracy.",
        "Reuse is an earlier answer repeated (answer), a name taken from one (name), its file tried first (lead), or a"
        " summary given to an agent that plans (shown).",
    ]


def _unwritable(folder: Path, error: OSError) -> Unavailable:
    return Unavailable(
        f"cannot write the reports to {folder} ({error.strerror}); give --out a folder that you can write"
    )


def _write_csv(rows: list[Row], path: Path) -> None:
    columns = [name for name in rows[0] if name != "hops"]
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # without the mark, Excel misreads Chinese
        csv.writer(file).writerows([columns, *([_cell(row[name]) for name in columns] for row in rows)])


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    text = " | ".join(value) if isinstance(value, list) else value
    if not isinstance(text, str):
        return text
    return ("'" if text.lstrip().startswith(("=", "+", "-", "@")) else "") + visible(text)


def _markdown_text(value: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$!]|(?<=\w):(?=//)", r"\\\g<0>", visible(str(value)))
