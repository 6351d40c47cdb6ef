import shlex
import subprocess
import sys
from contextlib import suppress

import pytest

from hil.bench.waiting import until


class Pane:
    """Calling it reads the pane, with "-e" for its colours too."""

    def __init__(self, tmux, name):
        self._tmux, self._name = tmux, name

    def __call__(self, *flags):
        return self._tmux("capture-pane", "-p", "-t", self._name, *flags)

    def sees(self, text):
        """Returns all that it has shown by then."""
        until(lambda: text in self("-J", "-S", "-"))
        return self("-J", "-S", "-")

    def replies(self, request, line):
        until(lambda: self("-J").rstrip().endswith(request))
        self._tmux("send-keys", "-t", self._name, "-l", f"{line}\r")


@pytest.fixture
def terminal(gateway, tmp_path):
    """Runs a command in a tmux pane of 80x24."""
    environment = {name: value for name, value in gateway.environment.items() if name != "NO_COLOR"}

    def tmux(*arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", "socket", *arguments]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=True).stdout

    def start(*arguments):
        script = f"echo before; {shlex.join([sys.executable, '-m', 'gateway', *arguments])}; echo ended; exec cat"
        return Pane(tmux, tmux("new-session", "-d", "-P", "-x", "80", "-y", "24", script).strip())

    yield start
    with suppress(subprocess.CalledProcessError):  # none was started
        tmux("kill-server")
