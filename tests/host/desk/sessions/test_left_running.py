"""What a turn leaves in the background: real servers and commands, each in a terminal session of its own."""

import shlex
import sys
from pathlib import Path

import psutil
import pytest

from hil.bench.waiting import until
from host.jobs.background.activity import SILENT_S

pytestmark = pytest.mark.slow
PYTHON = f"{shlex.quote(sys.executable)} -c 'import os, socket, time; os.setsid(); %s'"
LISTEN = 's = socket.create_server(("127.0.0.1", 0)); '


def start(agent, code):
    """Returns once its code runs."""
    ready = 'print(end="", file=open(str(os.getpid()), "w")); '
    process = psutil.Process(agent.start(PYTHON % code.replace("READY; ", ready)))
    until(lambda: Path(process.cwd(), str(process.pid)).exists(), "it to start")
    return process


@pytest.fixture
def agent(desk):
    agent = desk.launch()
    yield agent
    for child in psutil.Process(agent.pid).children():
        child.kill()


async def light_after(desk, seconds):
    await desk.advance(seconds)
    return desk.session().light


async def test_a_server_ends_the_turn_only_once_the_work_beside_it_is_over(desk, agent):
    server, work = start(agent, f"{LISTEN}READY; s.accept()"), start(agent, "READY; time.sleep(600)")
    agent.start("sleep 600")  # as an MCP server, in the agent's own session
    await desk.report("working", background=True, only_commands=True, pid=agent.pid)
    assert await light_after(desk, 30) == "working"
    agent.end(work.pid)
    assert await light_after(desk, 20) == "done"
    assert desk.session().detail.endswith(f" on port {server.net_connections()[0].laddr.port}")


async def test_a_server_says_nothing_of_a_subagent(desk, agent):
    start(agent, f"{LISTEN}READY; s.accept()")
    await desk.report("working", background=True, pid=agent.pid)
    assert await light_after(desk, 30) == "working"


async def test_a_test_that_has_a_port_open_is_work(desk, agent):
    start(agent, f"{LISTEN}READY; any(iter(int, 1))")
    await desk.report("working", background=True, only_commands=True, pid=agent.pid)
    assert await light_after(desk, 2) == "working"


async def test_a_command_that_does_nothing_for_long_is_not_awaited_for_ever(desk, agent):
    start(agent, "READY; time.sleep(600)")
    await desk.report("working", background=True, only_commands=True, pid=agent.pid)
    assert await light_after(desk, SILENT_S - 20) == "working"
    assert await light_after(desk, 60) == "done"


async def test_what_its_background_reports_is_no_answer_to_a_closing_question(desk):
    await desk.report("working", background=True, message="Shall I deploy it?")
    assert (await desk.report("working", "s", detail="Bash", settles="a call")).ended_on_question
    assert (await desk.report("working", background=True, message="Deploying.")).state == "working"
