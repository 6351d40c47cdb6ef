"""WeChat through a real gateway."""

import json
import re
import signal
import sqlite3
from contextlib import closing

import pytest

from gateway.ops.backup.contents import list_items
from hil.bench.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture
def gateway(start_chat, wechat):
    started = start_chat(wechat)
    wechat.log_in(started.home)
    until(lambda: started.health()["channels"]["wechat"]["state"] == "ok", "the login to be taken up")
    return started


def log_in(gateway, wechat):
    earlier = len(wechat.codes)
    with gateway.spawn("wechat", "login", "--json") as login:
        try:
            wechat.wait_for_code(earlier + 1).scan(digits="4207")
            assert json.loads(login.communicate("4207\n", timeout=60)[0])["owner"] == wechat.owner.id
        finally:
            login.kill()
    until(lambda: gateway.health()["status"] == "ok", "the login to be taken up", seen=gateway.health)


@pytest.mark.gateway_process
def test_login_and_an_expired_session_show_in_status_and_health(start_chat, wechat):
    gateway = start_chat(wechat)
    until(lambda: "not logged in" in str(gateway.health()))
    log_in(gateway, wechat)
    wechat.owner.say("你好")
    wechat.owner.wait_for("done\n\n你好")
    assert "wechat.json" in {str(item.name) for item in list_items(gateway.home)}

    tokens = [wechat.token]
    wechat.expire_session()
    until(lambda: "expired" in str(gateway.health()))
    assert gateway.health()["status"] == "degraded"
    assert "the WeChat session has expired; run `gateway wechat login`" in gateway.run("status").stdout

    gateway.client.request("PUT", "/v1/whereabouts", {"away": True})
    gateway.client.ask("claude", "s", "Bash", "make release")
    until(lambda: gateway.outbox("queued"), "the ask to be kept")
    log_in(gateway, wechat)
    wechat.owner.wait_for("make release")

    gateway.stop()
    kept = b"".join(path.read_bytes() for path in (gateway.log, *gateway.home.root.glob("state.db*")))
    assert not any(token.encode() in kept for token in (*tokens, wechat.token))


def test_stranger_is_paired_and_only_the_owner_answers_by_code(gateway, wechat):
    owner, guest = wechat.owner, wechat.person("grace")
    guest.say("delete everything")
    pairing = re.search(r"approve (\w+)", guest.wait_for("pairing code").text)[1]
    assert gateway.run("chat", "approve", pairing).returncode == 0
    guest.wait_for("as a guest")

    owner.say("/where")
    gateway.client.request("PUT", "/v1/whereabouts", {"away": True})
    commands = ["cp a_b_c *.o out", "make check"]
    asks = [gateway.client.ask("claude", text, "Bash", text)["id"] for text in commands]
    codes = [re.search(r"/allow (\w+)", owner.wait_for(text).text)[1] for text in commands]
    guest.say(f"/allow {codes[0]}")
    guest.wait_for("only the owner")
    owner.speak(f"allow {codes[0]}")
    owner.wait_for("a voice note never answers")
    assert [ask["id"] for ask in gateway.client.asks()] in (asks, asks[::-1])

    for code in codes:
        wechat.redeliver(owner.say(f"/allow {code}"))
    assert [gateway.client.get_ask(ask, wait_s=30)["state"] for ask in asks] == ["allowed", "allowed"]
    assert not gateway.client.jobs()


def test_eleventh_reply_waits_for_the_user_and_is_then_delivered(gateway, wechat):
    lines = [f"line {number:02} {'x' * 1500}" for number in range(11)]
    wechat.owner.say("\n".join(lines))
    held = until(lambda: gateway.outbox("waiting"), "a part to wait", 90, seen=lambda: len(wechat.owner.texts))
    assert len(wechat.owner.texts) == 10
    assert "/more" in wechat.owner.texts[-1]
    assert lines[-1] in held[0]["text"]
    assert "waiting for the user" in gateway.run("status").stdout
    assert gateway.health()["status"] == "ok"

    wechat.owner.say("/more")
    wechat.owner.wait_for(lines[-1])
    assert re.findall(r"line \d+ x+", "\n".join(wechat.owner.texts)) == lines
    until(lambda: not gateway.outbox("undelivered"))


@pytest.mark.gateway_process
def test_ask_after_a_day_of_silence_waits_across_a_restart(gateway, wechat):
    wechat.owner.say("/where")
    wechat.owner.wait_for("Agent: echo")
    wechat.advance(24 * 3600 + 1)
    gateway.client.request("PUT", "/v1/whereabouts", {"away": True})
    gateway.client.ask("claude", "s", "Bash", "make nightly")
    [held] = until(lambda: gateway.outbox("waiting"))
    assert "24 hours" in held["problem"]
    assert set(wechat.refused) == {"rate limited"}

    gateway.stop(signal.SIGKILL)
    gateway.start()
    assert held in gateway.outbox("waiting")
    wechat.owner.say("/more")
    wechat.owner.wait_for("make nightly")


@pytest.mark.gateway_process
def test_redelivery_runs_once_and_a_kill_after_the_poll_loses_nothing(gateway, wechat):
    wechat.hang("sendmessage")
    wechat.redeliver(wechat.owner.say("build"), after_s=3)
    wechat.advance(20)
    wechat.owner.say("build")
    wechat.owner.say("then ship")
    until(lambda: not wechat.unconfirmed)
    gateway.stop(signal.SIGKILL)
    wechat.heal()
    gateway.start()
    until(lambda: sum(": done" in text for text in wechat.owner.texts) == 3, seen=lambda: wechat.owner.texts)
    assert sorted(job["prompt"] for job in gateway.client.jobs()) == ["build", "build", "then ship"]
    assert not wechat.refused


@pytest.mark.gateway_process
def test_a_batch_survives_a_kill_before_its_commit(gateway, wechat):
    with closing(sqlite3.connect(gateway.home.state_db, timeout=30)) as database:
        database.execute("BEGIN IMMEDIATE")  # the gateway's commit waits behind this
        wechat.owner.say("survive the kill")
        until(lambda: b"survive the kill" in gateway.home.wechat_poll.read_bytes(), "the batch to arrive")
        gateway.stop(signal.SIGKILL)
        assert not database.execute("SELECT * FROM chat_inbox").fetchall()
    assert "wechat.poll" not in {str(item.name) for item in list_items(gateway.home)}

    gateway.start()

    wechat.owner.wait_for("done\n\nsurvive the kill")
    assert len(gateway.client.jobs()) == 1
    assert not any("cut off" in text for text in wechat.owner.texts)
    assert not wechat.refused


@pytest.mark.gateway_process
def test_the_owner_is_told_when_a_kill_may_have_lost_a_message_and_not_after_an_orderly_stop(gateway, wechat):
    wechat.owner.say("/where")
    wechat.owner.wait_for("Agent: echo")
    gateway.stop()
    polls = wechat.count("getupdates")
    gateway.start()
    until(lambda: wechat.count("getupdates") > polls)

    gateway.process.send_signal(signal.SIGSTOP)
    wechat.owner.say("never read")
    until(lambda: wechat.handed_out == 2, "the service to write its reply")
    gateway.stop(signal.SIGKILL)
    gateway.start()

    # Its context was in the lost message, so the warning can go only after the next one.
    until(lambda: gateway.outbox("waiting"), "the warning to be kept")
    wechat.owner.say("/more")
    assert "send it again" in wechat.owner.wait_for("The gateway was cut off").text
    assert sum("cut off" in part["text"] for part in gateway.outbox(None)) == 1
    assert not gateway.client.jobs()
