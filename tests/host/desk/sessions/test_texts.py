"""What a session says: which text counts as its present one, and how much is kept for how long."""

import pytest

from host.base.agent_texts import END_CUT, MAX_ACTIVITY_CHARS, MAX_TITLE_CHARS, START_CUT
from host.base.limits import MAX_MESSAGE_CHARS
from host.desk.session_page import page_of
from host.desk.sessions import texts
from host.desk.sessions.reports import Report
from host.desk.sessions.turns import MASKED_AT_ONCE_CHARS, MAX_CHARS_OF_A_SESSION, MAX_TURNS

SECRET = "Xk29fjq81LmPz7Qw"
PADDING = "Some words. " * MASKED_AT_ONCE_CHARS


def shown(desk, name):
    return desk.sessions.listed(desk.session(), with_texts=True)[name]


def turns(desk):
    return [turn["text"] for turn in page_of(desk.sessions, desk.session())["turns"]]


def on_disk(desk, words):
    return any(words.encode() in file.read_bytes() for file in desk.folder.glob("state.db*") if "-shm" not in file.name)


async def note(desk, **said):
    await desk.store.write(lambda tx: texts.note(tx, desk.session(), desk.sessions.settings, **said))


async def test_a_title_is_the_first_prompts_first_line_until_the_agent_has_one(desk):
    await desk.report("working", prompt="<teammate-message>hello</teammate-message>")
    assert shown(desk, "title") is None
    await desk.report("working", prompt=f"\nFix the login, password={SECRET}\nIt fails on Mondays.")
    await desk.report("working", prompt="And the logout")
    assert shown(desk, "title") == "Fix the login, password=[redacted]"
    await note(desk, title="Login " * 100)
    await desk.report("done")
    assert shown(desk, "title") == ("Login " * 100)[: MAX_TITLE_CHARS - 1] + "…"


async def test_an_activity_lasts_from_tool_to_tool_and_ends_with_its_turn(desk):
    await desk.report("working", activity="Bash: make\n  test")
    await desk.report("working", settles="call")
    assert shown(desk, "activity") == "Bash: make test"
    await desk.report("waiting", ref="call")
    assert shown(desk, "activity") is None
    await desk.report("done")
    await desk.report("working")
    assert shown(desk, "activity") is None


@pytest.mark.parametrize("start", [{"prompt": "Go on"}, {}])
@pytest.mark.parametrize("ending", ["working", "idle", "error", "done"])
async def test_an_earlier_turns_message_is_not_the_last_one(desk, start, ending):
    await desk.report("done", message="Which account should I use?")
    assert (shown(desk, "state"), shown(desk, "question")) == ("waiting", "Which account should I use?")
    await desk.report("working", **start)
    await desk.report(ending)
    assert (shown(desk, "last_message"), shown(desk, "question")) == (None, None)
    assert turns(desk)[0] == "Which account should I use?"


async def test_a_last_message_outlasts_its_session(desk):
    await desk.report("done", message="Fixed.")
    await desk.report("offline")
    assert shown(desk, "last_message") == "Fixed."


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (1, 0, 3, 2), (0, 1, 0, 2, 1, 3, 3, 2, 0)])
async def test_reports_in_any_order_and_with_repeats_give_each_turn_once(desk, order):
    start = desk.clock() - 100
    said = [("working", "prompt", "One"), ("done", "message", "Done."), ("working", "prompt", "Two")]
    said.append(("done", "message", "Done."))
    for index in order:
        state, field, text = said[index]
        await desk.report(state, at=start + 10 * index, **{field: text})
    assert turns(desk) == ["One", "Done.", "Two", "Done."]
    assert (shown(desk, "title"), shown(desk, "last_message")) == ("One", "Done.")


async def test_a_late_message_of_an_earlier_turn_goes_only_to_the_page(desk):
    await desk.report("working", prompt="Two")
    await desk.report("done", message="Shall I go on?", at=desk.clock() - 5)
    await desk.report("idle")
    assert (turns(desk), shown(desk, "last_message")) == (["Shall I go on?", "Two"], None)


@pytest.mark.parametrize(("start", "end"), [({"prompt": "Again"}, {}), ({}, {"message": "Again"})])
async def test_the_same_words_in_two_turns_are_kept_twice(desk, start, end):
    for _ in range(2):
        await desk.report("working", **start)
        await desk.report("done", **end)
    assert turns(desk) == ["Again", "Again"]


@pytest.mark.parametrize("padding", ["", PADDING], ids=len)
async def test_what_did_not_change_is_no_event(desk, padding):
    said = {"title": "Login", "message": f"{padding}password={SECRET}"}
    await desk.report("done", **said)
    await desk.sessions.text_keeper.mask()
    last_event = desk.store.last_event
    await desk.report("done", **said)
    await note(desk, **said)
    await desk.sessions.text_keeper.erase(desk.sessions.settings)
    assert (desk.store.last_event, len(turns(desk))) == (last_event, 1)


async def test_each_tool_is_one_event(desk):
    await desk.report("working")
    for detail, activity in (("Bash", "Bash: make"), ("Bash", "Bash: ls"), ("Read", "Read: a.py")):
        last_event = desk.store.last_event
        await desk.report("working", detail=detail, activity=activity)
        assert desk.store.last_event == last_event + 1


