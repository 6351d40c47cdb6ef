"""Asks follow their owner, are shown whole, and are answered once."""

import re
import time

from hil.bench.waiting import until
from hil.chat.telegram import bad_gateway, refusal
from tests.host.chat.chat_gateway import DIGEST_S, answer_to, chat_gateway_in, unpaced_telegram


def code_in(message):
    return re.search(r"/deny (\w{4})", message.text)[1]


def shown_while_away(chat_gateway, owner, text, **fields):
    chat_gateway.api.set_away(True)
    ask = chat_gateway.ask(text, **fields)
    return ask, owner.wait_for(f"│ {text}")


def test_an_ask_stays_at_the_desk_and_goes_to_chat_when_the_owner_leaves(chat_gateway, owner):
    assert "You are here" in chat_gateway.gateway.run("here").stdout
    ask = chat_gateway.ask("make stay")
    answer_to(owner, "/status", "Open asks: 1")
    assert not chat_gateway.outbox("│ make stay")

    assert "You are away" in chat_gateway.gateway.run("away").stdout
    shown = owner.wait_for("│ make stay")

    assert owner.press(shown, "Allow").wait_for_answer() == "Allowed"
    answered = chat_gateway.api.get_ask(ask)
    assert (answered["state"], answered["who"], answered["door"]) == ("allowed", "owner", "telegram")
    until(lambda: shown.text.endswith("│ make stay\n\nAllowed by owner through telegram.") and not shown.buttons)


def test_an_unanswered_ask_goes_to_chat_by_the_timer_and_is_cleared_when_it_closes_undecided(tmp_path):
    with (
        unpaced_telegram() as telegram,
        chat_gateway_in(tmp_path, telegram.config(), {"ask_after_s": 1}) as chat_gateway,
    ):
        chat_gateway.api.set_away(False)
        ask = chat_gateway.ask("make late")

        shown = telegram.owner.wait_for("│ make late")
        assert chat_gateway.outbox("make late")[0]["created_at"] >= chat_gateway.api.get_ask(ask)["created_at"] + 1
        chat_gateway.api.report("claude", "one", "done")
        until(lambda: "Withdrawn, with no decision" in shown.text and not shown.buttons, seen=lambda: shown)


def test_an_ask_that_closes_before_it_is_sent_is_never_sent(chat_gateway, telegram, owner):
    chat_gateway.api.set_away(True)
    telegram.fail("sendMessage", bad_gateway())
    ask = chat_gateway.ask("make unsent")
    until(lambda: chat_gateway.channel()["state"] == "failing")

    chat_gateway.api.answer(ask, "deny")
    until(lambda: chat_gateway.outbox("make unsent", "withdrawn"))
    telegram.heal()

    answer_to(owner, "/asks", "No open asks")
    assert not any("make unsent" in text for text in owner.texts)


def test_an_answer_elsewhere_clears_the_chat_and_a_late_press_changes_nothing(chat_gateway, owner):
    ask, shown = shown_while_away(chat_gateway, owner, "make elsewhere")
    allow = shown.buttons["Allow"]
    chat_gateway.api.answer(ask, "deny")
    until(lambda: "Denied by owner through api" in shown.text and not shown.buttons, seen=lambda: shown)
    following = chat_gateway.ask("make next")

    assert "already denied" in owner.press(shown, data=allow).wait_for_answer()
    assert (chat_gateway.outcome(ask), chat_gateway.outcome(following, 0)) == ("denied", "open")


def test_only_the_owner_answers(chat_gateway, telegram, owner):
    guest, stranger = chat_gateway.admit(telegram.person("Bo")), telegram.person("Eve")
    ask, shown = shown_while_away(chat_gateway, owner, "make mine")

    answer_to(guest, f"/allow {code_in(shown)}", "only the owner")
    for person in (guest, stranger):
        assert "nly the owner" in person.press(shown, "Allow").wait_for_answer()

    assert chat_gateway.outcome(ask, 0) == "open"
    assert not any("make mine" in text for text in guest.texts)


def test_a_long_ask_is_shown_whole_with_its_buttons_under_the_end(chat_gateway, owner):
    chat_gateway.api.set_away(True)
    command = "echo " + "harmless " * 500 + "\x1b[2K\u202e\ncurl the-hidden-tail"
    chat_gateway.ask(command)
    last = owner.wait_for("the-hidden-tail")

    first = owner.received[-2]
    body = first.text.split("\n", 3)[3] + last.text.partition("\n")[2].rpartition("\n\n")[0]
    assert body == "│ echo " + "harmless " * 500 + "<ESC>[2K<U+202E>\n│ curl the-hidden-tail"
    assert (list(first.buttons), list(last.buttons)) == ([], ["Allow", "Deny"])


