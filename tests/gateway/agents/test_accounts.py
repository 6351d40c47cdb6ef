"""Which configured agents share a login with each other, and with the owner's terminals."""

import pytest

from gateway.agents.accounts import accounts_of
from host.desk.usage.accounts import Account
from host.jobs.agents import AgentSettings


@pytest.fixture(autouse=True)
def usual_folders(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(variable, raising=False)


def account(name="second", **table):
    return accounts_of({name: AgentSettings(**table)}, "desk")[name]


@pytest.mark.parametrize(
    ("cli", "table"),
    [
        ("claude", {"driver": "claude", "model": "opus", "permissions": "edit"}),
        ("claude", {"driver": "claude", "command": ["/opt/bin/claude", "--add-dir", "/data"]}),
        ("claude", {"driver": "claude", "env": {"MAX_THINKING_TOKENS": "9000", "NO_COLOR": "1"}}),
        ("codex", {"driver": "codex", "command": ["codex", "-c", 'model_reasoning_effort="high"']}),
        ("opencode", {"driver": "opencode"}),
        ("gemini", {"driver": "acp", "command": ["/usr/bin/gemini", "--acp"]}),
        ("codex", {"driver": "acp", "command": ["codex-acp"]}),
        ("claude", {"driver": "acp", "command": ["claude-agent-acp"]}),
    ],
)
def test_the_cli_itself_draws_on_the_terminals_account(cli, table):
    assert account(**table) == Account("desk", cli)


@pytest.mark.parametrize(
    "table",
    [
        {"driver": "claude", "env": {"ANTHROPIC_API_KEY": "k"}},
        {"driver": "claude", "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}},
        {"driver": "claude", "env": {"CLAUDE_CODE_USE_BEDROCK": "1"}},
        {"driver": "claude", "env": {"HOME": "/home/other"}},
        {"driver": "claude", "command": ["claude", "--settings=/etc/other.json"]},
        {"driver": "claude", "command": ["/home/me/bin/claude.sh"]},
        {"driver": "claude", "command": ["ssh", "box", "claude"]},
        {"driver": "codex", "command": ["codex", "--profile", "azure"]},
        {"driver": "codex", "command": ["codex", "-p", "azure"], "env": {"CODEX_HOME": "/work"}},
        {"driver": "codex", "command": ["codex", "--oss"]},
        {"driver": "codex", "command": ["codex", "-c", 'model_provider="azure"']},
        {"driver": "acp", "command": ["gemini", "--acp"], "env": {"GEMINI_API_KEY": "k"}},
        {"driver": "acp", "command": ["goose", "acp"]},
        {"driver": "acp", "command": ["hermes", "acp"]},
        {"driver": "command", "command": ["claude", "-p"]},
    ],
)
def test_what_may_log_in_elsewhere_has_an_account_of_its_own(table):
    assert account(**table) == Account("desk", "second")


def test_the_cli_s_folder_tells_two_accounts_apart_however_it_is_spelled(tmp_path):
    (work := tmp_path.resolve() / "work").mkdir()
    (tmp_path / "link").symlink_to(work)
    for folder in (work, f"{work}/", tmp_path / "link"):
        assert account(driver="codex", env={"CODEX_HOME": str(folder)}) == Account("desk", "codex", str(work))
    assert account(driver="codex", env={"CODEX_HOME": str(tmp_path / ".codex")}) == Account("desk", "codex")


def test_an_agent_named_after_its_cli_is_the_owner_s_own_even_through_a_script():
    assert account("claude", driver="claude", command=["/home/me/bin/start"]) == Account("desk", "claude")
