"""What schemathesis cannot generate: things that exist, awkward values, and harmless values for fields that do harm."""

import json
import os
import re
from urllib.parse import quote

from hil.bench.waiting import until
from host.watchdog.incident_log import IncidentLog

CONFIG = """
[agents.echo]
driver = "command"
command = ["cat"]

[routes.greeting]
source = "cron"
cron = "0 3 1 1 *"
action = "remember"
template = "a year has passed"
"""
SKILL = "---\nname: greeting\ndescription: Says hello.\n---\nSay hello.\n"
FOLDERS = ("cwd", "default_cwd", "tmux_socket", "expect", "paths")
# What SQLite, file systems, clocks and encoders choke on. Random generation seldom finds it.
AWKWARD = {"integer": [2**63, -(2**63) - 1], "number": [1e308, 5e-324], "string": ["\ud800", "a\0b", "x" * 5000]}


def visit_routes(call, gateway, telegram):
    """Leaves an item in each list, so that their shapes are checked too. Returns values for parameters, by name."""
    incident_log = IncidentLog(gateway.home.incidents, "desk")
    (incident := incident_log.begin("disk", "DOWN", "no room", 1)).note(1, "opened", "no room")
    incident_log.save(incident)
    until(lambda: call("GET /v1/incidents")["items"])
    call("POST /v1/incidents/{number}/ack", number=1)
    call("GET /v1/incidents/{number}", number=1)
    call("POST /v1/workers", {"name": "greeting"})
    (skill := gateway.home.skills / "greeting").mkdir(parents=True)
    (skill / "SKILL.md").write_text(SKILL)
    work = {"agent": "echo", "cwd": str(gateway.home.root.parent / "work")}
    job = call("POST /v1/jobs", {"prompt": "hello", "expect": ["absent"], "gate_retries": 0, **work})["id"]
    call("GET /v1/jobs/{job_id}", job_id=job, wait=100)
    call("POST /v1/jobs/{job_id}/reply", {"text": "again"}, job_id=job)
    call("POST /v1/chat/completions", {"model": "echo", "messages": [{"role": "user", "content": "hello"}]})
    goal = call("POST /v1/goals", {"objective": "greet", "budget": {"turns": 1}, **work})["id"]
    call("GET /v1/goals/{goal_id}", goal_id=goal, wait=100)
    call("PUT /v1/switches/{switch}", {"active": True}, switch="dispatch_paused")
    call("POST /v1/jobs/{job_id}/cancel", job_id=call("POST /v1/jobs", {"prompt": "wait", **work})["id"])
    call("POST /v1/goals/{goal_id}/pause", goal_id=call("POST /v1/goals", {"objective": "wait", **work})["id"])
    call("PUT /v1/switches/{switch}", {"active": False}, switch="dispatch_paused")
    call("GET /v1/kernels")
    call("DELETE /v1/kernels/{session}", session="default")
    call("POST /v1/routing", {"prompt": "review this"})

    call("POST /v1/routes/{name}/test", {"run": True}, name="greeting")
    delivery = call("GET /v1/deliveries")["items"][0]["id"]
    call("POST /v1/deliveries/{number}/replay", number=delivery)
    telegram.person("Eve").say("let me in")
    code = until(lambda: [person["code"] for person in call("GET /v1/chat/people")["items"] if person["code"]])[0]
    guest = call("POST /v1/chat/people", {"code": code})
    call("DELETE /v1/chat/people/{channel}/{sender}", channel="telegram", sender=guest["sender"])

    session = {"agent": "a", "session": "s"}
    call("POST /v1/reports", session | {"state": "working"})
    asks = [call("POST /v1/asks", session | {"tool": "Bash", "text": text})["id"] for text in ("ls", "pwd", "id")]
    call("POST /v1/asks/{ask_id}/answer", {"decision": "allow"}, ask_id=asks[0])
    call("POST /v1/asks/{ask_id}/release", ask_id=asks[1])
    node = call("POST /v1/nodes", {"kind": "node01"})["id"]
    call("POST /v1/tokens", {"name": "greeting"})

    entry = call("POST /v1/memory", {"text": "hello is a greeting"})["id"]
    call("GET /v1/memory/search", q="hello")
    call("POST /v1/memory/projects", {"project": "shop", "project_id": "laptop:/shop"})
    call("POST /v1/memory/untrusted-readers", {"job": job})
    call("GET /v1/skills/{name}/file", name="greeting", path="SKILL.md")
    for name in ("greeting", "ann", "bob"):
        call("POST /v1/teams/{team}/members", {"name": name}, team="crew")
    call("POST /v1/teams/{team}/messages", {"from": "ann", "to": "bob", "text": "hello"}, team="crew")
    receipt = call("POST /v1/teams/{team}/members/{name}/inbox", team="crew", name="bob")["receipt"]
    call("POST /v1/handovers/{receipt}/ack", receipt=receipt)
    ids = {"job_id": job, "goal_id": goal, "ask_id": asks[2], "node_id": node, "entry_id": entry}
    return ids | {
        "agent": "echo",
        "host": None,
        "model": "echo",
        "team": "crew",
        "name": "greeting",
        "from": "ann",
        "to": "bob",
    }


def awkward(case):
    """Copies of the case, each with one field that has an awkward value of the right type."""
    operation = case.operation.definition.raw
    fields = [(each["in"], each["name"], each["schema"]) for each in operation.get("parameters", ())]
    body = json.dumps(operation.get("requestBody", ""))
    if isinstance(case.body, dict) and (model := re.search(r"#/components/schemas/(\w+)", body)):
        properties = case.operation.schema.raw_schema["components"]["schemas"][model[1]]["properties"]
        fields += [("body", name, schema) for name, schema in properties.items()]
    for place, name, schema in fields:
        types = re.findall(r'"type": "(\w+)"', json.dumps(schema))
        for value in [value for kind in dict.fromkeys(types) for value in AWKWARD.get(kind, ())]:
            parts = {"path_parameters": dict(case.path_parameters or {}), "query": dict(case.query or {})}
            if place == "body":
                parts["body"] = case.body | {name: [value] if "array" in types else value}
            elif place == "header" or value == "\ud800":  # no URL can hold it
                continue
            elif place == "path":
                parts["path_parameters"][name] = quote(str(value))
            else:
                parts["query"][name] = value
            yield case.operation.Case(**{"body": case.body, "media_type": case.media_type} | parts)


def tame(case, gateway, existing):
    """Values of the wrong type stay, since the gateway must refuse them."""
    work = gateway.home.root.parent / "work"
    harmless = {
        "gates": "",
        "code": "1 + 1",
        "bind": "127.0.0.1",
        "port": 0,
        "callback": f"http://127.0.0.1:{gateway.runtime['webhook_port']}/webhooks/none",
    }

    def replaced(name, value):
        if isinstance(value, dict):
            return {key: replaced(key, item) for key, item in value.items()}
        if name == "gates" and isinstance(value, list):
            return []
        if isinstance(value, list):
            return [replaced(name, item) for item in value]
        if value is None:
            return None
        if name in ("wait", "worktree", "active"):  # with dispatch paused, a chat would never end
            return 0
        if name in ("pid", "reporter_pid"):
            return os.getpid()
        if name in FOLDERS and isinstance(value, str):
            return str(work) if existing else f"{work}/{value.replace('..', '')}"
        return (existing | harmless).get(name, value)

    for part in ("path_parameters", "query", "body"):
        setattr(case, part, replaced(part, getattr(case, part)))
    return case
