"""A report's `usage` comes from a CLI that may say anything."""

import json
import time
from math import inf, nan

from tests.gateway.api.test_api import http

NO_FIGURES = (None, nan, inf, -1, 1e300, 10**400, "42", True, [], {})


def bad_usages(resets_at):
    yield from (None, "much", 7, [], {}, {"unheard_of": 1}, {"counter": "", "context_percent": 1})
    yield {"quotas": [{"window": "five_hour"}, {"used_percent": 1}, {"window": "<b>", "used_percent": 1}, None]}
    for bad in NO_FIGURES:
        window = {"window": "five_hour", "used_percent": bad, "resets_at": resets_at}
        yield {"quotas": [window], "context_percent": bad, "totals": {"cost_usd": bad, "input_tokens": bad}}
        yield dict.fromkeys(("quotas", "totals", "began_with", "at", "spent_at"), bad)
    for bad in (nan, -1, 1, resets_at * 1000, resets_at + 400 * 86400, "soon"):
        yield {"quotas": [{"window": "five_hour", "used_percent": 99, "resets_at": bad}]}
    yield {"quotas": [{"window": "five_hour", "used_percent": 101}], "context_percent": 101}
    yield {"totals": {"cost_usd": 999_999}}
    yield {"totals": {"input_tokens": 10**11}}


def test_missing_null_and_absurd_figures_change_nothing_and_never_cost_the_light(gateway):
    client, resets_at = gateway.client, int(time.time()) + 3600

    def figures():
        [session], total = client.sessions(), client.usage()["total"]
        own = [session[name] for name in ("context_percent", "cost_usd", "input_tokens")]
        return [(q["used_percent"], q["resets_at"]) for q in client.quotas()], own, total["cost_usd"]

    window = {"window": "five_hour", "used_percent": 42, "resets_at": resets_at}
    good = {"quotas": [window], "context_percent": 6, "totals": {"cost_usd": 0.25, "input_tokens": 10}}
    client.report("claude", "s", "idle", usage=good)
    with http(gateway) as api:
        for number, usage in enumerate(bad_usages(resets_at)):
            state = ("working", "done")[number % 2]
            body = json.dumps({"agent": "claude", "session": "s", "state": state, "usage": usage})
            assert api.post("/v1/reports", content=body).json().get("state") == state, usage
            assert figures() == ([(42, resets_at)], [6, 0.25, 10], 0.25), usage

    client.report("claude", "s", "idle", usage=good | {"context_percent": -1, "totals": {"cost_usd": 0.75}})
    assert figures() == ([(42, resets_at)], [6, 0.75, 10], 0.75)
