"""hexswarm's tools for tasks and agents, on a real gateway."""

import json
import signal
import time

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from hil.bench.waiting import until
from host.auth.identity import proofs, receipts, requests
from host.base.errors import Invalid
from tests.gateway.mcp.conftest import succeeded

pytestmark = pytest.mark.slow

AGENTS = """
[agents.echo]
driver = "command"
command = ["cat"]

[agents.broken]
driver = "command"
command = ["sh", "-c", "echo half; exit 3"]

[agents.held]
driver = "command"
command = ["sh", "-c", "until [ -e go ]; do sleep 0.05; done; pwd"]
"""


@pytest.fixture
def gateway(start_gateway, project):
    yield start_gateway(AGENTS)
    (project / "go").touch()


def running(gateway):
    return until(lambda: gateway.client.jobs("running"), "the task to run", 90)[0]


def test_a_task_runs_to_its_end_and_can_be_looked_up(gateway, stdio, project):
    agent = stdio(gateway.home, "--cli", "claude", "--agent", "echo")
    extras = {"files": ["a.py"], "context": "It rounds", "constraints": ["No new library"], "output_format": "json"}
    task = agent.call("submit_task", type="code", description="Fix 购物车", priority="high", callback="x", **extras)
    assert (task["status"], task["error"]) == ("completed", None)
    assert task["result"].startswith("Fix 购物车\n\nContext:\nIt rounds\n\nFiles:\n- a.py\n\nConstraints:\n- No new")
    assert "JSON" in task["result"]
    assert "not be called" in task["note"]
    assert receipts.verify(task, agent.call("agent_info")["did"]).texts_checked == ["result"]
    for change in ({"result": "More"}, {"status": "failed"}, {"state": "failed", "status": "failed"}, {"task_id": "x"}):
        with pytest.raises(Invalid, match="changed after signing"):
            receipts.verify(task | change)

    job = gateway.client.get_job(task["task_id"])
    recorded = [job[name] for name in ("cwd", "submitter", "door", "depth", "priority", "type", "callback")]
    assert recorded == [str(project), "claude", "mcp", 1, "high", "code", None]
    assert agent.call("task_result", task_id=job["id"])["result"] == task["result"]
    assert agent.call("task_status", task_id=job["id"])["progress"] == 1
    assert agent.fails("task_status", task_id="../agents")["status"] == "unknown"
    assert agent.fails("cancel_task", task_id=job["id"])["status"] == "completed"

    assert agent.call("check_notifications", agent_name="broken")["count"] == 0
    [notice] = agent.call("check_notifications", acknowledge=True)["notifications"]
    assert (notice["task_id"], notice["agent_name"], notice["status"]) == (job["id"], "echo", "completed")
    assert agent.call("check_notifications")["count"] == 0


def test_a_task_that_fails_or_runs_out_of_time_is_a_tool_error(gateway, stdio):
    agent = stdio(gateway.home)
    broken = agent.fails("submit_task", description="Try", agent="broken")
    assert (broken["status"], broken["result"]) == ("failed", "half\n")
    late = agent.fails("submit_task", description="Try", agent="held", timeout_seconds=0.5)
    assert (late["status"], late["state"]) == ("failed", "timeout")
    assert "echo, broken, held" in agent.fails("submit_task", description="Try", agent="nobody")["error"]


def test_a_task_can_be_left_running_and_cancelled_from_a_later_connection(gateway, stdio):
    task = stdio(gateway.home).call("submit_task", description="Wait", agent="held", wait_seconds=0)
    assert task["status"] in ("pending", "running")
    running(gateway)
    later = stdio(gateway.home)
    status = later.call("agent_status")
    assert (status["status"], status["current_task"]) == ("busy", task["task_id"])
    assert later.call("cancel_task", task_id=task["task_id"], reason="obsolete")["status"] == "cancelled"
    assert "obsolete" in gateway.client.get_job(task["task_id"])["cancelled_by"]
    assert later.call("agent_status")["status"] == "ready"


@pytest.mark.gateway_process
def test_a_waiting_call_gets_its_result_though_the_gateway_was_killed(gateway, stdio, project):
    waiting = stdio(gateway.home).start("submit_task", description="Wait", agent="held")
    running(gateway)
    gateway.stop(signal.SIGKILL)
    gateway.start()
    (project / "go").touch()
    assert succeeded(waiting)["result"] == f"{project}\n"


def test_recorded_results_decide_the_best_agent(gateway, stdio):
    agent = stdio(gateway.home)
    for _ in range(6):
        for name, success in (("echo", False), ("held", True)):
            figures = {"success": success, "duration_seconds": 2, "tokens_used": 0}
            agent.call("agent_performance", action="record", agent_name=name, task_type="research", **figures)
    [score] = agent.call("agent_performance", action="get_stats", agent_name="held")["stats"]
    assert (score["runs"], score["success_rate"], score["tokens"]) == (6, 1, None)
    best = agent.call(
        "agent_performance", action="best_for_task", task_type="research", available_agents=["echo", "held"]
    )
    assert best["best_agent"] == "held"
    resources = agent.call("agent_resources")
    assert (list(resources["agents"]), resources["recommendations"]["research"]) == (["echo", "broken", "held"], "held")
    assert agent.fails("agent_performance", action="record", agent_name="echo")["error"].startswith("success: ")


def test_a_signed_task_runs_once_and_a_changed_one_not_at_all(gateway, stdio):
    agent, key = stdio(gateway.home, "--agent", "echo"), Ed25519PrivateKey.generate()
    signed = requests.sign({"type": "general", "description": "Count", "timeout_seconds": 60}, key, time.time())
    assert "changed after signing" in agent.fails("submit_task", **signed | {"description": "Delete"})["error"]
    assert agent.fails("submit_task", description="Count", auth={"issuer": "did:key:z6Mk"})["error"].startswith("auth")
    assert gateway.client.jobs() == []

    assert agent.call("submit_task", **signed)["task_id"] == agent.call("submit_task", **signed)["task_id"]
    [job] = gateway.client.jobs()
    assert proofs.did_of(key) in json.dumps(job)


def test_over_http_an_agent_s_token_delegates_only_in_the_folder_that_the_owner_gave_it(gateway, http, project):
    (project / "go").touch()
    token = gateway.client.request("POST", "/v1/tokens", {"name": "hermes"})["token"]
    hermes = http(gateway, token)
    assert "[delegation.folders]" in hermes.fails("submit_task", description="Where?", agent="held")["error"]
    owner = http(gateway, gateway.home.secret(gateway.home.owner_token))
    assert owner.call("submit_task", description="Hello", agent="echo")["result"] == "Hello"

    gateway.stop()
    gateway.configure(f"{AGENTS}\n[delegation.folders]\nhermes = {json.dumps(str(project))}")
    gateway.start()
    assert http(gateway, token).call("submit_task", description="Where?", agent="held")["result"] == f"{project}\n"
