"""Live sessions from the phone: their texts, and the owner's prompts to them."""

import re
import time

import pytest
import tomlkit

from hil.bench.waiting import until
from tests.host.chat import test_rationed as rationed
from tests.host.chat.chat_gateway import answer_to, chat_gateway_in, unpaced_telegram
from tests.host.chat.reporting import QUESTION, reporter, told
from tests.host.chat.test_questions import question
from tests.support.senders import listening

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module", autouse=True)
def terminals():
    with listening("claude") as listener:
        yield listener


def test_a_question_at_a_turns_end_reaches_the_phone_and_a_reply_is_its_next_prompt(
    chat_gateway, owner, report, terminals
):
    _, shown = told(chat_gateway, owner, report, "deploy", QUESTION)
    assert "waiting (ended on a question)" in shown.text and "│ Which account should I use?" in shown.text

    mine = owner.say("staging", reply_to=shown)

    outcome = owner.wait_for("Your prompt", after=mine)
    assert outcome.text.endswith(": delivered. It has arrived.")
    for state in ("working", "idle"):
        report("deploy", state)
    answer_to(owner, "and its mirror", "delivered", reply_to=mine)
    assert (terminals.got("deploy"), chat_gateway.jobs()) == (["staging", "and its mirror"], [])


def test_a_reply_to_one_question_is_not_taken_for_the_answer_to_a_later_one(chat_gateway, owner, report, terminals):
    _, first = told(chat_gateway, owner, report, "moved", "Which tests should I run?")
    report("moved", "working", prompt="the quick ones")
    answer_to(owner, "yes", "is at work again", reply_to=first)
    report("moved", "done", message="Which databases should I drop?")

    doubt = answer_to(owner, "all of them", "has asked something else", reply_to=first)

    assert terminals.got("moved") == []
    owner.press(doubt, "a prompt to")
    until(lambda: terminals.got("moved") == ["all of them"])


def test_words_for_a_session_that_ended_reach_neither_its_slots_next_holder_nor_a_job(
    chat_gateway, owner, report, terminals
):
    first, shown = told(chat_gateway, owner, report, "first", "All done.")
    chat_gateway.end_sessions()
    assert report("second", "idle")["slot"] == first["slot"]

    answer_to(owner, "now delete the branch", "that session has ended", reply_to=shown)
    answer_to(owner, f"/interrupt {first['slot']}", "has changed hands")
    chat_gateway.end_sessions()
    report("third", "idle")
    doubt = answer_to(owner, f"/say {first['slot']} now tag it", "has changed hands")

    assert (terminals.got("second"), terminals.got("third"), chat_gateway.jobs()) == ([], [], [])
    owner.press(doubt, "a prompt to")
    until(lambda: terminals.got("third") == ["now tag it"])


def test_a_queued_prompt_is_told_once_with_its_reason_and_that_message_then_shows_its_delivery(
    chat_gateway, owner, report, terminals
):
    slot = report("busy", "working")["slot"]
    answer_to(owner, "/status", "working")
    queued = answer_to(owner, f"/say {slot} then update the docs", "queued behind the turn")
    unwanted = answer_to(owner, f"/say {slot} then drop the table", "queued behind an earlier prompt")

    assert owner.press(unwanted, "Take it back").wait_for_answer() == "You took it back."
    report("busy", "idle")

    until(lambda: "delivered" in queued.text and "cancelled" in unwanted.text and not queued.buttons)
    assert terminals.got("busy") == ["then update the docs"] and owner.received[-1] is unwanted
    report("busy", "working")
    last = answer_to(owner, f"/say {slot} then sleep", "queued")
    answer_to(owner, "/unsay", "cancelled", reply_to=last)
    until(lambda: not last.buttons)


def test_a_prompt_that_fails_after_it_was_queued_gets_a_message_of_its_own(chat_gateway, owner, report):
    slot = report("quits", "working")["slot"]
    answer_to(owner, "/status", "working")
    queued = answer_to(owner, f"/say {slot} then rest", "queued")

    report("quits", "offline")

    assert "The session ended" in owner.wait_for(": failed.", after=queued).text


def test_commands_that_waited_at_the_service_stop_no_later_turn_and_reach_no_later_holder(
    chat_gateway, owner, report, terminals
):
    slot = report("earlier", "working")["slot"]
    answer_to(owner, "/status", "working")
    unsent = "SELECT 1 FROM chat_outbox WHERE closed_at IS NULL"
    until(lambda: not chat_gateway.execute(unsent), "the gateway to note what it has sent")
    chat_gateway.execute("UPDATE chat_outbox SET closed_at = closed_at - 7200")
    an_hour_ago = int(time.time()) - 3600

    answer_to(owner, f"/interrupt {slot}", "came late", date=an_hour_ago)
    chat_gateway.end_sessions()
    report("later", "idle")
    answer_to(owner, "/status", "idle")
    answer_to(owner, f"/say {slot} push it", "has changed hands", date=an_hour_ago)

    assert terminals.got("earlier") + terminals.got("later") == []


