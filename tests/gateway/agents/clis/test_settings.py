"""An agent's table, and the call that a driver makes of it."""

import os
import re
from pathlib import Path

import pytest
from pydantic import ValidationError

from gateway.agents.for_desk import agent_paths
from gateway.demo.scratch import ScratchGateway
from host.jobs import drivers
from host.jobs.agents import AgentSettings
from host.jobs.drivers import Call
from host.jobs.drivers.gate import is_permitted
from tests.gateway.agents.clis.runs import CLIS

MANUAL = Path(__file__).parents[4] / "docs/drivers.md"


def plan(driver, prompt="hello", resume=None, **settings):
    agent = AgentSettings(driver=driver, **settings)
    call = Call(agent, prompt, "/project", Path("/nowhere"), resume, ["gateway", "hook"], "/home", 60)
    return drivers.load(driver).plan(call)


@pytest.mark.parametrize("cli", CLIS)
def test_the_command_defaults_to_the_cli_and_is_only_added_to(cli):
    assert plan(cli).command[0] == cli
    command = plan(cli, command=["/opt/cli", "--mine"], model="big", resume={"session": "abc"}).command
    assert command[:2] == ["/opt/cli", "--mine"]
    assert command[command.index("--model") + 1] == "big"
    assert any(word.endswith("abc") for word in command)


@pytest.mark.parametrize("cli", CLIS)
def test_the_prompt_goes_on_stdin_alone_and_a_restart_plans_the_same(cli):
    planned = plan(cli, "secret plan")
    assert planned.stdin == "secret plan" and "secret" not in str([planned.command, planned.env])
    assert planned == plan(cli, "secret plan")


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"driver": "acp"}, "command"),
        ({"driver": "claud"}, "use one of"),
        ({"driver": "claude", "permissions": "yolo"}, "'ask', 'edit', 'all' or 'own'"),
        ({"driver": "claude", "model": "--yolo"}, "model"),
        ({"driver": "command", "command": ["cat"], "permissions": "edit"}, "put your flags in `command`"),
        ({"driver": "opencode", "env": {"OPENCODE_CONFIG_CONTENT": "{}"}}, "OPENCODE_CONFIG names"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused(table, complaint):
    with pytest.raises(ValidationError, match=complaint):
        AgentSettings(**table)


@pytest.mark.parametrize(
    "command",
    [
        ["sh"],
        ["/bin/bash", "-euo", "pipefail"],
        ["bash", "-s", "input.txt"],
        ["sh", "-e"],
        ["python3.12", "-u", "-"],
        ["node"],
        ["env", "A=1", "zsh"],
        ["docker", "exec", "-i", "box", "sh"],
        ["ssh", "build"],
        ["sh", "-c", 'eval "$(cat)"'],
        ["sh", "-c", "$(cat)"],
        ["sh", "-c", "cd /srv && bash"],
        ["bash", "-lc", "tee log | sh"],
        ["python", "-c", "exec(input())"],
    ],
)
def test_memory_is_kept_from_a_program_that_would_run_it(command):
    assert not AgentSettings(driver="command", command=command).takes_context
    assert AgentSettings(driver="command", command=command, context=True).takes_context


@pytest.mark.parametrize(
    "command",
    [["cat"], ["llm", "-s", "Be brief"], ["python", "agent.py", "-"], ["sh", "-c", "cat"], ["python", "-m", "bot"]],
)
def test_any_other_program_gets_it(command):
    assert AgentSettings(driver="command", command=command).takes_context
    assert not AgentSettings(driver="command", command=command, context=False).takes_context


def test_edit_permits_only_the_project_s_visible_files(tmp_path):
    project = tmp_path / ".worktrees/project"
    project.mkdir(parents=True)
    (project / "link").symlink_to(tmp_path)
    (project / "settings").symlink_to("opencode.json")

    def permits(*paths, kind="edit", permissions="edit"):
        call = {"kind": kind, "locations": [{"path": path} for path in paths]}
        return is_permitted(call, permissions, str(project), agent_paths(tmp_path).settings)

    assert permits("src/new.py", str(project / "README"))
    for path in ("../other", "/etc/hosts", "link/file", "~/file", "@/etc/hosts", ".git/hooks/pre-commit"):
        assert not permits("fine.py", path), path
    assert not any(map(permits, ("opencode.json", "web/OpenCode.jsonc", "settings")))
    assert permits("opencode.json.md", "settings.json")
    assert not permits() and not permits("a.py", kind="execute") and not permits("a.py", permissions="ask")


@pytest.mark.slow
@pytest.mark.gateway_process
def test_a_package_adds_the_manual_s_driver_by_its_entry_point(tmp_path):
    site = tmp_path / "site"
    (site / "shout-1.0.dist-info").mkdir(parents=True)
    (site / "shout-1.0.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: shout\nVersion: 1.0\n")
    (site / "shout-1.0.dist-info/entry_points.txt").write_text("[andon.drivers]\nshout = shout:Shout\n")
    (site / "shout.py").write_text(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1])
    gateway = ScratchGateway(tmp_path / "home", '[agents.loud]\ndriver = "shout"\ncontext = false')
    gateway.environment |= {"PYTHONPATH": os.fspath(site)}
    with gateway:
        job = gateway.client.run("hello", agent="loud")
    assert (job["state"], job["result"]) == ("done", "HELLO")
