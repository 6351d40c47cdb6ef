"""What an agent says, on its way from the hook to the owner: through the spool, the switch, a kill and a backup."""

import json
import signal
import time
from contextlib import closing
from itertools import islice

import pyrage
import pytest

from gateway.hook import spool
from hil.bench.waiting import until
from host.base.agent_texts import START_CUT
from host.base.limits import MAX_MESSAGE_CHARS, TEXTS_KEPT_S
from host.base.uptime import uptime_s
from tests.gateway.hook.test_spool import hook, settled
from tests.support.gateways import GatewayProcess
from tests.support.home_files import files_holding

pytestmark = pytest.mark.heavy

SECRET = "Xk29fjq81LmPz7Qw"
REPORT = "Some words. " * 1000
QUESTION = "Which account should I use?"
OFF = "sessions.texts = false"


def a_turn(gateway):
    hook(gateway, "UserPromptSubmit", prompt=f"Log in with password={SECRET}")
    hook(gateway, "PreToolUse", tool_name="Bash", tool_input={"command": f"PASS={SECRET} make"})
    hook(gateway, "Stop", last_assistant_message=f"{REPORT}I tried password={SECRET}\n\n{QUESTION}")


def shows_that_turn_once(gateway):
    assert settled(gateway) == {"s": ("waiting", "waiting")}
    page = gateway.client.get_session(0)
    assert [turn["text"] for turn in page["turns"]] == [
        "Log in with password=[redacted]",
        f"{REPORT}I tried password=[redacted]\n\n{QUESTION}",
    ]
    assert page["session"]["question"] == QUESTION
    until(lambda: not files_holding(gateway.home, SECRET), "the secret to leave the disk")


@pytest.mark.gateway_process
def test_a_turn_that_was_both_sent_and_spooled_is_kept_once_and_masked_all_the_way(gateway):
    gateway.process.send_signal(signal.SIGSTOP)
    a_turn(gateway)
    assert (bool(files_holding(gateway.home, QUESTION)), files_holding(gateway.home, SECRET)) == (True, [])
    gateway.process.send_signal(signal.SIGCONT)
    shows_that_turn_once(gateway)


@pytest.mark.gateway_process
def test_a_long_message_is_not_lost_to_a_kill_and_is_masked_with_nobody_reading_it(gateway):
    gateway.client.report("claude", "s", "done", message=f"{REPORT}password={SECRET}")
    gateway.stop(signal.SIGKILL)
    gateway.start()
    until(lambda: not files_holding(gateway.home, SECRET), "the secret to leave the disk")
    assert gateway.client.sessions()[0]["last_message"] == f"{REPORT}password=[redacted]"


@pytest.mark.parametrize("is_away", [False, True])
def test_a_huge_message_in_chinese_with_half_a_pair_is_cut_and_still_asks(gateway, is_away):
    if is_away:
        gateway.stop()
    hook(gateway, "Stop", last_assistant_message="已经\ud83d完成。" * 500_000 + "\n\n你想用哪个账号？")
    if is_away:
        gateway.start()
    settled(gateway)
    [session] = gateway.client.sessions()
    assert (session["question"], len(session["last_message"])) == ("你想用哪个账号？", MAX_MESSAGE_CHARS)
    assert session["last_message"].count(START_CUT) == 1


def test_a_message_in_an_unknown_form_does_not_cost_the_light(gateway):
    hook(gateway, "Stop", last_assistant_message={"parts": []})
    assert settled(gateway) == {"s": ("done", "done")}


@pytest.mark.parametrize("settings", [OFF, "[sessions\ntexts = false"])
def test_switched_off_nothing_is_spooled_and_the_light_is_still_amber(gateway, settings):
    gateway.stop()
    hook(gateway, "UserPromptSubmit", prompt="Some words from before")
    gateway.home.config.write_text(settings)
    a_turn(gateway)
    assert [files_holding(gateway.home, words) for words in ("Some words", "Log in", 'make"')] == [[], [], []]
    gateway.configure(OFF)
    gateway.start()
    assert settled(gateway) == {"s": ("waiting", "waiting")}


def test_the_next_hook_erases_what_has_been_in_the_spool_for_too_long(gateway):
    gateway.stop()
    report, at = {"agent": "claude", "session": "old", "state": "done"}, time.time() - TEXTS_KEPT_S
    spool.leave(str(gateway.home.root), report, json.dumps(report).encode(), at, uptime_s(), b'{"message": "Of old"}')
    assert files_holding(gateway.home, "Of old")
    hook(gateway, "Stop", last_assistant_message="Fixed.")
    assert not files_holding(gateway.home, "Of old")
    gateway.start()
    assert settled(gateway) == {"old": ("done", "done"), "s": ("done", "done")}


def test_texts_that_cannot_be_read_do_not_cost_their_report(gateway):
    gateway.stop()
    for texts in (b'{"message": "cut o', b"[]", b'{"message": 1}'):
        report = {"agent": "claude", "session": texts.decode(), "state": "done"}
        spool.leave(str(gateway.home.root), report, json.dumps(report).encode(), time.time(), uptime_s(), texts)
    gateway.start()
    assert [*settled(gateway).values()] == [("done", "done")] * 3


@pytest.mark.gateway_process
def test_a_reload_that_switches_them_off_erases_them(gateway):
    gateway.client.report("claude", "s", "done", title="Its title", message=QUESTION)
    gateway.configure(OFF)
    gateway.client.request("POST", "/v1/reload")
    until(lambda: not (files_holding(gateway.home, QUESTION) or files_holding(gateway.home, "Its title")))
    [session] = gateway.client.sessions()
    assert (session["light"], session["title"], session["question"]) == ("waiting", None, None)


@pytest.mark.gateway_process
def test_a_running_gateway_erases_them_when_their_time_is_up(start_gateway):
    gateway = start_gateway("sessions.texts_kept_s = 0.2")
    gateway.client.report("claude", "s", "done", message=QUESTION)
    changes = (event for event in gateway.client.events(after=0) if event["type"] == "session.texts_changed")
    with closing(changes):
        assert len([*islice(changes, 2)]) == 2  # they came, and they went
    until(lambda: not files_holding(gateway.home, QUESTION), "its erasure")


def test_a_backup_holds_none_from_the_store_or_the_spool(gateway, tmp_path):
    gateway.client.report("claude", "s", "done", title="Its title", message=QUESTION)
    gateway.stop()
    hook(gateway, "UserPromptSubmit", prompt="Its prompt")
    (tmp_path / "key").write_text(str(identity := pyrage.x25519.Identity.generate()))
    assert gateway.run("backup", str(tmp_path / "saved"), "-r", str(identity.to_public())).returncode == 0
    restored = GatewayProcess(tmp_path / "home")
    assert restored.run("restore", str(tmp_path / "saved"), "-i", str(tmp_path / "key"), "--replace").returncode == 0
    for words in ("Its title", QUESTION, "Its prompt"):
        assert (bool(files_holding(gateway.home, words)), files_holding(restored.home, words)) == (True, [])
