"""The hook's process against a real gateway, on recorded payloads."""

import json
import signal
import time

import pytest

from hil.bench.waiting import until
from tests.gateway.hook.payloads import output_of, recorded, recording, run_hook, start_hook

pytestmark = pytest.mark.heavy

REQUEST = recorded("claude", "PermissionRequest")
HOLD_CODEX = "[asks.hold_s]\ncodex = 60\n"


class Agent:
    """Feeds one CLI's payloads to the hook, and watches the gateway."""

    def __init__(self, gateway, name):
        self.gateway = gateway
        self.name = name
        self.held = []

    def send(self, payload, **env):
        assert run_hook(self.gateway.home.root, self.name, payload, env=env) == ""

    def replay(self, case):
        for _, payload in recording(self.name, case):
            self.send(payload)

    def ask(self, payload):
        """Return the waiting hook and its ask."""
        before = len(self.asks())
        self.held.append(start_hook(self.gateway.home.root, self.name, payload))
        return self.held[-1], until(lambda: self.asks()[before:], "an ask")[0]

    def asks(self):
        return self.gateway.client.asks(state=None)[::-1]

    def session(self, state):
        """A slow gateway takes a report from the spool a moment later, so this waits for the state."""
        sessions = self.gateway.client.sessions
        return until(lambda: [s for s in sessions() if s["state"] == state], state, seen=sessions)[0]

    def history(self, last):
        """Each change of state, up to the first time that it is `last`."""
        self.session(last)
        states = []
        for event in self.gateway.client.events(after=0):
            if event["type"] == "session.changed" and states[-1:] != [event["data"]["state"]]:
                states.append(event["data"]["state"])
            if last in states:
                return states
        raise AssertionError(f"the gateway stopped after {states}")


@pytest.fixture
def agent(start_gateway):
    agents = []

    def start(name, config=""):
        agents.append(Agent(start_gateway(config), name))
        return agents[-1]

    yield start
    for hook in (hook for each in agents for hook in each.held):
        with hook:
            hook.kill()


def shell(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_person_s_answer_is_printed_as_the_cli_s_reply(agent, name):
    cli = agent(name, HOLD_CODEX)
    for decision, text, expected in [
        ("allow", None, {"behavior": "allow"}),
        ("deny", "用别的", {"behavior": "deny", "message": "用别的"}),
    ]:
        hook, ask = cli.ask(recorded(name, "PermissionRequest"))
        assert "hello.txt" in ask["text"]
        cli.session("waiting")
        cli.gateway.client.answer(ask["id"], decision, text)
        assert json.loads(output_of(hook)) == {
            "hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": expected}
        }


def test_a_stop_with_background_work_is_not_done(agent):
    claude = agent("claude")
    *turn, (_, woken), (_, last_stop) = recording("claude", "background_task")
    for _, payload in turn:
        claude.send(payload)
    until(lambda: claude.session("working")["evidence"] == "reported Stop", "the first Stop")
    claude.send(woken)
    claude.send(last_stop)
    assert claude.history("done")[-2:] == ["working", "done"]


def test_a_stop_from_a_version_without_background_tasks_is_done(agent):
    claude = agent("claude")
    claude.send({name: value for name, value in recorded("claude", "Stop").items() if name != "background_tasks"})
    assert claude.session("done")["project"] == "project"


@pytest.mark.slow
def test_a_hundred_allowed_tool_calls_cause_no_amber_and_no_hold(agent):
    claude = agent("claude")
    for number in range(100):
        for event in ("PreToolUse", "PostToolUse"):
            claude.send(recorded("claude", event, **shell(f"rm -rf build/{number}")))
    claude.send(recorded("claude", "Stop"))
    assert claude.history("done") == ["working", "done"]
    assert claude.asks() == []


def test_copilot_s_request_before_its_own_rules_causes_no_amber(agent):
    copilot = agent("copilot")
    copilot.replay("hook_approve")
    assert "waiting" not in copilot.history("offline")
    assert copilot.asks() == []


@pytest.mark.parametrize(
    ("name", "payload"),
    [
        ("codex", recorded("codex", "PermissionRequest")),
        ("claude", recorded("claude", "PermissionRequest", "background_subagent")),
        ("claude", recorded("claude", "PermissionRequest", "question") | {"tool_input": {"questions": ["?"]}}),
        ("claude", REQUEST | shell("x" * 65537)),
    ],
    ids=["codex", "subagent", "unknown question", "oversized"],
)
def test_what_the_desk_should_not_answer_is_amber_but_not_held(agent, name, payload):
    cli = agent(name)
    cli.send(payload)
    assert cli.session("waiting")["detail"]
    assert cli.asks() == []


def test_codex_s_auto_review_is_neither_held_nor_amber(agent, tmp_path):
    codex = agent("codex", HOLD_CODEX)
    transcript = tmp_path / "thread.jsonl"
    transcript.write_text('{"approvals_reviewer":"user"}\n{"approvals_reviewer":"auto_review"}\n')
    codex.send(recorded("codex", "PermissionRequest", transcript_path=str(transcript)))
    (tmp_path / "config.toml").write_text('approvals_reviewer = "auto_review"\n')
    codex.send(recorded("codex", "PermissionRequest", transcript_path=None), CODEX_HOME=str(tmp_path))
    codex.session("working")
    codex.send(recorded("codex", "Stop"))
    assert codex.history("done") == ["working", "done"]
    assert codex.asks() == []


