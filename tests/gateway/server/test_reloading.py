"""Edits of gateway.toml under a running gateway."""

import json
import os

import httpx
import pytest

from gateway.client import Invalid
from hil.bench.waiting import until
from hil.chat.telegram import TelegramStandIn

pytestmark = pytest.mark.slow

ECHO = 'agents.echo = {driver = "command", command = ["cat"]}\n'
SHOUT = 'agents.shout = {driver = "command", command = ["tr", "a-z", "A-Z"]}\n'


def hook(secret='secret = "one"', agent="echo", extra=""):
    return f"""
        [routes.ci]
        source = "webhook"
        signature = "gitlab"
        {secret}
        action = "job"
        agent = "{agent}"
        template = "build"
        {extra}
    """


def post(gateway, secret="one"):
    url = f"http://127.0.0.1:{gateway.runtime['webhook_port']}/webhooks/ci"
    return httpx.post(url, json={}, headers={"X-Gitlab-Token": secret}, trust_env=False, verify=False, timeout=60)


def result_of(gateway, response):
    return gateway.client.get_job(response.json()["job"], wait_s=60)["result"]


def change(gateway, config):
    gateway.configure(config)
    return gateway.client.reload()


def diagnostics(gateway):
    return gateway.client.request("GET", "/v1/diagnostics")


@pytest.mark.gateway_process
def test_edit_takes_effect_by_itself_and_a_broken_one_leaves_the_old_settings_running(start_gateway):
    gateway = start_gateway(ECHO + hook())
    quiet = gateway.home.config.read_text()
    gateway.configure(SHOUT + hook('secret = "two"', "shout"))
    until(lambda: [agent["name"] for agent in gateway.client.agents()] == ["shout"], "the new agent")
    assert post(gateway, "one").status_code == 401
    assert result_of(gateway, post(gateway, "two")) == "BUILD"

    gateway.home.config.write_text(quiet + "[routes")
    until(lambda: gateway.client.request("GET", "/health")["status"] == "degraded", "the fault to be noticed")
    assert result_of(gateway, post(gateway, "two")) == "BUILD"
    for told in (gateway.run("status").stderr, gateway.run("doctor").stdout, gateway.log.read_text()):
        assert "the last edit is not in force" in told and "not valid TOML" in told

    gateway.home.config.write_bytes(b"\xef\xbb\xbf" + quiet.replace("\n", "\r\n").encode())
    until(lambda: gateway.client.request("GET", "/health")["status"] == "ok", "the correction to be noticed")
    assert result_of(gateway, post(gateway, "one")) == "build"


def test_edit_with_one_fault_changes_nothing(start_gateway):
    gateway = start_gateway(ECHO + hook())
    never = '[routes.t]\nsource = "cron"\naction = "notify"\ntemplate = "t"\ntimezone = "America/New_York"\n'
    for config, complaint in [
        (SHOUT + hook(), "routes.ci.agent: there is none named 'echo'"),
        (SHOUT + 'routing.order = ["echo"]', "routing.order: there is no agent named 'echo'"),
        (SHOUT + hook('secret_env = "NOT_SET_HERE"', "shout"), "NOT_SET_HERE is not set"),
        (SHOUT + 'refinement = {enabled = true, agent = "echo"}', "refinement.agent"),
        (SHOUT + never + 'cron = "* 2 8-14 3 */7"', "routes.t.cron: no time"),
    ]:
        with pytest.raises(Invalid, match=complaint):
            change(gateway, config)
    for damage in (lambda: gateway.home.config.write_text(""), gateway.home.config.unlink):
        damage()
        with pytest.raises(Invalid, match="missing or empty"):
            gateway.client.reload()
    assert not gateway.home.config.exists()
    assert [agent["name"] for agent in gateway.client.agents()] == ["echo"]
    assert result_of(gateway, post(gateway)) == "build"


