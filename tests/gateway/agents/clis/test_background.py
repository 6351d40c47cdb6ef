"""What the real CLIs printed of their subagents and background commands."""

import pytest

from host.jobs import drivers
from tests.gateway.agents.clis.runs import as_lines, events, outcome, stream

DONE, UNFINISHED = ("done", None), ("failed", "unfinished")


def cli_of(name):
    return name.partition("_")[0]


@pytest.mark.parametrize(
    ("name", "expected", "words"),
    [
        ("claude_subagent_killed", UNFINISHED, "the subagent “Port it” was killed unfinished"),
        ("claude_subagent_failed", UNFINISHED, "API Error: 400"),
        ("claude_command_expired", UNFINISHED, "echo ok > built” was killed unfinished"),
        ("claude_command_stopped", DONE, ""),
        ("claude_build", DONE, ""),
        ("codex_subagent_left", UNFINISHED, "was still running when the agent left"),
        ("codex_subagent_failed", UNFINISHED, "invalid_request_error"),
        ("codex_command_left", UNFINISHED, "was still running when the agent left"),
        ("codex_subagent", DONE, ""),
        ("codex_build", DONE, ""),
        ("copilot_subagent_failed", UNFINISHED, "400 bad"),
        ("copilot_gave_up", UNFINISHED, "gave up"),
        ("copilot_subagent", DONE, ""),
        ("copilot_command_stopped", DONE, ""),
    ],
)
def test_lost_background_work_is_not_done(judge, name, expected, words):
    verdict = judge(cli_of(name), stream(f"background/{name}"))
    assert (outcome(verdict), verdict.result) == (expected, "All done.")
    assert words in verdict.detail


def test_agent_that_does_a_failed_subagent_s_work_itself_is_done(judge):
    assert outcome(judge("claude", events("background/claude_subagent_failed") + events("claude/tool_write"))) == DONE


@pytest.mark.parametrize("name", ["claude_server", "copilot_server"])
def test_cli_has_answered_only_at_the_end_of_its_turn(name):
    run, driver = events(f"background/{name}"), drivers.load(cli_of(name))
    answered = [driver.has_answered(as_lines(run[:count])) for count in range(len(run) + 1)]
    assert answered == [False] * len(run) + [True]


def test_cli_that_waits_for_a_subagent_or_an_alarm_has_not_answered():
    run = events("background/copilot_subagent")
    idle = [event["type"] for event in run].index("assistant.idle")
    assert not drivers.load("copilot").has_answered(as_lines(run[: idle + 1]))
    assert not drivers.load("claude").has_answered(stream("background/claude_wakeup"))


def test_claude_that_is_woken_by_a_finished_build_is_in_its_turn_again():
    run = events("background/claude_build")
    woken = max(number for number, event in enumerate(run) if event.get("subtype") == "init")
    assert drivers.load("claude").has_answered(as_lines(run[:woken]))
    assert not drivers.load("claude").has_answered(as_lines(run[: woken + 1]))


def test_pi_may_still_compact_after_its_answer():
    answered, pi = events("pi/success"), drivers.load("pi")
    compacting = [*answered, {"type": "compaction_start", "reason": "threshold"}]
    assert not pi.has_answered(as_lines(compacting))
    assert pi.has_answered(as_lines([*compacting, {"type": "agent_settled", "aborted": False}]))
