"""While nothing can be written, every surface says that it does not know, and catches up when there is room."""

import json
import queue
import re
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pytest

from gateway.client import AndonError, Client, Unavailable
from gateway.demo.scratch import ScratchGateway
from gateway.nodes.boards.hardware import resolve
from gateway.nodes.emulator.board import EmulatedBoard
from hil.bench.waiting import PATIENCE_S, until
from hil.chat.telegram import TelegramStandIn
from hil.faults.clock import SteppedClock
from tests.gateway.hook.payloads import run_hook
from tests.gateway.nodes.running import node_of, online_board, until_online
from tests.gateway.nodes.test_home_assistant import ENABLED, listening
from tests.gateway.workers.conftest import cluster_in

QUESTION = {"tool_name": "AskUserQuestion", "tool_input": {}}


@pytest.fixture
def process():
    with subprocess.Popen(["sleep", "600"]) as sleeper:
        yield sleeper
        sleeper.kill()


def end(process):
    process.kill()
    process.wait()


@contextmanager
def full(disk, gateway):
    """SQLite writes on into what its log has taken already, so that room is used up too."""
    with disk.full():
        with suppress(Unavailable), Client(home=gateway.home) as client:
            for number in range(5000):
                client.request("PUT", "/v1/switches/dispatch_paused", {"active": number % 2 == 0})
            pytest.fail("the store never ran out of room")
        yield


def shows(gateway, **lights):
    def shown():
        return {each["session"]: each for each in gateway.client.sessions()}

    def matching():
        return (now := shown()) and {name: each["light"] for name, each in now.items()} == lights and now

    return until(matching, str(lights), seen=shown)


def hook(gateway, event, session="s", **fields):
    run_hook(gateway.home.root, "claude", {"hook_event_name": event, "session_id": session, **fields})


def stream(gateway):
    events, is_open = queue.SimpleQueue(), threading.Event()

    def read():
        with suppress(AndonError), Client(home=gateway.home) as client:
            for event in client.events(on_open=is_open.set):
                events.put(event)

    threading.Thread(target=read, daemon=True).start()
    assert is_open.wait(PATIENCE_S)
    return lambda kind: next(e for e in iter(lambda: events.get(timeout=PATIENCE_S), None) if e["type"] == kind)


def test_a_session_whose_process_died_is_stale_on_every_surface_until_there_is_room(
    disk, start_gateway, process, tmp_path
):
    gateway = start_gateway(ENABLED)
    gateway.client.report("claude", "s", "working", pid=process.pid)

    def frame():
        return gateway.client.request("GET", "/v1/faces")["items"][0]["lights"][:1]

    with online_board(gateway, tmp_path / "board"), listening(gateway) as home_assistant:
        next_event = stream(gateway)
        home_assistant.sees(desk_state="working")
        with full(disk, gateway):
            end(process)
            evidence = shows(gateway, s="stale")["s"]["evidence"]
            assert evidence == f"process {process.pid} is gone, but state.db cannot be written"
            assert evidence in " ".join(gateway.run("status").stdout.split())
            assert next_event("session.changed")["data"]["state"] == "stale"
            until(lambda: frame() == ["stale"], "the node's frame", seen=frame)
            home_assistant.sees(desk_state="stale")
            [lane] = gateway.client.request("GET", "/v1/timeline")["lanes"]
            assert lane["spans"][-1]["state"] == "stale"
            token = {"Authorization": f"Bearer {gateway.home.owner_token.read_text().strip()}"}
            metrics = httpx.get(f"http://127.0.0.1:{gateway.runtime['api_port']}/metrics", headers=token).text
            assert 'andon_sessions{state="stale"} 1.0' in metrics
        shows(gateway, s="offline")
        assert next_event("session.changed")["data"]["state"] == "offline"
        home_assistant.sees(desk_state="offline")
    assert "Traceback" not in gateway.log.read_text()


def test_what_a_session_says_meanwhile_is_kept_once_there_is_room(disk, start_gateway):
    gateway, message = start_gateway(), "Some words. " * 1000 + "\n\nWhich account should I use?"
    hook(gateway, "UserPromptSubmit", prompt="Deploy it")
    with full(disk, gateway):
        hook(gateway, "Stop", last_assistant_message=message)
        assert shows(gateway, s="stale")["s"]["title"] == "Deploy it"
    assert shows(gateway, s="waiting")["s"]["question"] == "Which account should I use?"
    assert [turn["text"] for turn in gateway.client.get_session(0)["turns"]] == ["Deploy it", message]


def test_the_mqtt_mirror_tells_of_it(disk, start_gateway, process):
    gateway, topic = start_gateway(), "andon/events/session/changed"
    with listening(gateway) as listener:

        def state():
            return topic in listener.topics and json.loads(listener.topics[topic])["data"]["state"]

        until(listener.client.is_connected)
        listener.client.subscribe(topic)
        details = map(str, range(10_000))
        until(
            lambda: gateway.client.report("claude", "s", "working", pid=process.pid, detail=next(details)) and state()
        )
        with full(disk, gateway):
            end(process)
            until(lambda: state() == "stale", "stale", seen=state)
        until(lambda: state() == "offline", "offline", seen=state)


