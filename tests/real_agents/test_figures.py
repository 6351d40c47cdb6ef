"""What the real Codex, Gemini, Pi and OpenCode spend is counted once, however a conversation is taken up again."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.real_agents import model_server, rate_limits
from tests.real_agents.model_server import CACHED, OUTPUT
from tests.real_agents.profiles import RESETS_AT
from tests.real_agents.prompting import say, type_line
from tests.real_agents.test_codex_daemon import type_in

INPUT = 60000
PRICE = 0.06  # of an answer, at a dollar for a million tokens of input


@pytest.fixture(autouse=True)
def long_prompts(monkeypatch):
    monkeypatch.setattr(model_server, "INPUT", INPUT)


def counted(desk, answers, cost_usd=None):
    """Wait until today's sum is that of so many answers."""
    expected = {"input_tokens": INPUT, "cache_read_tokens": CACHED, "output_tokens": OUTPUT}
    expected = {name: answers * each for name, each in expected.items()} | {"cost_usd": cost_usd}
    desk.until(lambda: (desk.gateway.client.usage()["total"]["input_tokens"] or 0) >= answers * INPUT, "the tokens")
    assert {name: desk.gateway.client.usage()["total"][name] for name in expected} == pytest.approx(expected)


def shows_quotas(desk, expected, account=""):
    def shown():
        return {q["window"]: q["used_percent"] for q in desk.gateway.client.quotas() if q["account"] == account}

    desk.until(lambda: shown() == expected, f"the quotas {expected}")


def run_unseen(desk, hooks, *options):
    """As before `gateway setup`, or in a job, whose attempt counts for itself."""
    hooks.rename(away := desk.project.with_name("away"))
    assert desk.run(*options) == 0, desk.describe()
    away.rename(hooks)


def test_codex_in_its_daemon_through_a_compaction_a_subagent_a_fork_and_a_limit(workstation, tmp_path):
    desk, account = workstation("codex", daemon=True), str(tmp_path / ".codex")
    desk.env |= {"HOME": str(desk.project), "CODEX_HOME": account}  # which makes it a second account
    desk.model.headers = rate_limits.openai(42, 17)
    desk.open_terminal()
    desk.session(state="done", input_tokens=INPUT, cost_usd=None, context_percent=19.5)  # its /status says 81% left
    shows_quotas(desk, {"five_hour": 42, "seven_day": 17}, account)
    assert desk.gateway.client.quotas()[0]["resets_at"] == RESETS_AT

    one_model = {"used-percent": 5, "window-minutes": 300, "reset-at": RESETS_AT}
    desk.model.headers |= {f"x-codex-spark-primary-{name}": value for name, value in one_model.items()}
    type_in(desk, "two")
    counted(desk, 2)
    desk.session(state="done")
    assert [quota["used_percent"] for quota in desk.gateway.client.quotas()] == [42, 17]

    desk.model.headers = rate_limits.openai(44, 17)
    type_in(desk, "/compact")
    desk.session(context_percent=0)
    counted(desk, 3)

    answered = []

    def delegate(sent, _results):
        answered.append(sent)
        is_next = "spawn one" in json.dumps(json.loads(sent)["input"][-1])
        return ("multi_agent_v1/spawn_agent", {"message": "help"}) if is_next else "Done."

    type_in(desk, "/fork", lambda: desk.shows("Fork created"))
    desk.session(state="idle", input_tokens=None)  # no hook has told of it yet
    with closing(sqlite3.connect(desk.gateway.home.root / "state.db")) as state:
        assert state.execute("SELECT account FROM sessions").fetchall() == [(account,), (account,)]
    desk.model.script = delegate
    type_in(desk, "spawn one")
    desk.session(state="done", last_message="Done.")
    desk.until(lambda: len(answered) >= 3, "the subagent's request")

    desk.model.script = lambda *_: (*desk.profile.out_of_quota, rate_limits.openai(100, 18))
    type_in(desk, "three")
    shows_quotas(desk, {"five_hour": 100, "seven_day": 18}, account)
    counted(desk, 3 + len(answered))


