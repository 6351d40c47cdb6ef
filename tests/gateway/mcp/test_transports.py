import json
import re
import subprocess

import httpx
import pytest

from gateway.demo.scratch import GATEWAY

pytestmark = pytest.mark.heavy

HEXSWARM = {
    "agent_info": "",
    "agent_status": "",
    "submit_task": "type description files context constraints output_format priority callback timeout_seconds auth",
    "task_status": "task_id",
    "task_result": "task_id",
    "cancel_task": "task_id reason",
    "agent_resources": "",
    "agent_memory": "action agent_name event_type summary details subject predicate object topic limit from_agent"
    " to_agent task_id reason domain lesson context query",
    "agent_performance": "action agent_name task_type success duration_seconds tokens_used available_agents",
    "check_notifications": "agent_name acknowledge",
}
LISTING = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def post(gateway, token, body=LISTING, **headers):
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream", **headers}
    return httpx.post(
        f"{gateway.client.url}/mcp", json=body, headers=headers, timeout=120, trust_env=False, verify=False
    )


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_both_transports_serve_hexswarm_s_tools_with_their_arguments(gateway, stdio, http, mode):
    local, remote = stdio(gateway.home, mode=mode), http(gateway, mode=mode)
    tools = local.tools()
    assert remote.tools() == tools
    for name, arguments in HEXSWARM.items():
        assert set(arguments.split()) <= tools[name].input_schema["properties"].keys()
    assert all(tool.description and tool.output_schema for tool in tools.values())
    assert not any(word in json.dumps(tool.input_schema) for tool in tools.values() for word in ("anyOf", "$ref"))

    local.call("agent_memory", action="share_lesson", lesson="Round each line, not the sum")
    [lesson] = remote.call("agent_memory", action="get_lessons")["lessons"]
    assert lesson["lesson"] == "Round each line, not the sum"


def test_a_wrong_call_is_a_tool_error_that_names_the_argument(lone_home, stdio):
    agent = stdio(lone_home)
    assert "send_message" in agent.fails("answer_ask", id="1")["error"]
    for tool, arguments, named in [
        ("submit_task", {}, "description"),
        ("submit_task", {"description": " "}, "description"),
        ("submit_task", {"description": "x", "cwd": "/"}, "cwd"),
        ("submit_task", {"description": "x", "gates": ["true"]}, "gates"),
        ("submit_task", {"description": "x" * (2**20 + 1)}, "description"),
        ("agent_memory", {"action": "forget"}, "action"),
        ("agent_memory", {"action": "share_lesson", "lesson": ""}, "lesson"),
        ("agent_memory", {"action": "get_lessons", "limit": 51}, "limit"),
        ("ask_owner", {"question": " "}, "question"),
    ]:
        error = agent.fails(tool, **arguments)["error"]
        assert error.startswith(f"{named}: ")
        assert len(error) < 300
    assert "gateway serve" in agent.fails("submit_task", description="x")["error"]


@pytest.mark.slow
@pytest.mark.gateway_process
def test_http_needs_an_agent_s_token_and_loads_the_sdk_only_then(start_gateway, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    gateway = start_gateway()

    def has_the_sdk():
        return bool(re.search(r"\| +mcp(_types)?\b", gateway.log.read_text()))

    reader = gateway.client.request("POST", "/v1/tokens", {"name": "screen", "scope": "read"})["token"]
    token = gateway.home.secret(gateway.home.agent_token)
    assert post(gateway, "wrong").status_code == 401
    assert post(gateway, reader).status_code == 403
    assert post(gateway, token, Origin="https://example.invalid").status_code == 403
    assert not has_the_sdk()
    assert "submit_task" in post(gateway, token, Origin="http://localhost:3000").text
    assert has_the_sdk()
    assert post(gateway, token, {"not": "JSON-RPC"}).status_code == 400


@pytest.mark.slow
def test_stdio_outlives_a_bad_line_and_ends_with_its_input_even_in_a_wait(lone_home):
    def line(**message):
        return json.dumps({"jsonrpc": "2.0", **message}) + "\n"

    def call(number, tool, **arguments):
        return line(id=number, method="tools/call", params={"name": tool, "arguments": arguments})

    command = [*GATEWAY, "mcp", "--home", str(lone_home.root), "--as", "小明"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={"LC_ALL": "C"}) as server:

        def exchange(text, number):
            server.stdin.write(text.encode())
            server.stdin.flush()
            return next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == number)["result"]

        try:
            exchange(line(id=1, method="initialize", params=HELLO), 1)
            joining = (
                line(method="notifications/initialized") + "{oops\n" + call(2, "join_team", team="店", name="小明")
            )
            assert exchange(joining, 2)["structuredContent"]["name"] == "小明"
            exchange(call(3, "read_messages", wait_seconds=3600) + line(id=4, method="ping"), 4)
            server.stdin.close()
            assert server.wait(60) == 0
        finally:
            server.kill()
