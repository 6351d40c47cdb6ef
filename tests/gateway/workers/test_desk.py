"""A worker's sessions, asks, messages and memory are those of the one desk."""

import json
import subprocess

import httpx
import pytest

from gateway.client import Conflict
from hil.bench.waiting import until
from tests.gateway.workers.conftest import PATIENCE_S, cluster_in, data
from tests.repositories import repository

pytestmark = pytest.mark.slow


def payload(folder, session, event, **fields):
    return json.dumps({"session_id": session, "cwd": str(folder), "hook_event_name": event, **fields})


def open_ask(pair, text):
    return until(lambda: next((ask for ask in pair.client.asks() if ask["text"] == text), None), "the ask to arrive")


def request_permission(pair, session, command):
    hook = pair.laptop.spawn("hook", "claude")
    asking = payload(pair.laptop.work, session, "PermissionRequest", tool_name="Bash", tool_input={"command": command})
    hook.stdin.write(asking)
    hook.stdin.close()
    return hook


def test_a_hook_on_the_worker_is_answered_at_the_desk_once(pair):
    with request_permission(pair, "asking", "rm -rf /") as hook:
        ask = open_ask(pair, "rm -rf /")
        assert (ask["host"], ask["risk"], ask["project"]) == ("laptop", "L4", "laptop:laptop-work")
        pair.session(host="laptop", session="asking", state="waiting")
        pair.client.answer(ask["id"], "deny", text="not today")
        decision = json.loads(hook.stdout.read())["hookSpecificOutput"]["decision"]
    assert (decision["behavior"], decision["message"]) == ("deny", "not today")
    with pytest.raises(Conflict, match="already denied"):
        pair.laptop.client.answer(ask["id"], "allow")
    pair.session(host="laptop", session="asking", state="working")


def test_an_ask_leaves_the_desk_when_its_hook_dies_on_the_worker(pair):
    with request_permission(pair, "dying", "make clean") as hook:
        ask = open_ask(pair, "make clean")
        hook.kill()
    ended = pair.client.get_ask(ask["id"], PATIENCE_S)
    assert (ended["state"], ended["reason"]) == ("withdrawn", "its hook ended without an answer")


def test_an_ask_names_the_workers_folder_and_the_desks_slot(pair):
    api = repository(pair.laptop.work / "api")
    pair.laptop.client.report("claude", "moving", "working", cwd=str(pair.laptop.work))
    pair.laptop.client.ask("claude", "moving", "Bash", "git clean -fdx", cwd=str(api))
    ask, session = open_ask(pair, "git clean -fdx"), pair.session(host="laptop", session="moving", state="waiting")
    pair.client.answer(ask["id"], "deny")
    place = [ask[name] for name in ("project", "folder", "branch", "began_in", "slot")]
    assert place == ["laptop:api", str(api), "main", str(pair.laptop.work), session["slot"]]


def test_the_largest_details_arrive_whole(pair):
    contents = [f"{number}" + "\x01\n" * 250_000 for number in range(5)]
    for content in contents:
        pair.laptop.client.ask("pi", "large", "write", f"write {content[0]}", detail=content, detail_kind="content")
    for content in contents:
        ask = open_ask(pair, f"write {content[0]}")
        pair.client.answer(ask["id"], "deny")
        assert (ask["detail_kind"], ask["detail"] == content) == ("content", True)


def test_many_long_asks_all_arrive(pair):
    texts = [f"{number} " + "仓" * 60_000 for number in range(12)]
    asked = [pair.laptop.client.ask("pi", "many", "question", text, kind="question") for text in texts]
    for text in texts:
        pair.client.answer(open_ask(pair, text)["id"], text=text[:4])
    assert [pair.laptop.client.get_ask(ask["id"], PATIENCE_S)["answer"] for ask in asked] == [t[:4] for t in texts]


def test_a_session_ends_with_its_process_on_the_worker_and_one_name_on_two_hosts_is_two_sessions(pair):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        pair.laptop.client.report("codex", "same", "working", pid=process.pid)
        pair.client.report("codex", "same", "done")
        there = pair.session(host="laptop", session="same", state="working")
        assert "runs on laptop" in pair.gateway.run("jump", str(there["slot"])).stderr
    pair.session(id=there["id"], state="offline", evidence=f"process {process.pid} is gone")
    assert pair.session(host="server", session="same", state="done")["slot"] != there["slot"]


