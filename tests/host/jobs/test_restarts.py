"""Jobs outlive the gateway, and none is run twice, whatever is killed."""

import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from hil.bench.waiting import until
from host.jobs.spool import SESSION_VARIABLE, Launch, Spool

pytestmark = pytest.mark.slow


def ended(gateway, job):
    return gateway.client.get_job(job["id"], wait_s=60)


def spool_of(gateway, job):
    return Spool(gateway.home.jobs / job["id"] / "1")


def kill_runner(gate, how=signal.SIGKILL):
    runner = psutil.Process(gate.reached()[0]).parent()
    assert "host.jobs.runner" in runner.cmdline()
    runner.send_signal(how)


@pytest.mark.gateway_process
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_running_job_goes_on_across_a_restart(shell, gate, how):
    job = shell.client.submit(f"{gate.hold}; echo survived")
    gate.reached()
    shell.stop(how)
    shell.start()
    assert shell.client.get_job(job["id"])["state"] == "running"
    assert [session["light"] for session in shell.client.sessions()] == ["working"]
    gate.open()
    assert (ended(shell, job)["state"], ended(shell, job)["result"]) == ("done", "survived\n")
    assert len(gate.pids()) == 1


@pytest.mark.gateway_process
def test_deadline_and_result_need_no_gateway(shell, gate):
    late = shell.client.submit("while :; do sleep 1; done", timeout_s=3)
    job = shell.client.submit(f"{gate.hold}; echo alone")
    gate.reached()
    until(spool_of(shell, late).has_begun)
    shell.stop(signal.SIGKILL)
    gate.open()
    until(lambda: spool_of(shell, job).ending() and spool_of(shell, late).ending(), "both to end with no gateway")
    shell.start()
    assert (ended(shell, job)["result"], ended(shell, late)["state"]) == ("alone\n", "timeout")


@pytest.mark.gateway_process
def test_kill_straight_after_acknowledgements_loses_and_repeats_nothing(shell, tmp_path):
    jobs = []
    for batch in range(3):
        jobs += [shell.client.submit(f"echo {batch}.{n} | tee -a {tmp_path}/ran") for n in range(batch + 3)]
        shell.stop(signal.SIGKILL)
        shell.start()
    assert {ended(shell, job)["state"] for job in jobs} == {"done"}
    assert sorted((tmp_path / "ran").read_text().split()) == [job["prompt"].split()[1] for job in jobs]
    until(lambda: len(shell.client.search_memory("ran", 100)) == len(jobs), "each outcome in memory")


def test_vanished_runner_makes_the_job_stale_and_leaves_no_process(shell, gate):
    job = shell.client.submit(gate.hold)
    kill_runner(gate)
    assert (ended(shell, job)["state"], ended(shell, job)["reason"]) == ("stale", "vanished")
    assert (len(gate.pids()), gate.alive()) == (1, [])
    assert [session["light"] for session in shell.client.sessions()] == ["offline"]


@pytest.mark.gateway_process
@pytest.mark.parametrize("spool_lost", [False, True])
def test_runner_that_died_with_the_gateway_is_not_run_again(shell, gate, spool_lost):
    job = shell.client.submit(gate.hold)
    gate.reached()
    shell.stop(signal.SIGKILL)
    kill_runner(gate)
    if spool_lost:
        shutil.rmtree(shell.home.jobs)
    restarted_at = time.time()
    shell.start()
    assert ended(shell, job)["state"] == "stale"
    # The time in which nothing ran is no part of the attempt.
    assert spool_lost or ended(shell, job)["attempts"][0]["ended_at"] < restarted_at
    assert (len(gate.pids()), gate.alive()) == (1, [])


def test_runner_that_is_told_to_stop_ends_its_program_and_says_so(shell, gate):
    job = shell.client.submit(gate.hold)
    kill_runner(gate, signal.SIGTERM)
    assert (ended(shell, job)["state"], ended(shell, job)["reason"], gate.alive()) == ("failed", "interrupted", [])


def test_pending_job_of_a_removed_agent_fails_with_the_cause(shell):
    shell.client.request("PUT", "/v1/switches/dispatch_paused", {"active": True})
    job = shell.client.submit("true")
    shell.stop()
    shell.configure("")
    shell.start()
    assert (ended(shell, job)["state"], ended(shell, job)["reason"]) == ("failed", "no_agent")


def test_redelivered_outcome_adds_no_second_entry(shell):
    shell.client.run("echo first")
    until(lambda: shell.client.search_memory("first"))
    shell.stop()
    with closing(sqlite3.connect(shell.home.state_db)) as database, database:
        assert database.execute("UPDATE cursors SET position = 0 WHERE name = 'memory'").rowcount == 1
    shell.start()
    shell.client.run("echo second")
    until(lambda: shell.client.search_memory("second"))
    assert len(shell.client.search_memory("first")) == 1


def test_several_runners_on_one_spool_run_the_program_once(tmp_path):
    spool = Spool(tmp_path / "spool")
    spool.create()
    spool.prepare(Launch(["sh"], str(tmp_path), {SESSION_VARIABLE: "sh/once"}, 60), "echo ran >> runs")
    runners = [subprocess.Popen([sys.executable, "-m", "host.jobs.runner"], stdin=subprocess.PIPE) for _ in range(3)]
    for runner in runners:
        with runner.stdin:
            runner.stdin.write(bytes(spool.folder) + b"\0")
    assert [runner.wait(60) for runner in runners] == [0, 0, 0]
    assert ((tmp_path / "runs").read_text(), spool.ending().exit_code) == ("ran\n", 0)
