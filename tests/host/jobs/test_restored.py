"""A backup may hold a job as under way that has run since. A restore never runs it again unasked."""

import sqlite3
from contextlib import closing

import pyrage
import pytest

from gateway.ops.backup import restoring, saving
from gateway.ops.backup.keys import Identities, Recipients
from hil.bench.waiting import until
from tests.repositories import slow_checkout

pytestmark = pytest.mark.slow

SECRET = pyrage.x25519.Identity.generate()


def back_up(gateway, file):
    saving.save(gateway.home, file, Recipients.parse([str(SECRET.to_public())]), lambda *_: None)


def restore(home, file):
    return restoring.restore(home, file, Identities([SECRET]), lambda *_: None, replace=True, check_only=False)


@pytest.mark.parametrize("stage", ["checkout", "agent", "gate"])
def test_a_job_that_ended_after_the_backup_is_not_run_again(shell, repository, gate, tmp_path, stage):
    if stage == "checkout":
        slow_checkout(repository, gate)
    runs = tmp_path / "work"
    job = shell.client.submit(
        f"{gate.hold if stage == 'agent' else ':'}; echo agent | tee -a {runs}",
        gates=[gate.hold, f"echo gate >> {runs}"],
        cwd=str(repository),
        worktree=True,
    )
    gate.reached()
    back_up(shell, tmp_path / "backup")
    gate.open()
    assert shell.client.wait_for_job(job["id"])["state"] == "done"
    shell.stop()

    assert restore(shell.home, tmp_path / "backup")["paused"]
    shell.start()
    job = shell.client.wait_for_job(job["id"])
    assert (job["state"], runs.read_text()) == ("stale", "agent\ngate\n")
    assert "backup" in job["detail"] and not [*repository.glob(".andon/worktrees/*/")]

    shell.run("pause", "off")
    shell.client.retry_job(job["id"])
    assert shell.client.wait_for_job(job["id"])["state"] == "done"


def test_a_copy_restored_on_the_same_machine_leaves_the_original_s_job_alone(shell, start_gateway, gate, tmp_path):
    job = shell.client.submit(f"{gate.hold}; echo whole")
    gate.reached()
    back_up(shell, tmp_path / "backup")
    copy = start_gateway()
    copy.stop()
    restore(copy.home, tmp_path / "backup")
    copy.start()
    assert copy.client.wait_for_job(job["id"])["state"] == "stale"
    gate.open()
    assert shell.client.wait_for_job(job["id"])["result"] == "whole\n"


def test_a_schedule_owes_nothing_for_the_time_since_the_backup(start_gateway, tmp_path):
    config = 'routes.yearly = {source = "cron", cron = "@yearly", action = "notify", template = "Happy new year"}'
    gateway = start_gateway(config)
    with closing(sqlite3.connect(gateway.home.state_db, isolation_level=None)) as database:
        until(lambda: database.execute("SELECT 1 FROM schedules").fetchall())
        gateway.stop()
        database.execute("UPDATE schedules SET settled_at = settled_at - 400 * 86400")
    back_up(gateway, tmp_path / "backup")
    restore(gateway.home, tmp_path / "backup")
    gateway.start()
    (schedule,) = gateway.client.items("/v1/schedules")
    assert schedule["last"] is None and schedule["next_at"] > gateway.runtime["started_at"]