def test_a_hold_is_bounded_and_its_end_is_no_decision(agent):
    codex = agent("codex", "[asks.hold_s]\ncodex = 0.5\n")
    codex.send(recorded("codex", "PermissionRequest"))
    until(lambda: [ask["state"] for ask in codex.asks()] == ["expired"], "the ask to expire")
    codex.session("waiting")


def test_a_hold_can_be_handed_back(agent):
    codex = agent("codex", HOLD_CODEX)
    hook, ask = codex.ask(recorded("codex", "PermissionRequest"))
    codex.gateway.client.request("POST", f"/v1/asks/{ask['id']}/release")
    assert output_of(hook) == ""
    codex.session("waiting")


def test_an_answer_at_the_keyboard_withdraws_that_request_alone(agent):
    claude = agent("claude")
    first, _ = claude.ask(REQUEST | shell("make a"))
    second, ask = claude.ask(REQUEST | shell("make b"))
    claude.send(recorded("claude", "PostToolUse", **shell("make a")))
    assert output_of(first) == ""
    claude.session("waiting")
    claude.gateway.client.answer(ask["id"], "allow")
    assert '"allow"' in output_of(second)


def test_a_killed_hook_withdraws_its_request(agent):
    claude = agent("claude")
    hook, ask = claude.ask(REQUEST)
    hook.kill()
    assert claude.gateway.client.get_ask(ask["id"], wait_s=30)["state"] == "withdrawn"


def test_any_text_reaches_the_desk_whole(agent):
    claude = agent("claude")
    command = "echo " + "文" * 20000 + " \x1b[2K\x00"
    assert claude.ask(REQUEST | shell(command))[1]["text"] == command
    assert claude.ask(REQUEST | shell("rm \ud800"))[1]["text"] == "rm \\ud800"
    huge = {"file_path": "/home/user/project/a", "content": "\x01" * 500_000}
    assert claude.ask(REQUEST | {"tool_input": huge})[1]["text"] == "write a (500000 bytes)"


@pytest.mark.gateway_process
def test_a_request_rides_out_a_restart_onto_another_port(agent):
    claude = agent("claude")
    hook, ask = claude.ask(REQUEST)
    # Paused, so that its patience does not depend on how fast this machine restarts a gateway.
    hook.send_signal(signal.SIGSTOP)
    claude.gateway.stop(signal.SIGKILL)
    claude.gateway.runtime["api_port"] = 0
    claude.gateway.start()
    hook.send_signal(signal.SIGCONT)
    claude.gateway.client.answer(ask["id"], "allow")
    assert '"allow"' in output_of(hook)


@pytest.mark.gateway_process
def test_a_gateway_that_stays_away_is_no_decision(agent):
    claude = agent("claude")
    hook, _ = claude.ask(REQUEST)
    claude.gateway.stop(signal.SIGKILL)
    assert output_of(hook) == ""


def test_a_stop_during_a_restart_is_not_lost(agent):
    claude = agent("claude")
    claude.send(recorded("claude", "UserPromptSubmit"))
    claude.gateway.stop()
    claude.send(recorded("claude", "Stop"))
    claude.gateway.start()
    assert claude.session("done")["evidence"] == "reported Stop"


def test_a_limit_has_its_reset_time(agent):
    claude = agent("claude")
    in_two_hours = int(time.time()) // 60 * 60 + 7200
    message = time.strftime("You've hit your 5-hour limit · resets %I:%M%p (UTC)", time.gmtime(in_two_hours))
    claude.send(recorded("claude", "StopFailure", "usage_limit", last_assistant_message=message))
    assert claude.session("limited")["resets_at"] == in_two_hours


def test_inside_a_job_the_hook_joins_its_session_and_never_ends_it(agent):
    claude = agent("claude")
    for event in ("UserPromptSubmit", "Stop", "SessionEnd"):
        claude.send(recorded("claude", event), ANDON_JOB_SESSION="team/reviewer/job-1")
    session = claude.session("working")
    assert (session["agent"], session["session"]) == ("team/reviewer", "job-1")
    assert len(claude.gateway.client.sessions()) == 1


def test_claude_gets_its_own_words_back_where_the_desk_showed_them_masked(agent):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    asked = [{"question": f"Revoke {token}?", "options": [{"label": "No"}, {"label": f"Yes, {token}"}]}]
    claude = agent("claude")
    hook, ask = claude.ask(recorded("claude", "PermissionRequest", "question", tool_input={"questions": asked}))
    [shown] = ask["questions"]
    assert token not in json.dumps(shown)
    claude.gateway.client.answer(ask["id"][:6], answers={shown["question"]: shown["options"][1]["label"]})
    assert json.loads(output_of(hook))["hookSpecificOutput"]["decision"] == {
        "behavior": "allow",
        "updatedInput": {"questions": asked, "answers": {f"Revoke {token}?": f"Yes, {token}"}},
    }


@pytest.mark.parametrize(("entrypoint", "hold_s"), [("cli", 14 * 86400), ("sdk-cli", 590)])
def test_claude_s_request_is_held_for_days_only_where_its_dialog_is_up(agent, entrypoint, hold_s):
    claude = agent("claude")
    env = {"CLAUDE_CODE_ENTRYPOINT": entrypoint}
    claude.held.append(start_hook(claude.gateway.home.root, "claude", REQUEST, env=env))
    [ask] = until(claude.asks, "an ask")
    assert ask["expires_at"] - ask["created_at"] == pytest.approx(hold_s)
