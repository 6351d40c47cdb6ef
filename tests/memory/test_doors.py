"""Memory through the API and the command line."""

import json

import pytest

from gateway.client import AndonError, Client, Invalid, Unavailable
from hil.bench.waiting import until


def test_commands_need_no_gateway(stopped):
    added = stopped.run("memory", "add", "-", "--kind", "lesson", "--tag", "ci", stdin="\ufeff先备份\x1b[2J\r\nthen go")
    [item] = json.loads(stopped.run("memory", "search", "备", "--json").stdout)["items"]
    assert (item["id"], item["text"], item["kind"]) == (added.stdout.strip(), "先备份\x1b[2J\nthen go", "lesson")
    assert "    先备份<ESC>[2J\n    then go" in stopped.run("memory", "search", "ci").stdout
    blank = stopped.run("memory", "add", " ")
    assert (blank.returncode, blank.stderr) == (1, "gateway: text: it is blank; give something to remember\n")


def test_api_and_command_line_share_one_memory(gateway):
    gateway.run("memory", "add", "the staging key rotates on Mondays")
    entry = gateway.client.remember("staging is slow", ref="wiki/7", created_at="2026-01-02T03:04:05")
    assert (entry["author"], entry["created_at"]) == ("owner", "2026-01-02T03:04:05Z")
    best, other = gateway.client.items("/v1/memory/search", q="slow staging", limit=1)
    assert (best["id"], best["ref"], other["ref"]) == (entry["id"], "wiki/7", None)
    assert best["score"] > other["score"]
    assert gateway.client.search_memory("") == gateway.client.search_memory("𠀀" * 20_000) == []

    for field, value in [("text", "x" * 65537), ("text", "\ud800"), ("kind", "rumour"), ("created_at", "soon")]:
        with pytest.raises(Invalid, match=f"^{field}"):
            gateway.client.remember(**{"text": "x", field: value})
    token = gateway.client.request("POST", "/v1/tokens", {"name": "wall", "scope": "read"})["token"]
    with Client(gateway.client.url, token) as reader, pytest.raises(AndonError, match="scope agent"):
        reader.remember("x")


def test_broken_memory_stops_no_job_and_loses_no_outcome(start_gateway):
    gateway = start_gateway('agents.echo = {driver = "command", command = ["cat"]}')
    gateway.home.memory_db.write_text("this is no database")
    assert gateway.client.run("carry on")["state"] == "done"
    with pytest.raises(Unavailable, match="is damaged"):
        gateway.client.search_memory("carry")
    assert gateway.client.request("GET", "/health")["status"] == "degraded"

    gateway.home.memory_db.unlink()
    until(lambda: gateway.client.search_memory("carry"), "the outcome that had to wait")
    until(lambda: gateway.client.request("GET", "/health")["status"] == "ok", "the next check of the store", 90)


def test_a_fact_is_added_shown_listed_and_forgotten(stopped, tmp_path):
    fact = ("memory", "add", "--project", ".", "--subject", "staging", "--predicate", "port", "--object")
    old, new = (stopped.run(*fact, value, cwd=tmp_path).stdout.strip() for value in ("80", "81"))
    shown = stopped.run("memory", "show", old).stdout
    assert f"in {tmp_path.name}  superseded" in shown and f"history:\n    {new}" in shown
    listed = json.loads(
        stopped.run("memory", "list", "--kind", "fact", "--superseded", "--limit", "1", "--json").stdout
    )
    assert [item["id"] for item in listed["items"]] == [new] and listed["next"]
    assert stopped.run("memory", "forget", new).returncode == 0
    assert "there is no entry" in stopped.run("memory", "show", new).stderr
    assert "gateway: since: " in stopped.run("memory", "list", "--since", "last year").stderr


def test_only_the_owner_forgets_over_the_api(gateway):
    entry = gateway.client.remember("staging is slow")
    with Client(gateway.client.url, gateway.home.agent_token.read_text().strip()) as agent:
        assert agent.memory_entry(entry["id"])["text"] == "staging is slow"
        with pytest.raises(AndonError, match="scope owner"):
            agent.forget(entry["id"])
    gateway.client.forget(entry["id"])
    assert gateway.client.list_memory() == []
