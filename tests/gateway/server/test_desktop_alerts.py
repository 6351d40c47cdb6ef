import json
import time

import pytest

from hil.bench.waiting import until
from tests.support.notifier import record_alerts

pytestmark = pytest.mark.slow


@pytest.mark.gateway_process
def test_a_quota_warns_once_across_a_restart_and_not_under_do_not_disturb(start_gateway, tmp_path, monkeypatch):
    calls = record_alerts(tmp_path, monkeypatch)
    gateway, resets_at = start_gateway("desk.notifications = true"), time.time() + 600

    def read(agent, used):
        window = {"window": "five_hour", "used_percent": used, "resets_at": resets_at}
        gateway.client.report(agent, f"at {used}", "working", usage={"quotas": [window]})

    read("claude", 81)
    until(calls.read_text)
    gateway.stop()
    gateway.start()
    read("claude", 95)
    gateway.run("dnd", "on")
    read("pi", 90)
    assert ("quota.warned", "pi") in ((event["type"], event["subject"]) for event in gateway.client.events(after=0))
    gateway.run("dnd", "off")
    gateway.client.report("codex", "s", "limited", resets_at=time.time() + 1)
    until(lambda: "codex" in calls.read_text())
    assert [(title, body[:19]) for title, body in map(json.loads, calls.read_text().splitlines())] == [
        ("A quota is running out", "claude has used 81%"),
        ("An agent is back", "codex is back: its "),
    ]
