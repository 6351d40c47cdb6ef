"""The watchdog as its own process, beside a real gateway."""

import json
import signal
from itertools import takewhile

import psutil
import pytest

from gateway.client import Client
from gateway.doctor import examine
from gateway.scratch import PORTS
from gateway.watchdog import traces
from gateway.workers.login import Login
from tests.gateway.watchdog.ward import kinds

pytestmark = pytest.mark.slow

REVIVED = ["opened", "repair", "verified", "resolved"]


def ports(runtime):
    return [runtime[name] for name in PORTS]


def test_killed_gateway_is_brought_back_on_its_ports_and_outlives_the_watchdog(ward_with, telegram):
    ward = ward_with(telegram.config())
    ward.gateway.start()
    ward.gateway.client.report("claude", "one", "done")
    ward.start_watchdog()
    assert "already watches" in ward.gateway.run("watchdog").stderr

    ward.gateway.stop(signal.SIGKILL)

    incident = ward.incident(1, "resolved")
    assert (incident.check, incident.level, kinds(incident)) == ("gateway", "DOWN", REVIVED)
    assert f"(pid {ward.gateway.runtime['pid']}) has died" in incident.summary
    assert "Andon is up" in incident.evidence["log"]
    assert ports(ward.home.read_runtime()) == ports(ward.gateway.runtime)
    assert ward.stop_watchdog() == 0
    telegram.owner.wait_for("is resolved")
    assert [session["state"] for session in ward.get("/v1/sessions")["items"]] == ["done"]
    [listed] = ward.get("/v1/incidents")["items"]
    assert listed == incident.public("evidence") | {"seen_at": None}
    assert json.loads(ward.gateway.run("incidents", "ack", "1", "--json").stdout)["seen_at"]
    assert ward.get("/v1/incidents/1")["evidence"] == incident.evidence
    with Client(home=ward.home) as client:
        before = takewhile(lambda event: event["type"] != "incident.resolved", client.events(after=0))
        assert [event["type"] for event in before].count("incident.opened") == 1


def test_hung_gateway_is_replaced_with_its_stacks_kept_and_one_stopped_on_purpose_is_left(ward_with):
    ward = ward_with(timeout_s=0.3, failures=2)
    ward.gateway.start()
    ward.gateway.process.send_signal(signal.SIGUSR2)
    ward.until((ward.home.root / "blocked").exists, "the hang")
    (hold := ward.home.root / "hold").touch()

    ward.start_watchdog()

    assert ward.gateway.process.wait(120) == -signal.SIGKILL
    ward.configure(passes=1000)  # the next gateway gets time to answer, and its incident stays open
    ward.until(lambda: ward.said("is in force"), "the new settings")
    hold.unlink()
    incident = ward.incident(1, "verified")
    assert "hangs: no answer within 0.3 s" in incident.summary
    assert "in block_the_loop" in incident.evidence["stacks"]
    assert ward.get("/health")["status"] in ("ok", "degraded")

    ward.running().terminate()
    incident = ward.incident(1, "resolved")
    assert (kinds(incident), incident.timeline[-1].text) == (REVIVED, "the gateway is not running, and has not failed")
    assert not ward.running() and not traces.fallen(ward.home).exists()
    assert len(ward.incidents()) == 1


def test_gateway_that_cannot_be_revived_reaches_chat_from_the_watchdog_and_shows_once_it_is_back(ward_with, telegram):
    ward = ward_with(telegram.config(), repairs=2, backoff_s=3600)
    ward.gateway.start()
    ward.gateway.stop(signal.SIGKILL)
    ward.home.owner_token.write_text("short")

    ward.start_watchdog()

    told = telegram.owner.wait_for("From the watchdog").text
    assert "Incident 1 on" in told and "is open, DOWN" in told and "delete it to get a new one" in told
    ward.until(lambda: ward.incidents()[0].told, "the message to be noted")
    ward.stop_watchdog(signal.SIGKILL)
    assert not ward.home.runtime.exists()  # as after a stop on purpose, which this was not
    ward.configure(repairs=2)
    ward.start_watchdog()
    telegram.owner.wait_for("It needs you")
    incident = ward.incident(1, "gave_up")
    assert kinds(incident) == ["opened", "repair", "repair_failed", "repair", "repair_failed", "gave_up"]
    assert json.loads(ward.gateway.run("incidents", "--json").stdout)["items"][0]["state"] == "open"

    ward.home.owner_token.unlink()  # a retry finds the cause gone
    telegram.owner.wait_for("is resolved")
    assert [(each["number"], each["state"]) for each in ward.get("/v1/incidents")["items"]] == [(1, "resolved")]
    assert [text.partition("\n")[0] for text in telegram.owner.texts] == [*["From the watchdog:"] * 2, "A notice:"]


def test_killed_worker_is_brought_back_and_its_broken_link_is_no_incident(ward_with, tmp_path):
    ward = ward_with(failures=3)
    nowhere = f"mqtt://127.0.0.1:{ward.gateway.hold_port()}"
    login = Login(name="laptop", broker=nowhere, ca_pem=None, is_pinned=False, password="p" * 20, key="a" * 64)
    ward.home.worker_login.write_text(login.model_dump_json())
    ward.gateway.start()
    ward.gateway.stop(signal.SIGKILL)

    ward.start_watchdog()

    assert kinds(ward.incident(1, "resolved")) == REVIVED
    assert ward.home.read_runtime()["api_port"] == ward.gateway.runtime["api_port"]
    assert (ward.get("/health")["status"], len(ward.incidents())) == ("degraded", 1)
    findings = {finding.subject: finding.status for finding in examine(ward.home, tmp_path)}
    assert (findings["worker"], findings["watchdog"], "ports" in findings) == ("failed", "ok", False)


def test_a_watchdog_that_ran_out_of_files_still_revives(ward_with):
    ward = ward_with()
    ward.gateway.start()
    ward.start_watchdog()
    limits = ward.watchdog.rlimit(psutil.RLIMIT_NOFILE)
    ward.watchdog.rlimit(psutil.RLIMIT_NOFILE, (3, limits[1]))
    ward.gateway.stop(signal.SIGKILL)
    ward.until(lambda: ward.said("Too many open files"), "the watchdog to meet its limit")
    ward.watchdog.rlimit(psutil.RLIMIT_NOFILE, limits)
    assert "verified" in kinds(ward.incident(1, "resolved"))
