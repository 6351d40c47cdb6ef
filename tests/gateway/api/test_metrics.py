import sqlite3
import time
from contextlib import closing
from math import nan

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from host.housekeeping import Retention, prune
from host.jobs import records
from host.jobs.states import JobState
from host.store.database import Store
from host.store.sql import Tx

CONFIG = """
[agents.sh]
driver = "command"
command = ["sh"]

[routes.ci]
source = "webhook"
signature = "gitlab"
secret = "a secret of some length"
action = "notify"
template = "built"
"""


def scrape(gateway, token):
    headers = {"Authorization": f"Bearer {token}"}
    reply = httpx.get(f"{gateway.client.url}/metrics", headers=headers, trust_env=False, verify=False, timeout=120)
    assert reply.headers["content-type"].startswith("text/plain; version=0.0.4"), reply.text
    samples = (sample for family in text_string_to_metric_families(reply.text) for sample in family.samples)
    return {" ".join([each.name.removeprefix("andon_"), *each.labels.values()]): each.value for each in samples}


@pytest.mark.slow
def test_metrics_tell_the_present_and_their_totals_outlast_retention_and_a_restart(start_gateway):
    gateway = start_gateway(CONFIG)
    client = gateway.client
    token = client.request("POST", "/v1/tokens", {"name": "prometheus", "scope": "read"})["token"]
    before = scrape(gateway, token)
    assert (before["jobs_ended_total sh failed"], before["asks_open"], before["agent_state sh ready"]) == (0, 0, 1)

    assert [client.run(script)["state"] for script in ("echo 1", "echo 2", "exit 1")] == ["done", "done", "failed"]
    client.report('a "name"\n{x}', "s", "limited")
    client.answer(client.ask("claude", "a", "Bash", "ls")["id"], "allow")
    client.ask("claude", "a", "Bash", "pwd")
    hook = f"http://127.0.0.1:{gateway.runtime['webhook_port']}/webhooks/ci"
    signed = {"X-Gitlab-Token": "a secret of some length"}
    httpx.post(hook, json={}, headers=signed, trust_env=False, verify=False, timeout=120).raise_for_status()
    client.request("PUT", "/v1/switches/dispatch_paused", {"active": True})
    client.submit("echo later")

    after = scrape(gateway, token)
    totals = {
        "jobs_ended_total sh done": 2,
        "jobs_ended_total sh failed": 1,
        "attempts_ended_total sh done": 2,
        "asks_closed_total api allowed": 1,
        "deliveries_total ci accepted": 1,
    }
    present = {"sessions limited": 1, "sessions waiting": 1, "asks_open": 1, "jobs pending": 1, "jobs running": 0}
    assert {name: after[name] for name in totals | present} == totals | present
    rising = ("attempt_seconds_total sh", "ask_wait_seconds_total allowed", "oldest_ask_age_seconds", "events_total")
    assert all(after[name] > before[name] for name in (*rising, "switch_on dispatch_paused"))
    assert after.keys() - before.keys() == {"asks_closed_total api allowed"}

    gateway.stop()
    with closing(sqlite3.connect(gateway.home.state_db)) as database, database:
        database.row_factory = sqlite3.Row
        database.execute("UPDATE cursors SET position = (SELECT max(id) FROM events)")
        prune(Tx(database, now=2**35), Retention())
    gateway.start()
    assert (len(gateway.client.jobs()), gateway.client.asks("closed")) == (1, [])
    pruned = scrape(gateway, token)
    assert {name: pruned[name] for name in totals} == totals
    assert pruned["events_total"] >= after["events_total"]


async def test_usage_adds_up_and_peers_count_as_one_agent(tmp_path):
    def end(tx, number, usage):
        attempt = records.Attempt("j", number, "desk", f"team/peer{number}", "peer", "s", "submit", 10, usage=usage)
        records.save_attempt(tx, attempt)
        records.save_attempt(tx, records.Attempt(**vars(attempt) | {"state": JobState.DONE, "ended_at": 12}))

    async with Store(tmp_path / "state.db") as store:
        for number, usage in enumerate([{"input_tokens": 5, "cost_usd": 0.25}, {"input_tokens": 7}, {"cost_usd": nan}]):
            await store.write(lambda tx, number=number, usage=usage: end(tx, number, usage))
        assert [tuple(row.values()) for row in store.all("SELECT * FROM tallies")] == [
            ("attempt_seconds", "(peer)", "", 6),
            ("attempts", "(peer)", "done", 3),
            ("cost", "(peer)", "", 0.25),
            ("tokens", "(peer)", "input", 12),
        ]


def test_a_quota_has_series_only_while_it_is_known(gateway):
    now = time.time()
    over = {"window": "five_hour", "used_percent": 99, "resets_at": now - 60}
    week = {"window": "seven_day", "used_percent": 17, "resets_at": now + 7200}
    gateway.client.report(
        "codex",
        "s",
        "done",
        usage={
            "quotas": [over, week],
            "at": now - 600,
            "context_percent": 8,
            "totals": {"cost_usd": 0.5, "output_tokens": 7},
        },
    )
    found = scrape(gateway, gateway.home.owner_token.read_text().strip())
    assert (found["quota_used_percent codex seven_day"], found["context_percent 0"]) == (17, 8)
    assert found["quota_reset_timestamp_seconds codex seven_day"] == pytest.approx(now + 7200, abs=1)
    assert found["quota_age_seconds codex seven_day"] >= 600
    assert (found["session_cost_usd_total codex"], found["session_tokens_total codex output"]) == (0.5, 7)
    assert not [name for name in found if "five_hour" in name]