def test_keys_that_need_a_restart_are_named_and_the_rest_takes_effect(start_gateway):
    gateway = start_gateway()
    fixed = 'host = "elsewhere"\nhome_assistant.enabled = true\nmemory = {model = "a/b", context_chars = 0}\n'
    overruled = "api.port = 1\n"  # by the flag that this gateway was started with
    assert change(gateway, fixed + overruled + ECHO) == {
        "changed": ["agents", "memory"],
        "needs_restart": ["host", "memory.model", "home_assistant.enabled"],
    }
    job = gateway.client.run("hello")
    assert (job["result"], job["host"] == "elsewhere") == ("hello", False)
    assert diagnostics(gateway)["problems"] == []
    for told in (gateway.run("status").stderr, gateway.run("doctor").stdout, gateway.log.read_text()):
        assert "host, memory.model, home_assistant.enabled" in told

    change(gateway, ECHO)
    gateway.client.request("PUT", "/v1/broker/bind", {"bind": "127.0.0.2"})
    assert gateway.client.reload() == {"changed": [], "needs_restart": []}


def test_each_part_gets_its_new_settings(start_gateway):
    gateway = start_gateway(ECHO + hook(extra="rate_per_minute = 1"))
    assert post(gateway).status_code == 202
    settings = """
        jobs.timeout_s = 77
        routing.keywords.whisper = "shout"
        risk.L4 = ["make bread"]
        asks = {timeout_s = 55, hold_s = {codex = 9}}
        routes.tick = {source = "cron", cron = "* * * * * *", action = "notify", template = "tick"}
    """
    change(gateway, ECHO + SHOUT + settings + hook(extra="rate_per_minute = 1"))

    job = gateway.client.run("whisper", context=False)
    assert (job["result"], job["timeout_s"]) == ("WHISPER", 77)
    ask = gateway.client.ask("baker", "s", "Bash", "make bread")
    assert (ask["risk"], round(ask["expires_at"] - ask["created_at"])) == ("L4", 55)
    assert gateway.home.read_runtime()["hold_s"] == {"codex": 9}
    until(lambda: gateway.client.deliveries("tick"), "the new schedule to tick")
    assert post(gateway).status_code == 429, "a route that did not change keeps its count"


def test_shorter_wait_for_chat_sends_an_ask_that_is_already_open(start_gateway):
    with TelegramStandIn() as telegram:
        gateway = start_gateway(telegram.config())
        gateway.client.ask("baker", "s", "Bash", "make bread")
        reply = change(gateway, "[chat]\nask_after_s = 0\n" + telegram.config(agent="other"))
        assert reply == {"changed": ["chat"], "needs_restart": ["chat.telegram.agent"]}
        assert telegram.owner.wait_for("make bread").buttons


def test_running_job_outlasts_its_agent_and_more_room_starts_the_queue(start_gateway, tmp_path):
    gate = tmp_path / "gate"
    command = json.dumps(["sh", "-c", 'until [ -e "$0" ]; do sleep 0.05; done; cat', str(gate)])
    gateway = start_gateway(f'agents.slow = {{driver = "command", command = {command}, concurrency = 1}}')
    try:
        jobs = [gateway.client.submit(prompt)["id"] for prompt in ("one", "two")]
        change(gateway, f'agents.slow = {{driver = "command", command = {command}, concurrency = 2}}')
        until(lambda: all((gateway.home.jobs / job / "1/stdout").exists() for job in jobs), "both to run")
        change(gateway, ECHO)
    finally:
        gate.touch()
    assert [gateway.client.get_job(job, wait_s=60)["result"] for job in jobs] == ["one", "two"]


def test_secret_of_a_new_route_leaves_the_environment_of_jobs_for_good(start_gateway, monkeypatch):
    monkeypatch.setitem(os.environ, "CI_SECRET", "a secret of some length")
    tell = 'agents.echo = {driver = "command", command = ["sh", "-c", "echo ${CI_SECRET:-hidden}"]}\n'
    gateway = start_gateway(tell)
    seen = [gateway.client.run("x")["result"]]
    for config in (tell + hook('secret_env = "CI_SECRET"'), tell):
        change(gateway, config)
        seen.append(gateway.client.run("x")["result"])
    assert [text.strip() for text in seen] == ["a secret of some length", "hidden", "hidden"]