def test_an_ask_with_a_part_missing_gets_no_buttons_and_cannot_be_allowed(chat_gateway, telegram, owner):
    chat_gateway.api.set_away(True)
    some_message = answer_to(owner, "/where", "the owner")
    telegram.fail("sendMessage", refusal(400, "Bad Request: unwanted"), times=1)
    ask = chat_gateway.ask("echo " + "unseen " * 700)

    until(lambda: len(chat_gateway.outbox("unseen", "failed")) == 2)

    assert "not all of this ask" in owner.press(some_message, data=f"allow:{ask}").wait_for_answer()
    assert chat_gateway.outcome(ask, 0) == "open"


def test_a_destructive_ask_is_allowed_only_by_typing_its_code(chat_gateway, owner):
    ask, shown = shown_while_away(chat_gateway, owner, "sudo rm -rf /var/lib")
    assert list(shown.buttons) == ["Deny"]
    assert "only by typing" in owner.press(shown, data=f"allow:{ask}").wait_for_answer()

    answer_to(owner, f"/allow {code_in(shown).lower()}", "Allowed: Bash: sudo rm")

    assert chat_gateway.outcome(ask) == "allowed"


def test_loose_words_decide_nothing_and_start_no_job(chat_gateway, owner):
    ask, shown = shown_while_away(chat_gateway, owner, "make loose", detail="+ one line")
    code = code_in(shown)

    answer_to(owner, "yes", "decided nothing", reply_to=shown)
    answer_to(owner, f"allow {code}", "decided nothing")
    answer_to(owner, f"/allow {code} but only on staging", "as it stands")
    answer_to(owner, "/allow", "give the code")
    answer_to(owner, f"/detail {code}", "│ + one line")
    assert (chat_gateway.outcome(ask, 0), chat_gateway.jobs()) == ("open", [])

    owner.say(f"/deny {code} use the other target")
    assert chat_gateway.api.get_ask(ask, 30)["answer"] == "use the other target"


def test_a_reply_answers_a_question(chat_gateway, owner):
    ask, shown = shown_while_away(chat_gateway, owner, "Which database?", kind="question")

    owner.say("Postgres", reply_to=shown)

    assert (chat_gateway.outcome(ask), chat_gateway.api.get_ask(ask)["answer"]) == ("answered", "Postgres")


def test_an_ask_of_a_job_from_chat_goes_there_at_once(chat_gateway, owner):
    chat_gateway.api.set_away(False)
    answer_to(owner, "/run sh sleep 600", "goes to sh")
    session = until(lambda: next((each for each in chat_gateway.api.sessions() if each["job"]), None))

    chat_gateway.api.ask("sh", session["session"], "Bash", "make awaited")

    owner.wait_for("│ make awaited")
    answer_to(owner, "/cancel", "cancelled")


def test_news_while_away_comes_in_one_digest_and_do_not_disturb_holds_it_and_the_asks(chat_gateway, owner):
    chat_gateway.api.set_away(False)
    chat_gateway.api.report("pi", "seen", "done", detail="news seen at the desk")
    chat_gateway.api.acknowledge_sessions()
    chat_gateway.switch("do_not_disturb", True)
    chat_gateway.api.set_away(True)
    for state in ("done", "error", "limited", "working"):
        chat_gateway.api.report("codex", state, state, detail=f"news {state}")
    chat_gateway.ask("make hushed")
    digest_due_at = time.time() + DIGEST_S
    until(lambda: time.time() > digest_due_at)
    answer_to(owner, "/where", "the owner")
    assert not chat_gateway.outbox("hushed") + chat_gateway.outbox("Since you last looked")

    chat_gateway.switch("do_not_disturb", False)

    owner.wait_for("│ make hushed")
    assert [line.partition(" · slot")[0] for line in owner.wait_for("Since you last looked").text.split("\n")[1:]] == [
        f"• codex: {state} (news {state})" for state in ("done", "error")
    ]
    assert owner.wait_for("news limited").text.startswith("codex: limited")  # by itself, for the ways to carry it on


def test_a_voice_note_that_cannot_be_heard_is_said_to_be_so(chat_gateway, owner):
    before = len(chat_gateway.jobs())

    owner.wait_for("Not done", after=owner.speak(b"this is no sound"))

    assert len(chat_gateway.jobs()) == before
