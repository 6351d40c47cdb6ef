"""A session's page, prompts, questions, plans and rules, by keyboard."""

import math
import time

import pytest
from textual import events

from host.base.limits import WHILE_IT_WAITS_S
from tests.support.day import DATABASE, PARTS, RULES, ask_plan, ask_questions, lose_next_reply_to_say
from tests.support.gateways import InProcessGateway
from tests.support.senders import listening

pytestmark = pytest.mark.slow


@pytest.fixture
def listener():
    with listening("pi") as listener:
        yield listener


@pytest.fixture
def running(listener, tmp_path):
    """Each test has an empty board."""
    with InProcessGateway(tmp_path / "home", 'host = "laptop"') as gateway:
        yield gateway
    assert "Traceback" not in gateway.log.read_text(), gateway.log.read_text()


def send(owner, text):
    owner.app.post_message(events.Paste(text))
    return owner.until(lambda: owner.app.focused.text.endswith(text))


async def shows(owner, ask):
    await owner.until(lambda: len(owner.app.screen_stack) == 1 and (owner.app.asks.ask or {}).get("id") == ask["id"])
    await owner.pilot.pause()
    await owner.until(lambda: owner.app.asks.steady_since < math.inf)


async def test_sessions_that_wait_without_an_ask_are_listed_and_one_is_answered(tui, client, listener):
    client.report("gemini", "a", "waiting", detail="Shell: make", terminal="tmux %3", tmux_pane="%3")
    client.report("pi", "b", "done", title="Migrate", message="I looked.\nWhich account?")
    for state in ("error", "offline"):
        client.report("codex", "ended", state)
    async with tui() as owner:
        await owner.sees(
            "2 to answer",
            "2 waiting  1 error (ended)",
            "Migrate · asks: Which account?",
            "gateway jump 0",
            "Answer on its page",
        )
        assert "Nothing waits" not in owner.screen
        ask = client.ask("claude", "c", "Bash", "make")
        await owner.sees("3 to answer", "slots 0, 1 wait too")
        client.answer(ask["id"], "deny")
        await owner.sees("2 to answer")
        await owner.press("2", "right")
        await owner.sees("I looked.", "Type your answer below")
        await owner.press(*"ci 2q/", "enter", "enter")
        await owner.sees("prompt delivered")
    assert listener.heard == [("b", "ci 2q/")]


async def test_a_page_shows_a_long_message_from_its_start_and_follows_its_session(tui, client):
    client.report("claude", "other", "idle")
    client.report("pi", "a", "done", message="[red]First[/] \x1b[2J\n" + "more\n" * 50 + "Last words.")
    async with tui() as owner:
        await owner.sees("said: [red]First")
        await owner.press("enter")
        await owner.sees("pi at laptop")
        await owner.press("enter", "down", "right")
        await owner.sees("slot 1, pi", "│ [red]First[/] <ESC>[2J")
        await owner.press(*["pagedown"] * 4)
        await owner.sees("Last words.")
        client.report("pi", "a", "working", prompt="Go on", activity="bash: pytest")
        await owner.sees("│ Go on", "doing: bash: pytest")
        client.ask("claude", "other", "Bash", "make first")
        ask = client.ask("pi", "a", "bash", "make second")
        await owner.sees("Ctrl-O goes to it: make second")
        await owner.press("ctrl+o")
        await owner.reads(ask)
        await owner.press("y")
        await owner.sees("Allowed: bash make second")


async def test_a_page_keeps_its_newest_entry_in_sight_when_an_ask_takes_rows_from_it(tui, client):
    client.report("pi", "a", "done", message="more\n" * 50)
    client.report("pi", "a", "working", prompt="The newest words")
    async with tui() as owner:
        await owner.sees("working")
        await owner.press("right")
        await owner.sees("│ The newest words")
        client.ask("pi", "a", "bash", "make")
        await owner.sees("Ctrl-O goes to it")
        await owner.pilot.pause()
        await owner.sees("Ctrl-O goes to it", "│ The newest words")


async def test_a_prompt_is_kept_as_a_draft_queued_and_taken_back_and_a_turn_is_stopped(tui, client, listener):
    client.report("pi", "a", "working")
    client.report("script", "b", "idle")
    async with tui() as owner:
        await owner.sees("script")
        await owner.press("right")
        await send(owner, "then test")
        await owner.press("escape", "down", "right")
        await owner.sees("slot 1, script")
        await send(owner, "hello")
        await owner.press("enter")
        await owner.sees("prompt failed", "› hello")
        await owner.press("escape", "up", "right")
        await owner.sees("slot 0, pi", "› then test")
        await owner.press("enter")
        await owner.sees("prompt queued", "Take back", "› Its next prompt")
        await owner.press("ctrl+r")
        await owner.sees("You took it back", "› then test")
        await owner.press("ctrl+t")
        await owner.sees("interrupt delivered")
    assert listener.heard == [("a", "interrupt")]