async def test_a_long_text_is_never_read_unmasked_and_soon_leaves_the_disk_as_it_came(desk):
    await desk.report("done", message=f"{PADDING}\n\nShould I use password={SECRET} for it?")
    for _ in ("before it is masked", "after"):
        assert shown(desk, "last_message") == f"{PADDING}\n\nShould I use password=[redacted] for it?"
        assert shown(desk, "question") == "Should I use password=[redacted] for it?"
        assert SECRET not in turns(desk)[0]
        await desk.sessions.text_keeper.mask()
    assert on_disk(desk, "Should I use")
    assert not on_disk(desk, SECRET)


@pytest.mark.parametrize("order", [1, -1])
async def test_a_long_text_and_its_masked_copy_from_the_spool_are_one_turn(desk, order):
    at = desk.clock() - 1
    for value in (SECRET, "[redacted]")[::order]:
        await desk.report("done", message=f"{PADDING}password={value}", at=at)
    await desk.sessions.text_keeper.mask()
    assert turns(desk) == [shown(desk, "last_message")] == [f"{PADDING}password=[redacted]"]


@pytest.mark.heavy
async def test_a_message_is_whole_up_to_the_limit_and_a_longer_one_says_that_it_was_cut(desk):
    whole = "字" * MAX_MESSAGE_CHARS
    await desk.report("done", message=whole)
    assert shown(desk, "last_message") == whole
    await desk.report("working", prompt=f"Start{whole * 3}")
    await desk.report("done", message=f"{whole * 3}End\ud83d")
    prompt, message = turns(desk)[1:]
    assert (prompt[:5], prompt[-len(END_CUT) :], len(prompt)) == ("Start", END_CUT, MAX_MESSAGE_CHARS)
    assert (message[: len(START_CUT)], message[-9:], len(message)) == (START_CUT, r"End\ud83d", MAX_MESSAGE_CHARS)


@pytest.mark.heavy
async def test_no_cut_shows_a_piece_of_a_secret(desk):
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + f"{SECRET * 4}\n" * 50 + "-----END RSA PRIVATE KEY-----"
    filler, url = "word " * ((MAX_MESSAGE_CHARS - 1000) // 5), f"postgres://app:{SECRET}@db"
    title, activity = (f"{'x' * (limit - 26)} {url}" for limit in (MAX_TITLE_CHARS, MAX_ACTIVITY_CHARS))
    await desk.report("working", prompt=f"{filler}{key}", title=title, activity=activity)
    seen = [shown(desk, "title"), shown(desk, "activity")]
    await desk.report("done", message=f"{key} {filler}")
    for text in (*seen, *turns(desk)):
        assert SECRET[:4] not in text
        assert "[redact" in text


@pytest.mark.heavy
async def test_a_session_keeps_only_so_many_turns_and_so_much_text(desk):
    for number in range(MAX_TURNS + 2):
        await desk.report("working", prompt=f"Prompt {number}")
    assert turns(desk) == [f"Prompt {number}" for number in (0, *range(3, MAX_TURNS + 2))]
    for letter in "abcde":
        await desk.report("done", message=letter * MAX_MESSAGE_CHARS)
    assert desk.store.value("SELECT sum(length(text)) FROM session_turns") <= MAX_CHARS_OF_A_SESSION
    assert [text[:8] for text in turns(desk)] == ["Prompt 0", "c" * 8, "d" * 8, "e" * 8]
    assert (shown(desk, "title"), shown(desk, "last_message")[0]) == ("Prompt 0", "e")


async def test_texts_leave_the_disk_when_their_time_is_up(desk):
    desk.restart(texts_kept_s=100)
    await desk.report("working", title="Its title", prompt="The first")
    desk.clock.ahead_s += 60
    await desk.report("done", message="The second")
    for left in (["The second"], []):
        desk.clock.ahead_s += 60
        await desk.sessions.text_keeper.erase(desk.sessions.settings)
        assert (turns(desk), shown(desk, "title")) == (left, "Its title" if left else None)
    assert not any(on_disk(desk, words) for words in ("Its title", "The first", "The second"))
    await desk.report("done", message="From an old spool", at=desk.clock() - 101)
    assert turns(desk) == []


async def test_switched_off_nothing_is_stored_and_a_question_still_turns_the_light_amber(desk):
    desk.restart(texts=False)
    await desk.report("working", title="Private", prompt="Private", activity="Private")
    await note(desk, message="Private")
    await desk.report("done", message="Private. Which account should I use?")
    assert (shown(desk, "light"), shown(desk, "ended_on_question"), shown(desk, "question")) == ("waiting", True, None)
    assert not on_disk(desk, "Private")


async def test_a_jobs_session_shows_its_activity_and_no_second_copy_of_its_prompt(desk):
    report = Report(agent="claude", session="s", state="working", prompt="Context. Task", activity="Bash: make")
    await desk.store.write(lambda tx: desk.sessions.apply(tx, report, job="abcdefghij"))
    assert (shown(desk, "activity"), shown(desk, "title"), turns(desk)) == ("Bash: make", None, [])
