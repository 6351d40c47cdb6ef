"""Jobs and hooks read a CLI's settings as that CLI does."""

from pathlib import Path

import pytest

from gateway.agents.clis.codex.hook import TRANSLATOR
from gateway.agents.clis.gemini.driver import GeminiDriver
from gateway.agents.translator import Ask
from host.jobs.agents import AgentSettings
from host.jobs.drivers.interface import Call


@pytest.mark.parametrize(("comment", "has_our_policy"), [("// ", True), ("", False)])
def test_only_policy_paths_that_gemini_sees_keep_andon_s_policy_from_a_job(owner, comment, has_our_policy):
    owner.save(".gemini/settings.json", f'{{\n  {comment}"policyPaths": ["/srv/policies"]\n}}')
    agent = AgentSettings(driver="gemini", command=["gemini"], env={"HOME": str(owner.home)})
    call = Call(agent, "go", str(owner.home), Path("/nowhere"), None, ["hook"], "/home", 0)
    assert ("--policy" in GeminiDriver().plan(call).command) == has_our_policy


@pytest.mark.parametrize(("reviewer", "is_asked"), [("user", True), ("auto_review", False)])
def test_codex_s_hook_finds_the_reviewer_in_toml_that_only_codex_s_version_allows(
    owner, monkeypatch, reviewer, is_asked
):
    path = owner.save(
        ".codex/config.toml", f'approvals_reviewer = "{reviewer}"\ntui = {{\n  notifications = true,\n}}\n'
    )
    monkeypatch.setenv("CODEX_HOME", str(path.parent))
    payload = {"tool_name": "Bash", "tool_input": {"command": "make"}, "cwd": str(owner.home)}
    assert isinstance(TRANSLATOR.translate("PermissionRequest", payload), Ask) == is_asked