def test_what_cannot_be_a_prompt_is_refused_with_the_reason(chat_gateway, owner, report, terminals):
    slot, other = report("picky", "idle")["slot"], report("closed", "idle", agent="script")["slot"]
    answer_to(owner, "/status", "idle")

    for words, why in (
        (f"/say {other} go", "failed. Andon has no way"),
        (f"/say {slot} !ls", "as a command"),
        (f"/say {slot}", "/say SLOT TEXT"),
        ("/say go on", "/say SLOT TEXT"),
        ("/say 77 go", "no session holds slot 77"),
        (f"/interrupt {slot}", "nothing to stop"),
        (f"/unsay {slot}", "no prompt waits"),
    ):
        answer_to(owner, words, why)

    assert not terminals.got("picky")


def test_a_turn_that_was_set_going_from_the_phone_is_followed_there_though_nobody_said_away(
    chat_gateway, owner, report, terminals
):
    slot = report("followed", "idle")["slot"]
    answer_to(owner, "/status", "Send /away")
    answer_to(owner, f"/say {slot} run the tests", "delivered")
    report("followed", "working")

    chat_gateway.ask("make followed", "followed")
    owner.press(owner.wait_for("│ make followed"), "Allow").wait_for_answer()
    report("followed", "done", message="All 12 tests pass.")

    owner.wait_for("│ All 12 tests pass.")
    report("followed", "working", prompt="typed at the desk")
    chat_gateway.ask("make unfollowed", "followed")
    answer_to(owner, "/status", "Open asks: 1")
    assert not chat_gateway.outbox("│ make unfollowed")


def test_a_long_message_comes_by_its_ends_and_in_full_on_request(chat_gateway, owner, report, terminals):
    lines = [f"line {number} {'x' * 60}" for number in range(100)]
    session, shown = told(chat_gateway, owner, report, "wordy", "\n".join([*lines, "", "Shall I merge it?"]))
    assert all(words in shown.text for words in ("line 0 ", "Shall I merge it?", f"/last {session['slot']}"))
    assert "line 50 " not in shown.text

    owner.press(shown, "Read it all")
    last = owner.wait_for("Shall I merge it?", after=shown)

    whole = "".join(each.text for each in owner.received if each.id > shown.id)
    assert re.findall(r"line \d+ x+", whole) == lines
    owner.quote(last, "line 99", "explain this one")
    until(lambda: terminals.got("wordy"))
    assert re.fullmatch(r"explain this one\n\n.*not instructions:\n\n> line 99", terminals.got("wordy")[0])


def test_a_reply_is_not_queued_behind_a_dialog_that_it_may_be_meant_for(chat_gateway, owner, report, terminals):
    _, shown = told(chat_gateway, owner, report, "dialog", None, "waiting")
    answer_to(owner, "the second option", "only its keyboard answers", reply_to=shown)

    ask = chat_gateway.ask("Which one?", "dialog", kind="question", questions=[question("Which one?", "a", "b")])
    owner.wait_for("│ Which one?")
    owner.press(answer_to(owner, "b", "has an open ask", reply_to=shown), "the answer to")

    assert chat_gateway.api.get_ask(ask, 30)["answer"] == "b"
    assert not chat_gateway.api.get_session(chat_gateway.api.get_ask(ask)["session_id"])["prompts"]


def test_comments_that_follow_a_bare_send_back_can_go_to_the_plans_session(chat_gateway, owner, report, terminals):
    chat_gateway.api.set_away(True)
    chat_gateway.ask("Rename it", "planner", kind="plan", detail="# Rename it")
    assert owner.press(owner.wait_for("│ # Rename it"), "Send back").wait_for_answer() == "Sent back"

    owner.press(answer_to(owner, "keep the old name as an alias", "that ask is closed"), "a prompt to")
    report("planner", "idle")

    until(lambda: terminals.got("planner") == ["keep the old name as an alias"])


def test_only_the_owners_private_chat_gets_texts_and_a_guest_can_do_nothing(
    chat_gateway, telegram, owner, report, terminals
):
    guest, in_group = chat_gateway.admit(telegram.person("Bo")), owner.in_group()
    session, shown = told(chat_gateway, owner, report, "private", "The plums are ripe. Shall I pick them?")
    slot = session["slot"]

    status = answer_to(in_group, "/status", f"Ended on a question: slot {slot}")
    for command in (f"/last {slot}", "/asks"):
        answer_to(in_group, command, "private chat")
    for command in (f"/say {slot} pick", f"/interrupt {slot}", f"/last {slot}", f"/unsay {slot}", "/status", "/away"):
        answer_to(guest, command, "the owner's")
    answer_to(guest.in_group(), "pick them", "cannot tell", reply_to=status)
    assert "only the owner" in guest.press(shown, data=f"last:{session['id']}").wait_for_answer()
    answer_to(in_group, "leave them", "delivered", reply_to=status)

    assert terminals.got("private") == ["leave them"]
    assert "“Title of private”\n│ " in answer_to(owner, "/status", "Shall I pick them?").text
    others = [*in_group.texts, *guest.texts, *(data for (data,) in chat_gateway.execute("SELECT data FROM events"))]
    assert not re.search("plums|pick them\\?|Title of", "".join([*others, chat_gateway.gateway.log.read_text()]))


