"""The bridge, the gate and the hook, between a real gateway and recorded ACP agents."""

import json
import sys
from pathlib import Path

import pytest
import tomlkit

from gateway.hook.acp import TRANSLATOR
from hil.bench.waiting import until
from tests.gateway.agents.clis.runs import LABELS, RECORDINGS, outcome
from tests.support.gateways import InProcessGateway

RECORDED = [name for name in LABELS if "/acp_" in name]
DECIDED = [name for name in RECORDED if name.endswith(("approve", "deny"))]
# These two agents do not pass the true cause on.
TOLD_AS = {"codex/acp_quota": "rate_limit", "gemini/acp_max_tokens": "no_result"}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    return tmp_path_factory.mktemp("agent") / "answers.json"


@pytest.fixture(scope="module")
def client(tmp_path_factory, answers):
    def replaying(name, **settings):
        replayer = [sys.executable, str(Path(__file__).with_name("acp_replayer.py"))]
        return {"command": [*replayer, str(RECORDINGS / f"{name}.ndjson"), str(answers)], **settings}

    agents = {name.replace("/", "-"): replaying(name) for name in RECORDED} | {
        "unattended": replaying("gemini/acp_approve", hold_s=0.2),
        "trusted": replaying("gemini/acp_approve", permissions="all"),
        "missing": {"command": ["/no/such/agent"]},
        "signed-out": {"command": ["sh", "-c", "echo 'Not logged in' >&2; exit 1"]},
    }
    config = tomlkit.dumps({"agents": {name: table | {"driver": "acp"} for name, table in agents.items()}})
    with InProcessGateway(tmp_path_factory.mktemp("home"), config) as gateway:
        yield gateway.client


@pytest.mark.parametrize("name", DECIDED)
@pytest.mark.slow
def test_a_person_s_answer_picks_the_agent_s_option_for_this_once(client, answers, name):
    job = client.submit("Write hello.txt", agent=name.replace("/", "-"))
    [ask] = until(client.asks, "an ask")
    assert "hello.txt" in ask["text"] and "{" not in ask["text"]
    client.answer(ask["id"], "allow" if name.endswith("approve") else "deny")
    assert client.get_job(job["id"], wait_s=60)["state"] == "done"
    sent, recorded = json.loads(answers.read_text())
    assert sent == recorded


@pytest.mark.parametrize("name", [name for name in RECORDED if name not in DECIDED])
@pytest.mark.slow
def test_a_run_without_a_request_gets_its_verdict(client, name):
    job = client.run("Write hello.txt", agent=name.replace("/", "-"))
    assert (job["state"], job["reason"]) == (LABELS[name]["state"], TOLD_AS.get(name, LABELS[name]["reason"]))


@pytest.mark.slow
def test_silence_is_neither_option(client, answers):
    job = client.run("Write hello.txt", agent="unattended")
    assert (job["state"], job["reason"]) == ("needs_input", "permission")
    assert json.loads(answers.read_text())[0] == {"outcome": {"outcome": "cancelled"}}


@pytest.mark.slow
def test_an_agent_that_may_do_all_asks_nobody(client):
    before = client.asks(None)
    assert client.run("Write hello.txt", agent="trusted")["state"] == "done"
    assert client.asks(None) == before


@pytest.mark.slow
def test_cancelling_the_job_withdraws_its_ask(client):
    job = client.submit("Write hello.txt", agent="gemini-acp_approve")
    [ask] = until(client.asks, "an ask")
    assert client.cancel_job(job["id"])["state"] == "cancelled"
    assert client.get_ask(ask["id"], wait_s=30)["state"] == "withdrawn"


@pytest.mark.parametrize(("agent", "reason"), [("missing", "no_program"), ("signed-out", "auth")])
@pytest.mark.slow
def test_an_agent_that_does_not_start_says_why(client, agent, reason):
    assert client.run("hello", agent=agent)["reason"] == reason


@pytest.mark.parametrize("input_tokens", [200, 240], ids=["without_the_cache", "with_the_cache"])
def test_usage_is_the_same_however_the_agent_counts_its_cache(judge, input_tokens):
    usage = {"inputTokens": input_tokens, "outputTokens": 20, "cachedReadTokens": 40, "totalTokens": 260}
    cost = {"sessionUpdate": "usage_update", "cost": {"amount": 0.5, "currency": "USD"}}
    run = [{"type": "update", "update": cost}, {"type": "result", "stopReason": "max_tokens", "usage": usage}]
    verdict = judge("acp", run, resume={"session": "s", "totals": {"cost_usd": 0.2}})
    assert verdict.usage == {"input_tokens": 200, "output_tokens": 20, "cache_read_tokens": 40, "cost_usd": 0.3}
    assert outcome(verdict) == ("failed", "truncated")


def diff(path, old, new):
    return {"type": "diff", "path": path, "oldText": old, "newText": new}


@pytest.mark.parametrize(
    ("call", "text"),
    [
        ({"kind": "execute", "title": "List", "rawInput": {"command": "ls; rm x", "cwd": "/p"}}, "ls; rm x"),
        ({"kind": "execute", "rawInput": {"command": ["sh", "-c", "a b"], "cwd": "/etc"}}, "# in /etc\nsh -c 'a b'"),
        ({"kind": "execute", "rawInput": {"command": "ls", "noSandbox": True}}, '# {"noSandbox":true}\nls'),
        ({"kind": "edit", "content": [diff("/p/a", None, "hi")]}, "write a (2 bytes)"),
        (
            {"kind": "edit", "content": [diff("/p/a", "1\n2", "1\n3\n4"), diff("/etc/b", "x", "")]},
            "edit a, edit /etc/b (+2 -2 lines)",
        ),
        (
            {"kind": "edit", "content": [diff("/p/a", None, "")], "locations": [{"path": "/etc/b"}]},
            'edit ["/etc/b","/p/a"]',
        ),
        ({"kind": "fetch", "title": "Fetch", "rawInput": {"url": "http://a"}}, 'Fetch {"url":"http://a"}'),
    ],
)
def test_a_request_s_text_holds_all_that_it_would_do(call, text):
    assert TRANSLATOR.translate("", {"cwd": "/p", "toolCall": call}).request.text == text
