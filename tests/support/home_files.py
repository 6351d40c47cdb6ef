"""Searches a running gateway's home, where a database's log or a draft may be gone by the time that it is read."""

from contextlib import suppress


def files_holding(home, text):
    found = []
    for path in home.root.rglob("*"):
        with suppress(FileNotFoundError):
            if path.is_file() and text.encode() in path.read_bytes():
                found.append(path.name)
    return found
