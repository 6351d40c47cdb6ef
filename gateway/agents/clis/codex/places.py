"""Where Codex and the link keep their files. The hook imports this."""

import os

AGENT = "codex"


def home_of(transcript: str | None) -> str | None:
    """A session's own, which need not be the one that the gateway's environment names."""
    folder = transcript or ""
    for _ in range(4):  # HOME/sessions/YEAR/MONTH/DAY/FILE
        folder = os.path.dirname(folder)
    home, name = os.path.split(folder)
    return home if name == "sessions" and os.path.isabs(home) else None


def daemon_socket(home: str) -> str:
    return os.path.join(home, "app-server-control", "app-server-control.sock")


def link_status(gateway_home: str) -> str:
    """Where a running gateway tells the hook and `gateway doctor` how it stands with each daemon."""
    return os.path.join(gateway_home, "codex-daemons.json")
