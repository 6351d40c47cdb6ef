"""Running, planning and judging with no descriptor to spare."""

import errno
import json
import os
import resource
import subprocess
import sys

import psutil
import pytest

from hil.bench.waiting import until
from tests.host.jobs.runners import Attempt

pytestmark = pytest.mark.slow


def limit_files(pid, count):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    psutil.Process(pid).rlimit(resource.RLIMIT_NOFILE, (count or hard, hard))


def test_runner_at_any_file_limit_runs_the_program_once_or_leaves_it_for_the_next(tmp_path):
    attempt = Attempt(tmp_path / "1", tmp_path, "echo ran | tee -a runs")
    for count in range(3, 40):
        attempt.prepare()
        with attempt.runner(lambda pid, count=count: limit_files(pid, count)) as runner:
            if runner.wait(60) != os.EX_TEMPFAIL:
                break
        assert (attempt.spool.has_begun(), attempt.spool.ending()) == (False, None)
    assert count > 3
    assert (attempt.spool.ending().exit_code, (tmp_path / "runs").read_text()) == (0, "ran\n")


def test_cancel_at_the_file_limit_stops_the_program_and_later_its_strays(tmp_path, gate):
    attempt = Attempt(tmp_path / "1", tmp_path, f"setsid sh -c '{gate.hold}' & {gate.hold}")
    with attempt.runner() as runner:
        gate.reached(2)
        limit_files(runner.pid, 3)
        attempt.spool.cancel()
        until(lambda: len(gate.alive()) == 1, "the program to be stopped", 60)
        limit_files(runner.pid, None)
        assert (runner.wait(60), gate.alive(), attempt.spool.ending().cause) == (0, [], "cancel")


AT_THE_LIMIT = """
import json, os, resource, sys
from pathlib import Path
from host.jobs import drivers
from host.jobs.agents import AgentSettings
from host.jobs.launching import launch_of
from host.jobs.spool import Ending
from host.jobs.tree import end_tree
from host.jobs.verdicts import judge

folder = Path(sys.argv[1])
run = drivers.Run(folder, folder / "stdout", folder / "stderr", 0)
agent = AgentSettings(driver="gemini", env={"HOME": str(folder)})
call = drivers.Call(agent, "go", str(folder), folder, None, ["hook"], str(folder), 0)
step = lambda: eval(sys.argv[2])
limits = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
try:
    first = repr(step())
except OSError as error:
    first = error.errno
resource.setrlimit(resource.RLIMIT_NOFILE, limits)
print(json.dumps([first, step()]))
"""


@pytest.mark.parametrize(
    ("step", "afterwards"),
    [
        ("drivers.load('pi').program", "pi"),
        ("judge('gemini', run, Ending('exit', 0, 0)).state", "done"),
        ("judge('command', run, Ending('exit', 0, 0)).state", "done"),
        ("launch_of(call, 's', 1)[1]", "go"),
        ("end_tree('nobody/here')", None),
    ],
)
def test_file_limit_is_raised_and_leaves_no_mark(tmp_path, step, afterwards):
    events = [{"type": "message", "role": "assistant", "content": "Fixed."}, {"type": "result", "status": "success"}]
    (tmp_path / "stdout").write_text("\n".join(map(json.dumps, events)))
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini/settings.json").write_text("{}")
    printed = subprocess.check_output([sys.executable, "-c", AT_THE_LIMIT, tmp_path, step])
    assert json.loads(printed) == [errno.EMFILE, afterwards]
