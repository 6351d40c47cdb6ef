"""What each CLI's events mean, and how requests are worded."""

from datetime import datetime
from importlib import import_module

import pytest

from gateway.agents.clis.claude.hook import TRANSLATOR as CLAUDE
from gateway.agents.translator import failure
from host.base.usage_limits import reset_time
from tests.gateway.hook.payloads import recorded, recording

PROJECT = "/home/user/project"


def meaning(agent, payload):
    translator = import_module(f"gateway.agents.clis.{agent}.hook").TRANSLATOR
    return translator.translate(translator.event_of(payload), payload)


def request(agent, tool, **arguments):
    return meaning(agent, recorded(agent, "PermissionRequest", tool_name=tool, tool_input=arguments)).request


@pytest.fixture(autouse=True)
def no_codex_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))


@pytest.mark.parametrize(
    ("agent", "case", "expected"),
    [
        ("claude", "hook_approve", "idle working working ask working done offline"),
        ("claude", "hook_tui_approve", "idle working working ask - working done"),
        ("claude", "question", "idle working working ask working done"),
        ("claude", "usage_limit", "idle working limited offline"),
        ("codex", "hook_approve", "idle working working ask working done offline"),
        ("codex", "hook_sigterm", "idle working idle offline"),
        ("gemini", "hook_tui_approve", "idle working working waiting"),
        ("gemini", "hook_yolo_approve", "idle working working working done offline"),
        ("gemini", "tui_cancel_then_failure", "idle working working waiting working idle"),
        ("copilot", "tui_approve", "working working working ask waiting working done"),
        ("copilot", "auth_401", "working working error error error offline"),
    ],
)
def test_a_recorded_run_gives_its_states(agent, case, expected):
    meanings = [meaning(agent, payload) for _, payload in recording(agent, case)]
    assert " ".join(getattr(each, "state", "ask") if each else "-" for each in meanings) == expected


@pytest.mark.parametrize(
    ("agent", "asks", "ends"),
    [
        ("claude", ("PermissionRequest", "hook_approve"), ("PostToolUse", "hook_approve")),
        ("claude", ("PermissionRequest", "question"), ("PostToolUse", "question")),
        ("codex", ("PermissionRequest", "hook_approve"), ("PostToolUse", "hook_approve")),
        ("gemini", ("Notification", "hook_tui_approve"), ("AfterTool", "hook_yolo_approve")),
        ("copilot", ("permissionRequest", "hook_approve"), ("postToolUse", "hook_approve")),
    ],
)
def test_a_tool_s_end_settles_its_own_request(agent, asks, ends):
    ref = meaning(agent, recorded(agent, *asks)).ref
    assert ref
    assert meaning(agent, recorded(agent, *ends)).settles == ref


@pytest.mark.parametrize(
    "event",
    [
        {"hook_event_name": "SessionStart", "source": "compact"},
        {"hook_event_name": "Notification", "notification_type": "idle_prompt"},
        {"hook_event_name": "SubagentStop", "agent_id": "a1"},
    ],
)
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_housekeeping_leaves_the_light_alone(agent, event):
    assert meaning(agent, event) is None


def test_no_report_repeats_a_prompt_or_a_file():
    for agent in ("claude", "codex", "copilot"):
        details = [getattr(meaning(agent, payload), "detail", "") for _, payload in recording(agent, "hook_approve")]
        assert not any("hello" in detail or "All done" in detail for detail in details)


@pytest.mark.parametrize(
    ("tool", "arguments", "action", "text"),
    [
        ("Bash", {"command": "ls\nrm -rf x", "description": "List", "timeout": 5}, "shell", "ls\nrm -rf x"),
        ("Bash", {"command": "make", "dangerouslyDisableSandbox": True}, "shell", "# NO SANDBOX\nmake"),
        ("Bash", {"command": "make", "hosts": ["a.test"]}, "shell", '# {"hosts":["a.test"]}\nmake'),
        ("Write", {"file_path": f"{PROJECT}/文档.md", "content": "好"}, "edit", "write 文档.md (3 bytes)"),
        ("Read", {"file_path": f"{PROJECT}/../.ssh/id"}, "read", "read ../.ssh/id"),
        ("Read", {"file_path": f"{PROJECT}2/a"}, "read", f"read {PROJECT}2/a"),
        (
            "Edit",
            {"file_path": f"{PROJECT}/a", "old_string": "-x", "new_string": "y\nz", "replace_all": True},
            "edit",
            "edit a (+2 -1 lines, at every match)",
        ),
        (
            "mcp__db__query",
            {"command": "drop", "table": "用户"},
            "other",
            'mcp__db__query {"command":"drop","table":"用户"}',
        ),
    ],
)
def test_a_request_s_text_holds_all_that_decides_it(tool, arguments, action, text):
    worded = request("claude", tool, **arguments)
    assert (worded.action, worded.text) == (action, text)


def test_a_patch_names_every_file_that_it_touches():
    patch = "*** Begin Patch\n*** Update File: a\n*** Move to: /etc/b\n@@\n-x\n+y\n*** Delete File: c\n*** End Patch"
    worded = request("codex", "apply_patch", command=patch)
    assert worded.text == "edit a, move to /etc/b, delete c (+1 -1 lines)"
    assert worded.paths == ["a", "/etc/b", "c"]


def test_a_request_for_the_network_names_its_host():
    worded = request("codex", "Bash", command="pip install x", description="network-access https://a.test:443")
    assert worded.text == "# network-access https://a.test:443\npip install x"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("You've hit your 5-hour limit · resets 7:04pm (UTC)", "2026-12-25T19:04Z"),
        ("resets 5:04pm (UTC)", "2026-12-25T17:04Z"),
        ("resets 12am (UTC)", "2026-12-26T00:00Z"),
        ("resets 3am (Asia/Shanghai)", "2026-12-26T03:00+08:00"),
        ("resets Dec 28, 12:30pm (UTC)", "2026-12-28T12:30Z"),
        ("resets Jan 2, 2027 at 3pm (UTC)", "2027-01-02T15:00Z"),
        ("Usage limit. Try again in ~90 min.", "2026-12-25T18:34:30Z"),
        ("resets 3pm (Mars/Olympus)", None),
        ("Request rejected (429)", None),
    ],
)
def test_a_limit_s_reset_time_is_read_from_its_message(message, expected):
    now = datetime.fromisoformat("2026-12-25T17:04:30Z").timestamp()
    assert reset_time(message, now) == (expected and datetime.fromisoformat(expected).timestamp())


def test_a_limit_is_told_from_another_failure():
    assert failure('429 {"type":"rate_limit_error"}').state == "limited"
    assert failure("Your credit balance is too low").state == "limited"
    assert failure("401 invalid key in request 84290").state == "error"


def test_claude_s_spare_background_session_says_nothing_until_it_has_a_prompt(monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_JOB_DIR", str(tmp_path))
    transcript = tmp_path / "session.jsonl"
    start, end = (recorded("claude", name, transcript_path=str(transcript)) for name in ("SessionStart", "SessionEnd"))
    assert CLAUDE.translate("SessionStart", start) is CLAUDE.translate("SessionEnd", end) is None
    assert CLAUDE.translate("SessionStart", start | {"source": "resume"}).state == "idle"
    transcript.touch()
    assert CLAUDE.translate("SessionEnd", end).state == "offline"
