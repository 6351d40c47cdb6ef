"""The link under faults, with a real gateway and a stand-in for Codex's daemon."""

import subprocess
from pathlib import Path

import pytest

from gateway.agents.clis.codex import asking, connection, daemon, light
from gateway.agents.registry import CLIS
from hil.bench.waiting import until
from host.base.backoff import Backoff
from host.base.limits import MAX_MESSAGE_CHARS
from tests.gateway.agents.clis.codex import samples
from tests.gateway.agents.clis.codex.samples import CWD, THREAD
from tests.gateway.agents.clis.codex.stand_in import StandInDaemon
from tests.gateway.hook.payloads import output_of, recorded, run_hook, start_hook

pytestmark = [pytest.mark.heavy, pytest.mark.slow]
ACCEPT = {"decision": "accept"}
PLAN = {"id": "plan-1", "type": "plan", "text": "# Tidy up\n"}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    for module, name in (
        (daemon, "LOOK_EVERY_S"),
        (daemon, "NEW_DAEMON_S"),
        (asking, "REOPEN_AFTER_S"),
        (light, "HOOK_LEAD_S"),
    ):
        monkeypatch.setattr(module, name, 0.05)
    monkeypatch.setattr(daemon, "RETRIES", Backoff(0.05, 0.2))


@pytest.fixture
def codex(tmp_path):
    with StandInDaemon(tmp_path / ".codex") as stand_in:
        yield stand_in


def report(gateway, codex, state="working", **fields):
    gateway.client.report("codex", THREAD, state, cwd=CWD, transcript=codex.transcript, **fields)


def asked(gateway, codex, script="touch made.txt"):
    report(gateway, codex)
    codex.request(*samples.command(script))
    return the_ask(gateway, script)


def the_ask(gateway, text):
    [ask] = until(lambda: [ask for ask in gateway.client.asks() if ask["text"] == text], f"an ask for {text}")
    return ask


def ends_as(gateway, ask):
    return gateway.client.get_ask(ask["id"], 30)["state"]


def shows(gateway, **fields):
    until(lambda: fields.items() <= gateway.client.sessions()[0].items(), str(fields), seen=gateway.client.sessions)


def doctor_says(gateway, words):
    def checks():
        return CLIS["codex"].live_checks(str(gateway.home.root))

    return until(lambda: [check for check in checks() if words in check.detail], words, seen=checks)[0]


def permission_hook(gateway, codex):
    payload = recorded("codex", "PermissionRequest", session_id=THREAD, transcript_path=codex.transcript)
    env = {"HOME": str(gateway.home.root), "PATH": "/home/user/.codex/packages/app-server-daemon/current/codex-path"}
    return gateway.home.root, "codex", payload, env


def test_a_daemon_is_joined_only_for_a_reported_session_and_left_with_it(start_gateway, codex, monkeypatch, tmp_path):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / ".codex"))
    gateway = start_gateway("[sessions]\npoll_s = 0.05\ndiscover = false")
    gateway.client.report("codex", "other", "idle", transcript=str(tmp_path / "other/sessions/2026/12/31/a.jsonl"))
    assert doctor_says(gateway, "none runs").fix is None
    assert codex.calls == []

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as terminal:
        report(gateway, codex, pid=terminal.pid)
        doctor_says(gateway, "in use for slot 1")
        assert not codex.subscribers
        codex.request(*samples.command())
        ask = the_ask(gateway, "touch made.txt")
        assert codex.subscribers
        terminal.kill()
    assert ends_as(gateway, ask) == "withdrawn"
    until(lambda: codex.clients and not codex.subscribers, "the link to let go of the thread")
    gateway.client.report("codex", "other", "idle", replaces=THREAD)
    until(lambda: not codex.clients, "the link to leave")
    assert codex.replies == []


def test_a_restart_keeps_the_asks_that_still_wait_and_withdraws_the_rest(gateway, codex, monkeypatch):
    monkeypatch.setattr(asking, "REPLAY_S", 1)
    over, waits = asked(gateway, codex, "echo over"), asked(gateway, codex, "echo waits")
    gateway.stop()
    codex.resolve(0)
    gateway.start()
    assert ends_as(gateway, over) == "withdrawn"
    gateway.client.answer(waits["id"], "allow")
    assert until(lambda: codex.replies) == [(samples.command("echo waits")[1], ACCEPT)]
    assert len(gateway.client.asks(state=None)) == 2


