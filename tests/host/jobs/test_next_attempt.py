"""What can be done with a job once it is there: attach, reply, retry and stats."""

import json
import signal

import pytest

from gateway.client import Conflict
from hil.bench.waiting import until

pytestmark = pytest.mark.slow


def test_reply_resumes_the_agents_own_session(start_gateway, scripted):
    coder = scripted("coder", {"say": "Shall I use SQLite or Postgres?", "tokens": 7}, {"say": "Used it.", "tokens": 5})
    gateway = start_gateway(coder.config)
    asked = gateway.run("run", "add storage")
    [job] = gateway.client.jobs()
    assert (asked.returncode, job["state"]) == (3, "needs_input")
    assert f"gateway jobs reply {job['id']}" in asked.stderr
    assert [session["light"] for session in gateway.client.sessions()] == ["waiting"]

    replied = gateway.run("jobs", "reply", job["id"], "SQLite")
    assert (replied.returncode, replied.stdout) == (0, "Used it.")
    assert (coder.calls[1]["resumed"], coder.calls[1]["prompt"]) == ("session-1", "SQLite")
    job = gateway.client.get_job(job["id"])
    assert [attempt["usage"]["output_tokens"] for attempt in job["attempts"]] == [7, 5]
    assert job["usage"]["output_tokens"] == 12
    assert [session["light"] for session in gateway.client.sessions()] == ["done"]


def test_agent_without_sessions_is_told_what_came_before(start_gateway):
    gateway = start_gateway('agents.echo = {driver = "command", command = ["cat"]}')
    job = gateway.client.run("first words")
    gateway.client.reply_to_job(job["id"], "second words")
    result = gateway.client.wait_for_job(job["id"])["result"]
    assert result.startswith("first words") and "> first words" in result and result.endswith("second words")


def test_retry_starts_afresh_on_the_same_or_another_agent(start_gateway, scripted, gate):
    coder, spare = scripted("coder", {"sh": gate.hold, "error": "API Error: 500"}), scripted("spare")
    gateway = start_gateway(coder.config + spare.config)
    job = gateway.client.submit("fix it", agent="coder")
    gate.reached()
    with pytest.raises(Conflict, match="still running"):
        gateway.client.retry_job(job["id"])
    gate.open()
    gateway.client.wait_for_job(job["id"])

    assert gateway.run("jobs", "retry", job["id"]).returncode == 1
    assert gateway.run("jobs", "retry", job["id"], "--agent", "spare").returncode == 0
    assert [call["resumed"] for call in coder.calls + spare.calls] == [None, None, None]
    assert "Attempt 3 (retry) on spare: done" in gateway.run("jobs", "show", job["id"]).stdout
    stats = json.loads(gateway.run("jobs", "stats", "--json").stdout)["items"]
    assert [(row["agent"], row["done"], row["failed"], row["cost_usd"]) for row in stats] == [
        ("coder", 0, 2, None),
        ("spare", 1, 0, 0.01),
    ]
    assert "$0.0100" in gateway.run("jobs", "stats").stdout


def test_retry_and_reply_that_are_sent_twice_under_one_key_run_once(start_gateway, scripted):
    coder = scripted("coder")
    client = start_gateway(coder.config).client
    job_id = client.run("fix it")["id"]
    for runs, step, body in ((2, "retry", None), (3, "reply", {"text": "and the docs"})):
        for _ in range(2):
            client.request("POST", f"/v1/jobs/{job_id}/{step}", body, headers={"Idempotency-Key": step})
            assert (client.wait_for_job(job_id)["state"], len(coder.calls)) == ("done", runs)
    with pytest.raises(Conflict, match="send a new key"):
        client.reply_to_job(job_id, "something else", idempotency_key="reply")


@pytest.mark.gateway_process
def test_attach_replays_then_follows_through_a_restart(shell, gate):
    job = shell.client.submit(f"echo earlier; {gate.hold}; echo later; exit 4")
    gate.reached()
    with shell.spawn("jobs", "attach", job["id"]) as attached:
        try:
            assert attached.stdout.readline() == "earlier\n"
            shell.stop(signal.SIGKILL)
            shell.start()
        finally:
            gate.open()
        assert (attached.stdout.read(), attached.wait()) == ("later\n", 1)
    assert shell.run("jobs", "attach", job["id"]).stdout == "earlier\nlater\n"


def test_attach_tells_a_stream_in_words_or_raw(start_gateway, scripted):
    gateway = start_gateway(scripted("coder", {"sh": "true", "say": "Fixed."}).config)
    job = gateway.client.run("fix it")
    assert gateway.run("jobs", "attach", job["id"]).stdout == "> Bash true\nFixed.\n"
    raw = gateway.run("jobs", "attach", job["id"], "--view", "raw").stdout
    assert json.loads(raw.splitlines()[-1])["type"] == "result"


def test_higher_priority_goes_first_and_equals_keep_their_order(start_gateway, scripted):
    coder = scripted("coder", concurrency=1)
    gateway = start_gateway(coder.config)
    gateway.client.request("PUT", "/v1/switches/dispatch_paused", {"active": True})
    for number, priority in enumerate(["low", "normal", "high", "normal", "high"]):
        gateway.client.submit(f"{priority} {number}", priority=priority, context=False)
    gateway.client.request("PUT", "/v1/switches/dispatch_paused", {"active": False})
    until(lambda: len(coder.calls) == 5, timeout_s=120)
    assert [call["prompt"] for call in coder.calls] == ["high 2", "high 4", "normal 1", "normal 3", "low 0"]


def test_timeout_is_explicit_else_by_the_length_of_the_work(start_gateway, scripted):
    gateway = start_gateway(scripted("coder").config)
    jobs = [
        gateway.client.run("refactor the storage module", timeout_s=77),
        gateway.client.run("refactor the storage module"),
        gateway.client.run("say hello"),
    ]
    assert [job["timeout_s"] for job in jobs] == [77, 900, 600]
