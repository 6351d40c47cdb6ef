"""The readers of Gemini's, Copilot's and Claude Code's transcripts, on lines as tests/real_agents has them written."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from gateway.agents.clis.copilot.last_message import last_message
from gateway.agents.for_desk import SessionFiles
from host.desk.sessions.records import Session
from host.desk.sessions.states import State


def at(second):
    return {"timestamp": datetime.fromtimestamp(second, UTC).isoformat()}


def event(kind, second=1, **data):
    return {"type": kind, "data": data} | at(second)


def claude_says(text, kind="assistant", **fields):
    return {"type": kind, "message": {"content": [{"type": "text", "text": text}]}} | at(1) | fields


@pytest.fixture
def written(tmp_path):
    def write(agent, *entries):
        path = tmp_path / "events.jsonl"
        path.write_text("".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries))
        return Session("id", "desk", agent, "s", 0, 0, state=State.WORKING, transcript=str(path))

    return write


GEMINI_PROMPT = {"type": "user", "content": [{"text": "Request cancelled."}]} | at(1)
GEMINI_CANCEL = {"type": "info", "content": "Request cancelled."} | at(1)
REWOUND = event("session.usage_checkpoint", promptCacheBreakState=[{"pendingRewriteSources": ["rewind"]}])
CASES = [
    ("gemini", [GEMINI_CANCEL, {"$rewindTo": "1"}], "idle"),
    ("gemini", [GEMINI_CANCEL, GEMINI_PROMPT], None),
    ("gemini", [{"type": "error", "content": "[API Error: no such model]"} | at(1)], "error"),
    ("gemini", [{"type": "error", "content": "[API Error: You have exhausted your daily quota.]"} | at(1)], "limited"),
    ("gemini", [{"type": "error", "content": "Unknown command: /nope"} | at(1)], None),
    ("gemini", [GEMINI_CANCEL | {"timestamp": 1}], None),
    ("copilot", [event("assistant.turn_start"), event("abort")], "idle"),
    ("copilot", [event("assistant.turn_start"), event("abort") | {"agentId": "a"}], "working"),
    ("copilot", [event("abort"), event("permission.completed", result={"kind": "cancelled"})], "idle"),
    ("copilot", [event("assistant.turn_start"), REWOUND], "idle"),
    ("copilot", [event("assistant.turn_start"), event("session.usage_checkpoint")], "working"),
    ("copilot", [event("session.error", message="429 You exceeded your current quota.")], "limited"),
    ("copilot", [event("assistant.turn_start"), event("session.error", message={"text": "new"})], None),
    ("copilot", [event("assistant.turn_start"), event("session.compaction_complete", success=True)], "working"),
    ("claude", [claude_says("[Request interrupted by user]", "user")], "idle"),
    ("claude", [claude_says("[Request interrupted by user]")], None),
    ("claude", [claude_says("API Error: 400", isApiErrorMessage=True)], "error"),
    ("claude", [claude_says("Out of credit", isApiErrorMessage=True, error="billing_error")], "limited"),
    ("claude", [claude_says("API Error: 400", isApiErrorMessage=True), claude_says("Again", "user")], None),
]


@pytest.mark.parametrize(("agent", "entries", "state"), CASES)
def test_what_a_transcript_says(written, agent, entries, state):
    status = SessionFiles().status(written(agent, *entries))
    assert (status and status.state) == state


def test_copilot_waits_until_each_of_its_dialogs_is_answered(written):
    asked = [event("permission.requested", requestId=name) for name in "ab"]
    answered = [event("permission.completed", 2, requestId=name, result={"kind": "approved"}) for name in "ab"]
    files = SessionFiles()
    assert files.status(replace(written("copilot", *asked, answered[0]), state=State.WAITING)) is None
    assert files.status(replace(written("copilot", *asked, *answered), state=State.WAITING)).state == "working"


@pytest.mark.parametrize(
    ("text", "title"), [("name: 'Fix: it'", "Fix: it"), ("name: 2026", "2026"), ("name: [", None), ("name: [a]", None)]
)
def test_copilot_s_title_and_activity(written, tmp_path, text, title):
    (tmp_path / "workspace.yaml").write_text(text)
    call = event("tool.execution_start", toolName="bash", arguments={"command": "make"})
    files, session = SessionFiles(), written("copilot", call)
    assert (files.title(session), files.activity(session)) == (title, "bash: make")
    assert files.activity(written("copilot", call, event("user.message"))) is None


def test_titles_in_transcripts(written):
    assert SessionFiles().title(written("gemini", {"$set": {"summary": "Fix it"}}, GEMINI_PROMPT)) == "Fix it"
    assert SessionFiles().title(written("claude", {"type": "ai-title", "aiTitle": "Fix it"})) == "Fix it"


def test_copilot_s_last_message_is_never_an_earlier_turn_s_or_a_subagent_s(written):
    said, stop = event("assistant.message", content="Done."), event("hook.start", input={"timestamp": 7})
    helper = event("assistant.message", content="My part is done.") | {"agentId": "a"}
    assert last_message(written("copilot", said, helper, stop).transcript, 7) == "Done."
    assert last_message(written("copilot", said, event("user.message"), stop).transcript, 7) is None
    assert last_message(written("copilot", said).transcript, 7) is None


@pytest.mark.parametrize("so_far", [None, [], [event("session.start")]])
def test_copilot_s_first_turn_may_end_before_its_file_is_written(written, tmp_path, monkeypatch, so_far):
    if so_far is not None:
        written("copilot", *so_far)
    turn = event("assistant.message", content="Which one?"), event("hook.start", input={"timestamp": 7})
    clock = SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: written("copilot", *turn))
    monkeypatch.setattr("gateway.agents.clis.copilot.last_message.time", clock)
    assert last_message(str(tmp_path / "events.jsonl"), 7) == "Which one?"
