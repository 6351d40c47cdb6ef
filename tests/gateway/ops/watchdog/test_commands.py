"""The watchdog's commands and its messages, in a home with no gateway."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from gateway.chat.channels import build_channels
from gateway.config import read
from gateway.ops.doctor import examine
from gateway.ops.watchdog.chat_alerts import RELAY_S, ChatAlerter
from host.store.database import Store
from host.watchdog import records
from host.watchdog.incident_log import IncidentLog
from tests.gateway.ops.watchdog.watched_home import kinds

pytestmark = pytest.mark.heavy

FREE_PORTS = "api.port = 0\nwebhooks.port = 0\nmqtt.port = 0\n"


def opened(incident_log, check="disk"):
    incident = incident_log.begin(check, "DEGRADED", "little room", time.time())
    incident.note(incident.opened_at, "opened", "little room")
    incident_log.save(incident)
    return incident


@pytest.mark.slow
def test_owner_s_check_is_repaired_and_the_watchdog_follows_edits_and_a_restore(start_watched_home, tmp_path):
    token = "a-token-of-the-owner-s"
    web = {"command": ["sh", "-c", r"printf '\033[2J'; cat token; test -e up"], "repair": ["touch", "up"]}
    watched_home = start_watched_home(FREE_PORTS, failures=1, checks={"web": web, "stuck": {"command": ["false"]}})
    watched_home.home.owner_token.write_text(token)
    watched_home.start_watchdog()
    watched_home.until(
        lambda: {each.check: each.state for each in watched_home.incidents()} == {"web": "resolved", "stuck": "open"},
        "",
    )
    web, stuck = sorted(watched_home.incidents(), key=lambda each: each.check, reverse=True)
    assert (kinds(web), kinds(stuck)) == (["opened", "repair", "verified", "resolved"], ["opened"])
    assert token not in (watched_home.home.incidents / str(web.number) / "incident.json").read_text()
    shown = watched_home.run("incidents", "show", str(web.number)).stdout
    assert "repair 1 of 3: run touch" in shown and "probe:\n  <ESC>[2J[redacted]" in shown
    findings = {finding.subject: finding.status for finding in examine(watched_home.home, tmp_path)}
    assert (findings["watchdog"], findings[f"incident {stuck.number}"]) == ("ok", "failed")

    watched_home.home.config.write_text("[watchdog]\ninterval = 1")
    watched_home.until(lambda: watched_home.said("did you mean interval_s"), "the edit to be refused")
    watched_home.configure(failures=1, checks={"other": {"command": ["false"]}})
    assert "no longer has this check" in watched_home.incident(stuck.number, "resolved").timeline[-1]["text"]
    watched_home.incident(3, "opened")

    watched_home.home.incidents.rename(tmp_path / "aside")
    assert watched_home.incident(1, "opened").check == "other"


def test_once_prints_each_reading_and_records_nothing(start_watched_home):
    watched_home = start_watched_home(checks={"web": {"command": ["false"], "repair": ["touch", "repaired"]}})
    ended = watched_home.run("watchdog", "--once", "--json")
    levels = {item["check"]: item["level"] for item in json.loads(ended.stdout)["items"]}
    assert levels == {"gateway": None, "health": None, "broker": None, "disk": "HEALTHY", "web": "DOWN"}
    assert (ended.returncode, watched_home.incidents(), (watched_home.home.root / "repaired").exists()) == (
        1,
        [],
        False,
    )


def test_list_pages_and_names_a_damaged_file(start_watched_home):
    watched_home = start_watched_home()
    incident_log = IncidentLog(watched_home.home.incidents, "desk")
    for _ in range(4):
        opened(incident_log)
    (watched_home.home.incidents / "3/incident.json").write_text("{")
    ended = watched_home.run("incidents", "--limit", "1", "--cursor", "4", "--json")
    page = json.loads(ended.stdout)
    assert ([item["number"] for item in page["items"]], page["next"]) == ([2], "2")
    assert "3/incident.json is damaged" in ended.stderr


async def test_alerter_tells_only_what_the_gateway_has_not_taken_and_on_a_full_disk_at_once(
    start_watched_home, telegram, monkeypatch
):
    watched_home = start_watched_home(telegram.config())
    home, incident_log = watched_home.home, IncidentLog(watched_home.home.incidents, "desk")
    alerter = ChatAlerter(home, incident_log, "telegram", build_channels(read(home.config).chat, home)["telegram"])
    taken, waiting = opened(incident_log), opened(incident_log)
    async with Store(home.state_db) as store:
        await store.write(lambda tx: records.take(tx, taken))
    monkeypatch.setattr("host.watchdog.files.write_whole", lambda _, text: Path("/dev/full").write_text(text))
    unsaved = taken.model_copy(update={"number": 3, "id": "another", "told": {}})
    incident_log.incidents.append(unsaved)
    incident_log.save(unsaved)

    for later_s, told in ((0, ["3"]), (RELAY_S + 1, ["3", "2"]), (RELAY_S + 2, ["3", "2"])):
        await alerter.round(waiting.opened_at + later_s)
        assert [text.split()[4] for text in telegram.owner.texts] == told
    assert not telegram.count("getUpdates")
    with closing(sqlite3.connect(home.state_db)) as state:
        assert state.execute("SELECT count(*) FROM incidents").fetchone() == (1,)


@pytest.mark.slow
async def test_alerter_answers_on_wechat_within_the_owner_s_last_context(start_watched_home, wechat):
    watched_home = start_watched_home(wechat.config())
    home, incident_log = watched_home.home, IncidentLog(watched_home.home.incidents, "desk")
    opened(incident_log)
    wechat.log_in(home)
    watched_home.gateway.start()
    watched_home.until(lambda: watched_home.get("/v1/incidents")["items"], "the gateway to take it")
    wechat.owner.say("/status")
    wechat.owner.wait_for("Incident 1, DEGRADED: little room")
    watched_home.gateway.stop()
    opened(incident_log)
    await ChatAlerter(home, incident_log, "wechat", build_channels(read(home.config).chat, home)["wechat"]).round(
        time.time() + 100
    )
    assert "Incident 2 on desk is open" in wechat.owner.wait_for("From the watchdog").text
