"""A key answers only what was shown, once, and what was typed is never lost or taken for shortcuts."""

import math
import subprocess

import pytest
from textual import events

from gateway.tui import asks

pytestmark = pytest.mark.slow


def state(client, ask):
    return client.get_ask(ask["id"])["state"]


def burst(owner, *keys):
    """As fast as a terminal can send them."""
    for key in keys:
        names = {" ": "space", "/": "slash"}
        owner.app.post_message(events.Key(names.get(key, key), key if len(key) == 1 else None))


async def test_an_edit_is_allowed_only_on_the_last_page_of_its_changes(tui, client):
    detail = "@@\n" + "+harmless\n" * 20 + "+the-hidden-part"
    edit = client.ask("claude", "a", "Edit", "edit a.py", detail=detail)
    async with tui() as owner:
        await owner.press("2")
        await owner.reads(edit)
        assert "the-hidden-part" not in owner.screen
        while "the-hidden-part" not in owner.screen:
            before, told = owner.app.asks.scroll_y, "more row" in owner.screen
            await owner.press("y")
            await owner.until(lambda before=before: owner.app.asks.scroll_y > before or "Allowed" in owner.screen)
            assert state(client, edit) == "open" and told
        await owner.press("y")
        await owner.sees("Allowed: Edit edit a.py")


