"""Jobs wait for room, in the gateway's home and in the repository."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import httpx

from gateway.scratch import ScratchGateway
from hil.bench.waiting import until
from tests.gateway.webhooks.test_webhooks import route, sign
from tests.host.jobs import repositories
from tests.host.jobs.repositories import git

SHELL = 'agents.sh = {driver = "command", command = ["sh"]}\n'


def is_held_up(gateway, job):
    return f"job {job['id']}: " in gateway.log.read_text() or gateway.client.get_job(job["id"])["ended_at"]


def test_every_acknowledged_webhook_job_runs_once_though_the_disk_fills(start_gateway, disk, tmp_path):
    gateway = start_gateway(SHELL + route("ci", template=f"echo {{{{ payload.number }}}} | tee -a {tmp_path}/runs"))
    acknowledged, refused = {}, []

    def send(number):
        body = json.dumps({"number": number}).encode()
        url = f"http://127.0.0.1:{gateway.runtime['webhook_port']}/webhooks/ci"
        response = http.post(url, content=body, headers=sign("github", body, str(number)))
        assert response.status_code in (202, 503), response.text
        if response.status_code == 202:
            acknowledged[number] = response.json()["job"]
        else:
            refused.append(number)

    numbers = iter(range(10**6))
    with httpx.Client(trust_env=False, timeout=60) as http, ThreadPoolExecutor(4) as pool:
        for spell in range(3):
            list(pool.map(send, [next(numbers) for _ in range(20)]))
            with disk.full():
                until(lambda spell=spell: send(next(numbers)) or len(refused) > spell, "a refusal", 120)
    assert {gateway.client.wait_for_job(job)["state"] for job in acknowledged.values()} == {"done"}
    assert sorted(map(int, (tmp_path / "runs").read_text().split())) == sorted(acknowledged)


def test_a_checkout_waits_for_room_in_its_repository_and_can_be_cancelled_meanwhile(disk, tmp_path):
    repository = repositories.create(disk.folder / "project")
    (repository / "large").write_bytes(os.urandom(8 * 1024 * 1024))
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Large")
    (spare := disk.folder / "spare").write_bytes(bytes(4 * 1024 * 1024))
    with ScratchGateway(tmp_path / "home", SHELL) as gateway:
        with disk.full():
            spare.unlink()  # room to begin a checkout, and not to finish it
            jobs = [gateway.client.submit("wc -c < large", cwd=str(repository), worktree=True) for _ in range(2)]
            until(lambda: all(is_held_up(gateway, job) for job in jobs), "the checkouts to find the disk full")
            assert gateway.client.cancel_job(jobs[1]["id"])["state"] == "cancelled"
            assert "No space left on device" in gateway.client.request("GET", "/v1/diagnostics")["problems"][0]
        job = gateway.client.wait_for_job(jobs[0]["id"])
    assert (job["state"], int(job["result"])) == ("done", 8 * 1024 * 1024)
    assert [*repository.glob(".andon/worktrees/*/")] == [] and git(repository, "worktree", "list").count("\n") == 1
