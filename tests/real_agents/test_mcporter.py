"""mcporter, with which hexswarm's scripts call their servers, lists and calls Andon's."""

import json
import os
import subprocess

import pytest

from gateway.demo.scratch import GATEWAY
from gateway.system.programs import fetch
from tests.real_agents.install import MCPORTER, MCPORTER_FOLDER, NODE, is_installed

HEXSWARM_TOOLS = {
    *("agent_info", "agent_status", "submit_task", "task_status", "task_result", "cancel_task"),
    *("agent_resources", "agent_memory", "agent_performance", "check_notifications"),
}


@pytest.fixture
def gateway(start_gateway):
    return start_gateway('[agents.echo]\ndriver = "command"\ncommand = ["cat"]')


@pytest.fixture(params=["stdio", "http"])
def mcporter(request, gateway, tmp_path):
    assert is_installed(MCPORTER_FOLDER), "mcporter is not installed; run `make test-agents`"
    home = gateway.home
    servers = {
        "stdio": {"command": GATEWAY[0], "args": [*GATEWAY[1:], "mcp", "--agent", "echo", "--home", str(home.root)]},
        "http": {
            "baseUrl": f"{gateway.client.url}/mcp?agent=echo",
            "headers": {"Authorization": f"Bearer {home.secret(home.owner_token)}"},
        },
    }
    config = tmp_path / "mcporter.json"
    config.write_text(json.dumps({"mcpServers": {"codex": servers[request.param]}, "imports": []}))
    env = {"HOME": str(tmp_path), "PATH": os.pathsep.join([str(fetch(NODE).parent), os.defpath])}

    def run(*arguments, exit_code=0):
        command = [MCPORTER, "--config", config, *arguments, "--timeout", "120000"]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == exit_code, done.stdout + done.stderr
        return json.loads(done.stdout)

    return run


def test_it_lists_the_tools_and_shares_a_lesson(mcporter):
    assert {tool["name"] for tool in mcporter("list", "codex", "--json")["tools"]} > HEXSWARM_TOOLS

    lesson = "Run the migrations before the tests"
    sharing = ["action=share_lesson", "agent_name=hex", "domain=sql", f"lesson={lesson}", "context=404"]
    shared = mcporter("call", "codex.agent_memory", *sharing)
    [found] = mcporter("call", "codex.agent_memory", "action=search_lessons", "query=migration", "limit=5")["lessons"]
    assert (found["id"], found["lesson"], found["context"]) == (shared["lesson_id"], lesson, "404")
    assert "lesson: " in mcporter("call", "codex.agent_memory", "action=share_lesson", exit_code=1)["error"]


def test_it_submits_a_task_and_follows_it(mcporter):
    task = mcporter("call", "codex.submit_task", "type=code", "description=Fix the cart", "timeout_seconds=60")
    assert (task["status"], task["result"]) == ("completed", "Fix the cart")
    assert mcporter("call", "codex.task_result", f"task_id={task['task_id']}")["summary"] == "Fix the cart"
    notices = mcporter("call", "codex.check_notifications", "acknowledge=true")
    assert [notice["task_id"] for notice in notices["notifications"]] == [task["task_id"]]
    stats = mcporter("call", "codex.agent_performance", "action=get_stats", "agent_name=echo")["stats"]
    assert [(score["type"], score["successes"]) for score in stats] == [("code", 1)]