def test_chat_answers_a_status_that_was_sent_meanwhile_with_no_old_state(disk, start_gateway, process):
    with TelegramStandIn() as telegram:
        gateway = start_gateway(telegram.config())
        gateway.client.report("claude", "shop", "working", pid=process.pid)
        telegram.owner.say("/status")
        telegram.owner.wait_for("working")
        with full(disk, gateway):
            end(process)
            shows(gateway, shop="stale")
            telegram.owner.say("/status")
        [_, answer] = until(lambda: telegram.owner.received[1:] and telegram.owner.received)
        assert re.search("stale|offline", answer.text)


def test_a_ttl_and_an_ask_end_on_a_full_disk_also_when_the_clock_is_set_back(disk, tmp_path):
    clock, gateway = SteppedClock(tmp_path / "clock"), ScratchGateway(disk.folder / "home")
    gateway.log, gateway.environment = tmp_path / "serve.log", clock.environment(gateway.environment)
    with gateway:
        gateway.client.report("script", "ttl", "working", ttl_s=600)
        gateway.client.report("script", "fine", "working", ttl_s=7200)
        ask = gateway.client.ask("script", "asker", "Bash", "make deploy", timeout_s=600)
        with full(disk, gateway):
            clock.step(-3600)
            clock.sleep(601)
            shows(gateway, ttl="stale", fine="working", asker="stale")
            assert gateway.client.asks() == []
            assert gateway.client.get_ask(ask["id"])["state"] == "expired"
            with pytest.raises(AndonError):
                gateway.client.answer(ask["id"], "allow")
        shows(gateway, ttl="stale", fine="working", asker="waiting")
        assert gateway.client.get_ask(ask["id"])["state"] == "expired"


def test_reports_that_could_not_be_recorded_show_as_not_known_and_then_as_they_were_made(disk, start_gateway):
    gateway = start_gateway()
    hook(gateway, "PermissionRequest", "asked", **QUESTION)
    hook(gateway, "UserPromptSubmit", "fails")
    gateway.client.report("script", "script", "working")
    shows(gateway, asked="waiting", fails="working", script="working")
    with full(disk, gateway):
        hook(gateway, "PostToolUse", "asked", **QUESTION)
        hook(gateway, "StopFailure", "fails", error="server_error")
        hook(gateway, "SessionEnd", "fails")
        hook(gateway, "Stop", "new")
        with pytest.raises(Unavailable):
            gateway.client.report("script", "script", "done")
        shown = shows(gateway, asked="stale", fails="stale", script="stale", new="stale")
        assert shown["script"]["evidence"] == "it reported done, but state.db cannot be written"
        assert shown["new"]["slot"] == 3
    shows(gateway, asked="working", fails="error", script="done", new="done")


def test_a_report_that_neither_the_gateway_nor_the_disk_took_leaves_its_session_stale(disk, start_gateway):
    gateway = start_gateway()
    hook(gateway, "PermissionRequest", **QUESTION)
    shows(gateway, s="waiting")
    gateway.stop()
    with disk.full():
        hook(gateway, "PostToolUse", **QUESTION)
    gateway.start()
    assert "lost" in shows(gateway, s="stale")["s"]["evidence"]
    hook(gateway, "PreToolUse", tool_name="Read")
    shows(gateway, s="working")


def test_a_node_that_connects_on_a_full_disk_gets_its_frames_and_is_recorded_later(disk, start_gateway, tmp_path):
    gateway = start_gateway()
    gateway.client.report("claude", "s", "done")
    with online_board(gateway, tmp_path / "board"):
        pass
    until(lambda: node_of(gateway)["state"] == "offline", "the node to go")
    next_event = stream(gateway)
    board = EmulatedBoard(tmp_path / "board", resolve("node01"))
    with ExitStack() as stack:
        with full(disk, gateway):
            stack.enter_context(board)
            until_online(gateway)
            until(lambda: gateway.client.request("GET", "/v1/faces")["items"][0]["lights"][:1] == ["done"], "a frame")
        assert next_event("node.online")


@pytest.mark.parametrize("whose", ["server", "laptop"])
def test_a_workers_session_is_stale_whichever_disk_is_full(disk, tmp_path, process, whose):
    (disk.folder / whose).mkdir()
    (tmp_path / whose).symlink_to(disk.folder / whose)
    with cluster_in(tmp_path) as cluster:
        laptop = cluster.add("laptop", "--owner")
        laptop.client.report("claude", "s", "working", pid=process.pid)
        shows(cluster.gateway, s="working")
        with full(disk, cluster.gateway) if whose == "server" else disk.full():
            end(process)
            shows(cluster.gateway, s="stale")
        shows(cluster.gateway, s="offline")
