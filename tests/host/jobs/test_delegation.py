"""What an agent's token can start: a job in the agent's own folder, no wider than the agent, and not without end."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gateway.client import AndonError, Client
from hil.bench.waiting import until
from host.jobs import permissions
from host.jobs.agents import AgentSettings

pytestmark = pytest.mark.heavy

DELEGATING = json.dumps([sys.executable, str(Path(__file__).with_name("delegating.py"))])
AGENTS = f"""
[agents.relay]
driver = "command"
command = {DELEGATING}
context = false

[agents.where]
driver = "command"
command = ["pwd", "-P"]
cwd = "/"

[agents.sh]
driver = "command"
command = ["sh"]
context = true
"""


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project)


def as_agent(gateway, path, **body):
    with Client(token=gateway.home.secret(gateway.home.agent_token), home=gateway.home) as client:
        return client.request("POST", path, {"pid": os.getpid(), **body})


def delegate(gateway, description, agent=None, **body):
    return as_agent(gateway, "/v1/delegations", task={"description": description, "agent": agent}, **body)


def result(gateway, job):
    return gateway.client.wait_for_job(job["id"])["result"]


def holding(gate, name="held"):
    return f'[agents.{name}]\ndriver = "command"\ncommand = {json.dumps(["sh", "-c", gate.hold])}\n'


@pytest.mark.gateway_process
def test_the_folder_is_the_caller_s_by_the_system_s_word_and_never_by_its_own(start_gateway, project):
    gateway = start_gateway(AGENTS)
    assert result(gateway, delegate(gateway, "Where?", "where")) == f"{project.resolve()}\n"
    with pytest.raises(AndonError, match="is not the one that sent this"):
        delegate(gateway, "Where?", "where", pid=gateway.process.pid)
    with pytest.raises(AndonError, match="has no folder"):
        delegate(gateway, "Where?", "where", pid=None)
    for field, value in {"cwd": "/", "gates": ["id"], "worktree": True, "peer": "bob", "permissions": "all"}.items():
        with pytest.raises(AndonError, match=f"^{field}: "):
            as_agent(gateway, "/v1/delegations", task={"description": "Where?", field: value})
    assert len(gateway.client.jobs()) == 1


@pytest.mark.slow
def test_a_chain_stays_in_its_first_job_s_worktree_and_stops_at_the_depth_limit(start_gateway, project):
    gateway = start_gateway(AGENTS)
    for arguments in (["init"], ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-m", "a"]):
        subprocess.run(["git", *arguments], check=True, capture_output=True)
    first = gateway.client.run("relay where now", agent="relay", cwd=str(project), worktree=True)
    assert first["result"] == f"{Path(first['worktree']['path']).resolve()}\n"
    third, second, _ = gateway.client.jobs()
    assert [(job["parent"], job["depth"]) for job in (second, third)] == [(first["id"], 1), (second["id"], 2)]

    assert "max_depth is 2" in gateway.client.run("relay relay where now", agent="relay", cwd=str(project))["result"]


@pytest.mark.slow
def test_a_delegated_job_runs_with_its_submitter_s_permissions(start_gateway):
    # Its result is the arguments that the driver gave it.
    script = "import json, sys; print(json.dumps({'type': 'result', 'is_error': False, 'result': str(sys.argv)}))"
    command = json.dumps([sys.executable, "-c", script])
    gateway = start_gateway(f'[agents.wide]\ndriver = "claude"\ncommand = {command}\npermissions = "all"')
    by_owner = gateway.client.run("Go", agent="wide")["result"]
    by_agent = result(gateway, delegate(gateway, "Go", "wide"))
    assert "bypassPermissions" in by_owner
    assert "bypassPermissions" not in by_agent


@pytest.mark.parametrize(
    ("own", "limit", "runs_with", "passes_on"),
    [
        ("all", None, "all", "all"),
        ("all", "edit", "edit", "edit"),
        ("ask", "all", "ask", "ask"),
        ("edit", "ask", "ask", "ask"),
        ("own", "edit", "edit", "edit"),
        ("own", "all", "own", "ask"),
    ],
)
def test_permissions_only_ever_narrow(own, limit, runs_with, passes_on):
    agent = AgentSettings(driver="claude", permissions=own)
    assert (permissions.within(agent, limit).permissions, permissions.held(agent, limit)) == (runs_with, passes_on)


def test_a_shell_or_an_excluded_agent_is_neither_named_nor_routed_to(start_gateway):
    gateway = start_gateway(f'{AGENTS}\n[delegation]\nexclude = ["relay"]\n[routing]\norder = ["sh", "relay", "where"]')
    with pytest.raises(AndonError, match="executes its prompt"):
        delegate(gateway, "touch made", "sh")
    with pytest.raises(AndonError, match="excluded"):
        delegate(gateway, "where now", "relay")
    job = delegate(gateway, "touch made")
    assert (job["agent"], job["fallbacks"], job["routed"]) == ("where", [], True)


@pytest.mark.slow
def test_a_job_cannot_wait_for_the_place_that_it_holds_itself(start_gateway):
    gateway = start_gateway(AGENTS.replace("context = false", "context = false\nconcurrency = 1"))
    assert "all its places are taken" in gateway.client.run("relay where now", agent="relay")["result"]


@pytest.mark.slow
def test_an_agent_has_only_so_many_tasks_and_cancels_only_its_own(start_gateway, gate, project, monkeypatch):
    gateway = start_gateway(f"{holding(gate)}[delegation]\nmax_open = 1")
    owner_s = gateway.client.submit("Wait", agent="held", cwd=str(project))
    own = delegate(gateway, "Wait", "held")
    with pytest.raises(AndonError, match="1 delegated tasks under way"):
        delegate(gateway, "Wait", "held")
    with pytest.raises(AndonError, match="did not delegate"):
        as_agent(gateway, f"/v1/delegations/{owner_s['id']}/cancel")
    with monkeypatch.context() as patch:
        patch.chdir(project.parent)
        with pytest.raises(AndonError, match="did not delegate"):
            as_agent(gateway, f"/v1/delegations/{own['id']}/cancel")
    assert as_agent(gateway, f"/v1/delegations/{own['id']}/cancel")["state"] == "cancelled"


@pytest.mark.slow
def test_cancelling_a_job_ends_what_it_delegated(start_gateway, gate, project):
    gateway = start_gateway(AGENTS + holding(gate))
    first = gateway.client.submit("relay held now", agent="relay", cwd=str(project))
    until(gate.pids, "the last job to run", 120)
    gateway.client.cancel_job(first["id"])
    until(lambda: [job["state"] for job in gateway.client.jobs()] == ["cancelled"] * 3, "all three to end", 90)
    assert not gate.alive()
