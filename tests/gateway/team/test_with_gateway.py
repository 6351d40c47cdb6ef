"""What a running gateway adds to teams: the API, the event log, and telling the owner of a loop."""

import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, pairwise, takewhile

import pytest

from gateway.client import Client
from hil.bench.waiting import until
from host.base.errors import AndonError, Conflict, Invalid, NotFound
from tests.gateway.team.scratch_team import ScratchTeam, texts


def events_so_far(team, gateway):
    """Changes are copied in order, so a last one of our own shows that all have been."""
    last = f"last-{os.urandom(4).hex()}"
    team.mail.join("end", last)
    return list(takewhile(lambda event: event["subject"] != f"end/{last}", gateway.client.events(after=0)))


def client_with(gateway, scope):
    token = gateway.client.request("POST", "/v1/tokens", {"name": scope, "scope": scope})["token"]
    return Client(gateway.client.url, token)


def test_a_loop_through_three_agents_is_stopped_and_the_owner_is_told_once(start_gateway, tmp_path, monkeypatch):
    notices = tmp_path / "notices"
    for name in ("notify-send", "osascript"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$@" >> {notices}\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    gateway = start_gateway("team.hop_budget = 4\ndesk.notifications = true")

    def lights():
        return [each["state"] for each in gateway.client.sessions() if each["agent"] == "team"]

    with ScratchTeam(gateway.home.root, tmp_path) as team, client_with(gateway, "agent") as agent:
        for _, (sender, to) in zip(range(4), pairwise(cycle(["ada", "bob", "cy"])), strict=False):
            team.run("msg", "send", to, "pass it on", at=sender)
            assert "> pass it on" in team.hook("Stop", to, session_id=to)["reason"]
        for to in ("cy", "ada"):
            assert "may be a loop" in team.run("msg", "send", to, "pass it on", at="bob", code=1)
        assert team.hook("Stop", "cy", session_id="cy") is None

        (stopped,) = (event for event in events_so_far(team, gateway) if event["type"] == "chain.stopped")
        assert sorted(stopped["data"]["members"]) == ["ada", "bob", "cy"]
        assert lights() == ["error"]
        gateway.client.report("codex", "last", "waiting")
        until(lambda: notices.exists() and "waits in last" in notices.read_text())
        assert notices.read_text().count("gateway msg release 1") == 1

        assert texts(team.json("msg", "held")) == ["pass it on"] * 2
        assert "only a person" in team.run("msg", "release", "1", env={"CLAUDECODE": "1"}, code=1)
        with pytest.raises(AndonError, match="owner"):
            agent.release_chain(1)
        assert len(gateway.client.release_chain(1)) == 2
        assert team.hook("Stop", "cy", session_id="cy")
        until(lambda: "error" not in lights(), "the light to go out")


@pytest.mark.parametrize(("prompt", "code"), [("Carry on", 0), ("<task-notification>done", 1), ("[andon] Wake", 1)])
def test_only_a_person_s_prompt_gives_a_chain_a_new_budget(team, prompt, code):
    (team.home / "gateway.toml").write_text("team.hop_budget = 2")
    for sender, to in (("bob", "ada"), ("ada", "bob")):
        team.mail.send("shop", sender, to, "pass it on")
        team.mail.take("shop", to).acknowledge()
    team.hook("UserPromptSubmit", prompt=prompt)
    team.run("msg", "send", "ada", "pass it on", at="bob", code=code)


@pytest.mark.gateway_process
def test_what_was_sent_while_the_gateway_was_dead_reaches_its_log_once_and_without_the_text(served, gateway):
    first = served.tell("bob", "a secret")
    events_so_far(served, gateway)
    gateway.stop(signal.SIGKILL)
    second = served.tell("bob", "another secret")
    gateway.start()
    sent = [event for event in events_so_far(served, gateway) if event["type"] == "message.sent"]
    assert [event["subject"] for event in sent] == [str(first.id), str(second.id)]
    assert "secret" not in str(sent)


def test_a_row_in_the_commons_cannot_put_another_kind_of_event_in_the_log(served, gateway):
    rows = [("ask.closed", "1", "{}"), ("chain.stopped", "x", "{}"), ("message.sent", "1", "[")]
    with closing(sqlite3.connect(served.mail.database.path)) as db, db:
        db.executemany("INSERT INTO changes (at, type, subject, data) VALUES (0, ?, ?, ?)", rows)
    assert {event["type"] for event in events_so_far(served, gateway)} == {"team.joined"}


def test_a_damaged_file_degrades_the_gateway_until_it_is_moved_away(gateway):
    def is_blamed():
        return "team.db" in str(gateway.client.request("GET", "/v1/diagnostics"))

    gateway.home.team_db.write_bytes(b"no database" * 1000)
    until(is_blamed, "the diagnostics to name the file")
    gateway.home.team_db.unlink()
    until(lambda: not is_blamed(), "the gateway to recover")
    assert gateway.client.join("shop", "ada")["name"] == "ada"


def test_the_api_and_the_commands_share_one_mailbox(served, gateway):
    with client_with(gateway, "agent") as agent, ThreadPoolExecutor() as pool:
        agent.join("shop", "机器人 #1")
        assert "机器人 #1" in [member["name"] for member in agent.members("shop")]
        sent = [agent.send_message("shop", "机器人 #1", "bob", "hello", idempotency_key="k") for _ in range(2)]
        assert sent[0] == sent[1]

        def await_answer():
            with agent.inbox("shop", "机器人 #1", wait_s=120) as items:
                return [item["text"] for item in items]

        answer = pool.submit(await_answer)
        assert texts(served.json("msg", "inbox", at="bob")) == ["hello"]
        served.run("msg", "send", "机器人 #1", "welcome", at="bob")
        assert answer.result() == ["welcome"]
        assert [(each["text"], each["state"]) for each in agent.message_history("shop", "bob")] == [
            ("hello", "read"),
            ("welcome", "read"),
        ]
        agent.leave("shop", "机器人 #1")
        with pytest.raises(NotFound, match="not in team shop"):
            agent.send_message("shop", "ada", "机器人 #1", "hello")
        with pytest.raises(Invalid, match="over the limit of 256 KiB"):
            agent.send_message("shop", "ada", "bob", "x" * 300_000)
    with client_with(gateway, "read") as reader, pytest.raises(AndonError, match="scope"):
        reader.send_message("shop", "ada", "bob", "hello")


def test_messages_come_back_when_a_reader_over_the_api_lets_its_lease_end(served, gateway):
    served.tell("bob", "hello")
    with pytest.raises(Conflict, match="lease is over"), gateway.client.inbox("shop", "bob", lease_s=0.2) as held:
        assert len(held) == 1
        with gateway.client.inbox("shop", "bob", wait_s=120) as items:
            assert items == held
    assert served.unread("bob") == 0
