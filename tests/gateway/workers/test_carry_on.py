"""A worker's session can wait for its reset, but no other agent can be told its changes."""

import time

import pytest

from gateway.client import Conflict
from hil.bench.waiting import until
from tests.gateway.workers.conftest import PATIENCE_S
from tests.host.jobs.conftest import Scripted

pytestmark = pytest.mark.slow


def test_a_workers_session_is_not_moved_but_may_wait(pair):
    folder = str(pair.laptop.work)
    pair.laptop.client.report("script", "spent", "limited", cwd=folder, prompt="Port it", resets_at=time.time() + 3600)
    session = pair.session(session="spent", state="limited")["id"]

    with pytest.raises(Conflict, match="is on the worker laptop"):
        pair.client.carry_on(session)

    made = pair.client.carry_on(session, wait=True)
    assert made["resumes_at"] > time.time() + 3000
    assert pair.client.cancel_carry_on(made["id"])["state"] == "cancelled"


def test_its_job_is_not_retried_on_a_worker_which_would_get_no_briefing(cluster, tmp_path):
    laptop = cluster.add("laptop", config=Scripted(tmp_path / "far", "far", [{}], {}).config)
    config = cluster.gateway.home.config
    config.write_text(f"{config.read_text()}\n{Scripted(tmp_path / 'near', 'near', [{}], {}).config}")
    until(lambda: {"near", "far@laptop"} <= {each["name"] for each in cluster.client.items("/v1/agents")}, "both")
    session = cluster.client.report("script", "spent", "limited", cwd=str(laptop.work), prompt="Port it")["id"]
    job = cluster.client.get_job(cluster.client.carry_on(session)["job"], wait_s=PATIENCE_S)

    with pytest.raises(Conflict, match="name an agent on"):
        cluster.client.retry_job(job["id"], agent="far@laptop")

    assert cluster.client.get_job(job["id"])["state"] == "done"
