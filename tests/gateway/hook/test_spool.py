"""What hooks report while the gateway is away reaches it whole and in order."""

import json
import shutil
import signal
import subprocess
import sys
import time

import pytest

from gateway.hook import spool
from hil.bench.waiting import until
from host.base.uptime import uptime_s
from tests.gateway.hook.payloads import output_of, recorded, run_hook, start_hook

pytestmark = pytest.mark.heavy

QUESTION = {"tool_name": "AskUserQuestion", "tool_input": {}}
READ = {"tool_name": "Read", "tool_input": {"file_path": "/a"}}


def hook(gateway, event, session="s", **fields):
    run_hook(gateway.home.root, "claude", {"hook_event_name": event, "session_id": session, **fields})


def settled(gateway):
    """Each session's state and light, once the spool is read."""
    until(lambda: not [*gateway.home.spool.iterdir()], "the spool to be read")
    return {each["session"]: (each["state"], each["light"]) for each in gateway.client.sessions()}


def test_a_question_answered_at_the_keyboard_during_a_restart_clears_amber(gateway):
    hook(gateway, "PermissionRequest", **QUESTION)
    assert settled(gateway) == {"s": ("waiting", "waiting")}
    gateway.stop()
    hook(gateway, "PostToolUse", **QUESTION)
    hook(gateway, "PreToolUse", **READ)
    gateway.start()
    assert settled(gateway) == {"s": ("working", "working")}


@pytest.mark.parametrize("events", [("StopFailure", "SessionEnd"), ("SessionEnd", "StopFailure")])
def test_a_session_that_fails_and_exits_during_a_restart_shows_red(gateway, events):
    hook(gateway, "UserPromptSubmit")
    gateway.stop()
    for event in events:
        hook(gateway, event, error="server_error")
    gateway.start()
    assert settled(gateway) == {"s": ("offline", "error")}


def test_a_failure_is_shown_though_the_gateway_was_away_for_longer_than_it_lingers(gateway):
    gateway.stop()
    for state, ago_s in (("error", 601), ("offline", 600)):
        report = {"agent": "claude", "session": "s", "state": state, "at": time.time() - ago_s}
        (gateway.home.spool / f"{state}.json").write_text(json.dumps(report))
    gateway.start()
    assert settled(gateway) == {"s": ("offline", "error")}
    assert gateway.client.sessions()[0]["expires_at"] > time.time()


@pytest.mark.parametrize("live", ["report", "ask"])
def test_nothing_live_overtakes_the_spool(gateway, live):
    hook(gateway, "PermissionRequest", **QUESTION)
    settled(gateway)
    hidden = gateway.home.runtime.rename(gateway.home.root / "hidden")
    hook(gateway, "PostToolUse", **QUESTION)
    hidden.rename(gateway.home.runtime)
    if live == "report":
        assert gateway.client.report("claude", "s", "working")["state"] == "working"
    else:
        gateway.client.ask("claude", "s", "Bash", "make")
    states = []
    gateway.client.report("claude", "last", "idle")
    for event in gateway.client.events(after=0):
        if event["data"].get("session") == "last":
            break
        if event["type"] == "session.changed" and states[-1:] != [event["data"]["state"]]:
            states.append(event["data"]["state"])
    assert states == ["waiting", "working"] + ["waiting"] * (live == "ask")


@pytest.mark.gateway_process
def test_reports_that_timed_out_on_a_hung_gateway_count_once_and_in_order(gateway):
    gateway.process.send_signal(signal.SIGSTOP)
    hook(gateway, "PermissionRequest", **QUESTION)
    hook(gateway, "PostToolUse", **QUESTION)
    hook(gateway, "StopFailure", error="server_error")
    hook(gateway, "SessionEnd")
    gateway.process.send_signal(signal.SIGCONT)
    assert settled(gateway) == {"s": ("offline", "error")}


@pytest.mark.gateway_process
def test_a_hook_that_gave_up_its_ask_during_a_long_outage_leaves_the_light_amber(gateway):
    held = start_hook(gateway.home.root, "claude", recorded("claude", "PermissionRequest", session_id="s"))
    [ask] = until(gateway.client.asks, "an ask")
    gateway.stop(signal.SIGKILL)
    assert output_of(held) == ""
    gateway.start()
    assert gateway.client.get_ask(ask["id"], 60)["state"] == "withdrawn"
    assert settled(gateway) == {"s": ("waiting", "waiting")}


@pytest.mark.parametrize("shell", ["", """sh -c '"$@"; true' sh"""], ids=["directly", "in_a_shell_that_ends"])
def test_a_session_that_only_the_spool_told_of_ends_with_its_process(gateway, shell):
    gateway.stop()
    script = f'{shell} "$0" -m gateway hook claude <<<"$1"; echo; read'
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": gateway.environment}
    command = ["claude", "-c", script, sys.executable, payload]
    with subprocess.Popen(command, executable=shutil.which("bash"), **pipes) as agent:
        agent.stdout.readline()
        gateway.start()
        assert settled(gateway) == {"s": ("working", "working")}
    until(lambda: settled(gateway) == {"s": ("offline", "offline")}, "its end")


@pytest.mark.parametrize("suffix", [".json", ".taken"])
def test_what_release_0_1_0_left_is_read(gateway, suffix):
    gateway.stop()
    left = {"agent": "claude", "session": "s", "cwd": "/", "state": "done", "event": "Stop", "at": time.time()}
    (gateway.home.spool / f"0123456789abcdef{suffix}").write_text(json.dumps(left))
    gateway.start()
    assert settled(gateway) == {"s": ("done", "done")}


@pytest.mark.slow
def test_over_its_limit_the_spool_drops_the_oldest_of_the_busiest_session_and_keeps_no_wait_for_it(gateway):
    hook(gateway, "PermissionRequest", **QUESTION)
    gateway.stop()
    run_hook(gateway.home.root, "claude", recorded("claude", "Stop", session_id="quiet"))
    hook(gateway, "PostToolUse", **QUESTION)
    report = {"agent": "claude", "session": "s", "state": "working"}
    for _ in range(spool.MAX_FILES + 5):
        spool.leave(str(gateway.home.root), report, json.dumps(report).encode(), time.time(), uptime_s())
    assert sum(file.suffix != spool.TEXTS for file in gateway.home.spool.iterdir()) == spool.MAX_FILES
    gateway.start()
    assert settled(gateway) == {"s": ("working", "working"), "quiet": ("done", "done")}
