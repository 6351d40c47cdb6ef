"""A real tmux whose pane shows an empty box, reads nothing, and runs a shell once that program is killed."""

import os
import subprocess

import psutil
import pytest

from gateway.agents.registry import CLIS
from gateway.agents.terminal.pane import AgentPane
from gateway.agents.terminal.typist import Typist
from gateway.system.programs import TMUX, locate
from hil.bench.waiting import until

HUNG = r"stty -icanon -echo; printf '───\n❯\302\240\n───\033[2;3H'; sleep 600; stty sane; exec sh -i"


class Terminal:
    def __init__(self, folder):
        self.folder, self.socket = folder, str(folder / "s")
        pane, pid = self.tmux("new-session", "-dPF", "#{pane_id} #{pane_pid}", "sh", "-c", HUNG).split()
        self.pane = AgentPane(self.socket, pane)
        self.agent = until(lambda: next((c for c in psutil.Process(int(pid)).children() if c.name() == "sleep"), None))
        self.typist = Typist(self.pane, CLIS["claude"].input_box, self.agent.pid, self.agent.is_running, 0)
        until(lambda: self.tmux("display-message", "-p", "#{cursor_x} #{cursor_y}") == "2 1\n")

    def tmux(self, *arguments):
        command = [locate(TMUX), "-u", "-f", os.devnull, "-S", self.socket, *arguments]
        return subprocess.check_output(command, cwd=self.folder, text=True)

    def reach_the_shell(self):
        self.agent.kill()
        self.tmux("send-keys", "Enter", "touch shell.txt", "Enter")
        until((self.folder / "shell.txt").exists, "the shell")


@pytest.fixture
def terminal(tmp_path_factory):
    terminal = Terminal(tmp_path_factory.mktemp("t"))
    yield terminal
    terminal.tmux("kill-server")
