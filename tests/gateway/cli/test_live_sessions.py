"""Reading live sessions on the command line, and giving them prompts."""

import json
import os
import signal
import subprocess

import pytest

from gateway.text import history
from hil.bench.waiting import until
from tests.support.day import lose_next_reply_to_say
from tests.support.forks import start_command
from tests.support.senders import listening

MESSAGE = "The cart rounds \x1b]0;x\x07half up now.\n\n" + "A line of detail.\n" * 30 + "That is all."


@pytest.fixture
def listener():
    with listening("pi") as listener:
        yield listener


@pytest.fixture
def gateway(listener, start_gateway):
    return start_gateway()


def a_day(client):
    client.report("claude", "a", "working", title="Fix the cart", prompt="Fix it", message="Old news.")
    client.report("claude", "a", "working", activity="Bash: pytest " + "tests/购物车.py " * 20)
    client.report("codex", "b", "done", title="Migrate", message="I looked.\nWhich account should I use?")
    client.report("gemini", "c", "waiting", detail="Shell: make", terminal="tmux %3", tmux_pane="%3")
    client.report("pi", "d", "done", message=MESSAGE, terminal="a-terminal-with-a-long-name " * 3)
    return client.ask("claude", "e", "Bash", "make deploy")


def test_status_and_asks_agree_on_who_waits_and_say_what_can_be_done(gateway):
    ask = a_day(gateway.client)
    _, *rows = gateway.run("status").stdout.splitlines()
    assert "Fix the cart · doing: Bash: pytest tests/购物车.py" in rows[0] and "Old news" not in rows[0]
    assert "Migrate · asks: Which account should I use? · Answer with `gateway say 1 TEXT`." in rows[1]
    assert "Answer in its own terminal (tmux %3, on " in rows[2] and "`gateway jump 2`" in rows[2]
    assert "said: The cart rounds <ESC>]0;x<U+0007>half up now. A line" in rows[3]
    assert f"`gateway asks {ask['id']}`" in rows[4]
    assert [each["slot"] for each in json.loads(gateway.run("asks", "--json").stdout)["waiting"]] == [1, 2]
    gateway.client.answer(ask["id"], "deny")
    for told in (gateway.run("asks").stdout, gateway.run("allow").stderr):
        assert "No open asks" not in told
        assert all(text in told for text in ("Which account", "gateway say 1", "Shell: make", "gateway jump 2"))


@pytest.mark.slow
def test_status_keeps_within_a_terminal_s_width(gateway, terminal):
    a_day(gateway.client)
    pane = terminal("status")
    assert pane.sees("\nended") == pane("-J", "-S", "-")
    assert len(pane("-J", "-S", "-").splitlines()) == len(pane("-S", "-").splitlines()), "a line was wrapped"
    assert "\n      Migrate\n      asks: Which account should I use?\n" in pane("-S", "-")


def test_a_page_has_the_last_message_whole_and_tells_what_it_leaves_out(gateway):
    client = gateway.client
    client.report("pi", "a", "working", title="Fix the cart", prompt="Fix it.\n" * 20)
    client.answer(client.ask("pi", "a", "bash", "rm a.txt")["id"], "deny", "Keep it")
    client.report("pi", "a", "done", message=MESSAGE)
    assert gateway.run("session", "0", "--last").stdout.endswith("A line of detail.\nThat is all.\n")
    assert json.loads(gateway.run("session", "0", "--json").stdout)["session"]["last_message"] == MESSAGE
    client.say(0, "Now the tests")
    client.report("pi", "a", "working", prompt="Now the tests")
    ask = client.ask("pi", "a", "bash", "make test")
    page = gateway.run("session", "0").stdout
    told = (
        "Fix the cart",
        "Not shown: 14 lines",
        "denied by owner",
        "Answer: Keep it",
        "That is all.",
        "Now the tests",
    )
    places = [page.index(text) for text in (*told, f"gateway allow {ask['id']}")]
    assert places == sorted(places)
    assert (page.count("    | A line of detail.\n"), page.count("Now the tests"), "\x1b" in page) == (30, 1, False)
    assert gateway.run("session", "0", "--all").stdout.count("| Fix it.") == 20
    assert gateway.run("session", "0", "--last").returncode == 1, "that would be the turn before's"
    assert "slot 7" in gateway.run("session", "7").stderr


