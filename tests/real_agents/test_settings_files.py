"""The real CLIs load the files that `gateway setup` has edited, and none of those that it refuses."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.gateway.agents.setup import spellings
from tests.gateway.agents.setup.spellings import CLAUDE, CLI_OF, CODEX_HOOKS, GEMINI, OPENCODE
from tests.real_agents.test_command_lines import output
from tests.real_agents.test_mcp import add_mcp, use_tool
from tests.real_agents.workstation import PATIENCE_S

LIST_HOOKS = [
    {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
    {"method": "initialized"},
    {"id": 2, "method": "hooks/list", "params": {}},
]


def listed(desk, name):
    """What the CLI says it has loaded from this file. An error that quotes the file counts for nothing."""
    if name == CLAUDE:
        output(desk, "claude", "--init-only")
        has_reported = any(desk.gateway.home.root.glob("spool/*"))
        return "mine" * (desk.project / "mine").exists() + " andon" * has_reported
    if name == CODEX_HOOKS:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(["codex", "app-server"], env=desk.env, cwd=desk.project, **pipes) as server:
            print(*map(json.dumps, LIST_HOOKS), sep="\n", file=server.stdin, flush=True)
            reply = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
        return " ".join(hook["command"] for hook in reply["result"]["data"][0]["hooks"])
    said = output(desk, *(("opencode", "debug", "config") if name == OPENCODE else (CLI_OF[name], "mcp", "list")))
    return "" if "is not valid JSON" in said else said


@pytest.mark.parametrize(("name", "content"), spellings.ACCEPTED + spellings.RECODED)
def test_a_cli_loads_each_spelling_that_setup_takes_once_setup_has_edited_it(offline_desk, name, content):
    desk = offline_desk(CLI_OF[name])
    desk.env["SNAPSHOT"] = "false"
    path = Path(desk.env["HOME"], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    desk.add_mcp()
    said = listed(desk, name)
    assert "mine" in said
    assert "andon" in said or "gateway hook" in said


@pytest.mark.parametrize(("name", "content"), [case[:2] for case in spellings.REFUSED])
def test_a_cli_does_not_load_a_spelling_that_setup_refuses(offline_desk, name, content):
    desk = offline_desk(CLI_OF[name])
    path = Path(desk.env["HOME"], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    assert "mine" not in listed(desk, name)


@pytest.mark.parametrize(
    ("name", "saved_as", "end"),
    [(GEMINI, GEMINI, "\n"), (OPENCODE, OPENCODE, ",\n"), (OPENCODE, f"{OPENCODE}c", ",\n")],
)
def test_a_cli_with_comments_in_its_settings_reports_and_asks_its_owner(offline_desk, gateway, name, saved_as, end):
    desk = offline_desk(CLI_OF[name], gateway)
    plain, path = Path(desk.env["HOME"], name), Path(desk.env["HOME"], saved_as)
    members = json.dumps(json.loads(plain.read_bytes()), indent=4)[1:-2]
    plain.unlink()
    path.write_bytes(f"// Mine.\n{{ /* all of it */{members}{end}    // The end.\n}}\n".replace("\n", "\r\n").encode())
    add_mcp(desk)
    assert all(comment in path.read_text() for comment in ("// Mine.", "/* all of it */", "// The end.", '"andon"'))

    desk.model.may_answer.clear()
    run = use_tool(desk, "ask_owner", question="Which currency?")
    desk.session(agent=desk.cli, state="working")  # which only a hook can have said
    desk.model.may_answer.set()
    question = desk.ask()
    gateway.client.answer(question["id"], text="Zloty")
    assert run.wait(PATIENCE_S) == 0
    assert "Zloty" in desk.model.tool_results[-1]