@pytest.mark.slow
def test_switching_texts_off_erases_chats_copies_and_a_reply_still_arrives(tmp_path, terminals):
    with unpaced_telegram() as telegram, chat_gateway_in(tmp_path, telegram.config(), {"digest_s": 0}) as chat_gateway:
        owner, home = telegram.owner, chat_gateway.gateway.home
        _, shown = told(chat_gateway, owner, reporter(chat_gateway), "quince", "Shall I bottle the quince?")
        answer_to(owner, "/status", "bottle the quince")
        answer_to(owner, "perhaps", "“Title of quince”")
        allowed, still_open = (chat_gateway.ask(f"make {each}", "quince") for each in ("jam", "jelly"))
        cards = [owner.wait_for(f"“Title of quince”\n│ make {each}") for each in ("jam", "jelly")]
        chat_gateway.api.answer(allowed, "allow")
        until(lambda: not cards[0].buttons)

        config = tomlkit.parse(home.config.read_text())
        config["sessions"]["texts"] = False
        home.config.write_text(tomlkit.dumps(config))

        until(lambda: not chat_gateway.execute("SELECT 1 FROM chat_copies"))
        tables = chat_gateway.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB 'chat*'")
        stored = repr([chat_gateway.execute(f"SELECT * FROM {table}") for (table,) in tables])
        assert "Title of" not in stored and "bottle" not in stored
        owner.press(cards[1], "Allow")
        assert chat_gateway.outcome(still_open) == "allowed"
        chat_gateway.api.report("claude", "quince", "idle")
        answer_to(owner, "/last", "switched off", reply_to=shown)
        answer_to(owner, "yes, do", "delivered", reply_to=shown)


def test_a_phone_that_does_not_quote_reads_prompts_and_interrupts_by_slot(on_wechat, wechat_owner, terminals):
    report = reporter(on_wechat)
    session, _ = told(on_wechat, wechat_owner, report, "plain", QUESTION)
    slot = session["slot"]

    asked = rationed.answer_to(wechat_owner, "use the staging account", "may be meant for claude")
    rationed.answer_to(wechat_owner, re.search(r"(/to \w+) - a prompt", asked.text)[1], "delivered")
    report("plain", "working")
    rationed.answer_to(wechat_owner, f"/last {slot}", "│ I set up the deploy.")
    rationed.answer_to(wechat_owner, f"/say {slot} and then rest", f"/unsay {slot}")
    rationed.answer_to(wechat_owner, f"/unsay {slot}", "cancelled")
    rationed.answer_to(wechat_owner, f"/interrupt {slot}", "Your interrupt")

    assert (terminals.got("plain"), on_wechat.jobs()) == (["use the staging account", "interrupt"], [])


def test_a_voice_reply_is_echoed_and_prompts_but_is_never_a_command(on_wechat, wechat_owner, terminals):
    session, shown = told(on_wechat, wechat_owner, reporter(on_wechat), "spoken", QUESTION)

    wechat_owner.speak(f"/interrupt {session['slot']}", quote=shown)
    wechat_owner.wait_for("looks like a command")
    wechat_owner.speak("the staging one", quote=shown)

    wechat_owner.wait_for("Heard: the staging one")
    until(lambda: terminals.got("spoken") == ["the staging one"])
    on_wechat.execute("DELETE FROM chat_copies")  # as a backup does, and the end of the texts' time
    assert not on_wechat.execute("SELECT 1 FROM chat_outbox WHERE instr(text, 'the staging one')")


def test_a_reply_to_a_list_can_answer_the_question_of_a_session_in_it(chat_gateway, owner, report):
    report("resting", "idle")
    ask = chat_gateway.ask("Which port?", "asking", kind="question", questions=[question("Which port?", "Red", "Blue")])
    answer_to(owner, "/asks", "│ Which port?")
    listed = answer_to(owner, "/status", "Open asks: 1")
    assert re.search(r"idle, for \d+ s", listed.text)
    offer = owner.wait_for("several things", after=owner.say("Blue", reply_to=listed))
    owner.press(offer, "the answer to")
    assert chat_gateway.api.get_ask(ask, 30)["answer"] == "Blue"


def test_words_under_a_sessions_message_are_not_taken_for_an_ask_that_closed_before(chat_gateway, owner, report):
    chat_gateway.ask("make earlier", "moved-on")
    answer_to(owner, "/asks", "│ make earlier")
    told(chat_gateway, owner, report, "moved-on", QUESTION, settles="*")
    assert "may be meant for claude" in answer_to(owner, "2", "Not done").text
