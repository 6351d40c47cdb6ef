"""Commands about who gets a job, and when."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.output import AsJson, Cursor, Limit, connect, show, show_table
from gateway.text.arguments import read_text
from host.base.times import duration
from host.replies.jobs import Candidate
from host.replies.routes import Tick

commands = typer.Typer()


@commands.command()
def route(
    prompt: Annotated[str, typer.Argument(help="What to do, or - to read it from standard input.")] = "",
    work_type: Annotated[str | None, typer.Option("--type", help="The kind of work; else it is judged.")] = None,
    among: Annotated[list[str] | None, typer.Option(metavar="AGENT", help="Consider only these; repeat it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Tell which agent `gateway run` would choose now, and why. Runs nothing."""
    text = read_text(prompt, "prompt")
    choice = connect().route(text, type=work_type, agents=among or None, default_cwd=str(Path.cwd()))
    show(choice, as_json, f"{choice['agent']} would get this {choice['type']} work: {choice['why']}.\n")
    if as_json:
        return
    rows = [_candidate(candidate) for candidate in choice["candidates"]]
    rows += [(agent, *[None] * 5, f"left out: {reason}") for agent, reason in choice["left_out"].items()]
    headings = ("AGENT", "MERIT", "CHANCE", "SUCCEEDED", "TIME", "COST", "NOTE")
    show_table({"items": rows, "next": None}, False, headings, rows, "")


def _candidate(candidate: Candidate) -> tuple[str | None, ...]:
    unavailable = candidate["unavailable"] and f"unavailable: {candidate['unavailable']}"
    spared = f"nearly spent: {candidate['spared']['why']}" if candidate["spared"] else None
    return (
        candidate["agent"],
        f"{candidate['merit'] * 100:.0f}",
        f"{candidate['chance']:.0%} +/- {candidate['doubt'] * 100:.0f}",
        f"{candidate['successes']} of {candidate['runs']}",
        "-" if candidate["duration_s"] is None else duration(candidate["duration_s"]),
        "-" if candidate["cost_usd"] is None else f"${candidate['cost_usd']:.3f}",
        "; ".join(filter(None, (unavailable, spared, candidate["rule"]))),
    )


@commands.command()
def schedules(as_json: AsJson = False, limit: Limit = 100, cursor: Cursor = None) -> None:
    """List the cron routes, each with its next and last tick in its own time zone."""
    page = connect().schedules(limit=limit, cursor=cursor).page()
    rows = (
        (item["route"], item["cron"], item["timezone"], _wall_time(item["next_time"]), *_last_tick(item["last"]))
        for item in page["items"]
    )
    empty = 'No schedules. Add a route with source = "cron" to gateway.toml.'
    show_table(page, as_json, ("ROUTE", "CRON", "ZONE", "NEXT", "LAST", "OUTCOME"), rows, empty)


def _last_tick(tick: Tick | None) -> tuple[str, str]:
    if not tick:
        return "never", ""
    job = tick["job_state"] and f"job {tick['job']} is {tick['job_state']}"
    return _wall_time(tick["time"]), "; ".join(filter(None, (tick["status"], tick["detail"], job)))


def _wall_time(moment: str) -> str:
    return datetime.fromisoformat(moment).strftime("%a %Y-%m-%d %H:%M:%S")
