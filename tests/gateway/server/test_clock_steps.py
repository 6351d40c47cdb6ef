"""A real gateway whose wall clock is set back or forward."""

import json
import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import psutil
import pytest

from gateway.client import Conflict
from gateway.demo.scratch import ScratchGateway
from hil.bench.waiting import until
from hil.faults.clock import SteppedClock
from tests.gateway.hook.payloads import run_hook

pytestmark = pytest.mark.heavy

HOUR_S = 3600


@pytest.fixture
def clock(tmp_path):
    return SteppedClock(tmp_path / "clock")


@pytest.fixture
def gateway(tmp_path, clock):
    gateway = ScratchGateway(tmp_path / "home")
    gateway.environment = clock.environment(gateway.environment)
    with gateway:
        yield gateway
    assert "Traceback" not in gateway.log.read_text()


def session(gateway, name):
    return next(each for each in gateway.client.sessions() if each["session"] == name)


def restart_machine(gateway):
    with closing(sqlite3.connect(gateway.home.state_db)) as database, database:
        database.execute("UPDATE clock SET boot = 'another'")


@pytest.mark.slow
@pytest.mark.parametrize("when", ["running", "stopped", "machine off"])
def test_set_back_an_hour_a_ttl_and_an_ask_still_end_and_the_ask_cannot_be_allowed(gateway, clock, when):
    began = time.monotonic()
    gateway.client.report("script", "ttl", "working", ttl_s=3)
    ask = gateway.client.ask("script", "asker", "Bash", "make deploy", timeout_s=3)
    if when != "running":
        gateway.stop()
    clock.step(-HOUR_S)
    if when == "machine off":
        restart_machine(gateway)
    if when != "running":
        gateway.start()
    assert gateway.client.get_ask(ask["id"], 30)["state"] == "expired"
    until(lambda: session(gateway, "ttl")["state"] == "stale", "the TTL to end")
    assert time.monotonic() - began >= 3
    with pytest.raises(Conflict, match="expired"):
        gateway.client.answer(ask["id"], "allow")


@pytest.mark.slow
@pytest.mark.parametrize("step_s", [-HOUR_S, HOUR_S])
def test_a_step_changes_no_age_and_no_time_left(gateway, clock, step_s):
    gateway.client.report("script", "ttl", "working", ttl_s=600)
    gateway.client.report("script", "limited", "limited", resets_at=(resets_at := clock.now() + 5 * HOUR_S))
    ask = gateway.client.ask("script", "asker", "Bash", "make deploy", timeout_s=600)
    clock.step(step_s)
    gateway.client.report("script", "other", "idle")
    working, ask = session(gateway, "ttl"), gateway.client.get_ask(ask["id"])
    assert (working["state"], ask["state"]) == ("working", "open")
    assert 0 <= clock.now() - working["since"] < 120
    assert 480 < working["expires_at"] - clock.now() <= 600
    assert 480 < ask["expires_at"] - clock.now() <= 600
    assert session(gateway, "limited")["expires_at"] == resets_at
    assert 0 <= gateway.client.answer(ask["id"], "allow")["waited_s"] < 120
    assert 0 < gateway.client.request("GET", "/v1/timeline")["working_s"] < 240


@pytest.mark.slow
def test_a_sleep_is_time_that_passed(gateway, clock):
    gateway.client.report("script", "ttl", "working", ttl_s=600)
    ask = gateway.client.ask("script", "asker", "Bash", "make deploy", timeout_s=600)
    clock.sleep(HOUR_S)
    with pytest.raises(Conflict, match="expired"):
        gateway.client.answer(ask["id"], "allow")
    until(lambda: session(gateway, "ttl")["state"] == "stale", "the TTL to end")


@pytest.mark.slow
def test_spooled_reports_keep_their_order_across_a_step(gateway, clock):
    def hook(event):
        payload = {"hook_event_name": event, "session_id": "s"}
        run_hook(gateway.home.root, "claude", payload, env=gateway.environment)

    hook("UserPromptSubmit")
    gateway.stop()
    hook("PreToolUse")
    clock.step(-HOUR_S)
    hook("Stop")
    gateway.start()
    until(lambda: session(gateway, "s")["state"] == "done", "done", seen=lambda: json.dumps(session(gateway, "s")))


@pytest.mark.slow
def test_a_tool_that_began_before_a_step_back_still_shows_that_the_wait_is_over(gateway, clock):
    with subprocess.Popen(["sh", "-c", "read go; sleep 600; :"], stdin=subprocess.PIPE, process_group=0) as agent:
        try:
            gateway.client.report("script", "s", "waiting", pid=agent.pid, at=clock.now() - 10)
            gateway.configure("sessions.poll_s = 0.05")
            gateway.stop()
            gateway.start()
            agent.stdin.close()
            until(lambda: any(time.time() - c.create_time() > 2 for c in psutil.Process(agent.pid).children()))
            clock.step(-HOUR_S)
            until(lambda: session(gateway, "s")["evidence"] == "it started sleep after it asked", "the tool to count")
        finally:
            os.killpg(agent.pid, signal.SIGKILL)
