"""Every package in `clis/`, by name."""

import os

from gateway.agents import clis
from gateway.agents.declaration import Cli, Program


def _declared() -> list[Program]:
    """Without pkgutil and importlib, which take longer to import than the declarations."""
    (folder,) = clis.__path__
    names = [name for name in os.listdir(folder) if os.path.isfile(os.path.join(folder, name, "declaration.py"))]
    return [__import__(f"{clis.__name__}.{name}.declaration", fromlist=["CLI"]).CLI for name in sorted(names)]


PROGRAMS = {program.name: program for program in sorted(_declared(), key=lambda program: program.rank)}
CLIS = {name: program for name, program in PROGRAMS.items() if isinstance(program, Cli)}
