"""What a worker's sessions and jobs spend and are told of their quotas, over a real broker."""

import signal
import time

import pytest

from hil.bench.waiting import until
from tests.gateway.hook.status_lines import payload, redraw
from tests.gateway.workers.conftest import PATIENCE_S
from tests.host.jobs.conftest import Scripted
from tests.host.jobs.test_attempt_usage import telling
from tests.repositories import repository, worktree

pytestmark = pytest.mark.slow


def test_a_workers_usage_counts_once_whichever_end_is_killed(cluster, tmp_path):
    resets_at = int(time.time()) + 3600
    turn = {"cost": 0.25, **telling({"seven_day": {"utilization": 0.17, "resetsAt": resets_at}})}
    agent = Scripted(tmp_path / "agent", "work", [turn], {"env": {}})
    laptop = cluster.add("laptop", config=agent.config.replace("{}", '{CLAUDE_CONFIG_DIR = "/work"}'))
    shop = repository(laptop.work / "shop")
    feature = worktree(shop, laptop.work / "feature")

    def tell(session, state, cost, **usage):
        usage |= {"totals": {"cost_usd": cost}}
        laptop.client.report("claude", session, state, cwd=str(shop), account="/work", usage=usage)

    def projects():
        return [(each["project"], each["project_id"], each["cost_usd"]) for each in cluster.client.usage(2)["projects"]]

    tell("first", "working", 1, context_percent=30, quotas=[{"window": "five_hour", "used_percent": 42}])
    cluster.session(session="first", cost_usd=1, context_percent=30)
    job = cluster.ended(cluster.client.submit("work", agent="work", host="laptop", cwd=str(feature)))
    cluster.session(job=job["id"], cost_usd=0.25)
    quotas = [(each["agent"], each["account"], each["used_percent"]) for each in cluster.client.items("/v1/quotas")]
    assert quotas == [("work@laptop", "/work", 42), ("work@laptop", "/work", 17)]

    cluster.gateway.stop(signal.SIGKILL)
    tell("first", "done", 3)
    tell("meanwhile", "offline", 4)
    laptop.stop(signal.SIGKILL)
    laptop.start()
    cluster.gateway.start()
    tell("last", "done", 8)
    cluster.session(session="last", cost_usd=8)
    until(lambda: projects() == [("laptop:shop", f"laptop:{shop}", 15.25)], "the sum", PATIENCE_S, seen=projects)


def test_a_workers_status_line_reaches_the_desk(cluster):
    laptop = cluster.add("laptop")
    laptop.client.report("claude", "s", "working")
    for given in (payload(0, is_prompted=False), payload(0.5)):
        redraw(laptop.home.root, given)
    cluster.session(session="s", cost_usd=0.5, context_percent=6)
    assert [(each["label"], each["used_percent"]) for each in cluster.client.quotas()] == [("claude@laptop", 42)]
    assert cluster.client.usage(2)["total"]["cost_usd"] == 0.5