def test_an_answer_never_reaches_the_request_that_has_its_id_in_the_next_daemon(gateway, codex):
    ask = asked(gateway, codex, "echo old")
    gateway.stop()
    codex.stop()
    codex.start()
    codex.request(*samples.command("echo new"))
    codex.overrides["initialize"] = None  # so that the answer is stored before the link knows better
    gateway.start()
    gateway.client.answer(ask["id"], "allow")
    gateway.stop()
    codex.overrides.clear()
    gateway.start()
    gateway.client.answer(the_ask(gateway, "echo new")["id"], "deny")
    assert until(lambda: codex.replies) == [(samples.command("echo new")[1], {"decision": "decline"})]


def test_an_answer_that_was_stored_but_not_sent_goes_after_a_restart(gateway, codex):
    ask = asked(gateway, codex)
    gateway.stop()
    codex.overrides["initialize"] = None
    gateway.start()
    gateway.client.answer(ask["id"], "allow")
    gateway.stop()
    codex.overrides.clear()
    gateway.start()
    assert until(lambda: codex.replies) == [(samples.command()[1], ACCEPT)]


def test_a_daemon_that_dies_takes_its_asks_along_and_the_light_says_that_it_is_not_known(gateway, codex):
    ask = asked(gateway, codex)
    codex.stop()
    assert ends_as(gateway, ask) == "withdrawn"
    shows(gateway, state="stale", evidence="its daemon is not running")
    codex.start()
    shows(gateway, state="working")


@pytest.mark.parametrize(
    "frame",
    [
        b"\xff\x00",
        "[" * 100_000,
        '{"method": "thread/name/updated", "params": {"threadId": "\\ud800"}}',
        '{"method": "thread/status/changed", "params": {"threadId": "a", "status": {"type": "dreaming"}}}',
        '{"method": "news"}' + " " * connection.MAX_MESSAGE_BYTES,
    ],
    ids=["bytes", "nested", "surrogate", "status", "huge"],
)
def test_what_cannot_be_read_decides_nothing_and_the_request_is_asked_anew(gateway, codex, frame):
    first = asked(gateway, codex)
    codex.send(frame)
    assert ends_as(gateway, first) == "withdrawn"
    gateway.client.answer(the_ask(gateway, first["text"])["id"], "allow")
    assert until(lambda: codex.replies) == [(samples.command()[1], ACCEPT)]


@pytest.mark.parametrize(
    ("method", "response", "problem"),
    [
        ("initialize", {"result": {"protocol": 3}}, "does not know (in initialize)"),
        ("thread/loaded/list", {"error": {"code": -32601, "message": ""}}, "it has no thread/loaded/list"),
        ("initialize", {"error": {"code": -32600, "message": "no"}}, "refuses Andon"),
        ("thread/read", None, "does not answer"),
    ],
)
def test_with_a_daemon_that_cannot_be_used_the_hook_holds(start_gateway, codex, monkeypatch, method, response, problem):
    if response is None:
        monkeypatch.setattr(connection, "PATIENCE_S", 0.3)
    codex.overrides[method] = response
    gateway = start_gateway("[asks.hold_s]\ncodex = 60")
    report(gateway, codex)
    assert doctor_says(gateway, problem).fix
    *arguments, env = permission_hook(gateway, codex)
    hook = start_hook(*arguments, env=env)
    gateway.client.answer(until(gateway.client.asks)[0]["id"], "allow")
    assert '"behavior": "allow"' in output_of(hook)


def test_in_the_daemon_the_hook_does_not_hold_and_an_ask_that_is_handed_back_stays_so(start_gateway, codex):
    gateway = start_gateway("[asks.hold_s]\ncodex = 600")
    report(gateway, codex)
    doctor_says(gateway, "in use")
    *arguments, env = permission_hook(gateway, codex)
    assert run_hook(*arguments, env=env) == ""
    ask = asked(gateway, codex)
    assert ask["expires_at"] - ask["created_at"] > 86400
    gateway.client.release_ask(ask["id"])

    second = asked(gateway, codex, "echo second")
    report(gateway, codex, "done")  # as when a subagent waits, and its parent's turn ends
    assert the_ask(gateway, "echo second")["id"] != second["id"]
    assert len(gateway.client.asks(state=None)) == 3


