"""Figures that the real CLIs give only with a real account, or gave only in older versions."""

import json

from host.jobs.drivers import Quota
from tests.gateway.agents.clis.runs import Judge


def test_copilots_premium_requests_are_each_attempts_share_of_the_sessions(tmp_path):
    def run(total, resume=None):
        (tmp_path / "usage.json").write_text(json.dumps({"totalPremiumRequestCost": total, "modelMetrics": {}}))
        return Judge(tmp_path)("copilot", [{"type": "result", "sessionId": "s"}], resume=resume)

    first = run(1)
    assert (first.usage, run(1.33, first.memo).usage) == ({"premium_requests": 1}, {"premium_requests": 0.33})
    assert run(0).usage is None


def test_an_older_claude_tells_of_a_window_only_in_a_warning(tmp_path):
    def quotas(**info):
        event = {"type": "rate_limit_event", "rate_limit_info": {"rateLimitType": "seven_day", "resetsAt": 9, **info}}
        return Judge(tmp_path)("claude", [event]).quotas

    assert quotas(status="allowed") == ()
    assert quotas(status="allowed_warning", utilization=0.91) == (Quota("seven_day", 91, 9),)
