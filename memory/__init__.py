"""What the team knows. It needs no running gateway, and any number of processes may use it at once.

from memory import Memory, NewEntry

memory = Memory(path)
memory.add(NewEntry(text="Run the migrations before the tests", kind="lesson"))
best = memory.search("migration")[0].entry
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memory.database import UnusableDatabase
    from memory.entries import Entry, Filter, Kind, NewEntry
    from memory.lines import BadLine, Reading, read_lines, to_line
    from memory.model import EmbeddingModel, UnusableModel
    from memory.projects import Project
    from memory.results import Hit, Results
    from memory.scope import Scope
    from memory.store import Memory, UnknownEntry

__all__ = [
    "BadLine",
    "EmbeddingModel",
    "Entry",
    "Filter",
    "Hit",
    "Kind",
    "Memory",
    "NewEntry",
    "Project",
    "Reading",
    "Results",
    "Scope",
    "UnknownEntry",
    "UnusableDatabase",
    "UnusableModel",
    "read_lines",
    "to_line",
]
_MODULES = ("database", "entries", "lines", "model", "projects", "results", "scope", "store")


def __getattr__(name: str) -> object:
    """Loaded at first use, so that an agent's hook can afford `memory.redaction`."""
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"memory.{module}"), name, None):
            return found
    raise AttributeError(f"module 'memory' has no attribute {name!r}")
