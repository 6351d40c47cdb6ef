"""Each real CLI's run, as the gateway sees it."""

import time

import psutil
import pytest

from gateway.agents.processes import identify
from tests.real_agents.model_server import API_KEY
from tests.real_agents.profiles import PROFILES


@pytest.mark.parametrize("cli", PROFILES)
def test_a_turn_is_working_and_then_done(workstation, cli):
    desk = workstation(cli)
    desk.model.may_answer.clear()
    desk.start()
    desk.session(agent=cli, state="working", project="project")
    desk.model.may_answer.set()
    desk.session(state="offline", light="done")


@pytest.mark.parametrize("cli", PROFILES)
def test_a_session_goes_offline_when_its_process_is_killed(workstation, cli):
    desk = workstation(cli)
    desk.model.may_answer.clear()
    launcher = desk.start()
    desk.until(desk.model.asked.is_set, "a request to the model")
    process = psutil.Process(desk.until(lambda: desk.session(state="working")["pid"], "the session's process"))
    assert process.pid in [each.pid for each in (launcher, *launcher.children(recursive=True))]
    assert identify(process.name(), process.cmdline()) == cli
    desk.kill()
    assert "gone" in desk.session(state="offline", light="offline")["evidence"]


@pytest.mark.parametrize("cli", ["claude", "pi", "opencode", "copilot"])
def test_a_failed_turn_is_an_error(workstation, cli):
    desk = workstation(cli)
    desk.model.failure = (400, {"type": "invalid_request_error", "message": "no such model"})
    desk.open_terminal()
    desk.session(state="error")


def test_claude_s_usage_limit_has_its_reset_time(workstation):
    desk = workstation("claude")
    del desk.env["ANTHROPIC_API_KEY"]
    desk.env["CLAUDE_CODE_OAUTH_TOKEN"] = API_KEY
    resets_at = int(time.time()) // 60 * 60 + 7200
    limit = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    desk.model.failure = (429, {"type": "rate_limit_error", "message": "limit reached"}, headers)
    desk.open_terminal()
    desk.session(state="limited", resets_at=resets_at)


def test_claude_is_not_done_while_a_background_task_runs(workstation):
    desk = workstation("claude")
    command = "until [ -e finish ]; do sleep 0.1; done"
    desk.model.call = ("Bash", {"command": command, "run_in_background": True})
    desk.open_terminal([*desk.profile.interactive, "--allowedTools", "Bash"])
    desk.session(state="working", detail="1 in the background")
    (desk.project / "finish").touch()
    desk.session(state="done")


def test_codex_is_silent_until_its_hooks_are_trusted(workstation):
    desk = workstation("codex", trust=False)
    assert desk.run() == 0
    assert desk.gateway.client.sessions() == []
