"""Real processes are told apart as work or as servers, and a job waits for the one and stops the other."""

import math
import shlex
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
import tomlkit

from hil.bench.waiting import until
from host.jobs.background.activity import DOUBT_S, QUIET_S, SILENT_S, Activity
from host.jobs.background.tasks import examine, in_sessions
from host.jobs.tree import end_processes
from tests.gateway.agents.clis.runs import RECORDINGS
from tests.host.jobs.conftest import is_alive


def listening(then):
    code = f"import socket, time; s = socket.create_server(('127.0.0.1', 0))\n{then}"
    return shlex.join([sys.executable, "-uc", code])


SERVER = listening("s.accept()")
FOR_EVER = math.inf


@pytest.fixture
def task(tmp_path):
    """Starts a shell line in a session of its own, and gives the function that looks at it."""
    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "output").open("wb"))

        def start(line):
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "cwd": tmp_path, "start_new_session": True}
            shell = stack.enter_context(subprocess.Popen(["sh", "-c", line], **options))
            stack.callback(lambda: end_processes(look().processes))

            def look():
                return examine(shell.pid, in_sessions([shell.pid])[shell.pid])

            return look

        yield start


@pytest.mark.parametrize(
    ("line", "processes", "patience_s"),
    [
        (f"{SERVER}; true", 2, QUIET_S),
        (f"{SERVER} | tee log", 3, QUIET_S),
        ("touch log; tail -f log | grep error", 3, QUIET_S),
        (f"{listening('time.sleep(600)')}; true", 2, DOUBT_S),
        (f"{listening('c = socket.create_connection(s.getsockname()); c.recv(1)')}; true", 2, DOUBT_S),
        (f"{SERVER} & sleep 600; true", 3, FOR_EVER),
        ("sleep 600; true", 2, FOR_EVER),
    ],
    ids=["server", "piped", "watcher", "on a timer", "awaits a reply", "test beside its server", "silent build"],
)
def test_idle_task_is_awaited_as_long_as_it_may_be_work(task, line, processes, patience_s):
    look = task(line)

    def at_rest():
        seen = look()
        is_ready = len(seen.processes) == processes and seen.serves == (not line.startswith("sleep"))
        return is_ready and not seen.is_computing and seen

    until(at_rest, "it to start", 60)
    activity, moments = Activity(), [0, QUIET_S - 1, QUIET_S, DOUBT_S - 1, DOUBT_S, 100 * SILENT_S]
    assert [now for now in moments if activity.at_work([look()], now)] == [now for now in moments if now < patience_s]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "progress"),
    [
        (listening("while True: pass"), lambda before, now: now.cpu_s > before.cpu_s + 0.7),
        (listening("while True: print(end='.'); time.sleep(0.1)"), lambda a, b: b.output_mark != a.output_mark),
        (f"{SERVER} & n=0; while :; do sleep 0.3$n; n=$((n+1)); done", lambda a, b: b.commands - a.commands),
    ],
    ids=["computes", "prints", "runs new commands"],
)
def test_run_that_listens_is_work_while_it_makes_progress(task, line, progress):
    look, activity = task(line), Activity()
    before = until(lambda: (seen := look()).ports and seen, "it to listen", 60)
    activity.at_work([before], 0)
    later = until(lambda: progress(before, seen := look()) and seen, "progress", 60)
    assert activity.at_work([later], QUIET_S)
    # The wait has begun anew.
    assert activity.at_work([later], QUIET_S + (DOUBT_S if later.may_go_on else QUIET_S) - 1)


def replaying(start_gateway, tmp_path, script):
    """An agent of the `claude` driver that runs the script, in which $0 is the recording of a left server."""
    command = ["sh", "-c", script, str(RECORDINGS / "background/claude_server.ndjson")]
    agent = {"driver": "claude", "command": command, "cwd": str(tmp_path)}
    return start_gateway(tomlkit.dumps({"agents": {"worker": agent}})).client


def background(name, line):
    return f"setsid sh -c {shlex.quote(f'echo $$ > {name}; exec {line}')} > /dev/null 2>&1 &"


def pid_in(path):
    return int(until(lambda: path.exists() and path.read_text(), f"{path.name} to start", 60))


@pytest.mark.slow
@pytest.mark.usefixtures("impatient_runners")
def test_agent_that_stays_for_its_server_is_done_once_its_build_is(start_gateway, tmp_path, gate):
    build = background("build", f"sh -c {shlex.quote(gate.hold + '; touch built')}")
    client = replaying(start_gateway, tmp_path, f'{background("server", SERVER)} {build} cat "$0"; wait')
    job = client.submit("Show me the page", timeout_s=100)
    server = pid_in(tmp_path / "server")
    assert client.get_job(job["id"], wait_s=5)["state"] == "running"
    gate.open()
    job = client.get_job(job["id"], wait_s=60)
    assert (job["state"], job["result"], (tmp_path / "built").exists()) == ("done", "All done.", True)
    assert "on port" in job["detail"]
    assert not is_alive(server)


@pytest.mark.slow
@pytest.mark.parametrize("state", ["timeout", "cancelled"])
@pytest.mark.lasts(8)
def test_work_that_outlives_its_agent_ends_with_the_job(start_gateway, tmp_path, state):
    client = replaying(start_gateway, tmp_path, f'{background("build", "sleep 600")} sleep 1; cat "$0"')
    job = client.submit("Build it", timeout_s=8 if state == "timeout" else 100)
    build = pid_in(tmp_path / "build")
    if state == "cancelled":
        client.cancel_job(job["id"])
    job = client.get_job(job["id"], wait_s=60)
    assert (job["state"], is_alive(build)) == (state, False)
    assert state == "cancelled" or "while sleep still ran" in job["detail"]


@pytest.mark.slow
@pytest.mark.usefixtures("impatient_runners")
def test_daemon_on_a_named_socket_is_left_to_whoever_shares_it(start_gateway, tmp_path):
    code = "import socket; s = socket.socket(socket.AF_UNIX); s.bind('agent.sock'); s.listen(); s.accept()"
    daemon = background("daemon", shlex.join([sys.executable, "-c", code]))
    client = replaying(start_gateway, tmp_path, f'{daemon} sleep 1; cat "{RECORDINGS}/claude/success.ndjson"')
    job = client.submit("Sign it", timeout_s=100)
    process = psutil.Process(pid_in(tmp_path / "daemon"))
    try:
        assert (client.get_job(job["id"], wait_s=60)["state"], is_alive(process.pid)) == ("done", True)
    finally:
        end_processes({process})
