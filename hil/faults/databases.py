"""Damage to a database that nothing has open."""

import sqlite3
from contextlib import closing
from pathlib import Path


def zero_page_of(path: Path, table: str) -> None:
    """Overwrite the table's first page, as a failing disk might."""
    with closing(sqlite3.connect(path)) as database:
        (page,) = database.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone()
        (size,) = database.execute("PRAGMA page_size").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
