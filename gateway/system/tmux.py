"""Takes the owner to a session's tmux pane."""

import os
import subprocess
import sys
from typing import TYPE_CHECKING

from gateway.home import Home
from host.base.errors import NotFound, Unavailable

if TYPE_CHECKING:
    from host.replies.desk import Session


def jump_to(session: "Session") -> None:
    where = session["terminal"] or "an unknown terminal"
    if session["host"] != Home.locate().read_runtime()["host"]:
        raise NotFound(f"slot {session['slot']} runs on {session['host']}; look for {where} there")
    tmux = ["tmux", *(["-S", session["tmux_socket"]] if session["tmux_socket"] else [])]
    pane = session["tmux_pane"] or _pane_on(tmux, session["terminal"] or "")
    if not pane:
        raise NotFound(
            f"slot {session['slot']} runs outside tmux; look for {where}, in {session['cwd'] or 'any folder'}"
        )
    selected = _run([*tmux, "select-window", "-t", pane, ";", "select-pane", "-t", pane])
    if selected.returncode:
        raise NotFound(f"tmux cannot show pane {pane} ({selected.stderr.strip()}); it may have been closed")
    if sys.stdout.isatty() and not os.environ.get("TMUX"):
        subprocess.run([*tmux, "attach-session", "-t", pane])
    else:
        # With no client attached there is nothing to switch, and the pane is in front for the next one.
        _run([*tmux, "switch-client", "-t", pane])


def _pane_on(tmux: list[str], terminal: str) -> str | None:
    """An agent without hooks is known only by its terminal device."""
    listing = _run([*tmux, "list-panes", "-a", "-F", "#{pane_tty} #{pane_id}"]).stdout
    panes = dict(line.split() for line in listing.splitlines())
    return panes.get(f"/dev/{terminal.partition(' ')[0]}")


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=10)
    except (FileNotFoundError, subprocess.TimeoutExpired) as error:
        raise Unavailable(
            "tmux is missing or does not answer; `gateway status` names each session's terminal"
        ) from error
