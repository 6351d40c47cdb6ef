"""The watchdog as its own process, beside a real gateway."""

import json
import signal
from itertools import takewhile

import psutil
import pytest

from gateway.client import Client
from gateway.demo.scratch import PORTS
from gateway.mqtt.workers.login import WorkerLogin
from gateway.ops.doctor import examine
from tests.gateway.ops.watchdog.watched_home import kinds

pytestmark = pytest.mark.slow

REVIVED = ["opened", "repair", "verified", "resolved"]


def ports(runtime):
    return [runtime[name] for name in PORTS]


def test_killed_gateway_is_brought_back_on_its_ports_and_outlives_the_watchdog(start_watched_home, telegram):
    watched_home = start_watched_home(telegram.config())
    watched_home.gateway.start()
    watched_home.gateway.client.report("claude", "one", "done")
    watched_home.start_watchdog()
    assert "already watches" in watched_home.run("watchdog").stderr

    watched_home.gateway.stop(signal.SIGKILL)

    incident = watched_home.incident(1, "resolved")
    assert (incident.check, incident.level, kinds(incident)) == ("gateway", "DOWN", REVIVED)
    assert f"(pid {watched_home.gateway.runtime['pid']}) has died" in incident.summary
    assert "Andon is up" in incident.evidence["log"]
    assert ports(watched_home.home.read_runtime()) == ports(watched_home.gateway.runtime)
    assert watched_home.stop_watchdog() == 0
    telegram.owner.wait_for("is resolved")
    assert [session["state"] for session in watched_home.get("/v1/sessions")["items"]] == ["done"]
    [listed] = watched_home.get("/v1/incidents")["items"]
    assert listed == incident.public(with_evidence=False) | {"seen_at": None}
    assert json.loads(watched_home.run("incidents", "ack", "1", "--json").stdout)["seen_at"]
    assert watched_home.get("/v1/incidents/1")["evidence"] == incident.evidence
    with Client(home=watched_home.home) as client:
        before = takewhile(lambda event: event["type"] != "incident.resolved", client.events(after=0))
        assert [event["type"] for event in before].count("incident.opened") == 1


def test_hung_gateway_is_replaced_with_its_stacks_kept_and_one_stopped_on_purpose_is_left(start_watched_home):
    watched_home = start_watched_home(timeout_s=0.3, failures=2)
    watched_home.gateway.start()
    watched_home.gateway.process.send_signal(signal.SIGUSR2)
    watched_home.until((watched_home.home.root / "blocked").exists, "the hang")
    (hold := watched_home.home.root / "hold").touch()

    watched_home.start_watchdog()

    assert watched_home.gateway.process.wait(120) == -signal.SIGKILL
    watched_home.configure(passes=1000)  # the next gateway gets time to answer, and its incident stays open
    watched_home.until(lambda: watched_home.said("is in force"), "the new settings")
    hold.unlink()
    incident = watched_home.incident(1, "verified")
    assert "hangs: no answer within 0.3 s" in incident.summary
    assert "in block_the_loop" in incident.evidence["stacks"]
    assert watched_home.get("/health")["status"] in ("ok", "degraded")

    watched_home.running().terminate()
    incident = watched_home.incident(1, "resolved")
    assert (kinds(incident), incident.timeline[-1]["text"]) == (
        REVIVED,
        "the gateway is not running, and has not failed",
    )
    assert not watched_home.running() and not watched_home.home.fallen.exists()
    assert len(watched_home.incidents()) == 1


def test_gateway_that_cannot_be_revived_reaches_chat_from_the_watchdog_and_shows_once_it_is_back(
    start_watched_home, telegram
):
    watched_home = start_watched_home(telegram.config(), repairs=2, backoff_s=3600)
    watched_home.gateway.start()
    watched_home.gateway.stop(signal.SIGKILL)
    watched_home.home.owner_token.write_text("short")

    watched_home.start_watchdog()

    told = telegram.owner.wait_for("From the watchdog").text
    assert "Incident 1 on" in told and "is open, DOWN" in told and "delete it to get a new one" in told
    watched_home.until(lambda: watched_home.incidents()[0].told, "the message to be noted")
    watched_home.stop_watchdog(signal.SIGKILL)
    assert not watched_home.home.runtime.exists()  # as after a stop on purpose, which this was not
    watched_home.configure(repairs=2)
    watched_home.start_watchdog()
    telegram.owner.wait_for("It needs you")
    incident = watched_home.incident(1, "gave_up")
    assert kinds(incident) == ["opened", "repair", "repair_failed", "repair", "repair_failed", "gave_up"]
    assert json.loads(watched_home.run("incidents", "--json").stdout)["items"][0]["state"] == "open"

    watched_home.home.owner_token.unlink()  # a retry finds the cause gone
    telegram.owner.wait_for("is resolved")
    assert [(each["number"], each["state"]) for each in watched_home.get("/v1/incidents")["items"]] == [(1, "resolved")]
    assert [text.partition("\n")[0] for text in telegram.owner.texts] == [*["From the watchdog:"] * 2, "A notice:"]


def test_killed_worker_is_brought_back_and_its_broken_link_is_no_incident(start_watched_home, tmp_path):
    watched_home = start_watched_home(failures=3)
    nowhere = f"mqtt://127.0.0.1:{watched_home.gateway.hold_port()}"
    login = WorkerLogin(name="laptop", broker=nowhere, ca_pem=None, is_pinned=False, password="p" * 20, key="a" * 64)
    watched_home.home.worker_login.write_text(login.model_dump_json())
    watched_home.gateway.start()
    watched_home.gateway.stop(signal.SIGKILL)

    watched_home.start_watchdog()

    assert kinds(watched_home.incident(1, "resolved")) == REVIVED
    assert watched_home.home.read_runtime()["api_port"] == watched_home.gateway.runtime["api_port"]
    assert (watched_home.get("/health")["status"], len(watched_home.incidents())) == ("degraded", 1)
    findings = {finding.subject: finding.status for finding in examine(watched_home.home, tmp_path)}
    assert (findings["worker"], findings["watchdog"], "ports" in findings) == ("failed", "ok", False)


def test_a_watchdog_that_ran_out_of_files_still_revives(start_watched_home):
    watched_home = start_watched_home()
    watched_home.gateway.start()
    watched_home.start_watchdog()
    limits = watched_home.watchdog.rlimit(psutil.RLIMIT_NOFILE)
    watched_home.watchdog.rlimit(psutil.RLIMIT_NOFILE, (3, limits[1]))
    watched_home.gateway.stop(signal.SIGKILL)
    watched_home.until(lambda: watched_home.said("Too many open files"), "the watchdog to meet its limit")
    watched_home.watchdog.rlimit(psutil.RLIMIT_NOFILE, limits)
    assert "verified" in kinds(watched_home.incident(1, "resolved"))
