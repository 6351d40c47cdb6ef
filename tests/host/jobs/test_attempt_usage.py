"""A job's attempts among what was spent."""

import json
import shlex
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from tests.repositories import worktree


def telling(windows):
    """For a scripted turn, whose command prints the event in which Claude Code tells its quotas."""
    event = {"type": "rate_limit_event", "rate_limit_info": {"status": "allowed", "unifiedWindows": windows}}
    return {"sh": shlex.join(["printf", r"%s\n", json.dumps(event)])}


def tallies(gateway):
    with closing(sqlite3.connect(gateway.home.state_db)) as database:
        rows = database.execute("SELECT name, subject, total FROM tallies WHERE name GLOB '*cost' AND total")
        return {(name, subject): total for name, subject, total in rows}


@pytest.mark.gateway_process
def test_each_attempt_counts_once_under_the_project_that_a_session_there_has(start_gateway, scripted, repository):
    agent = scripted("paid", {"say": "Which one?", "cost": 0.5}, {"cost": 0.25})
    gateway = start_gateway(agent.config)
    feature = worktree(repository, repository.parent / "feature")
    for name, folder in (("claude", repository), ("any name", feature)):
        gateway.client.report(name, "s", "done", cwd=str(folder), usage={"totals": {"cost_usd": 2}})
    job = gateway.client.run("begin", agent="paid", worktree=True)
    gateway.client.request("POST", f"/v1/jobs/{job['id']}/reply", {"text": "That one"})
    gateway.stop(signal.SIGKILL)
    gateway.start()
    assert gateway.client.get_job(job["id"], 60)["state"] == "done"

    spent = gateway.client.usage(2)
    assert [(each["project"], each["project_id"], each["cost_usd"]) for each in spent["projects"]] == [
        ("project", str(repository), 4.75)
    ]
    assert {each["agent"]: each["cost_usd"] for each in spent["agents"]} == {"claude": 2, "any name": 2, "paid": 0.75}
    [session] = [each for each in gateway.client.sessions() if each["job"]]
    assert (session["cost_usd"], session["output_tokens"]) == (0.75, 20)
    assert tallies(gateway) == {("cost", "paid"): 0.75, ("session_cost", "claude"): 2, ("session_cost", "(other)"): 2}


def test_a_figure_that_cannot_be_true_is_left_out_and_the_job_ends_all_the_same(start_gateway, scripted):
    soon = time.time() + 600
    windows = {
        "five_hour": {"utilization": 1.02, "resetsAt": soon},
        "seven_day": {"utilization": -1, "resetsAt": soon},
        "no name\n": {"utilization": 0.5, "resetsAt": soon},
        "late": {"utilization": 0.5, "resetsAt": 1e14},
        "empty": None,
    }
    gateway = start_gateway(scripted("paid", {"cost": 1e14, **telling(windows)}).config)
    assert gateway.client.run("work", agent="paid")["state"] == "done"
    assert [(each["window"], each["used_percent"]) for each in gateway.client.items("/v1/quotas")] == [
        ("five_hour", 100)
    ]
    total = gateway.client.usage(2)["total"]
    assert (total["cost_usd"], total["output_tokens"]) == (None, 10)