async def test_a_prompt_whose_reply_was_lost_is_sent_once(tui, client, listener, monkeypatch):
    client.report("pi", "a", "idle")
    lose_next_reply_to_say(monkeypatch)
    async with tui() as owner:
        await owner.sees("idle")
        await owner.press("right", *"go", "enter")
        await owner.sees("no gateway answers", "› go")
        await owner.press("enter")
        await owner.sees("prompt delivered")
    assert len(client.get_session(0)["prompts"]) == 1


async def test_questions_are_answered_in_turn_and_what_was_typed_outlives_the_dialog(tui, client):
    ask = ask_questions(client, DATABASE, PARTS)
    async with tui() as owner:
        await owner.press("2")
        await shows(owner, ask)
        await owner.sees("1. Postgres — for many writers", "3. Billing")
        await owner.press("t")
        await owner.types(["1", "enter", "7", "enter"])
        await owner.sees("question 2 of 2", "there is no choice 7")
        await owner.press("backspace", "1", "escape")
        await shows(owner, ask)
        await owner.press("t")
        await owner.types([",", "3", "shift+tab", "backspace", *"any", "enter", "enter"])
        await owner.sees("Answered")
    assert client.get_ask(ask["id"])["answers"] == {"Which database?": ["any"], "Which parts?": ["Auth", "Billing"]}


async def test_a_plan_is_sent_back_and_then_approved_only_when_it_was_read(tui, client):
    first = ask_plan(client, "# Search\n<!-- and push -->\n[docs](http://x.example)")
    async with tui() as owner:
        await owner.press("2")
        await shows(owner, first)
        await owner.sees("<!-- and push -->", "[docs](http://x.example)", "y Approve", "min left")
        await owner.press("r")
        await owner.types([*"no", "enter"])
        await owner.sees("Sent back")
        fields = {"kind": "plan", "detail": "- step\n" * 30 + "the end", "timeout_s": WHILE_IT_WAITS_S}
        second = client.ask("claude", "s", "ExitPlanMode", "Again", **fields)
        await shows(owner, second)
        assert " left" not in owner.screen
        while "the end" not in owner.screen:
            before = owner.app.asks.scroll_y
            await owner.press("y")
            await owner.until(lambda before=before: owner.app.asks.scroll_y > before or "Approved" in owner.screen)
            assert client.get_ask(second["id"])["state"] == "open"
        await owner.press("y")
        await owner.sees("Approved")
    assert client.get_ask(first["id"])["answer"] == "no"


async def test_a_rule_is_shown_before_it_is_kept_and_never_at_l4(tui, client):
    async with tui() as owner:
        await owner.press("2")
        for key, scope in (("s", "session"), ("a", "always")):
            ask = client.ask("claude", "s", "Bash", f"./check.sh {scope}", rules=RULES)
            await owner.reads(ask)
            await owner.sees("s allows it for this session, and keeps: Bash(./check.sh *)")
            await owner.press(key)
            await owner.types([*"no", "enter"])
            await owner.sees("Nothing was sent", "without asking again", RULES[scope])
            await owner.press("ctrl+u", "enter")
            await owner.sees(f"./check.sh {scope} · kept: Bash(")
            assert client.get_ask(ask["id"])["remembered"] == scope
        harmful = client.ask("claude", "s", "Bash", "sudo rm -rf /", rules=RULES)
        await owner.reads(harmful)
        await owner.press("s", "enter")
        assert ("keeps" in owner.screen, len(owner.app.screen_stack)) == (False, 1)
    assert client.get_ask(harmful["id"])["state"] == "open"


async def test_quotas_stand_under_the_top_line_with_the_low_one_first(tui, client):
    def used(percent):
        return {"quotas": [{"window": "five_hour", "used_percent": percent, "resets_at": time.time() + 3600}]}

    client.report("claude", "a", "working", usage=used(12) | {"context_percent": 40, "totals": {"cost_usd": 1.2}})
    client.report("codex", "b", "working", usage=used(93))
    client.report("pi", "c", "idle")
    async with tui() as owner:
        await owner.sees("claude 5 h 12%   pi quota unknown", "context 40%, $1.20")
        assert owner.screen.splitlines()[1].startswith(" codex 5 h 93% (")