def test_codex_exec_in_a_second_account_resumed_and_with_the_gateway_down(workstation, tmp_path):
    desk = workstation("codex")
    desk.model.headers = rate_limits.openai(42, 17)
    run_unseen(desk, tmp_path / ".codex/hooks.json")
    first, desk.profile.headless = desk.profile.headless, ["codex", "exec", "--skip-git-repo-check", "resume", "--last"]
    assert desk.run("again") == 0
    counted(desk, 1)

    second = tmp_path / ".codex-work"
    second.mkdir()
    for name in ("config.toml", "hooks.json"):
        (second / name).write_text((tmp_path / ".codex" / name).read_text().replace("/.codex/", "/.codex-work/"))
    desk.gateway.stop()
    assert desk.run("and again") == 0
    desk.env["CODEX_HOME"], desk.profile.headless, desk.model.headers = str(second), first, rate_limits.openai(7, 3)
    assert desk.run() == 0
    desk.gateway.start()
    counted(desk, 3)
    shows_quotas(desk, {"five_hour": 7, "seven_day": 3}, str(second))
    shows_quotas(desk, {"five_hour": 42, "seven_day": 17})


def test_gemini_with_a_subagent_in_a_resumed_conversation(workstation, tmp_path):
    desk = workstation("gemini")
    settings = tmp_path / ".gemini/settings.json"
    with_hooks = settings.read_text()
    settings.write_text(json.dumps(json.loads(with_hooks) | {"hooks": {}}))
    assert desk.run() == 0
    settings.write_text(with_hooks)

    before = len(desk.model.requests)
    desk.model.play(("invoke_agent", {"agent_name": "generalist", "prompt": "help"}))
    assert desk.run("--resume", "latest", "--yolo") == 0
    assert len(desk.model.requests) - before >= 3
    counted(desk, len(desk.model.requests) - before)
    assert {session["context_percent"] for session in desk.gateway.client.sessions()} == {None}


def test_pi_resumed_compacted_and_forked(workstation, tmp_path):
    desk, folder = workstation("pi"), tmp_path / ".pi/agent"
    models = json.loads((folder / "models.json").read_text())
    prices = {"input": 1, "output": 0, "cacheRead": 0, "cacheWrite": 0}
    models["providers"]["scripted"]["models"][0] |= {"cost": prices, "contextWindow": 200000}
    (folder / "models.json").write_text(json.dumps(models))
    (folder / "settings.json").write_text(json.dumps({"compaction": {"keepRecentTokens": 1}}))
    run_unseen(desk, folder / "extensions/andon.ts")

    desk.model.headers = rate_limits.anthropic(42, 17)
    desk.open_terminal([*desk.profile.interactive[:-1], "--continue"])
    desk.session(cost_usd=PRICE, context_percent=30)
    assert desk.gateway.client.usage()["total"]["cost_usd"] is None
    say(desk, "two")
    desk.session(state="done", cost_usd=2 * PRICE)
    counted(desk, 1, PRICE)
    shows_quotas(desk, {"anthropic_five_hour": 42, "anthropic_seven_day": 17})

    type_line(desk, "/compact")
    desk.session(detail="compacted", context_percent=None)
    desk.kill()
    [earlier] = folder.glob("sessions/*/*.jsonl")
    assert desk.run("--fork", str(earlier)) == 0
    answers = len(desk.model.requests) - 1
    counted(desk, answers, answers * PRICE)


def test_opencode_with_a_subagent_resumed_and_forked(workstation, tmp_path):
    desk, folder = workstation("opencode"), tmp_path / ".config/opencode"
    config = json.loads((folder / "opencode.json").read_text())
    model = {"cost": {"input": 1, "output": 0}, "limit": {"context": 200000, "output": 1000}}
    config["provider"]["scripted"]["models"]["scripted"] = model
    (folder / "opencode.json").write_text(json.dumps(config))
    run_unseen(desk, folder / "plugins/andon.js")

    desk.model.play(("task", {"description": "Help", "prompt": "help", "subagent_type": "general"}))
    assert desk.run("--continue") == 0
    desk.session(cost_usd=4 * PRICE, context_percent=30)
    counted(desk, 3, 3 * PRICE)
    assert desk.run("--continue", "--fork") == 0
    counted(desk, 4, 4 * PRICE)
