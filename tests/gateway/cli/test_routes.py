"""`gateway routes`, against a real gateway."""

import json

import httpx
import pytest

from gateway.client import AndonError, Client

CONFIG = """
    agents.echo = {driver = "command", command = ["cat"]}
    routes.night = {source = "cron", cron = "@yearly", action = "notify", template = "It is {{ payload.date }}"}
    routes.oven = {source = "mqtt", action = "report", state = "{{ payload }}"}
    [routes.ci]
    source = "webhook"
    signature = "gitlab"
    secret = "hush-hush"
    events = ["%s"]
    action = "job"
    agent = "echo"
    template = "Build failed on {{ payload.ref }}"
"""


def printed(gateway, *arguments, **options):
    ended = gateway.run("routes", *arguments, **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def test_a_filtered_delivery_is_found_and_replayed_after_the_route_is_corrected(start_gateway):
    gateway = start_gateway(CONFIG % "push")
    url = f"http://127.0.0.1:{gateway.runtime['webhook_port']}/webhooks/ci"
    headers = {"X-Gitlab-Token": "hush-hush", "X-Gitlab-Event": "Push Hook"}
    assert (
        httpx.post(url, json={"ref": "main"}, headers=headers, trust_env=False, verify=False, timeout=60).status_code
        == 200
    )

    table = printed(gateway, "list")
    assert "/webhooks/ci (gitlab, push)" in table and "filtered" in table and "@yearly" in table
    assert "hush-hush" not in table + json.dumps(gateway.client.routes())
    number, *_, why = printed(gateway, "deliveries", "ci").splitlines()[1].strip().split("  ")
    assert why == "the event 'Push Hook' is not in `events`"

    gateway.configure(CONFIG % "Push Hook")
    receipt = json.loads(printed(gateway, "replay", number, "--json"))
    assert gateway.client.get_job(receipt["job"], wait_s=60)["result"] == "Build failed on main"


def test_a_trial_shows_what_would_happen_and_acts_only_when_told_to(start_gateway, tmp_path):
    gateway = start_gateway(CONFIG % "push")
    saved = tmp_path / "payload.json"
    saved.write_bytes('\ufeff{\r\n"ref": "主干"}\r\n'.encode())
    shown = printed(gateway, "test", "ci", "--file", str(saved), "--event", "push")
    assert shown == "With --run: job\nBuild failed on 主干\n"
    assert gateway.client.test_route("ci", {})["status"] == "filtered"
    assert gateway.client.test_route("night")["text"].startswith("It is 20")
    refused = gateway.run("routes", "test", "oven", "baking", "--run")
    assert (refused.returncode, "state: Input should be" in refused.stdout) == (1, True)
    assert "starts like JSON" in gateway.run("routes", "test", "ci", "-", stdin="{ref}").stderr
    assert (gateway.client.jobs(), gateway.client.deliveries()) == ([], [])

    job = gateway.client.test_route("ci", {"ref": "dev"}, event="push", run=True)["job"]
    assert gateway.client.get_job(job, wait_s=60)["result"] == "Build failed on dev"

    token = gateway.client.request("POST", "/v1/tokens", {"name": "bot"})["token"]
    with Client(token=token, home=gateway.home) as agent:
        for attempt in (lambda: agent.test_route("ci", run=True), lambda: agent.replay(1), agent.reload):
            with pytest.raises(AndonError, match="scope owner"):
                attempt()