@pytest.mark.parametrize(
    ("config", "request_"),
    [("", ("item/teleport/requestApproval", samples.IN_TURN)), ("[asks.hold_s]\ncodex = 0", samples.command())],
)
def test_a_request_that_is_left_to_the_keyboard_is_amber_and_gets_no_reply(start_gateway, codex, config, request_):
    gateway = start_gateway(config)
    report(gateway, codex)
    request_id = codex.request(*request_)
    shows(gateway, state="waiting")
    codex.resolve(request_id)
    shows(gateway, state="working")
    assert gateway.client.asks(state=None) == codex.replies == []


def test_a_plan_outlasts_a_restart_and_is_not_implemented_once_the_keyboard_has_moved_on(gateway, codex):
    report(gateway, codex)
    codex.end_turn(items=[PLAN])
    ask = the_ask(gateway, "Tidy up")
    gateway.stop()
    codex.calls.clear()
    gateway.start()
    until(lambda: codex.called("thread/items/list"), "the link to find the plan again")
    codex.turn = {"id": "turn-2", "status": "completed", "items": []}  # of which no word has come yet
    gateway.client.answer(ask["id"], "allow")
    until(lambda: len(codex.called("thread/turns/list")) > 1)
    codex.end_turn()
    shows(gateway, state="done")
    assert codex.called("turn/start") == []
    assert len(gateway.client.asks(state=None)) == 1


def test_a_plan_that_is_turned_down_without_comments_starts_no_turn(gateway, codex):
    report(gateway, codex)
    codex.end_turn(items=[PLAN])
    gateway.client.answer(the_ask(gateway, "Tidy up")["id"], "deny")
    shows(gateway, state="idle")
    assert codex.called("turn/start") == []


def test_a_prompt_waits_for_a_turn_that_no_hook_told_of_and_is_not_sent_again_if_unconfirmed(gateway, codex):
    report(gateway, codex, "done", ttl_s=600)  # which the link leaves as it is
    prompt = gateway.client.say(0, "next")
    assert (prompt["state"], codex.called("turn/start")) == ("queued", [])
    codex.overrides["turn/start"] = None
    codex.end_turn()
    until(lambda: codex.called("turn/start"))
    codex.stop()
    codex.start()
    until(lambda: gateway.client.get_prompt(prompt["id"])["state"] == "failed")
    assert "not known whether it arrived" in gateway.client.get_prompt(prompt["id"])["note"]
    assert [call["input"] for call in codex.called("turn/start")] == [[{"type": "text", "text": "next"}]]


def test_an_old_failure_is_no_news_when_its_thread_is_resumed(gateway, codex):
    codex.end_turn("failed", error={"message": "long ago", "codexErrorInfo": "usageLimitExceeded"})
    report(gateway, codex, "idle")
    until(lambda: codex.called("thread/turns/list"))
    codex.send({"method": "thread/status/changed", "params": {"threadId": THREAD, "status": {"type": "idle"}}})
    until(lambda: len(codex.called("thread/turns/list")) > 1)
    codex.send({"method": "thread/name/updated", "params": {"threadId": THREAD, "threadName": "Renamed"}})
    shows(gateway, title="Renamed")
    codex.send({"method": "thread/name/updated", "params": {"threadId": THREAD, "threadName": "Again"}})
    shows(gateway, title="Again", state="idle")


def test_a_secret_at_the_cut_of_a_long_message_is_masked(gateway, codex):
    report(gateway, codex)
    secret = "a1B2c3D4e5" * 4
    text = f"It is ghp_{secret}\n" + "done\n" * ((MAX_MESSAGE_CHARS - len(secret)) // 5)
    codex.end_turn(items=[{"id": "said", "type": "agentMessage", "text": text}])
    shows(gateway, state="done")
    [session] = gateway.client.sessions()
    assert secret[-20:] not in session["last_message"] and "was cut" in session["last_message"]


def test_a_failed_turn_is_red_without_a_rollout(gateway, codex):
    report(gateway, codex)
    codex.end_turn("failed", error={"message": "it broke", "codexErrorInfo": "other"})
    shows(gateway, state="error", detail="it broke")
    assert not Path(codex.transcript).exists()
