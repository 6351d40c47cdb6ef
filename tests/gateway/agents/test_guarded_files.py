"""An agent that could edit its CLI's settings could take Andon's hooks out, or allow itself anything."""

import pytest

from gateway.agents.for_desk import agent_paths
from gateway.agents.registry import PROGRAMS
from host.desk.risk import RiskRules, rate

SETTINGS = ("L4", "changes an agent's hooks or permissions")


def rated(owner, action, path):
    rules, project = RiskRules(owner.gateway_home, owner.home, agent_paths(owner.home)), str(owner.home / "project")
    return rate(tool="tool", text="", action=action, paths=[str(path)], cwd=project, project_root=project, rules=rules)


@pytest.mark.parametrize("moved", [False, True], ids=["usual", "moved"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_every_settings_file_that_setup_writes_is_guarded(owner, monkeypatch, name, moved):
    if moved:
        variable, folder = PROGRAMS[name].home.variable, str(owner.home / "My Settings")
        owner.env[variable] = folder
        monkeypatch.setenv(variable, folder)
    owner.setup("--yes", "--only", name, mcp=True)
    written = [file for file in owner.files() if not file.endswith(("SKILL.md", ".andon-backup"))]
    assert written and all(file.startswith("My Settings/") == moved for file in written)
    assert {file: rated(owner, "edit", owner.home / file) for file in written} == dict.fromkeys(written, SETTINGS)


@pytest.mark.parametrize(
    "path",
    """.claude/settings.json .claude/settings.local.json .claude/hooks/a .claude.json .mcp.json .codex/hooks.json
    .codex/config.toml .codex/rules/a .gemini/settings.json .gemini/policies/a .copilot/hooks/a .copilot/config.json
    .github/hooks/a .pi/extensions/a .pi/settings.json .pi/mcp.json .pi/agent/a .opencode/plugin/a .opencode/plugins/a
    .config/opencode/a opencode.json opencode.jsonc""".split(),  # noqa: SIM905
)
def test_the_other_files_that_a_cli_obeys_are_guarded_at_home_and_in_a_project(owner, path):
    assert rated(owner, "edit", owner.home / path) == rated(owner, "edit", path) == SETTINGS
    assert rated(owner, "read", path).level == "L1"


@pytest.mark.parametrize("path", [".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json"])
def test_credentials_are_guarded_from_reading_too(owner, path):
    assert rated(owner, "read", owner.home / path) == ("L4", "touches stored credentials")


def test_a_moved_folder_keeps_its_credentials_guarded_and_guards_no_file_of_the_same_name(owner, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(owner.home / "work"))
    assert rated(owner, "read", owner.home / "work/auth.json").level == "L4"
    assert rated(owner, "edit", "work/auth.json").level == rated(owner, "edit", "config.toml").level == "L2"


@pytest.mark.parametrize("name", PROGRAMS)
def test_any_other_file_in_a_cli_s_project_folder_is_no_plain_edit(owner, name):
    assert rated(owner, "edit", f".{name}/notes.md") == ("L3", "edits git's or an agent's own files")