def test_an_agent_s_token_shows_no_texts_and_says_nothing(gateway, listener):
    a_day(gateway.client)
    gateway.home.owner_token.write_text(gateway.home.agent_token.read_text())
    commands = (["status"], ["asks"], ["report", "idle"], ["session", "1"], ["say", "3", "go"], ["interrupt", "3"])
    ended = [gateway.run(*command, *flags) for flags in ([], ["--json"]) for command in commands]
    assert [each.returncode for each in ended] == [0, 0, 0, 1, 1, 1] * 2
    printed = "".join(each.stdout + each.stderr for each in ended)
    assert not [text for text in ("Fix the cart", "Which account", "pytest", "half up") if text in printed]
    assert not listener.heard


def test_say_tells_delivered_from_cannot_be_and_a_repeat_with_its_key_sends_nothing(gateway, listener):
    gateway.client.report("pi", "a", "idle")
    gateway.client.report("script", "b", "idle")
    for _ in range(2):
        said = gateway.run("say", "0", "--key=k", stdin="Add tests.\nThen stop.\n")
        assert (said.returncode, said.stdout) == (0, "delivered: It has arrived.\n    to slot 0, pi\n")
    assert listener.heard == [("a", "Add tests.\nThen stop.")]
    refused = gateway.run("say", "1", "go", "on", "--json")
    assert (refused.returncode, json.loads(refused.stdout)["state"], json.loads(refused.stdout)["text"]) == (
        *(1, "failed", "go on"),
    )
    for arguments, cause in ((["0", " "], "is empty"), (["0", "x" * 20_000], "16,384"), (["9", "go"], "slot 9")):
        refused = gateway.run("say", *arguments)
        assert (refused.returncode, cause in refused.stderr) == (1, True)


def test_say_tries_again_after_a_lost_reply_and_sends_once(gateway, monkeypatch):
    gateway.client.report("pi", "a", "idle")
    lose_next_reply_to_say(monkeypatch)
    said = gateway.run("say", "0", "go")
    assert ("is away" in said.stderr, said.stdout.startswith("delivered")) == (True, True)
    assert len(gateway.client.get_session(0)["prompts"]) == 1


def test_a_queued_prompt_is_taken_back_or_outwaited_and_a_turn_is_stopped(gateway, listener):
    gateway.client.report("pi", "a", "working")
    queued = gateway.run("say", "0", "first")
    [prompt] = gateway.client.get_session(0)["prompts"]
    assert (queued.returncode, queued.stdout.startswith("queued: ")) == (0, True)
    assert f"gateway prompts cancel {prompt['id']}" in queued.stderr
    assert gateway.run("prompts", "show", prompt["id"][:4], "--timeout=0").returncode == 124
    assert gateway.run("prompts", "cancel", prompt["id"][:4]).stdout == "cancelled: You took it back.\n    first\n"
    assert gateway.run("prompts", "show", prompt["id"], "--wait").returncode == 1
    assert gateway.run("interrupt", "0").stdout.startswith("delivered: ")
    gateway.client.report("pi", "a", "idle")
    assert gateway.run("interrupt", "0").returncode == 1
    assert listener.heard == [("a", "interrupt")]


@pytest.mark.slow
@pytest.mark.parametrize(("then", "code"), [("done", 0), ("offline", 1), ("ctrl-c", 130)])
def test_waiting_ends_well_only_on_delivery(gateway, listener, then, code):
    gateway.client.report("pi", "a", "working")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with start_command("say", "0", "next", "--wait", env=gateway.environment, **pipes) as waiting:
        try:
            until(lambda: "Waiting" in waiting.stderr.readline())
            if then == "ctrl-c":
                os.kill(waiting.pid, signal.SIGINT)
            else:
                gateway.client.report("pi", "a", then)
            assert waiting.wait(60) == code
        finally:
            waiting.kill()
    assert listener.heard == ([("a", "next")] if then == "done" else [])


def test_a_waking_by_the_team_is_not_shown_as_the_owners_prompt(gateway):
    gateway.client.report("pi", "a", "working")
    gateway.client.say(0, "Go on")
    page = gateway.client.get_session(0)
    page["prompts"].append(page["prompts"][0] | {"door": "team"})
    assert [entry.heading.partition(" prompt")[0] for entry in history.entries(page)] == ["your", "the team's"]
