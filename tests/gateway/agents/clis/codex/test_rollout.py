"""The lines are as Codex 0.177.3 writes them, less the fields that are not read."""

import json

import pytest

from gateway.agents.clis.codex.hook import TRANSLATOR
from gateway.agents.clis.codex.rollout import CodexFiles
from host.desk.sessions.records import Session

STARTED = {"type": "task_started", "turn_id": "t1"}
COMPLETE = {"type": "task_complete", "turn_id": "t1", "last_agent_message": "Done."}
PLAN = {"type": "item_completed", "turn_id": "t1", "item": {"type": "Plan", "text": "# Tidy up"}}


@pytest.fixture
def rollout(tmp_path):
    path = tmp_path / "sessions/2026/12/31/rollout.jsonl"
    path.parent.mkdir(parents=True)
    return path


def write(path, *events, rest=""):
    entries = [{"timestamp": "2026-12-31T15:31:05.444Z", "type": "event_msg", "payload": event} for event in events]
    path.write_text("".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries) + rest)
    return Session("id", "host", "codex", "thread", 0, 0, transcript=str(path))


def failed(kind):
    return COMPLETE | {"error": {"message": "No.", "codex_error_info": kind}}


@pytest.mark.parametrize(
    ("events", "state"),
    [
        ([COMPLETE, STARTED], "working"),
        ([STARTED, COMPLETE], "done"),
        ([STARTED, {"type": "turn_aborted", "turn_id": "t1", "reason": "interrupted"}], "idle"),
        ([failed({"http_connection_failed": {"http_status_code": 500}})], "error"),
        ([failed("project_spend_limit_exceeded")], "limited"),
        ([PLAN, COMPLETE], "waiting"),
        ([PLAN, COMPLETE, COMPLETE | {"turn_id": "t2"}], "done"),
        ([STARTED, {"type": "agent_message", "message": json.dumps(COMPLETE)}], "working"),
        ([STARTED, {"type": "task_complete", "outcome": "of another version"}], None),
        ([STARTED, COMPLETE | {"error": "of another version"}], None),
    ],
)
def test_the_last_turn_gives_the_state_or_none_at_all(rollout, events, state):
    status = CodexFiles().status(write(rollout, *events))
    assert (status and status.state) == state


@pytest.mark.parametrize(
    ("message", "detail"),
    [
        ('{"error": {"type": "invalid_request_error", "message": "No such model."}}', "No such model."),
        ('{"error": {"code": 7}}', '{"error": {"code": 7}}'),
        ("stream disconnected", "stream disconnected"),
    ],
)
def test_a_refusal_by_the_api_is_told_in_its_words(rollout, message, detail):
    assert CodexFiles().status(write(rollout, COMPLETE | {"error": {"message": message}})).detail == detail


def test_a_line_that_is_cut_off_hides_what_came_before(rollout):
    assert CodexFiles().status(write(rollout, COMPLETE, rest='{"timestamp":')) is None


def test_the_title_is_the_last_name_of_its_own_thread(rollout, tmp_path):
    names = [("thread", "Old"), ("thread", "New"), ("other", "Else"), ("thread", None)]
    lines = [json.dumps({"id": thread, "thread_name": name}) for thread, name in names]
    (tmp_path / "session_index.jsonl").write_text("\n".join([*lines, "garbage", ""]))
    assert CodexFiles().title(write(rollout)) == "New"


@pytest.mark.parametrize(("turn", "said"), [("t1", ("waiting", "# Tidy up")), ("t2", ("done", "Here."))])
def test_a_turn_that_ends_on_a_plan_waits(rollout, turn, said):
    write(rollout, PLAN)
    payload = {"turn_id": turn, "transcript_path": str(rollout), "last_assistant_message": "Here."}
    report = TRANSLATOR.translate("Stop", payload)
    assert (report.state, report.message) == said


@pytest.mark.parametrize(("originator", "replaces"), [("codex-tui", "*"), ("codex_vscode", None)])
def test_only_in_a_terminal_does_a_new_thread_take_the_last_one_s_place(rollout, originator, replaces):
    write(rollout, {"originator": originator})
    assert TRANSLATOR.translate("SessionStart", {"transcript_path": str(rollout)}).replaces == replaces


def test_a_subagent_s_task_and_rollout_are_not_taken_for_the_session_s():
    payload = {"agent_id": "child", "prompt": "Help", "transcript_path": "/child.jsonl"}
    report = TRANSLATOR.translate("UserPromptSubmit", payload)
    assert (report.prompt, report.settles, TRANSLATOR.transcripts(payload)) == (None, None, (None, None))


def test_without_records_tokens_come_from_each_new_count(rollout):
    def count(total, last):
        used = [{"input_tokens": each, "cached_input_tokens": 1, "output_tokens": each} for each in (total, last)]
        return {"type": "token_count", "info": {"total_token_usage": used[0], "last_token_usage": used[1]}}

    session = write(rollout, count(105, 5), count(105, 5), count(112, 7), {"type": "token_count", "info": None})
    totals = CodexFiles().usage(session, since=1).totals
    assert (totals.input_tokens, totals.cache_read_tokens, totals.output_tokens) == (10, 2, 12)
