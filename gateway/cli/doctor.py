from pathlib import Path

import typer

from gateway.cli.output import AsJson, show
from gateway.home import Home

commands = typer.Typer()


@commands.command()
def doctor(as_json: AsJson = False) -> None:
    """Check the broker, ports, nodes, databases and each CLI's hooks. Exits 1 if something has failed."""
    from gateway.ops.doctor import examine

    findings = list(examine(Home.locate(), Path.home()))
    lines = [
        f"{finding.status:8}{finding.subject}: {finding.detail}"
        + (f"\n{'':8}next: {finding.next_step}" if finding.next_step else "")
        for finding in findings
    ]
    show({"items": [vars(finding) for finding in findings], "next": None}, as_json, "\n".join(lines))
    if any(finding.status == "failed" for finding in findings):
        raise typer.Exit(1)
