import json
import subprocess
import sys

import pytest

from gateway.agents.registry import CLIS
from gateway.agents.setup.diagnosis import checks
from gateway.agents.setup.steps import plan_steps
from gateway.home import Home
from hil.bench.waiting import until
from tests.support.commands import run_command


def install(owner, name):
    [step, *_] = plan_steps([CLIS[name]], owner.home, Home(owner.gateway_home), undo=False, mcp=False)
    change = step.change
    change.apply()
    return change.path


def check(owner, name, gateway_home=None):
    [found] = [check for check in checks(owner.home, gateway_home or owner.gateway_home) if check.agent == name]
    return found


@pytest.mark.parametrize("name", CLIS)
def test_each_stage_from_absent_to_configured_is_told_apart(owner, name):
    absent = check(owner, name)
    assert (absent.installed, absent.configured, absent.problem) == (False, False, None)

    (owner.bin / name).touch(0o755)
    bare = check(owner, name)
    assert (bare.installed, bare.configured) == (True, False)
    assert f"gateway setup --only {name}" in bare.fix

    install(owner, name)
    ready = check(owner, name)
    assert (ready.configured, ready.problem, ready.fix) == (True, None, None)


@pytest.mark.parametrize("name", CLIS)
def test_hooks_that_lead_nowhere_are_a_problem(owner, name):
    path = install(owner, name)
    assert str(owner.gateway_home) in check(owner, name, owner.home / "other").problem
    path.write_text(path.read_text().replace(sys.executable, "/gone/bin/python"))
    assert "/gone/bin/python, which is missing" in check(owner, name).problem


def test_a_lost_event_is_a_problem(owner):
    path = install(owner, "claude")
    settings = json.loads(path.read_bytes())
    del settings["hooks"]["Stop"]
    path.write_text(json.dumps(settings))
    assert "incomplete" in check(owner, "claude").problem


def test_unparsable_settings_are_named(owner):
    path = owner.save(".gemini/settings.json", "{oops")
    found = check(owner, "gemini")
    assert not found.configured
    assert str(path) in found.problem
    assert "line 1" in found.problem


@pytest.mark.parametrize(
    ("name", "file", "content", "key"),
    [
        ("claude", ".claude/settings.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n", "features.hooks"),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}, "hooksConfig.enabled"),
    ],
)
def test_switched_off_hooks_are_a_problem(owner, name, file, content, key):
    owner.save(file, content)
    install(owner, name)
    assert key in check(owner, name).problem


def test_doctor_tells_configured_from_heard_from_and_gives_the_next_step(owner, gateway):
    def finding():
        env = owner.env | {"GATEWAY_HOME": str(gateway.home.root)}
        report = run_command("doctor", "--json", env=env)
        [found] = [item for item in json.loads(report.stdout)["items"] if item["subject"] == "codex"]
        return found

    owner.gateway_home = gateway.home.root
    path = install(owner, "codex")
    silent = finding()
    assert "never heard from" in silent["detail"]
    assert "/hooks" in silent["next_step"]

    command = json.loads(path.read_bytes())["hooks"]["Stop"][0]["hooks"][0]["command"]
    subprocess.run(command, shell=True, input=b'{"hook_event_name": "Stop", "session_id": "s"}', check=True)
    until(gateway.client.sessions, "the hook's report")
    heard = finding()
    assert (heard["status"], heard["next_step"]) == ("ok", None)
