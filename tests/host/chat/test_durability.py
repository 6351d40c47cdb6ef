"""Telegram across kills, outages and rivals: nothing is lost, nothing runs twice, and health tells the truth."""

import json
import signal
import subprocess
import sys

import pytest

from hil.bench.waiting import until
from hil.chat.telegram import bad_gateway, conflict, too_many_requests
from tests.host.chat.office import answer_to, run_until

pytestmark = pytest.mark.slow


def health(office):
    return office.api.request("GET", "/health")


def test_a_kill_between_result_and_send_still_reaches_the_original_chat(office, telegram, owner):
    topic = owner.in_group(7)
    telegram.hang("sendMessage")
    topic.say("survive the kill")
    assert office.job("survive the kill")["state"] == "done"
    [part] = office.outbox("survive the kill")
    assert part["state"] == "queued"

    office.gateway.stop(signal.SIGKILL)
    telegram.heal()
    office.gateway.start()

    topic.wait_for("survive the kill")
    until(lambda: office.outbox("survive the kill", "delivered"))
    assert len(office.jobs("survive the kill")) == 1
    assert not any("survive" in text for text in owner.texts)


async def test_updates_sent_while_off_are_handled_in_order_and_the_offset_moves_only_once_they_are_stored(
    office, telegram, owner
):
    office.gateway.stop()
    for number in range(6):
        owner.say(f"offline {number}")

    async with office.line_alone("telegram") as line:
        await office.fail_to_store(line)
        assert telegram.unconfirmed == 6
        await run_until(line, lambda: not telegram.unconfirmed)
    office.gateway.start()

    for number in range(6):
        owner.wait_for(f"offline {number}")
    assert [job["prompt"] for job in office.jobs("offline")] == [f"offline {number}" for number in range(6)]


def test_an_update_that_is_delivered_again_starts_nothing_new(office, telegram, owner):
    answer_to(owner, "only once", "on echo: done")
    office.gateway.stop()
    office.execute("DELETE FROM chat_cursors")
    telegram.next_update_id -= 1
    owner.say("only once")
    office.gateway.start()

    answer_to(owner, "/where", "the owner")
    assert len(office.jobs("only once")) == 1


def test_a_409_loop_degrades_health_with_its_reason_until_a_poll_succeeds(office, telegram):
    until(lambda: office.channel()["state"] == "ok")
    telegram.fail("getUpdates", conflict())

    until(lambda: health(office)["status"] == "degraded")
    polls = telegram.count("getUpdates")
    assert "409" in health(office)["channels"]["telegram"]["problem"]
    assert "telegram: failing; another program polls" in office.gateway.run("status").stdout
    findings = json.loads(office.gateway.run("doctor", "--json").stdout)["items"]
    assert [each["subject"] for each in findings if "another program polls" in each["detail"]] == ["telegram"]
    until(lambda: telegram.count("getUpdates") > polls)
    assert health(office)["status"] == "degraded"

    telegram.heal()
    until(lambda: health(office)["status"] == "ok", timeout_s=60)


def test_a_failing_send_backs_off_degrades_health_and_is_delivered_only_on_the_services_word(office, telegram, owner):
    telegram.fail("sendMessage", bad_gateway())
    asked = owner.say("/recall backoff")
    until(lambda: health(office)["status"] == "degraded")
    until(lambda: office.execute("SELECT 1 FROM chats WHERE failures >= 2"))

    [(pause_s,)] = office.execute(
        "SELECT paused_until - (SELECT max(created_at) FROM chat_outbox) FROM chats WHERE failures"
    )
    assert pause_s >= 1 + 2
    assert [part["state"] for part in office.outbox("Memory holds")] == ["queued"]
    assert "cannot reach Telegram" in office.gateway.run("chat", "outbox").stdout

    telegram.heal()
    owner.wait_for("Memory holds", after=asked)
    until(lambda: health(office)["status"] == "ok")


def test_a_pause_that_the_service_names_is_kept(office, telegram, owner):
    telegram.fail("sendMessage", too_many_requests(2), times=1)

    answer_to(owner, "/help", "Say what to do")

    [part] = until(lambda: office.outbox("Say what to do, and", "delivered"))
    assert part["closed_at"] - part["created_at"] >= 2


def test_a_blocked_bot_waits_for_the_user(office, telegram, owner):
    office.api.set_away(True)
    owner.block_bot()
    office.ask("make blocked")
    until(lambda: office.outbox("make blocked", "waiting"))
    assert health(office)["status"] == "ok"

    owner.wait_for("make blocked", after=owner.say("/start"))
    telegram.refused.remove("Forbidden: bot was blocked by the user")


def test_a_gateway_imports_only_the_adapters_that_are_switched_on(tmp_path):
    script = """
import sys
from pathlib import Path
from gateway.api.app import create_api
from gateway.config import Config
from gateway.home import Home
from gateway.services import Services
from host.store.database import Store

home = Home(Path(sys.argv[1]))
home.create()
for chat in ({}, {"wechat": {"enabled": True}}):
    create_api(Services(home, Config(chat=chat), Store(home.state_db)))
    print(*(name for name in ("telegram", "gateway.chat.telegram", "gateway.chat.wechat") if name in sys.modules))
"""
    run = subprocess.run([sys.executable, "-c", script, str(tmp_path)], capture_output=True, text=True)

    assert run.stdout == "\ngateway.chat.wechat\n", run.stderr
