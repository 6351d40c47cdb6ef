"""The start of an id is enough, and one that fits several names them."""

import json

import pytest

from host.jobs import service as jobs
from memory import writing


def test_jobs_and_goals(start_gateway, monkeypatch):
    gateway = start_gateway('agents.echo = { driver = "command", command = ["cat"] }')
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "new_id", iter(("abcdefghij", "abxxxxxxxx")).__next__)
        for prompt in ("one", "two"):
            gateway.client.run(prompt, agent="echo")
    assert "Job abcdefghij on echo" in gateway.run("jobs", "show", "abc").stdout
    assert gateway.run("jobs", "attach", "abx").stdout == "two"
    assert gateway.run("jobs", "retry", "abx").stdout == "two"
    for command in ("show", "attach", "cancel", "retry"):
        refused = gateway.run("jobs", command, "ab")
        assert (refused.returncode, "abcdefghij, abxxxxxxxx" in refused.stderr) == (1, True)
    assert "there is no job" in gateway.run("jobs", "show", "b").stderr
    gateway.run("pause", "on")
    goal = gateway.client.start_goal("finish", agent="echo", gates=["false"])["id"]
    for command in ("show", "pause", "stop"):
        assert json.loads(gateway.run("goal", command, goal[:2], "--json").stdout)["id"] == goal


@pytest.mark.heavy
def test_memory_forgets_nothing_on_a_slip(gateway, monkeypatch):
    monkeypatch.setattr(writing, "_new_id", iter(("abcd11111111", "abcd22222222", "ffff00000000")).__next__)
    for text in ("one", "two", "three"):
        gateway.run("memory", "add", text)
    assert "abcd11111111, abcd22222222" in gateway.run("memory", "forget", "abcd").stderr
    assert "4 characters at least" in gateway.run("memory", "forget", "f").stderr
    assert "two" in gateway.run("memory", "show", "abcd2").stdout
    assert gateway.run("memory", "forget", "abcd1", "abcd11").stdout == "Forgot abcd11111111.\n"
    assert gateway.client.request("DELETE", "/v1/memory/ffff") == {"forgotten": ["ffff00000000"]}
