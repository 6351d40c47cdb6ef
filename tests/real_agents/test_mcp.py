"""The real CLIs use the MCP server that `gateway setup` gave them."""

import html
import json
from contextlib import ExitStack
from pathlib import Path

import pytest

from host.team.local_mail import LocalMail
from host.team.records import Seat
from tests.real_agents.conftest import trust_hooks
from tests.real_agents.model_server import ModelServer
from tests.real_agents.profiles import PROFILES
from tests.real_agents.workstation import PATIENCE_S, Workstation

TEXT = "The cart rounds 0.005 down"
# What each CLI calls a tool, and the flags with which it may be used when no person is there.
CLIENTS = {
    "claude": ("mcp__andon__{}", ["--allowedTools", "mcp__andon"]),
    "codex": ("mcp__andon/{}", []),
    "gemini": ("mcp_andon_{}", ["--allowed-mcp-server-names", "andon", "--approval-mode", "yolo"]),
    "pi": ("mcp__andon__{}", []),
    "opencode": ("andon_{}", []),
    "copilot": ("andon-{}", ["--allow-tool", "andon"]),
}


def add_mcp(desk):
    """The scripted model calls a tool in its first answer or never, so the CLI must wait for the server's start."""
    desk.add_mcp()
    patience_ms = str(PATIENCE_S * 1000)
    desk.env |= dict.fromkeys(("MCP_TIMEOUT", "MCP_CONNECT_TIMEOUT_MS", "CLAUDE_CODE_MCP_STARTUP_WAIT_MS"), patience_ms)
    desk.env["ENABLE_TOOL_SEARCH"] = "false"  # or Claude Code offers a tool only to a model that has searched for it
    if desk.cli == "codex":
        config = Path(desk.env["HOME"], ".codex/config.toml")
        config.write_text(config.read_text().replace("[mcp_servers.andon]", "[mcp_servers.andon]\nrequired = true"))


def join(desk, name):
    with LocalMail(desk.gateway.home.team_db) as mail:
        mail.join("shop", name, Seat(str(desk.project), desk.cli))


def history(desk):
    with LocalMail(desk.gateway.home.team_db) as mail:
        return [(message.sender, message.text, message.state) for message in mail.history("shop")]


def use_tool(desk, tool, **arguments):
    spelling, flags = CLIENTS[desk.cli]
    desk.model.call = spelling.format(tool), arguments
    if desk.cli == "pi":  # it waits only 10 s for a server, and offers its tools from the next request on

        def call_once_offered(sent, results):
            if any("not yet" not in result for result in results):
                return desk.model.text
            return (
                desk.model.call
                if f'"name": "{desk.model.call[0]}"' in sent
                else ("bash", {"command": "sleep 1; echo not yet"})
            )

        desk.model.script = call_once_offered
    return desk.start(*flags)


def test_claude_sends_a_message_that_codex_gets_at_the_end_of_its_turn(gateway, tmp_path):
    with ExitStack() as stack:

        def set_up(cli, name):
            (tmp_path / cli).mkdir()
            desk = stack.enter_context(Workstation(cli, tmp_path / cli, gateway, stack.enter_context(ModelServer())))
            add_mcp(desk)
            join(desk, name)
            return desk

        claude, codex = set_up("claude", "ada"), set_up("codex", "bob")
        trust_hooks(codex, tmp_path / "codex/.codex/config.toml")
        codex.model.may_answer.clear()
        turn = codex.start()
        codex.until(codex.model.asked.is_set, "Codex's turn to begin")

        assert use_tool(claude, "send_message", to="bob", text=TEXT).wait(PATIENCE_S) == 0
        assert history(claude) == [("ada", TEXT, "unread")], claude.model.tool_results
        assert not any(TEXT in request for request in codex.model.requests)

        codex.model.may_answer.set()
        assert turn.wait(PATIENCE_S) == 0
        told = html.unescape(codex.model.requests[-1])  # Codex passes a hook's words on inside an XML element
        assert "ada -> bob" in told and f"> {TEXT}" in told
        assert history(codex) == [("ada", TEXT, "read")]


@pytest.mark.parametrize("cli", CLIENTS)
def test_a_cli_asks_its_owner_and_its_model_gets_the_answer(workstation, cli):
    desk = workstation(cli)
    add_mcp(desk)
    run = use_tool(desk, "ask_owner", question="Which currency?")
    question = desk.until(lambda: desk.gateway.client.asks() or run.poll() is not None, "the question")
    assert question is not True, (desk.describe(), desk.model.tool_results)
    assert (question[0]["kind"], question[0]["text"]) == ("question", "Which currency?")
    desk.session(agent=cli, state="waiting")
    desk.gateway.client.answer(question[0]["id"], text="Zloty")
    assert run.wait(PATIENCE_S) == 0
    assert "Zloty" in desk.model.tool_results[-1]


@pytest.mark.parametrize("cli", PROFILES)
def test_a_cli_tells_its_model_of_the_skill(workstation, cli):
    desk = workstation(cli)
    add_mcp(desk)
    assert desk.run() == 0
    # Short of room for an unknown model, Codex lists its skills with no description.
    told = "andon/SKILL.md" if cli == "codex" else "Work with the other coding agents on this machine"
    assert any(told in request for request in desk.model.requests)


def test_a_codex_job_delegates_as_that_job_though_its_server_has_a_bare_environment(job_desk):
    desk = job_desk("codex", permissions="all")
    add_mcp(desk)
    desk.model.call = CLIENTS["codex"][0].format("submit_task"), {"description": "Go on", "agent": "worker"}
    first = desk.gateway.client.submit("Do the scripted task", agent="worker")
    assert desk.gateway.client.get_job(first["id"], wait_s=3 * PATIENCE_S)["state"] == "done"
    third, second, _ = desk.gateway.client.jobs()
    assert [(job["parent"], job["depth"]) for job in (second, third)] == [(first["id"], 1), (second["id"], 2)]
    assert "max_depth is 2" in json.dumps(desk.model.tool_results)
