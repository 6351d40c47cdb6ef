"""Whatever fails in the gateway as it starts, follows or ends an attempt, the job still gets its true verdict."""

import resource
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import pytest

from hil.bench.waiting import until
from host.jobs.spool import Spool

pytestmark = pytest.mark.slow


def ended(gateway, job):
    return gateway.client.get_job(job["id"], wait_s=60)


@contextmanager
def out_of_files(gateway):
    """The connection that the client already has goes on working."""
    process = psutil.Process(gateway.process.pid)
    limits = process.rlimit(resource.RLIMIT_NOFILE)
    process.rlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
    try:
        yield
    finally:
        process.rlimit(resource.RLIMIT_NOFILE, limits)


def met_the_limit(gateway, *jobs):
    def has_met(job):
        is_logged = f"job {job['id']}: [Errno 24]" in gateway.log.read_text()
        return is_logged or gateway.client.get_job(job["id"])["ended_at"]

    until(lambda: all(map(has_met, jobs)), "the jobs to meet the file limit")


@pytest.mark.gateway_process
def test_a_job_that_ends_while_the_gateway_has_no_files_gets_its_verdict(shell, gate, repository):
    shell.client.run("true")  # so that nothing is left to import
    job = shell.client.submit(f"{gate.hold}; echo fine", cwd=str(repository), worktree=True, gates=["test -d src"])
    gate.reached()
    with out_of_files(shell):
        gate.open()
        met_the_limit(shell, job)
        assert job["id"] in shell.client.request("GET", "/v1/diagnostics")["problems"][0]
    job = ended(shell, job)
    assert (job["state"], job["result"], job["verified"], job["worktree"]["kept"]) == ("done", "fine\n", True, False)
    assert len(gate.pids()) == 1
    until(lambda: not shell.client.request("GET", "/v1/diagnostics")["problems"])


@pytest.mark.gateway_process
def test_jobs_wait_for_files_to_start(shell, repository, tmp_path):
    shell.client.run("true", cwd=str(repository), worktree=True)
    shell.run("pause", "on")
    script = f"echo ran | tee -a {tmp_path}/runs"
    jobs = [shell.client.submit(script, cwd=str(repository), worktree=worktree) for worktree in (False, True)]
    with out_of_files(shell):
        shell.client.request("PUT", "/v1/switches/dispatch_paused", {"active": False})
        met_the_limit(shell, *jobs)
    assert [ended(shell, job)["state"] for job in jobs] == ["done", "done"]
    assert (tmp_path / "runs").read_text() == "ran\nran\n"


@pytest.mark.gateway_process
def test_a_cancel_that_came_while_the_gateway_had_no_files_takes_effect(shell, gate):
    shell.client.cancel_job(shell.client.submit("sleep 600")["id"])
    job = shell.client.submit(gate.hold)
    gate.reached()
    with ThreadPoolExecutor(1) as pool, out_of_files(shell):
        pool.submit(shell.client.cancel_job, job["id"])
        until(lambda: not gate.alive(), "its process to end")
    assert ended(shell, job)["state"] == "cancelled"


def test_an_attempt_that_cannot_be_followed_ends_stale_and_holds_up_no_other(shell, gate):
    job = shell.client.submit(gate.hold)
    gate.reached()
    shell.stop()
    gate.open()
    spool = Spool(shell.home.jobs / job["id"] / "1")
    until(spool.ending)
    (spool.folder / "ending.json").write_text("[]")
    shell.start()
    assert (ended(shell, job)["state"], ended(shell, job)["reason"]) == ("stale", "gateway_error")
    assert shell.client.run("echo next")["result"] == "next\n"
    shell.log.write_text("")  # the traceback is wanted here


def test_a_job_that_cannot_begin_fails_alone(shell):
    shell.run("pause", "on")
    broken, sound = shell.client.submit("true"), shell.client.submit("echo sound")
    with closing(sqlite3.connect(shell.home.state_db)) as database, database:
        database.execute("UPDATE jobs SET step = '{}' WHERE id = ?", [broken["id"]])
    shell.run("pause", "off")
    assert ended(shell, sound)["result"] == "sound\n"
    assert (ended(shell, broken)["state"], ended(shell, broken)["reason"]) == ("failed", "gateway_error")
    shell.log.write_text("")  # the traceback is wanted here
