"""What the team knows. It needs no running gateway, and any number of processes may use it at once.

from memory import Memory, NewEntry

memory = Memory(path)
memory.add(NewEntry(text="Run the migrations before the tests", kind="lesson"))
best = memory.search("migration")[0].entry
"""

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
