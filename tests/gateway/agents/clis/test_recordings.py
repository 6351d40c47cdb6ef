"""What the real CLIs printed gets its verdict."""

import os
import time
from datetime import datetime

import pytest
import tomlkit

from host.jobs import drivers, verdicts
from host.jobs.drivers import Run
from host.jobs.spool import Ending
from tests.gateway.agents.clis.runs import CLIS, LABELS, RECORDINGS, STREAMS, outcome, recorded_asks, stream

KILLED = [name for name in STREAMS if LABELS[name]["state"] == "timeout"]
ENDED = [name for name in STREAMS if name not in KILLED]
TOKENS = {"input_tokens": 200, "output_tokens": 20, "cache_read_tokens": 40}


def expected(name):
    return LABELS[name]["state"], LABELS[name]["reason"]


@pytest.mark.parametrize("name", ENDED)
def test_a_run_gets_its_verdict(judge, name):
    verdict = judge.recording(name, asks=recorded_asks(name))
    assert outcome(verdict) == expected(name)
    assert verdict.result == "All done." if verdict.state == "done" else verdict.detail


@pytest.mark.parametrize("name", KILLED)
def test_a_killed_run_is_not_done_whatever_its_exit_code(judge, name):
    assert judge.recording(name).state == "failed"
    assert outcome(judge(name.partition("/")[0], stream(name), exit_code=0)) == ("failed", "no_result")

    run = Run(judge.folder, judge.folder / "stdout", judge.folder / "stderr", LABELS[name]["exit_code"])
    assert outcome(verdicts.judge(name.partition("/")[0], run, Ending("timeout", time.time()))) == expected(name)


@pytest.mark.slow
@pytest.mark.parametrize("cli", CLIS)
def test_a_replay_through_a_gateway_gets_the_same_verdict(start_gateway, cli):
    names = [name for name in ENDED if name.startswith(f"{cli}/")]
    agents = {}
    for name in names:
        replay = ["sh", "-c", 'cat "$0"; printf %s "$1" >&2; exit $2', str(RECORDINGS / f"{name}.ndjson")]
        command = [*replay, LABELS[name]["stderr"], str(LABELS[name]["exit_code"])]
        agents[name.replace("/", "-")] = {"driver": cli, "command": command, "context": False}
    gateway = start_gateway(tomlkit.dumps({"agents": agents}))
    jobs = {name: gateway.client.run("Write hello.txt", agent=name.replace("/", "-")) for name in names}
    assert {name: (job["state"], job["reason"]) for name, job in jobs.items()} == {n: expected(n) for n in names}


@pytest.mark.parametrize(
    ("cli", "usage"),
    [
        ("claude", TOKENS | {"cache_write_tokens": 0, "cost_usd": 0.001208}),
        ("codex", TOKENS | {"cache_write_tokens": 0}),
        ("gemini", TOKENS),
        ("pi", TOKENS | {"cache_write_tokens": 0, "cost_usd": 0.000912}),
        (
            "opencode",
            TOKENS | {"input_tokens": 240, "cache_read_tokens": 0, "cache_write_tokens": 0, "cost_usd": 0.00102},
        ),
        ("copilot", None),  # it is in a file, and not in the stream
    ],
)
def test_usage_is_what_the_cli_reported(judge, cli, usage):
    assert judge.recording(f"{cli}/tool_write").usage == usage


@pytest.mark.parametrize("cli", ["claude", "codex", "gemini", "pi", "opencode"])
def test_a_resume_counts_only_its_own_share(judge, cli):
    first = judge.recording(f"{cli}/success")
    assert judge.recording(f"{cli}/resume", resume=first.memo).usage == first.usage


def test_claude_s_share_is_found_from_the_session_s_totals_too(judge):
    def without_turn_figures(case):
        return stream(f"claude/{case}").replace(b"model_usage_since_last_result", b"unknown")

    first = judge("claude", without_turn_figures("success"))
    assert first.usage["cost_usd"] == 0.000604
    assert judge("claude", without_turn_figures("resume"), resume=first.memo).usage == first.usage
    # A version that counts from nothing again after a resume.
    assert judge("claude", without_turn_figures("success"), resume=first.memo).usage == first.usage


def test_a_failed_attempt_in_between_does_not_lose_the_totals(judge):
    first = judge.recording("codex/success")
    failed = judge.recording("codex/quota", resume=first.memo)
    assert failed.usage is None
    assert judge.recording("codex/resume", resume=failed.memo).usage == first.usage


@pytest.mark.parametrize("cli", CLIS)
@pytest.mark.parametrize("case", ["quota", "sigterm_during_tool"])
def test_a_failed_or_killed_attempt_can_be_resumed(judge, cli, case):
    assert judge.recording(f"{cli}/{case}").memo["session"]


def test_an_unknown_session_is_not_offered_again(judge):
    assert judge.recording("gemini/resume_unknown", resume={"session": "gone"}).memo is None


@pytest.mark.parametrize("cli", CLIS)
def test_only_a_stream_that_proves_it_says_that_no_tool_ran(judge, cli):
    acted = [judge.recording(f"{cli}/{case}").may_have_acted for case in ("quota", "tool_write", "sigterm_during_tool")]
    assert acted == [False, True, True]


def test_a_quota_s_reset_is_read_as_of_when_it_was_said(judge):
    assert judge.recording("claude/usage_limit").resets_at == 1798225476
    assert judge.recording("claude/quota").resets_at is None

    judge.recording("codex/usage_limit")
    run = Run(judge.folder, judge.folder / "stdout", judge.folder / "stderr", 1)
    said_at = datetime(2026, 3, 1, 17, 4).timestamp()
    os.utime(run.stdout, (time.time(), said_at))
    assert drivers.load("codex").judge(run).resets_at == datetime(2026, 3, 1, 19, 4).timestamp()


@pytest.mark.parametrize("cli", CLIS)
def test_narration_tells_the_tool_and_the_answer_once_and_no_json(cli):
    narrate, lines = drivers.load(cli).narrate, stream(f"{cli}/tool_write")
    tool, answer = narrate(lines).strip().splitlines()
    assert tool.startswith("> ") and "hello.txt" in tool and "{" not in tool
    assert answer == "All done."
    # A follower gets a few lines at a time.
    assert "".join(map(narrate, lines.splitlines(keepends=True))).split() == narrate(lines).split()


@pytest.mark.parametrize("cli", CLIS)
def test_narration_tells_a_failure(cli):
    told = drivers.load(cli).narrate(stream(f"{cli}/quota")).splitlines()[-1].lower()
    assert told.startswith("! ") and ("quota" in told or "credit" in told)
