"""`python -m hil.chaos`."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from pprint import pformat
from typing import Annotated

import typer

from hil.chaos.judge import judge
from hil.chaos.kills import ROUND
from hil.chaos.run import run
from hil.chaos.summary import summary

MAX_KILLS = 1000
MAX_OBJECTIONS_SHOWN = 10
UNSHARE = ("unshare", "--map-root-user", "--mount")
IN_NAMESPACES = "ANDON_CHAOS_IN_NAMESPACES"


def main(
    kills: Annotated[int, typer.Option(min=len(ROUND), max=MAX_KILLS, help="How many kills")] = 200,
    seed: Annotated[int, typer.Option(help="Picks the victims, the moments and the load")] = 1,
) -> None:
    """Kill the parts of a scratch desk under load, and put it through longer faults. Exits 1 if a promise broke."""
    _enter_namespaces()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder, started = Path(tempfile.mkdtemp(prefix="andon-chaos-")), time.monotonic()
    typer.echo(f"Seed {seed}, in {folder}", err=True)
    records = run(folder, kills, seed, lambda text: typer.echo(text, err=True))
    typer.echo(f"\n{summary(records)}\nSeconds: {time.monotonic() - started:.0f}\n")
    verdict = judge(records)
    for name, objections in verdict.items():
        typer.echo(f"{'FAILED' if objections else 'ok':6}  {name}" + (f" ({len(objections)})" if objections else ""))
        for objection in objections[:MAX_OBJECTIONS_SHOWN]:
            typer.echo(f"        {objection}")
    for name, why in records.left_out.items():
        typer.echo(f"LEFT OUT: the fault `{name}` was not made, so this run says nothing about it: {why}")
    if any(verdict.values()):
        (folder / "records.txt").write_text(pformat(records))
        typer.echo(f"\nThe records, the logs and the gateway's home are in {folder}")
        raise typer.Exit(1)
    shutil.rmtree(folder)


def _enter_namespaces() -> None:
    """Run this again in namespaces of its own, where any user may mount a disk and no mount outlasts the run."""
    if os.environ.get(IN_NAMESPACES) or not shutil.which(UNSHARE[0]):
        return
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0:
        os.execvpe(UNSHARE[0], [*UNSHARE, sys.executable, *sys.orig_argv[1:]], os.environ | {IN_NAMESPACES: "1"})


if __name__ == "__main__":
    typer.run(main)
