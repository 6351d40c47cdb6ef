"""The tools for teams, with no gateway running unless the transport is HTTP."""

import json
import subprocess

import pytest

from hil.bench.waiting import until
from host.team.local_mail import LocalMail
from tests.gateway.mcp.conftest import succeeded
from tests.gateway.mcp.test_transports import HELLO
from tests.support.forks import start_command

pytestmark = pytest.mark.heavy


@pytest.fixture
def mail(lone_home):
    with LocalMail(lone_home.team_db) as mail:
        yield mail


def texts(result):
    return [message["text"] for message in result["messages"]]


def test_two_clis_in_one_project_keep_their_own_names_and_exchange_messages(lone_home, stdio):
    claude, codex = stdio(lone_home, "--cli", "claude"), stdio(lone_home, "--cli", "codex")
    assert "join_team" in claude.fails("send_message", to="bob", text="Hello")["error"]
    claude.call("join_team", team="shop", name="ada")
    codex.call("join_team", team="shop", name="bob")
    assert codex.call("list_team")["you"] == ["shop/bob"]
    assert "has ada, bob" in claude.fails("send_message", to="bop", text="Hello")["error"]
    assert "256 KiB" in claude.fails("send_message", to="bob", text="x" * 300_000)["error"]

    reading = codex.start("read_messages", wait_seconds=100)
    sent = claude.call("send_message", to="bob", text="请看 the cart")
    [message] = succeeded(reading)["messages"]
    assert (message["id"], message["from"], message["text"]) == (sent["id"], "ada", "请看 the cart")
    assert texts(codex.call("read_messages")) == []

    codex.call("send_message", to="shop/ada", text=404, reply_to=sent["id"])
    assert texts(claude.call("message_history")) == ["请看 the cart", "404"]
    assert claude.call("message_history", limit=1)["more"]
    assert texts(claude.call("read_messages")) == ["404"]


def test_a_model_gets_a_message_s_emoji_and_no_smuggled_text(lone_home, stdio):
    reader = stdio(lone_home, "--cli", "claude")
    reader.call("join_team", team="shop", name="ada")
    writer = stdio(lone_home, "--cli", "codex")
    writer.call("join_team", team="shop", name="bob")
    writer.call("send_message", to="ada", text="\x1b[32m✔\ufe0f done\x1b[0m\U000e0041")
    assert texts(reader.call("read_messages")) == ["✔\ufe0f done<U+E0041>"]


def test_a_backlog_comes_in_batches_that_no_cli_cuts_short(lone_home, mail, stdio):
    mail.join("shop", "bob")
    sent = [f"{number} " + "x" * 3000 for number in range(7)]
    for text in sent:
        mail.send("shop", "ada", "bob", text, force=True)
    bob, got, more = stdio(lone_home, "--as", "bob"), [], True
    while more:
        result = bob.call("read_messages")
        assert len(json.dumps(result)) < 10_000
        got, more = got + texts(result), result["more"]
    assert got == sent


def test_a_cancelled_read_takes_no_message(lone_home, mail, stdio):
    mail.join("shop", "bob")
    bob, heard = stdio(lone_home, "--as", "bob"), []

    async def note(*progress):
        heard.append(progress)

    reading = bob.start("read_messages", note, wait_seconds=100)
    assert "shop/bob" in until(lambda: heard, "word of its progress")[0][2]
    reading.cancel()
    bob.call("list_team")
    mail.send("shop", "ada", "bob", "Still there", force=True)
    assert texts(bob.call("read_messages", wait_seconds=60)) == ["Still there"]


def test_a_message_stays_unread_if_its_result_cannot_be_written(lone_home, mail):
    mail.join("shop", "bob")
    command = ["mcp", "--home", str(lone_home.root), "--as", "bob"]
    with start_command(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def is_taken():
            handover = mail.take("shop", "bob")
            handover.release()
            return not handover.messages

        try:
            # Too long for a pipe, so the write cannot end while nobody reads.
            mail.send("shop", "ada", "bob", "x" * 200_000, force=True)
            send(id=1, method="initialize", params=HELLO)
            server.stdout.readline()
            send(method="notifications/initialized")
            send(id=2, method="tools/call", params={"name": "read_messages"})
            assert server.stdout.read(1) == "{"
            assert is_taken()
        finally:
            server.kill()
    assert len(mail.take("shop", "bob").messages[0].text) == 200_000


def test_the_hop_budget_stops_a_loop_of_tool_calls(lone_home, mail, stdio):
    lone_home.config.write_text("[team]\nhop_budget = 4\n")
    agent = stdio(lone_home)
    for name in ("ada", "bob"):
        mail.join("shop", name)
    for sender, to in [("ada", "bob"), ("bob", "ada")] * 2:
        agent.call("send_message", to=to, text="Thanks", **{"as": sender})
        assert texts(agent.call("read_messages", **{"as": to})) == ["Thanks"]
        until(lambda to=to: not mail.member("shop", to).unread, "it to count as read")
    assert "hop budget" in agent.fails("send_message", to="bob", text="Thanks", **{"as": "ada"})["error"]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_over_http_a_client_goes_by_the_name_in_its_url(gateway, http, mode):
    ada, bob = http(gateway, query="?as=ada", mode=mode), http(gateway, query="?as=bob", mode=mode)
    ada.call("join_team", team="shop", name="ada")
    bob.call("join_team", team="shop", name="bob")
    ada.call("send_message", to="bob", text="Hello")
    assert texts(bob.call("read_messages")) == ["Hello"]
    until(lambda: not any(member["unread"] for member in bob.call("list_team")["members"]), "it to count as read")
