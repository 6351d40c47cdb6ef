import asyncio
import math
import signal

import pytest
from textual import events

from gateway.client import Client
from gateway.tui import asks
from gateway.tui.feed import DeskUnknown
from tests.support.gateways import GatewayProcess

pytestmark = pytest.mark.slow

HOSTILE = "[red]x[/][/y] \x1b[2J\u202e仓"
SHOWN = "[red]x[/][/y] <ESC>[2J<U+202E>仓"


def state(client, ask):
    return client.get_ask(ask["id"])["state"]


def key(name):
    return events.Key(name, "/" if name == "slash" else name)


async def test_asks_are_allowed_denied_and_answered_by_key(tui, client):
    async with tui() as owner:
        await owner.sees("live", "Nothing waits")
        build, push = (client.ask("claude", "a", "Bash", text) for text in ("make build", "git push"))
        question = client.ask("claude", "a", "Ask", "Which branch?", kind="question")
        await owner.sees("3 to answer", "Ask 1 of 3", "L3", "Bash from claude on laptop", "make build", "waiting")
        await owner.press("2")
        await owner.reads(build)
        await owner.press("y")
        await owner.reads(push)
        await owner.press("r")
        await owner.types([*"no", "enter"])
        await owner.reads(question)
        await owner.press("y", "t")
        await owner.types([*"dev", "enter"])
        await owner.sees("Nothing waits")
    outcomes = [(ask["state"], ask["answer"], ask["who"]) for ask in client.asks("closed")[:3]]
    assert outcomes == [("answered", "dev", "owner"), ("denied", "no", "owner"), ("allowed", None, "owner")]


async def test_a_key_never_answers_an_ask_that_took_the_place_of_the_one_it_was_meant_for(tui, client, monkeypatch):
    first, second, third = (client.ask("claude", "a", "Bash", f"make {name}") for name in "abc")
    async with tui() as owner:
        await owner.press("2")
        await owner.reads(first)
        client.answer(first["id"], "deny")
        await owner.reads(second)
        await owner.press("y", "n")
        await owner.sees("took another's place")
        assert state(client, second) == "open"

        await owner.press("enter")
        bounce = key("y")
        await owner.press("n")
        await owner.reads(third)
        owner.app.post_message(bounce)
        await owner.sees("came too soon")
        owner.app.say("")
        monkeypatch.setattr(asks, "SETTLE_S", math.inf)
        await owner.press("escape", "y")
        await owner.sees("came too soon")
    assert [state(client, ask) for ask in (second, third)] == ["denied", "open"]


async def test_typing_answers_nothing_however_fast(tui, client):
    ask, question = client.ask("claude", "a", "Bash", "make"), client.ask("claude", "a", "Ask", "?", kind="question")
    async with tui() as owner:
        await owner.reads(ask)
        await owner.press("y", "2")
        for name in ("slash", *"yn2q", "slash"):
            owner.app.post_message(key(name))
        await owner.sees("› yn2q/")

        await owner.press("escape", "2", "right")
        await owner.reads(question)
        await owner.press("t")
        await owner.types("a")
        client.answer(question["id"], text="from the phone")
        await owner.until(lambda: (owner.app.asks.ask or {}).get("id") == ask["id"])
        await owner.types(["n", "y", "enter"])
        await owner.sees("already answered", "any")
    assert state(client, ask) == "open"


async def test_allowing_takes_the_whole_text_and_for_l4_a_word(tui, client):
    long = client.ask("claude", "a", "Bash", "echo hello" + "\n" * 60 + "make the-hidden-part")
    harmful = client.ask("claude", "a", "Bash", "sudo rm -rf /")
    async with tui() as owner:
        await owner.press("2")
        await owner.reads(long)
        await owner.press("y")
        await owner.sees("more to read")
        assert (state(client, long), "the-hidden-part" in owner.screen) == ("open", False)
        await owner.press("end")
        await owner.sees("the-hidden-part")
        await owner.press("y")
        await owner.reads(harmful)
        await owner.press("y")
        await owner.types(["y", "enter"])
        await owner.sees("Nothing was sent")
        assert state(client, harmful) == "open"
        await owner.types(["backspace", *"allow", "enter"])
        await owner.sees("Nothing waits")
    assert [state(client, ask) for ask in (long, harmful)] == ["allowed", "allowed"]


