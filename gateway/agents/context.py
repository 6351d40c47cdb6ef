"""Where the reporting process runs."""

import os
from collections.abc import Mapping

from host.base.limits import MAX_NAME_CHARS


def default_home() -> str:
    if home := os.environ.get("GATEWAY_HOME"):
        return os.path.expanduser(home)
    from platformdirs import user_data_dir

    return user_data_dir("andon", appauthor=False)


def team_db(home: str) -> str:
    return os.path.join(home, "commons", "team.db")


def is_worker(home: str) -> bool:
    return os.path.exists(os.path.join(home, "worker.json"))


def terminal_fields() -> dict[str, str]:
    """What the environment says about this terminal, as fields of a report."""
    if job_session():  # its environment is the gateway's, and so is any terminal named there
        return {}
    fields = {}
    if label := os.environ.get("TERM_PROGRAM") or os.environ.get("TERMINAL_EMULATOR"):
        fields["terminal"] = label[:MAX_NAME_CHARS]
    return fields | tmux_fields(os.environ)


def tmux_fields(environment: Mapping[str, str]) -> dict[str, str]:
    # $TMUX is "socket,pid,session", and the socket's path may hold commas itself.
    socket = environment.get("TMUX", "").rsplit(",", 2)[0]
    pane = environment.get("TMUX_PANE", "")
    is_pane = pane[:1] == "%" and pane.isascii() and pane[1:].isdecimal() and len(pane) <= 10  # `re` is slow to import
    return {"tmux_socket": socket, "tmux_pane": pane} if socket and is_pane else {}


def job_session() -> dict[str, str]:
    """The agent and session of the gateway job that this process belongs to, if any."""
    agent, _, session = os.environ.get("ANDON_JOB_SESSION", "").rpartition("/")
    return {"agent": agent, "session": session} if agent and session else {}