@pytest.mark.parametrize("part", ["text", "detail"])
async def test_what_was_jumped_over_takes_a_word_to_allow(tui, client, part):
    size = {"text": 20_000, "detail": 512 * 1024}[part]
    fields = {"text": "make", part: "echo the middle\n" * (size // 16 - 1) + "echo the end"}
    ask = client.ask("claude", "a", "Bash", **fields)
    async with tui() as owner:
        await owner.press("2")
        await owner.reads(ask)
        await owner.press("end")
        await owner.sees("echo the end")
        await owner.press("y")
        await owner.until(lambda: "You skipped" in owner.screen or "Allowed" in owner.screen)
        assert state(client, ask) == "open"
        await owner.types([*"allow", "enter"])
        await owner.sees("Allowed")


async def test_a_double_press_answers_once_and_says_so(tui, client, monkeypatch):
    first, second = (client.ask("claude", "a", "Bash", f"make {name}") for name in "ab")
    async with tui() as owner:
        await owner.press("2")
        await owner.reads(first)
        burst(owner, *"yyy")
        await owner.sees("Allowed: Bash make a", "make b")
        monkeypatch.setattr(asks, "SETTLE_S", math.inf)
        await owner.press("y", "y")
        assert "Allowed: Bash make a" in owner.screen
    assert state(client, second) == "open"


async def test_deny_keeps_the_text_that_was_typed_under_a_question(tui, client):
    question = client.ask("claude", "a", "Ask", "Which branch?", kind="question")
    async with tui() as owner:
        await owner.press("2")
        await owner.reads(question)
        await owner.press("t")
        await owner.types([*"none", "escape"])
        await owner.reads(question)
        await owner.press("n")
        await owner.sees("Denied")
    assert client.get_ask(question["id"])["answer"] == "none"


async def test_text_outlives_the_ask_that_it_was_typed_for(tui, client):
    question = client.ask("claude", "a", "Ask", "Which branch?", kind="question")
    async with tui() as owner:
        await owner.press("2")
        await owner.reads(question)
        burst(owner, "t", *"the 2nd\u3000one")
        await owner.sees("the 2nd\u3000one")
        client.request("POST", f"/v1/asks/{question['id']}/release")
        await owner.sees("It expired or was answered elsewhere")
        await owner.press("escape")
        await owner.sees("Your text is kept")
        again = client.ask("claude", "a", "Ask", "Which one, then?", kind="question")
        await owner.reads(again)
        await owner.press("enter", "t")
        await owner.types(["up", "enter"])
        await owner.sees("Answered")
    assert client.get_ask(again["id"])["answer"] == "the 2nd\u3000one"


async def test_an_answer_typed_just_after_its_question_closed_presses_no_shortcut(tui, client, monkeypatch):
    question = client.ask("claude", "a", "Ask", "Which branch?", kind="question")
    jobs = client.jobs()
    async with tui() as owner:
        await owner.press("2")
        await owner.reads(question)
        client.answer(question["id"], text="from the phone")
        await owner.sees("Nothing waits")
        monkeypatch.setattr(asks, "SETTLE_S", math.inf)
        burst(owner, "t", *"use fix/cart", "enter")
        await owner.until(lambda: "No line is open" in owner.screen or "goes to" in owner.screen)
        assert client.jobs() == jobs
        monkeypatch.setattr(asks, "SETTLE_S", 0)
        burst(owner, *"quickly", "escape", "/", "up")
        await owner.sees("› tuse fix/cart⏎quickly")


async def test_a_paste_outside_any_line_is_kept_and_keeps_its_emoji(tui, client):
    ask = client.ask("claude", "a", "Bash", "make")
    async with tui() as owner:
        await owner.press("2")
        await owner.reads(ask)
        owner.app.post_message(events.Paste("yes 👩\u200d💻\rno"))
        await owner.sees("Your text is kept")
        await owner.press("slash", "up")
        assert owner.app.prompt.text == "yes 👩\u200d💻\nno"
    assert state(client, ask) == "open"


async def test_no_is_no_in_the_dialog_that_cancels_and_a_repeated_key_cancels_once(tui, client):
    job = client.submit("sleep 600", agent="sh")
    try:
        async with tui() as owner:
            await owner.press("3")
            await owner.sees(f"{job['id']} on sh: running")
            await owner.press("c")
            await owner.types([*"no", "enter"])
            await owner.until(lambda: "Nothing was sent" in owner.screen or len(owner.app.screen_stack) == 1)
            assert "Nothing was sent" in owner.screen and client.get_job(job["id"])["state"] == "running"
            await owner.press("escape")
            burst(owner, *"ccc", "enter", "enter")
            await owner.sees(f"{job['id']} on sh: cancelled")
            await owner.until(lambda: len(owner.app.screen_stack) == 1)
            await owner.press("c", "enter")
        assert [attempt["state"] for attempt in client.get_job(job["id"])["attempts"]] == ["cancelled"]
    finally:
        for left in client.jobs("running"):
            client.wait_for_job(client.cancel_job(left["id"])["id"])


async def test_two_clones_differ_on_the_board_in_the_ask_and_in_the_notice(tui, client, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    opened = []
    for owner_name, branch in (("acme", "main"), ("mine", "spike")):
        clone = tmp_path / owner_name / "checkouts" / "shop"
        subprocess.run(["git", "init", "--quiet", f"--initial-branch={branch}", clone], check=True)
        opened.append(client.ask("claude", owner_name, "Bash", "make clean", cwd=str(clone)))
    async with tui() as owner:
        await owner.press("2")
        await owner.reads(opened[0])
        slot = next(session["slot"] for session in client.sessions() if session["session"] == "acme")
        await owner.sees(
            "acme/…/shop main", "mine/…/shop spike", f"slot {slot}, shop on main, in ~/acme/checkouts/shop"
        )
        await owner.press("n")
        await owner.sees(f"Denied: Bash make clean · slot {slot}, shop on main", "in ~/mine/checkouts/shop")


async def test_only_a_diff_is_coloured_and_a_wrapped_line_poses_as_no_other(tui, client):
    edit = client.ask("claude", "a", "Edit", "edit a.go", detail=f"@@\n-\told\n+{'x' * 73}-rest")
    write = client.ask("claude", "a", "Write", "write a.md", detail="Buy:\n- milk\n+ eggs")
    async with tui() as owner:
        await owner.press("2")
        await owner.reads(edit)
        await owner.sees("-    old", "↪-rest")
        assert owner.colour_of("old") != owner.colour_of("-rest") == owner.colour_of("+xxx")
        await owner.press("right")
        await owner.reads(write)
        await owner.sees("- milk")
        assert owner.colour_of("- milk") == owner.colour_of("+ eggs")


async def test_output_has_its_colours_its_emoji_and_the_last_state_of_its_bar(tui, client, tmp_path):
    (tmp_path / "log").write_bytes("plain ⚠\ufe0f\n\x1b[31mfirst\n10%\rsecond\x1b[m\n\x1b[8mshown\x1b]0;x\x07".encode())
    job = client.run("cat log", agent="sh", cwd=str(tmp_path))
    async with tui() as owner:
        await owner.press("3")
        await owner.sees(job["id"], "shown")
        assert (
            "plain ⚠\ufe0f" in owner.screen and "shown<ESC>]0;x<U+0007>" in owner.screen and "10%" not in owner.screen
        )
        assert owner.colour_of("first") == owner.colour_of("second") != owner.colour_of("plain")


async def test_a_held_key_turns_every_page_and_allows_nothing(tui, client, monkeypatch):
    edit = client.ask("claude", "a", "Edit", "edit a.py", detail="@@\n" + "+harmless\n" * 40 + "+the end")
    async with tui() as owner:
        await owner.press("2")
        await owner.reads(edit)
        await owner.press("y")
        monkeypatch.setattr(asks, "SETTLE_S", math.inf)
        await owner.press(*"y" * 25)
        await owner.sees("+the end", "came too soon")
    assert state(client, edit) == "open"


async def test_a_reply_is_not_sent_to_a_job_that_has_gone_on_meanwhile(tui, client):
    job = client.run("merge it", agent="asker")
    async with tui() as owner:
        await owner.sees(f"gateway jobs reply {job['id']} TEXT")
        await owner.press("3")
        await owner.sees(f"{job['id']} on asker: needs_input")
        await owner.press("t")
        await owner.types("main")
        client.wait_for_job(client.reply_to_job(job["id"], "dev")["id"])
        await owner.press("enter")
        await owner.until(lambda: "went on meanwhile" in owner.screen or len(owner.app.screen_stack) == 1)
        assert "went on meanwhile" in owner.screen
    assert len(client.get_job(job["id"])["attempts"]) == 2
