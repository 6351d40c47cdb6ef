"""A key in a held command reaches the owner alone, and only while the ask is open."""

import asyncio
import json
import signal
import sqlite3
import time
from contextlib import closing

import aiomqtt
import httpx
import pyrage
import pytest

from hil.bench.waiting import until
from tests.released.storing import unpack
from tests.released.test_released import RELEASES
from tests.support.gateways import GatewayProcess
from tests.support.home_files import files_holding

SECRET = "a1B2" * 10
COMMAND = f'curl -H "Authorization: Bearer sk-ant-api03-{SECRET}" https://example.com'
MASKED = 'curl -H "Authorization: Bearer [redacted]" https://example.com'
CONTENT, MASKED_CONTENT = f"+DB_PASS={SECRET}", "+DB_PASS=[redacted]"


def token_of(gateway, scope, name=None):
    return gateway.client.request("POST", "/v1/tokens", {"name": name or f"my-{scope}", "scope": scope})["token"]


def call(gateway, token, target, body=None, **headers):
    url = f"http://127.0.0.1:{gateway.runtime['api_port']}{target}"
    headers["Authorization"] = f"Bearer {token}"
    return httpx.request(
        "POST" if body else "GET", url, json=body, headers=headers, trust_env=False, verify=False, timeout=60
    )


def hold(gateway, text=COMMAND, **fields):
    return gateway.client.ask("claude", "one", "Bash", text, **fields)["id"]


def files_with(gateway, secret=SECRET):
    return files_holding(gateway.home, secret[:12])


def events_until(gateway, last_type):
    events = gateway.client.events(after=0)
    with closing(events):
        seen = [next(events)]
        while seen[-1]["type"] != last_type:
            seen.append(next(events))
    return seen


@pytest.mark.parametrize("scope", ["read", "agent"])
def test_only_the_owners_token_reads_the_key(gateway, scope):
    token, ask = token_of(gateway, scope), hold(gateway, detail=CONTENT)

    for seen in (call(gateway, token, f"/v1/asks/{ask}").json(), *call(gateway, token, "/v1/asks").json()["items"]):
        assert (seen["text"], seen["detail"], seen["masked"]) == (MASKED, MASKED_CONTENT, True)
    assert call(gateway, token, "/v1/sessions").json()["items"][0]["detail"] == f"Bash: {MASKED}"
    assert SECRET[:12] not in call(gateway, token, "/v1/timeline").text
    [typed] = gateway.client.asks()
    assert (typed["text"], typed["detail"]) == (COMMAND, CONTENT)
    assert COMMAND in gateway.run("asks").stdout


async def test_no_listener_hears_the_key(gateway):
    login = {"username": "my-read", "password": token_of(gateway, "read")}

    async def connect():
        while True:
            try:
                return await aiomqtt.Client("127.0.0.1", gateway.runtime["mqtt_port"], **login).__aenter__()
            except aiomqtt.MqttError:  # the broker has yet to learn the login
                await asyncio.sleep(0.1)

    async with asyncio.timeout(120):
        listener, heard = await connect(), []
        try:
            await listener.subscribe("andon/events/#", qos=1)
            gateway.client.report("gemini", "two", "waiting", detail=COMMAND)
            gateway.client.answer(hold(gateway), "deny", f"use password={SECRET} instead")
            while not heard or heard[-1]["type"] != "ask.closed":
                heard.append(json.loads((await anext(listener.messages)).payload))
        finally:
            await listener.__aexit__(None, None, None)

    for events in (heard, events_until(gateway, "ask.closed")):
        assert SECRET[:12] not in json.dumps(events)
        assert [event["data"]["text"] for event in events if event["type"].startswith("ask.")] == [MASKED] * 2
        assert events[-1]["data"]["answer"] == "use password=[redacted] instead"


@pytest.mark.gateway_process
@pytest.mark.parametrize("ending", ["allowed", "expired", "withdrawn"])
def test_the_key_leaves_the_disk_when_the_ask_closes(gateway, ending):
    # So long that it spills from its row into pages of its own.
    ask = hold(gateway, detail=f"{CONTENT}\n" * 500, timeout_s=0.5 if ending == "expired" else 600)
    if ending == "allowed":
        gateway.client.answer(ask, "allow")
    elif ending == "withdrawn":
        gateway.client.report("claude", "one", "done")

    closed = gateway.client.get_ask(ask, wait_s=60)
    assert (closed["state"], closed["text"]) == (ending, MASKED)
    until(lambda: not files_with(gateway), seen=lambda: files_with(gateway))