def test_memory_commands_on_the_worker_use_the_gateways_memory(pair, tmp_path):
    entry = data(pair.laptop, "memory", "add", "Quokka builds need Java 17", "--kind", "lesson")
    assert [hit["id"] for hit in pair.client.search_memory("quokka")] == [entry["id"]]
    (lines := tmp_path / "in.jsonl").write_text(
        "".join(f'{{"text": "wombat {n}", "topic": "zoo"}}\n' for n in range(1500))
    )
    assert data(pair.laptop, "memory", "import", str(lines))["added"] == 1500
    for command in (["search", "wombat", "--limit", "3"], ["list", "--topic", "zoo"], ["show", entry["id"]]):
        assert data(pair.laptop, "memory", *command).keys() == data(pair.gateway, "memory", *command).keys()
    assert pair.laptop.run("memory", "export").stdout == pair.gateway.run("memory", "export").stdout != ""
    assert entry["id"] in data(pair.laptop, "memory", "context", "Fix the quokka builds")["entries"]
    data(pair.laptop, "memory", "forget", entry["id"])
    assert not pair.client.search_memory("quokka") and not pair.laptop.home.memory_db.exists()


def test_a_message_reaches_the_session_on_the_worker_and_not_one_in_the_same_path_on_the_gateway(pair):
    folder = pair.laptop.work
    data(pair.laptop, "team", "join", "shop", "bob", "--agent", "claude", cwd=folder)
    data(pair.gateway, "team", "join", "shop", "ada", cwd=folder)
    data(pair.gateway, "msg", "send", "bob", "The cart rounds down", cwd=folder)
    assert "cart" not in pair.gateway.run("hook", "claude", stdin=payload(folder, "here", "Stop")).stdout
    stop = payload(folder, "there", "Stop")
    assert "The cart rounds down" in json.loads(pair.laptop.run("hook", "claude", stdin=stop).stdout)["reason"]
    assert pair.laptop.run("hook", "claude", stdin=stop).stdout == ""

    assert data(pair.laptop, "msg", "send", "ada", "Fixed", cwd=folder)["hop"] == 2
    history = data(pair.laptop, "msg", "history", cwd=folder)["items"]
    assert [(each["from"], each["state"]) for each in history] == [("ada", "read"), ("bob", "unread")]
    assert "is not in team shop" in pair.laptop.run("msg", "send", "eve", "Hello", cwd=folder).stderr


def test_a_message_from_the_worker_that_is_one_hop_too_many_is_held_and_says_so(tmp_path):
    with cluster_in(tmp_path.resolve(), "team.hop_budget = 1") as cluster:
        laptop, send = cluster.add("laptop"), ("msg", "send", "--team", "loop", "--force", "--as")
        first = data(laptop, *send, "ada", "bob", "Ping")
        stopped = laptop.run(*send, "bob", "ada", "Pong", "--reply-to", str(first["id"]))
        assert stopped.returncode == 1 and "is held, not delivered" in stopped.stderr
        assert [each["text"] for each in data(cluster.gateway, "msg", "held")["items"]] == ["Pong"]


def test_a_peer_on_the_worker_does_a_job_and_its_role_ends_with_its_process(pair):
    def holder():
        return next(each["holder"] for each in pair.client.items("/v1/members", team="crew"))

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        data(pair.laptop, "team", "actas", "cy", "--team", "crew", "--pid", str(process.pid))
        assert "held by" in pair.gateway.run("team", "actas", "cy", "--team", "crew", "--pid", str(process.pid)).stderr
        job = pair.client.submit("Count the carts", peer="crew/cy")
        [task] = data(pair.laptop, "msg", "inbox", "--team", "crew", "--as", "cy", "--wait", "90")["items"]
        assert pair.laptop.run("jobs", "finish", task["job"], "Three").returncode == 0
        assert pair.ended(job)["result"] == "Three" and holder()
    until(lambda: not holder(), "the role to be free", PATIENCE_S)


def test_events_stream_through_the_worker_and_a_stranger_gets_nothing(pair):
    for event in pair.laptop.client.events(after=0):
        if event["type"] == "worker.changed" and event["data"]["state"] == "online":
            pair.client.report("pi", "live", "idle")
        if event["data"].get("session") == "live":
            break
    hooks = {"Authorization": f"Bearer {pair.laptop.home.agent_token.read_text().strip()}"}
    with httpx.Client(base_url=pair.laptop.client.url, trust_env=False, verify=False, timeout=PATIENCE_S) as http:
        assert http.get("/v1/sessions").status_code == http.post("/v1/reports", json={}).status_code == 401
        assert http.post("/v1/jobs", json={"prompt": "abc"}, headers=hooks).status_code == 403
        assert http.post("/worker/beat", headers=hooks).status_code == 403


def test_what_would_mean_something_else_on_a_worker_is_refused_there(pair):
    for command, cause in (
        (["incidents", "ack", "1"], "a worker's incidents show on no node"),
        (["node", "emulate", "node01"], "reaches only loopback"),
        (["worker", "revoke", "laptop"], "would never hear the answer"),
    ):
        assert cause in pair.laptop.run(*command).stderr
