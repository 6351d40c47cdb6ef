"""What sessions say reaches the owner and nobody else. Marked texts are planted, and looked for everywhere."""

import json
import re
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from gateway.demo.scratch import GATEWAY
from gateway.mqtt.broker import GATEWAY_LOGIN
from hil.bench.waiting import until
from tests.gateway.hook.payloads import output_of, run_hook, start_hook
from tests.gateway.mcp.conftest import connect, http  # noqa: F401
from tests.gateway.nodes.running import online_board
from tests.gateway.test_ask_secrets import token_of
from tests.gateway.workers.conftest import cluster_in
from tests.support.home_files import files_holding

MARK = "zebra"
SETTINGS = "home_assistant.enabled = true\ndashboard.wall = true\ndashboard.wall_port = 0\n"
JOB_TOOL = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": f"{MARK} in a job"}}
PLAN = {"tool_name": "ExitPlanMode", "tool_input": {"plan": f"# A heading\n\n{MARK} plan"}}


def event(name, session, **fields):
    return {"hook_event_name": name, "session_id": session, **fields}


def plant(machine):
    machine.client.report("claude", "resting", "idle", title=f"{MARK} title")
    for payload in (
        event("UserPromptSubmit", "resting", prompt=f"{MARK} prompt"),
        event("Stop", "resting", last_assistant_message=f"{MARK} message\n\nWhich {MARK} should I use?"),
        event("PreToolUse", "busy", tool_name="Bash", tool_input={"command": f"{MARK} activity"}),
    ):
        run_hook(machine.home.root, "claude", payload)


@contextmanager
def all_of_mqtt(gateway):
    heard, client = [], Client(CallbackAPIVersion.VERSION2)
    client.username_pw_set(GATEWAY_LOGIN, gateway.home.secret(gateway.home.broker / "gateway-password"))
    client.on_message = lambda _, __, message: heard.append((message.topic, message.payload.decode("latin-1")))
    client.on_connect = lambda *_: client.subscribe([("andon/#", 0), ("homeassistant/#", 0)])
    client.connect("127.0.0.1", gateway.runtime["mqtt_port"])
    client.loop_start()
    try:
        until(lambda: heard, "what the broker retains")
        yield heard
    finally:
        client.disconnect()
        client.loop_stop()


@contextmanager
def callbacks():
    bodies = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", bodies
        finally:
            server.shutdown()


def all_that_it_reads(port, token, targets):
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=60) as client:
        return "\n".join(client.get(target).text for target in targets)


def targets_in(gateway):
    """Every GET of the API but the endless ones, with each id that there is."""
    owner = gateway.client
    ids = {"sessions": owner.sessions(), "asks": owner.asks(), "jobs": owner.jobs(), "nodes": owner.nodes()}
    paths = [path for path, methods in owner.request("GET", "/openapi.json")["paths"].items() if "get" in methods]
    for path in set(paths) - {"/v1/events"}:
        items = ids.get(path.split("/")[2], []) if "{" in path else [{"id": ""}]
        yield from (re.sub(r"{\w+}", item["id"], path) for item in items)


def events_until_now(gateway):
    gateway.client.report("claude", "last", "idle")
    with closing(gateway.client.events(after=0)) as events:
        for each in events:
            yield each
            if each["data"].get("session") == "last":
                return


@pytest.mark.slow
def test_only_the_owner_gets_what_sessions_say(tmp_path, http):  # noqa: F811
    (tmp_path / "event").write_text(json.dumps(JOB_TOOL))
    command = ["sh", "-c", '"$@" <"$0"; echo finished', str(tmp_path / "event"), *GATEWAY, "hook", "claude"]
    settings = f'{SETTINGS}[agents.hooked]\ndriver = "command"\ncommand = {json.dumps(command)}\ncontext = false'
    with cluster_in(tmp_path.resolve(), settings) as cluster, callbacks() as (url, bodies):
        gateway, owner, laptop = cluster.gateway, cluster.client, cluster.add("laptop")
        with all_of_mqtt(gateway) as mqtt, online_board(gateway, tmp_path / "flash"):
            job = cluster.ended(owner.submit("Go", agent="hooked", cwd=str(laptop.work), callback=url))
            assert job["state"] == "done"
            assert files_holding(gateway.home, f"{MARK} in a job")
            plant(gateway)
            plant(laptop)
            for host in ("server", "laptop"):
                cluster.session(host=host, title=f"{MARK} title", question=f"Which {MARK} should I use?")
                cluster.session(host=host, activity=f"Bash: {MARK} activity")
            until(lambda: "has a question" in str(mqtt) and "texts_changed" in str(mqtt) and bodies, "the listeners")
            found = {"MQTT, Home Assistant and frames": str(mqtt), "callbacks": str(bodies)}

            # From here on the node shows the plan, as the owner's own screen.
            held = start_hook(laptop.home.root, "claude", event("PermissionRequest", "planning", **PLAN))
            [plan] = until(owner.asks, "the plan")
            until(lambda: MARK in str(owner.request("GET", "/v1/faces")), "the plan on the node")
            targets, ports = [*targets_in(gateway), "/metrics"], gateway.runtime
            owners, read = gateway.home.secret(gateway.home.owner_token), token_of(gateway, "read")
            seen = all_that_it_reads(ports["api_port"], owners, targets)
            assert all(f"{MARK} {text}" in seen for text in ("title", "prompt", "message", "activity", "plan"))
            found |= {
                "a read token": all_that_it_reads(ports["api_port"], read, targets),
                "the wall": all_that_it_reads(ports["wall_port"], read, targets),
                "the hooks": all_that_it_reads(
                    ports["api_port"], gateway.home.secret(gateway.home.agent_token), targets
                ),
                "the owner's monitoring": all_that_it_reads(ports["api_port"], owners, ["/metrics", "/v1/timeline"]),
                "a worker's hooks": all_that_it_reads(
                    laptop.runtime["api_port"], laptop.home.secret(laptop.home.agent_token), targets
                ),
                "a worker that was not invited as the owner's": str(laptop.client.sessions() + laptop.client.asks()),
            }
            assert all("resting" in text for name, text in found.items() if name != "callbacks")

            tools = http(gateway, owners, "?as=alice")
            tools.call("join_team", team="shop", name="alice")
            readers = [name for name, tool in tools.tools().items() if not tool.input_schema.get("required")]
            assert {"agent_status", "list_team"} <= set(readers)
            found["MCP"] = str([tools.start(name).result(120) for name in readers])
            found["the team"] = gateway.run("team", "list", "shop", "--json").stdout
            assert "alice" in found["the team"]

            owner.answer(plan["id"], "allow")
            assert json.loads(output_of(held))["hookSpecificOutput"]["decision"]["behavior"] == "allow"
            found["events"] = str([*events_until_now(gateway)])
            found["MQTT beside the node"] = str([each for each in mqtt if not each[0].startswith("andon/nodes/")])

        assert [name for name, text in found.items() if MARK in text] == []
        for machine in (gateway, laptop):
            assert MARK not in machine.log.read_text()
            assert set(files_holding(machine.home, MARK)) <= {"state.db", "state.db-wal"}
