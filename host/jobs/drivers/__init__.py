"""How an agent's program is called, and what its output means. Nothing else branches on a driver's name.

A package adds a driver by naming a subclass of `Driver` under the entry point `andon.drivers`, as the built-in ones do.
"""

import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import Distribution, EntryPoint
from pathlib import Path

from host.base.errors import Invalid
from host.jobs.drivers.interface import Abilities, Call, ClosedAsk, Driver, Plan, Quota, Run, Verdict
from host.jobs.states import JobState

__all__ = ["Abilities", "Call", "ClosedAsk", "Driver", "JobState", "Plan", "Quota", "Run", "Verdict", "load"]

ENTRY_POINT = "andon.drivers"
METADATA_SUFFIXES = (".dist-info", ".egg-info")


@cache
def load(name: str) -> Driver:
    offered = _offered()
    if name not in offered:
        raise Invalid(f"there is no driver {name!r}; use one of {', '.join(sorted(offered))}")
    driver: Driver = offered[name].load()()
    return driver


def names() -> list[str]:
    return sorted(_offered())


def _offered() -> dict[str, EntryPoint]:
    """`entry_points()` takes a folder that it cannot open just now for an empty one, and remembers it so."""
    offered: dict[str, EntryPoint] = {}
    for folder in map(Path, sys.path):
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            packages = (Distribution.at(path) for path in folder.iterdir() if path.suffix in METADATA_SUFFIXES)
            for package in packages:
                offered = {point.name: point for point in package.entry_points.select(group=ENTRY_POINT)} | offered
    return offered
