"""A job's runner on a disk that is really full."""

import errno
import os

import psutil
import pytest

from hil.bench.waiting import until
from host.jobs.spool import running_job
from tests.host.jobs.runners import Attempt

HOLD = "echo $$ > pid.draft; mv pid.draft pid; until [ -e go ]; do sleep 0.05; done"
either_way = pytest.mark.parametrize("names_too", [False, True])


def held_pid(folder):
    until((folder / "pid").exists, "the program to start", 60)
    return int((folder / "pid").read_text())


@either_way
def test_runner_with_no_room_to_start_leaves_the_job_for_the_next(disk, tmp_path, names_too):
    attempt = Attempt(disk.folder / "job/1", tmp_path, "echo ran >> runs")
    with disk.full(names_too=names_too), attempt.runner() as runner:
        assert runner.wait(60) == os.EX_TEMPFAIL
    assert (attempt.spool.has_begun(), attempt.spool.ending(), (tmp_path / "runs").exists()) == (False, None, False)
    attempt.prepare()
    with attempt.runner() as runner:
        assert runner.wait(60) == 0
    assert ((tmp_path / "runs").read_text(), attempt.spool.ending().exit_code) == ("ran\n", 0)


def test_half_written_prompt_is_never_run(disk, tmp_path):
    attempt = Attempt(disk.folder / "job/1", tmp_path, "touch ran")
    with disk.full(), pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        attempt.prepare("touch ran\n" + "# and much more\n" * 100_000)
    with attempt.runner() as runner:
        assert runner.wait(60) == os.EX_TEMPFAIL
    assert not (tmp_path / "ran").exists()


@either_way
def test_output_and_ending_are_written_whole_once_there_is_room(disk, tmp_path, names_too):
    attempt = Attempt(disk.folder / "job/1", tmp_path, f"echo 0; {HOLD}; seq 300000; echo warned >&2")
    with attempt.runner() as runner:
        pid = held_pid(tmp_path)
        with disk.full(names_too=names_too):
            (tmp_path / "go").touch()
            until(lambda: not psutil.pid_exists(pid), "the program to end", 60)
            assert (attempt.spool.ending(), running_job(disk.folder)) == (None, "job")
        assert runner.wait(60) == 0
    assert (attempt.spool.ending().cause, attempt.spool.ending().exit_code) == ("exit", 0)
    assert attempt.spool.stdout.read_text().split() == [str(number) for number in range(300_001)]
    assert attempt.spool.stderr.read_text() == "warned\n"


@pytest.mark.parametrize(("cause", "timeout_s"), [("cancel", 120), ("timeout", 8)])
def test_cancel_and_deadline_stop_the_program_while_the_disk_is_full(disk, tmp_path, cause, timeout_s):
    attempt = Attempt(disk.folder / "job/1", tmp_path, f"{HOLD}; seq 100000; sleep 600", timeout_s)
    with attempt.runner() as runner:
        pid = held_pid(tmp_path)
        with disk.full(names_too=True):
            (tmp_path / "go").touch()
            if cause == "cancel":
                attempt.spool.cancel()
            until(lambda: not psutil.pid_exists(pid), "the program to be stopped", 60)
        assert runner.wait(60) == 0
    assert attempt.spool.ending().cause == cause


def test_job_that_exits_0_on_a_full_disk_is_done(disk, start_gateway, tmp_path):
    gateway = start_gateway(f'[agents.sh]\ndriver = "command"\ncommand = ["sh"]\ncwd = "{tmp_path}"')
    job = gateway.client.submit(f"{HOLD}; echo all well")
    pid = held_pid(tmp_path)
    with disk.full():
        (tmp_path / "go").touch()
        until(lambda: not psutil.pid_exists(pid), "the program to end", 60)
    ended = gateway.client.get_job(job["id"], wait_s=60)
    assert (ended["state"], ended["result"]) == ("done", "all well\n")
