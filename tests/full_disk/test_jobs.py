"""Jobs wait for room, in the gateway's home and in the repository."""

import json
import os
import sqlite3
from contextlib import closing

import httpx
import pytest

from gateway.client import Unavailable
from hil.bench.waiting import until
from tests import repositories
from tests.gateway.webhooks.test_webhooks import route, sign
from tests.repositories import git
from tests.support.gateways import GatewayProcess

SHELL = 'agents.sh = {driver = "command", command = ["sh"]}\n'


def is_held_up(gateway, job):
    return f"job {job['id']}: " in gateway.log.read_text() or gateway.client.get_job(job["id"])["ended_at"]


def test_acknowledged_webhook_jobs_wait_for_room_and_run_once(start_gateway, disk, tmp_path):
    gateway = start_gateway(SHELL + route("ci", template=f"echo {{{{ payload.number }}}} | tee -a {tmp_path}/runs"))

    def send(number):
        body = json.dumps({"number": number}).encode()
        url = f"http://127.0.0.1:{gateway.runtime['webhook_port']}/webhooks/ci"
        return httpx.post(
            url, content=body, headers=sign("github", body), trust_env=False, verify=False, timeout=60
        ).json()["job"]

    gateway.run("pause", "on")
    jobs = [send(number) for number in range(20)]
    # The log is then written over from its start, so state.db can begin the jobs though no file can grow.
    with closing(sqlite3.connect(gateway.home.state_db, timeout=60)) as database:
        database.execute("PRAGMA wal_checkpoint(RESTART)")
    with disk.full():
        gateway.client.request("PUT", "/v1/switches/dispatch_paused", {"active": False})
        until(lambda: is_held_up(gateway, {"id": jobs[0]}), "the first job to find the disk full")
    assert {gateway.client.wait_for_job(job)["state"] for job in jobs} == {"done"}
    assert sorted(map(int, (tmp_path / "runs").read_text().split())) == [*range(20)]


def test_a_job_that_ends_on_a_full_disk_is_not_shown_as_working_and_ends_done(start_gateway, disk, tmp_path):
    gateway = start_gateway(SHELL)
    job = gateway.client.submit(f"touch {tmp_path}/began; until [ -e {tmp_path}/end ]; do sleep 0.05; done; echo fine")
    until((tmp_path / "began").exists)
    with disk.full():
        (tmp_path / "end").touch()
        until(lambda: [session["light"] for session in gateway.client.sessions()] == ["stale"], "a stale light")
    job = gateway.client.wait_for_job(job["id"])
    assert (job["state"], job["result"]) == ("done", "fine\n")
    until(lambda: [session["light"] for session in gateway.client.sessions()] == ["done"], "a green light")


def test_a_route_s_report_that_cannot_be_written_shows_as_not_known_and_then_as_it_is(start_gateway, disk):
    gateway = start_gateway('routes.oven = {source = "mqtt", action = "report", state = "{{ payload }}"}')

    def lights():
        return [session["light"] for session in gateway.client.sessions()]

    gateway.client.test_route("oven", "working", run=True)
    with disk.full():
        with pytest.raises(Unavailable):
            gateway.client.test_route("oven", "error", run=True)
        assert lights() == ["stale"]
    until(lambda: lights() == ["error"], "a red light", seen=lights)


def test_a_checkout_waits_for_room_in_its_repository_and_can_be_cancelled_meanwhile(disk, tmp_path):
    repository = repositories.with_a_file(disk.folder / "project")
    (repository / "large").write_bytes(os.urandom(8 * 1024 * 1024))
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Large")
    (spare := disk.folder / "spare").write_bytes(bytes(4 * 1024 * 1024))
    with GatewayProcess(tmp_path / "home", SHELL) as gateway:
        with disk.full():
            spare.unlink()  # room to begin a checkout, and not to finish it
            jobs = [gateway.client.submit("wc -c < large", cwd=str(repository), worktree=True) for _ in range(2)]
            until(lambda: all(is_held_up(gateway, job) for job in jobs), "the checkouts to find the disk full")
            assert gateway.client.cancel_job(jobs[1]["id"])["state"] == "cancelled"
            assert "No space left on device" in gateway.client.request("GET", "/v1/diagnostics")["problems"][0]
        job = gateway.client.wait_for_job(jobs[0]["id"])
    assert (job["state"], int(job["result"])) == ("done", 8 * 1024 * 1024)
    assert [*repository.glob(".andon/worktrees/*/")] == [] and git(repository, "worktree", "list").count("\n") == 1
