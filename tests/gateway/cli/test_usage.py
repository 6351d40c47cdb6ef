"""Quotas and spending, as `gateway usage` and `gateway status` print them."""

import json
import time

import pytest

CONFIG = '[agents.gemini]\ndriver = "gemini"\n'


@pytest.fixture
def gateway(start_gateway, tmp_path):
    """Two repositories of one name, and a second account."""
    running, now = start_gateway(CONFIG), time.time()

    def tell(agent, session, folder, windows, account=None, **usage):
        (cwd := tmp_path / folder).mkdir(parents=True, exist_ok=True)
        quotas = [{"window": name, "used_percent": used, "resets_at": now + 7200} for name, used in windows.items()]
        running.client.report(agent, session, "done", cwd=str(cwd), account=account, usage=usage | {"quotas": quotas})

    tell("claude", "a", "one/api", {"five_hour": 91, "seven_day": 17}, totals={"cost_usd": 1.5, "input_tokens": 2000})
    tell("claude", "b", "two/api", {"five_hour": 3}, "/home/me/.claude-work", totals={"cost_usd": 0.25})
    tell("codex", "c", "[red]site\x1b[2J", {"five_hour": 0}, totals={"output_tokens": 1_200_000}, context_percent=64)
    return running


def test_json_has_the_quotas_as_its_items_and_cost_by_day_project_and_agent(gateway):
    usage = json.loads(gateway.run("usage", "--json", "--days", "3").stdout)
    assert [(each["label"], each["window"], each["used_percent"]) for each in usage["items"]] == [
        ("claude", "five_hour", 91),
        ("claude", "seven_day", 17),
        ("claude-work", "five_hour", 3),
        ("codex", "five_hour", 0),
    ]
    assert [(each["project"], each["cost_usd"]) for each in usage["projects"]][:2] == [("api", 1.5), ("api", 0.25)]
    assert [(each["agent"], each["cost_usd"]) for each in usage["agents"]] == [("claude", 1.75), ("codex", None)]
    assert [each["context_percent"] for each in usage["sessions"]] == [None, None, 64]
    assert len(usage["days"]) == 3
    assert sum(day["cost_usd"] or 0 for day in usage["days"]) == usage["total"]["cost_usd"] == 1.75
    assert usage["total"]["has_unpriced"]


def test_the_terminal_tells_unknown_from_zero_and_says_what_a_cost_is(gateway, terminal):
    text = terminal("usage").sees("ended")
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert any(line.startswith("claude 5 h █████████░ 91%") and "runs out" in line for line in lines), text
    assert any(line.startswith("codex 5 h ░░░░░░░░░░ 0%") for line in lines), text
    assert "gemini unknown" in lines
    assert "codex 1.2M unknown " + "█" * 24 in lines
    assert "The last 7 days: $1.75+, 1.2M tokens" in lines
    assert "before" in lines, "a folder's name cleared the screen"
    assert all(words in " ".join(lines) for words in ("one/api", "two/api", "[red]site", "list prices"))
    assert max(map(len, text.splitlines())) <= 80


def test_the_board_shows_each_quota_and_each_session_s_figures(gateway):
    text = gateway.run("status").stdout
    assert all(
        words in text for words in ("claude: 5 h 91% (runs out", "gemini: quota unknown", "context 64%", "$1.50")
    )


def test_a_window_that_has_reset_is_unknown(gateway):
    over = {"window": "five_hour", "used_percent": 99, "resets_at": time.time() - 60}
    gateway.client.report("pi", "d", "done", usage={"quotas": [over], "at": time.time() - 600})
    [quota] = [each for each in gateway.client.quotas() if each["agent"] == "pi"]
    assert (quota["used_percent"], quota["resets_at"], quota["is_low"]) == (None, None, False)
    assert "10 min ago  it has reset since" in gateway.run("usage").stdout


def test_accounts_of_like_folders_are_told_apart_and_one_is_lifted_by_its_label(gateway):
    gateway.client.report("claude", "w", "limited", account="/home/me/.claude-work", resets_at=time.time() + 3600)
    assert gateway.run("agents", "lift", "claude-work").returncode == 0
    assert not any(each["is_limited"] for each in gateway.client.accounts())

    gateway.client.report("claude", "x", "idle", account="/srv/work/.claude")
    labels = {each["label"] for each in gateway.client.accounts()}
    assert {"claude-work (/home/me/.claude-work)", "claude-work (/srv/work/.claude)"} < labels
