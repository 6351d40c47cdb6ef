"""A terminal is known however late it was opened."""

import asyncio
import os
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
from psutil._psposix import get_terminal_map

from gateway.agents.process_probe import ProcessProbe
from gateway.agents.registry import CLIS
from gateway.agents.terminal.pane import AgentPane
from gateway.agents.terminal.typist import Typist
from hil.bench.waiting import until
from host.desk.sessions.reports import SessionOrigin

TAKE_TERMINAL = "import os, sys; os.login_tty(int(sys.argv[1])); print(flush=True); input()"


@pytest.fixture
def open_new_terminal():
    """Lets psutil list the terminals, as the first report does, then opens terminals until one is unlisted."""
    with ExitStack() as stack:
        psutil.Process().terminal()
        known = set(get_terminal_map().values())

        def open_one():
            while True:
                near, far = os.openpty()
                stack.callback(os.close, near)
                stack.callback(os.close, far)
                if os.ttyname(far) not in known:
                    return near, far

        yield open_one


def test_an_agent_in_a_terminal_opened_after_the_first_report_has_that_terminal(open_new_terminal):
    near, far = open_new_terminal()
    with subprocess.Popen([sys.executable, "-c", TAKE_TERMINAL, str(far)], pass_fds=[far]) as agent:
        try:
            os.read(near, 1)
            assert ProcessProbe().find(SessionOrigin(agent="claude", session="s", pid=agent.pid)).tty == os.ttyname(far)
        finally:
            agent.kill()


def test_a_peer_is_in_front_in_a_pane_opened_after_the_first_look(tmp_path_factory):
    socket = str(tmp_path_factory.mktemp("t") / "s")
    psutil.Process().terminal()
    known, tmux = set(get_terminal_map().values()), ["tmux", "-f", os.devnull, "-S", socket]
    open_pane = [*tmux, "new-session", "-dPF", "#{pane_id} #{pane_pid} #{pane_tty}", "sleep", "600"]
    try:
        while (opened := subprocess.check_output(open_pane, text=True).split())[2] in known:
            pass
        typist = Typist(AgentPane(socket, opened[0]), CLIS["claude"].input_box, int(opened[1]), lambda: True, 0)
        assert until(lambda: asyncio.run(typist.is_in_pane()))
    finally:
        subprocess.run([*tmux, "kill-server"])