@pytest.mark.gateway_process
def test_the_key_leaves_the_disk_once_a_long_read_is_over(gateway):
    ask = hold(gateway)
    with closing(sqlite3.connect(gateway.home.state_db)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM asks").fetchall()
        gateway.client.answer(ask, "deny")
    until(lambda: not files_with(gateway), seen=lambda: files_with(gateway))


@pytest.mark.gateway_process
def test_an_open_ask_is_whole_after_a_kill(gateway):
    ask = hold(gateway)
    gateway.stop(signal.SIGKILL)
    gateway.start()
    assert gateway.client.get_ask(ask)["text"] == COMMAND
    assert gateway.client.answer(ask, "allow")["text"] == MASKED


def test_a_backup_has_no_key_and_its_ask_cannot_be_allowed_unread(gateway, tmp_path):
    ask, identity = hold(gateway), pyrage.x25519.Identity.generate()
    (tmp_path / "key").write_text(str(identity))
    assert gateway.run("backup", str(tmp_path / "saved"), "-r", str(identity.to_public())).returncode == 0

    restored = GatewayProcess(tmp_path / "home")
    assert restored.run("restore", str(tmp_path / "saved"), "-i", str(tmp_path / "key"), "--replace").returncode == 0
    assert files_with(restored) == []
    with restored:
        assert "came out of a backup" in restored.run("allow", ask).stderr
        assert restored.client.answer(ask, "deny")["text"] == MASKED


def test_risk_is_rated_on_the_text_as_typed_and_its_reason_quotes_no_secret(gateway):
    token = token_of(gateway, "read")
    hidden_reboot = call(gateway, token, f"/v1/asks/{hold(gateway, 'PASSWORD=abc123&reboot')}").json()
    assert (hidden_reboot["text"], hidden_reboot["risk"]) == ("PASSWORD=[redacted]", "L4")
    assert "reboot" not in hidden_reboot["risk_reason"]
    assert SECRET[:12] not in call(gateway, token, f"/v1/asks/{hold(gateway, f'ghp_{SECRET} now')}").text


def test_a_key_for_one_ask_does_not_pass_for_another_that_masks_alike(gateway):
    token, key = token_of(gateway, "agent"), {"Idempotency-Key": "once"}
    body = {"agent": "claude", "session": "one", "tool": "Bash", "text": COMMAND}
    first = call(gateway, token, "/v1/asks", body, **key).json()
    assert first["text"] == MASKED
    assert call(gateway, token, "/v1/asks", body | {"text": COMMAND.replace("a1", "c3")}, **key).status_code == 409
    gateway.client.answer(first["id"], "allow")
    assert call(gateway, token, "/v1/asks", body, **key).json()["id"] == first["id"]


@pytest.mark.parametrize(("answer", "masked"), [("DB_PASS=Xk29fjq81Lm", "DB_PASS=[redacted]"), ("Hunter22", "*" * 8)])
def test_a_secret_in_an_answer_goes_to_the_asker_alone(gateway, answer, masked):
    asker, other = token_of(gateway, "agent"), token_of(gateway, "agent", "other")
    body = {"agent": "claude", "session": "one", "tool": "question", "kind": "question", "text": "Which password?"}
    ask = call(gateway, asker, "/v1/asks", body).json()["id"]
    gateway.client.answer(ask, text=answer)

    assert call(gateway, asker, f"/v1/asks/{ask}").json()["answer"] == answer
    assert call(gateway, other, f"/v1/asks/{ask}").json()["answer"] == masked
    assert events_until(gateway, "ask.closed")[-1]["data"]["answer"] == masked


def test_what_the_first_release_stored_is_masked_at_the_upgrade(tmp_path):
    gateway = GatewayProcess(tmp_path / "home")
    unpack(next(release for release in RELEASES if release.name == "0.1.0") / "home", gateway.home.root)
    with closing(sqlite3.connect(gateway.home.state_db)) as database, database:
        database.execute("PRAGMA secure_delete = OFF")
        reason = f"runs ghp_{SECRET[:20]}"
        database.execute(
            "UPDATE asks SET text = ?, detail = ?, answer = ?, risk_reason = ?", (COMMAND, CONTENT, CONTENT, reason)
        )
        [(still_open,)] = database.execute(
            "UPDATE asks SET state = 'open', closed_at = NULL, answer = NULL, waiter_pid = NULL, expires_at = ?"
            " WHERE id = (SELECT id FROM asks WHERE kind = 'permission') RETURNING id",
            [time.time() + 600],
        )
        database.execute("UPDATE sessions SET detail = ?, expires_at = NULL", [f"Bash: {COMMAND}"[:62]])
        for field, types in (("text", "ask.*"), ("answer", "ask.closed"), ("detail", "session.changed")):
            changed = f"UPDATE events SET data = json_set(data, '$.{field}', ?) WHERE type GLOB ?"
            assert database.execute(changed, (COMMAND, types)).rowcount
        database.execute(
            "INSERT INTO chat_outbox (message, channel, chat, topic, kind, rank, unasked, state, created_at, buttons,"
            " text) VALUES ('m', 'telegram', '1', '', 'ask', 0, 1, 'delivered', 0, '[]', ?)",
            [f"│ {COMMAND}"],
        )
        # What was deleted is still in the file's free pages.
        database.execute("INSERT INTO events (at, type, subject, data) VALUES (0, 'gone', '', ?)", [COMMAND * 5000])
        database.execute("DELETE FROM events WHERE type = 'gone'")

    with gateway:
        assert gateway.client.get_ask(still_open)["text"] == COMMAND
        gateway.client.answer(still_open, "allow")
        assert {(ask["text"], ask["detail"]) for ask in gateway.client.asks("closed")} == {(MASKED, MASKED_CONTENT)}
        assert events_until(gateway, "ask.closed")[-1]["data"]["text"] == MASKED
        until(lambda: not files_with(gateway), seen=lambda: files_with(gateway))
