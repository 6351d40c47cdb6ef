"""Telegram across kills, outages and rivals: nothing is lost, nothing runs twice, and health tells the truth."""

import json
import signal
import subprocess
import sys

import pytest

from hil.bench.waiting import until
from hil.chat.telegram import PRIVATE_RATE, TelegramStandIn, bad_gateway, conflict, too_many_requests
from tests.host.chat.chat_gateway import answer_to, chat_gateway_in, run_until
from tests.support.gateways import GatewayProcess


def health(chat_gateway):
    return chat_gateway.api.request("GET", "/health")


@pytest.mark.slow
def test_a_kill_between_result_and_send_still_reaches_the_original_chat(tmp_path):
    with TelegramStandIn() as telegram:
        table = telegram.config(agent="echo", group=telegram.group.id, topics={"7": {"cwd": str(tmp_path / "garden")}})
        with chat_gateway_in(tmp_path, table, kind=GatewayProcess) as chat_gateway:
            topic = telegram.owner.in_group(7)
            telegram.hang("sendMessage")
            topic.say("survive the kill")
            assert chat_gateway.job("survive the kill")["state"] == "done"
            [part] = chat_gateway.outbox("survive the kill")
            assert part["state"] == "queued"

            chat_gateway.gateway.stop(signal.SIGKILL)
            telegram.heal()
            chat_gateway.gateway.start()

            topic.wait_for("survive the kill")
            until(lambda: chat_gateway.outbox("survive the kill", "delivered"))
            assert len(chat_gateway.jobs("survive the kill")) == 1
    assert not any("survive" in text for text in telegram.owner.texts) and not telegram.refused


@pytest.mark.slow
def test_a_burst_of_replies_keeps_to_the_service_s_rate(tmp_path):
    """A gateway in this process would leave no gaps."""
    burst = PRIVATE_RATE[0] + 1
    with TelegramStandIn() as telegram, chat_gateway_in(tmp_path, telegram.config(), kind=GatewayProcess):
        for _ in range(burst):
            telegram.owner.say("/where")
        until(lambda: len(telegram.owner.received) == burst, "every reply")
    assert not telegram.refused


@pytest.mark.slow
async def test_updates_sent_while_off_are_handled_in_order_and_the_offset_moves_only_once_they_are_stored(
    chat_gateway, telegram, owner
):
    chat_gateway.gateway.stop()
    for number in range(6):
        owner.say(f"offline {number}")

    async with chat_gateway.connection_alone("telegram") as line:
        await chat_gateway.fail_to_store(line)
        assert telegram.unconfirmed == 6
        await run_until(line, lambda: not telegram.unconfirmed)
    chat_gateway.gateway.start()

    for number in range(6):
        owner.wait_for(f"offline {number}")
    assert [job["prompt"] for job in chat_gateway.jobs("offline")] == [f"offline {number}" for number in range(6)]


def test_an_update_that_is_delivered_again_starts_nothing_new(chat_gateway, telegram, owner):
    answer_to(owner, "only once", "on echo: done")
    chat_gateway.gateway.stop()
    chat_gateway.execute("DELETE FROM chat_cursors")
    telegram.next_update_id -= 1
    owner.say("only once")
    chat_gateway.gateway.start()

    answer_to(owner, "/where", "the owner")
    assert len(chat_gateway.jobs("only once")) == 1


@pytest.mark.slow
def test_a_409_loop_degrades_health_with_its_reason_until_a_poll_succeeds(chat_gateway, telegram):
    until(lambda: chat_gateway.channel()["state"] == "ok")
    telegram.fail("getUpdates", conflict())

    until(lambda: health(chat_gateway)["status"] == "degraded")
    polls = telegram.count("getUpdates")
    assert "409" in health(chat_gateway)["channels"]["telegram"]["problem"]
    assert "telegram: failing; another program polls" in chat_gateway.gateway.run("status").stdout
    findings = json.loads(chat_gateway.gateway.run("doctor", "--json").stdout)["items"]
    assert [each["subject"] for each in findings if "another program polls" in each["detail"]] == ["telegram"]
    until(lambda: telegram.count("getUpdates") > polls)
    assert health(chat_gateway)["status"] == "degraded"

    telegram.heal()
    until(lambda: health(chat_gateway)["status"] == "ok", timeout_s=60)


def test_a_failing_send_backs_off_degrades_health_and_is_delivered_only_on_the_services_word(
    chat_gateway, telegram, owner
):
    telegram.fail("sendMessage", bad_gateway())
    asked = owner.say("/recall backoff")
    until(lambda: health(chat_gateway)["status"] == "degraded")
    until(lambda: chat_gateway.execute("SELECT 1 FROM chats WHERE failures >= 2"))

    [(pause_s,)] = chat_gateway.execute(
        "SELECT paused_until - (SELECT max(created_at) FROM chat_outbox) FROM chats WHERE failures"
    )
    assert pause_s >= 1 + 2
    assert [part["state"] for part in chat_gateway.outbox("Memory holds")] == ["queued"]
    assert "cannot reach Telegram" in chat_gateway.gateway.run("chat", "outbox").stdout

    telegram.heal()
    owner.wait_for("Memory holds", after=asked)
    until(lambda: health(chat_gateway)["status"] == "ok")


def test_a_pause_that_the_service_names_is_kept(chat_gateway, telegram, owner):
    telegram.fail("sendMessage", too_many_requests(2), times=1)

    answer_to(owner, "/help", "Say what to do")

    [part] = until(lambda: chat_gateway.outbox("Say what to do, and", "delivered"))
    assert part["closed_at"] - part["created_at"] >= 2


def test_a_blocked_bot_waits_for_the_user(chat_gateway, telegram, owner):
    chat_gateway.api.set_away(True)
    owner.block_bot()
    chat_gateway.ask("make blocked")
    until(lambda: chat_gateway.outbox("make blocked", "waiting"))
    assert health(chat_gateway)["status"] == "ok"

    owner.wait_for("make blocked", after=owner.say("/start"))
    telegram.refused.remove("Forbidden: bot was blocked by the user")


@pytest.mark.slow
def test_a_gateway_imports_only_the_adapters_that_are_switched_on(tmp_path):
    script = """
import sys
from pathlib import Path
from gateway.api.app import create_api
from gateway.config import Config
from gateway.home import Home
from gateway.server.services import Services
from host.store.database import Store

home = Home(Path(sys.argv[1]))
home.create()
for chat in ({}, {"wechat": {"enabled": True}}):
    create_api(Services(home, Config(chat=chat), Store(home.state_db)))
    print(*(name for name in ("telegram", "gateway.chat.telegram", "gateway.chat.wechat") if name in sys.modules))
"""
    run = subprocess.run([sys.executable, "-c", script, str(tmp_path)], capture_output=True, text=True)

    assert run.stdout == "\ngateway.chat.wechat\n", run.stderr
