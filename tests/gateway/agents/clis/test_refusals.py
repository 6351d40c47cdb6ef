"""Which failed tool calls wait for a person, and which do not."""

import pytest

from host.jobs.drivers import ClosedAsk
from tests.gateway.agents.clis.runs import events, outcome, stream

NEEDS_INPUT, DONE = ("needs_input", "permission"), ("done", None)


def asks(*states, same=False):
    return [ClosedAsk("Bash", "make" if same else f"make {n}", state) for n, state in enumerate(states)]


@pytest.mark.parametrize("cli", ["claude", "gemini", "pi", "copilot"])
@pytest.mark.parametrize(
    ("closed", "expected"),
    [
        (asks("denied"), DONE),
        (asks("expired"), NEEDS_INPUT),
        (asks("withdrawn"), NEEDS_INPUT),
        (asks("allowed"), NEEDS_INPUT),
        (asks("expired", "allowed", same=True), DONE),
        (asks("expired", "allowed"), NEEDS_INPUT),
    ],
)
def test_only_a_person_s_decision_settles_a_refusal(judge, cli, closed, expected):
    assert outcome(judge.recording(f"{cli}/permission_denied", asks=closed)) == expected


def test_one_denial_does_not_settle_another_refusal(judge):
    *before, result = events("claude/hook_deny")
    result["permission_denials"].append({"tool_name": "Bash", "tool_use_id": "2", "tool_input": {"command": "make"}})
    verdict = judge("claude", [*before, result], asks=asks("denied"))
    assert outcome(verdict) == NEEDS_INPUT and "Bash make" in verdict.detail
    # Codex shows no event for the denial, so the one refusal in its stream is another.
    assert outcome(judge.recording("codex/mcp", asks=asks("denied"))) == NEEDS_INPUT


def test_a_done_job_says_that_a_request_was_denied(judge):
    assert "1 of its requests denied" in judge.recording("codex/hook_deny", asks=asks("denied")).detail


def test_an_unanswered_ask_counts_only_where_the_stream_cannot_tell(judge):
    # Copilot asks before its own rules, which may then allow the call.
    assert outcome(judge.recording("copilot/tool_write", asks=asks("expired"))) == DONE
    assert outcome(judge.recording("codex/success", asks=asks("expired"))) == NEEDS_INPUT
    with_gap = b"[5 bytes left out]\n" + stream("copilot/success")
    assert outcome(judge("copilot", with_gap, asks=asks("expired"))) == NEEDS_INPUT


def test_codex_s_log_tells_of_a_refusal_that_its_stream_hides(judge):
    log = "ERROR codex_core::tools::router: error=approval policy is Never; reject command"
    assert outcome(judge("codex", stream("codex/success"), log)) == NEEDS_INPUT


@pytest.mark.parametrize(
    ("name", "refusal", "ordinary"),
    [
        ("pi/gate_print_mode", b"BUTTONSAYSNO", b"ENOSPC: no space left on device, write"),
        ("pi/gate_print_mode", b'"write"', b'"some_extension"'),
        ("pi/permission_denied", b"write", b"scribble"),
        ("gemini/permission_denied", b"write_file", b"scribble"),
        ("gemini/permission_denied", b"tool_not_registered", b"file_write_failure"),
        ("copilot/permission_denied", b'"denied"', b'"failure"'),
    ],
)
def test_a_tool_that_merely_failed_is_no_refusal(judge, name, refusal, ordinary):
    assert outcome(judge(name.partition("/")[0], stream(name).replace(refusal, ordinary))) == DONE


def test_a_command_that_ran_and_failed_is_no_refusal(judge):
    recorded = events("codex/hook_timeout")
    for event in recorded:
        if event.get("item", {}).get("status") == "failed":
            event["item"]["exit_code"] = 1
    assert outcome(judge("codex", recorded)) == DONE


def test_a_failure_that_a_retry_made_good_is_forgotten(judge):
    assert outcome(judge("pi", events("pi/quota") + events("pi/success")[1:])) == DONE
    assert outcome(judge("codex", events("codex/auth_401")[:-2] + events("codex/success")[-2:])) == DONE


@pytest.mark.parametrize(
    ("cli", "ending", "cut_off"),
    [("claude", b'"end_turn"', b'"max_tokens"'), ("pi", b'"stop"', b'"length"'), ("opencode", b'"stop"', b'"length"')],
)
def test_an_answer_cut_off_half_way_is_not_done(judge, cli, ending, cut_off):
    verdict = judge(cli, stream(f"{cli}/tool_write").replace(ending, cut_off))
    assert (verdict.state, verdict.reason, verdict.result) == ("failed", "truncated", "All done.")