async def test_a_job_is_started_followed_and_cancelled_and_outlives_the_tui(tui, client, tmp_path):
    script = "@sh echo one$((0))\r\nuntil [ -e go ]; do sleep 0.1; done; echo two$((0)); sleep 600"
    try:
        async with tui() as owner:
            await owner.press("slash", *"@x y", "enter")
            await owner.sees("there is none named 'x'", "› @x y")
            await owner.press("ctrl+u")
            owner.app.post_message(events.Paste(script))
            await owner.sees("sleep 600")
            await owner.press("enter")
            await owner.sees("running", "one0", "Start a job")
            (tmp_path / "go").touch()
            await owner.sees("two0")
        (job,) = client.jobs("running")
        async with tui() as owner:
            await owner.press("3")
            await owner.sees("one0", "two0")
            newer = client.run("a newer job", agent="echo")
            await owner.sees("a newer job")
            await owner.press("c")
            await owner.types(["enter"])
            await owner.sees(f"{job['id']} on sh: cancelled")
            await owner.until(lambda: len(owner.app.screen_stack) == 1)
            await owner.press("up")
            await owner.sees(f"{newer['id']} on echo: done")
            await owner.until(lambda: "two0" not in owner.screen)
    finally:
        for left in client.jobs("running"):
            client.wait_for_job(client.cancel_job(left["id"])["id"])


async def test_markup_and_escapes_stay_text_everywhere(tui, client):
    client.run(f"{HOSTILE} prompt", agent="echo")
    client.report("[b]\x1b", "hostile", "error", detail=f"{HOSTILE} detail")
    ask = client.ask("claude", "a", f"{HOSTILE} tool", f"{HOSTILE} text", detail=f"+{HOSTILE} diff")
    async with tui((200, 60)) as owner:
        await owner.sees("[b]<ESC>", *(f"{SHOWN} {place}" for place in ("detail", "tool", "text", "diff")))
        await owner.until(lambda: owner.screen.count(f"{SHOWN} prompt") == 2)  # in the table, and as its output
        await owner.press("slash")
        owner.app.post_message(events.Paste(f"{HOSTILE} paste"))
        await owner.sees(f"{SHOWN} paste")
        assert not {"\x1b", "\u202e"} & set(owner.screen)
        await owner.press("escape", "2")
        await owner.reads(ask)
        await owner.press("r")
        await owner.sees("Why not?", f"{SHOWN} text")
        await owner.types(["enter"])
        await owner.sees(f"Denied: {SHOWN} tool")


@pytest.mark.gateway_process
async def test_a_gateway_that_is_hung_or_gone_is_not_shown_as_it_was_and_is_found_on_a_new_port(tui, tmp_path):
    with GatewayProcess(tmp_path / "home") as gateway:
        gateway.client.ask("claude", "a", "Bash", "make deploy")
        async with tui(home=gateway.home, patience_s=2) as owner:

            def knows_nothing():
                return "NOT CONNECTED" in (screen := owner.screen) and not ("claude" in screen or "deploy" in screen)

            await owner.sees("live", "make deploy")
            gateway.process.send_signal(signal.SIGSTOP)
            await owner.until(knows_nothing)
            gateway.stop(signal.SIGKILL)
            gateway.runtime["api_port"] = gateway.hold_port()
            gateway.start()
            with Client(home=gateway.home) as client:
                client.report("codex", "b", "working")
            await owner.sees("live", "make deploy", "codex")
            gateway.stop()
            await owner.until(knows_nothing)


async def test_news_that_comes_as_it_closes_is_no_crash(tui):
    async def flood():
        while True:
            owner.app.post_message(DeskUnknown("gone"))
            await asyncio.sleep(0)

    async with tui() as owner:
        flooding = asyncio.create_task(flood())
    flooding.cancel()
    assert not owner.app.return_code


def test_without_a_terminal_it_says_what_to_use(running):
    refused = running.run("tui")
    assert (refused.returncode, "needs a terminal" in refused.stderr) == (1, True)


async def test_news_that_changes_no_key_builds_no_footer(client, tui):
    async with tui((180, 80)) as owner:
        await owner.sees("live")
        built = []
        owner.app.screen.bindings_updated_signal.subscribe(owner.app, built.append, immediate=True)
        for number in range(10):
            client.report("pi", "steady", "working", detail=f"step-{number}")
            await owner.sees(f"step-{number}")
        assert len(built) < 10
