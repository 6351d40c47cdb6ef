"""The watchdog's commands and its messages, in a home with no gateway."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from gateway.chat.channels import build_channels
from gateway.config import read
from gateway.doctor import examine
from gateway.watchdog.herald import RELAY_S, Herald
from host.store.database import Store
from host.watchdog import records
from host.watchdog.book import Book
from tests.gateway.watchdog.ward import kinds

pytestmark = pytest.mark.slow

FREE_PORTS = "api.port = 0\nwebhooks.port = 0\nmqtt.port = 0\n"


def opened(book, check="disk"):
    incident = book.begin(check, "DEGRADED", "little room", time.time())
    incident.note(incident.opened_at, "opened", "little room")
    book.save(incident)
    return incident


def test_owner_s_check_is_repaired_and_the_watchdog_follows_edits_and_a_restore(ward_with, tmp_path):
    token = "a-token-of-the-owner-s"
    web = {"command": ["sh", "-c", r"printf '\033[2J'; cat token; test -e up"], "repair": ["touch", "up"]}
    ward = ward_with(FREE_PORTS, failures=1, checks={"web": web, "stuck": {"command": ["false"]}})
    ward.home.owner_token.write_text(token)
    ward.start_watchdog()
    ward.until(
        lambda: {each.check: each.state for each in ward.incidents()} == {"web": "resolved", "stuck": "open"}, ""
    )
    web, stuck = sorted(ward.incidents(), key=lambda each: each.check, reverse=True)
    assert (kinds(web), kinds(stuck)) == (["opened", "repair", "verified", "resolved"], ["opened"])
    assert token not in (ward.home.incidents / str(web.number) / "incident.json").read_text()
    shown = ward.gateway.run("incidents", "show", str(web.number)).stdout
    assert "repair 1 of 3: run touch" in shown and "probe:\n  <ESC>[2J[redacted]" in shown
    findings = {finding.subject: finding.status for finding in examine(ward.home, tmp_path)}
    assert (findings["watchdog"], findings[f"incident {stuck.number}"]) == ("ok", "failed")

    ward.home.config.write_text("[watchdog]\ninterval = 1")
    ward.until(lambda: ward.said("did you mean interval_s"), "the edit to be refused")
    ward.configure(failures=1, checks={"other": {"command": ["false"]}})
    assert "no longer has this check" in ward.incident(stuck.number, "resolved").timeline[-1].text
    ward.incident(3, "opened")

    ward.home.incidents.rename(tmp_path / "aside")
    assert ward.incident(1, "opened").check == "other"


def test_once_prints_each_reading_and_records_nothing(ward_with):
    ward = ward_with(checks={"web": {"command": ["false"], "repair": ["touch", "repaired"]}})
    ended = ward.gateway.run("watchdog", "--once", "--json")
    levels = {item["check"]: item["level"] for item in json.loads(ended.stdout)["items"]}
    assert levels == {"gateway": None, "health": None, "broker": None, "disk": "HEALTHY", "web": "DOWN"}
    assert (ended.returncode, ward.incidents(), (ward.home.root / "repaired").exists()) == (1, [], False)


def test_list_pages_and_names_a_damaged_file(ward_with):
    ward = ward_with()
    book = Book(ward.home.incidents, "desk")
    for _ in range(4):
        opened(book)
    (ward.home.incidents / "3/incident.json").write_text("{")
    ended = ward.gateway.run("incidents", "--limit", "1", "--cursor", "4", "--json")
    page = json.loads(ended.stdout)
    assert ([item["number"] for item in page["items"]], page["next"]) == ([2], "2")
    assert "3/incident.json is damaged" in ended.stderr


async def test_herald_tells_only_what_the_gateway_has_not_taken_and_on_a_full_disk_at_once(ward_with, telegram):
    ward = ward_with(telegram.config())
    home, book = ward.home, Book(ward.home.incidents, "desk")
    herald = Herald(home, book, "telegram", build_channels(read(home.config).chat, home)["telegram"])
    taken, waiting = opened(book), opened(book)
    async with Store(home.state_db) as store:
        await store.write(lambda tx: records.take(tx, taken))
    (home.incidents / "3").mkdir()
    (home.incidents / "3/incident.draft").symlink_to("/dev/full")
    unsaved = taken.model_copy(update={"number": 3, "id": "another", "told": {}})
    book.incidents.append(unsaved)
    book.save(unsaved)

    for later_s, told in ((0, ["3"]), (RELAY_S + 1, ["3", "2"]), (RELAY_S + 2, ["3", "2"])):
        await herald.round(waiting.opened_at + later_s)
        assert [text.split()[4] for text in telegram.owner.texts] == told
    assert not telegram.count("getUpdates")
    with closing(sqlite3.connect(home.state_db)) as state:
        assert state.execute("SELECT count(*) FROM incidents").fetchone() == (1,)


async def test_herald_answers_on_wechat_within_the_owner_s_last_context(ward_with, wechat):
    ward = ward_with(wechat.config())
    home, book = ward.home, Book(ward.home.incidents, "desk")
    opened(book)
    wechat.log_in(home)
    ward.gateway.start()
    ward.until(lambda: ward.get("/v1/incidents")["items"], "the gateway to take it")
    wechat.owner.say("/status")
    wechat.owner.wait_for("Incident 1, DEGRADED: little room")
    ward.gateway.stop()
    opened(book)
    await Herald(home, book, "wechat", build_channels(read(home.config).chat, home)["wechat"]).round(time.time() + 100)
    assert "Incident 2 on desk is open" in wechat.owner.wait_for("From the watchdog").text
