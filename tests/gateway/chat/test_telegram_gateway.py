"""Telegram through a real gateway."""

import signal

import pytest

from hil.bench.waiting import until
from hil.chat.telegram import bad_gateway, conflict, too_many_requests


@pytest.mark.slow
@pytest.mark.gateway_process
def test_messages_sent_while_the_gateway_was_off_are_all_handled_in_order(start_chat, telegram):
    prompts = [f"step {number}" for number in range(6)]
    for prompt in prompts:
        telegram.owner.say(prompt)
    telegram.lose_reply("getUpdates")
    gateway = start_chat(telegram)
    until(lambda: not telegram.unconfirmed)
    gateway.stop(signal.SIGKILL)  # Telegram has just forgotten them
    gateway.start()
    for prompt in prompts:
        telegram.owner.wait_for(f"done\n\n{prompt}")
    assert [job["prompt"] for job in gateway.client.jobs()] == prompts[::-1]


@pytest.mark.gateway_process
def test_conflict_degrades_health_until_a_poll_succeeds(start_chat, telegram):
    gateway = start_chat(telegram)
    until(lambda: gateway.health()["channels"]["telegram"]["state"] == "ok")
    telegram.fail("getUpdates", conflict())
    polls = telegram.count("getUpdates")
    until(lambda: telegram.count("getUpdates") > polls + 1)
    assert "another program polls this bot" in gateway.run("status").stdout

    telegram.hang("getUpdates")
    polls = telegram.count("getUpdates")
    until(lambda: telegram.count("getUpdates") > polls)
    assert gateway.health()["status"] == "degraded"
    telegram.heal()
    telegram.owner.say("/where")
    until(lambda: gateway.health()["status"] == "ok", timeout_s=60)
    assert telegram.token.partition(":")[2] not in gateway.log.read_text()


@pytest.mark.slow
@pytest.mark.gateway_process
def test_result_survives_a_kill_before_its_send_and_a_reply_goes_on_with_its_job(start_chat, telegram, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    gateway = start_chat(telegram, group=telegram.group.id, topics={"7": {"cwd": str(shop)}})
    ada = telegram.owner.in_group(7)
    telegram.hang("sendMessage")
    ada.say("/run@andon_bot echo count the stock")
    [job] = until(lambda: gateway.client.jobs("done"))
    until(lambda: telegram.count("sendMessage"))
    assert job["cwd"] == str(shop)
    assert not gateway.outbox("delivered")

    gateway.stop(signal.SIGKILL)
    telegram.fail("sendMessage", bad_gateway())
    gateway.start()
    until(lambda: "502" in str(gateway.health()), "the failing send to show")
    telegram.fail("sendMessage", too_many_requests(1), times=1)
    result = ada.wait_for("count the stock")
    until(lambda: not gateway.outbox("undelivered"))
    assert len(gateway.outbox("delivered")) == len(ada.received) == 2  # its announcement, and its result
    assert not telegram.owner.received

    ada.say("and the returns", reply_to=result)
    ada.wait_for("and the returns")
    assert [each["id"] for each in gateway.client.jobs()] == [job["id"]]
