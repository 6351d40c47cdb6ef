"""`gateway import`."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.agents.registry import CLIS
from gateway.cli.output import AsJson, add_group, note, show
from gateway.home import Home
from gateway.team.caller import open_mail
from host.base.errors import Invalid

commands = typer.Typer()
imports = add_group(commands, "import", "Move over from another tool.")


@imports.command()
def agmsg(
    path: Annotated[Path, typer.Argument(help="agmsg's folder, or one messages.db or .jsonl file of its.")],
    as_json: AsJson = False,
) -> None:
    """Take over agmsg's history, read marks and rosters. A second run adds only what is new."""
    from host.team.agmsg.importing import AgmsgImport

    Home.locate().refuse_worker("run this")
    names = {cli.agmsg_type: name for name, cli in CLIS.items() if cli.agmsg_type}
    with open_mail() as mail:
        tally = vars(AgmsgImport(mail.database, note).run(path.expanduser(), names))
    summary = (
        "Messages: {messages} added, {known} here already, of which {marked_read} are now marked read."
        " Members: {members} added. Skipped: {skipped}."
    )
    show(tally, as_json, summary.format_map(tally))
    raise typer.Exit(1 if tally["skipped"] else 0)


@imports.command()
def hexswarm(
    file: Annotated[Path, typer.Argument(help="hexswarm's agent-skills.json.")],
    pairs: Annotated[
        list[str] | None, typer.Option("--map", metavar="THEIRS=OURS", help="Which agent one of its names means.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace rules that you have set otherwise.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Tell what would change, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add hexswarm's keywords, domains and task types to [routing] in gateway.toml."""
    from gateway.cli.hexswarm import import_rules

    if wrong := [pair for pair in pairs or () if "=" not in pair]:
        raise Invalid(f"--map {wrong[0]}: write it as THEIRS=OURS, as in claude-code=claude")
    names = dict(pair.split("=", 1) for pair in pairs or ())
    home = Home.locate().create()
    report = import_rules(file.expanduser(), home.config, names, overwrite=overwrite, dry_run=dry_run)
    verb = "Would import" if dry_run else "Imported"
    lines = [
        f"{verb} {len(report['imported'])} rules into {home.config}; {len(report['unchanged'])} were there already.",
        *(f"Took {theirs} to be {ours}." for theirs, ours in report["agents"].items() if theirs != ours),
        *(f"Left out {item}." for item in report["left_out"]),
    ]
    show(report, as_json, "\n".join(lines))
