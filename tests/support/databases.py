"""A new state.db for the price of a copy: its migrations take longer than most tests."""

import tempfile
from functools import cache
from pathlib import Path

from host.store.migrations import MIGRATIONS
from memory import presence
from memory.database import migrate


def with_schema(path):
    """Returns the path, where there is now an empty store, unless one is or was there."""
    if not path.exists() and not presence.was_made(path):
        path.touch(mode=0o600)
        path.write_bytes(_empty_store())
    return path


@cache
def _empty_store():
    with tempfile.TemporaryDirectory() as folder:
        migrate(path := Path(folder, "empty.db"), MIGRATIONS)
        return path.read_bytes()
