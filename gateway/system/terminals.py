"""The terminal that a process runs in."""

import psutil


def terminal_of(process: psutil.Process) -> str | None:
    """The device's path. Raises psutil.NoSuchProcess."""
    if not psutil.POSIX:
        return None
    # On Linux and macOS alike psutil lists the devices once, and so knows no terminal that was opened later.
    from psutil._psposix import get_terminal_map

    terminal: str | None = process.as_dict(["terminal"])["terminal"]  # None, too, where access is denied
    if terminal is None:
        get_terminal_map.cache_clear()  # type: ignore[attr-defined]
        terminal = process.as_dict(["terminal"])["terminal"]
    return terminal
