"""Questions with options, plans and rules: on Telegram by buttons, and on WeChat by numbers."""

import re

import pytest

from hil.bench.waiting import until
from hil.chat.telegram import refusal
from tests.host.chat import test_rationed as rationed
from tests.host.chat.chat_gateway import answer_to, chat_gateway_in, unpaced_telegram
from tests.host.chat.test_asks import code_in, shown_while_away

pytestmark = pytest.mark.heavy

RULES = {"session": "Bash(./check.sh *)", "always": "Bash(./check.sh *), in .claude/settings.local.json"}


def question(text, *labels, **flags):
    return {"question": text, "options": [{"label": each, "description": f"about {each}"} for each in labels], **flags}


def asked(chat_gateway, owner, *questions, session="one"):
    chat_gateway.api.set_away(True)
    text = "\n".join(each["question"] for each in questions)
    ask = chat_gateway.ask(text, session, kind="question", questions=questions)
    return ask, owner.wait_for(f"│ {questions[0]['question']}")


def answers_to(chat_gateway, ask):
    return list(chat_gateway.api.get_ask(ask, 30)["answers"].values())


def plan_of(chat_gateway, heading, steps):
    chat_gateway.api.set_away(True)
    lines = [f"# {heading}", *(f"{number}. **{heading}** <b>⚠️</b> {'x' * 70}" for number in range(steps))]
    return chat_gateway.ask(heading, kind="plan", detail="\n".join(lines)), lines


def test_each_option_has_a_button_and_a_press_answers_once(chat_gateway, owner):
    long_label = "数据库" * 300
    ask, shown = asked(chat_gateway, owner, question("Which store?", "Postgres", "SQLite", long_label))
    assert "│ 2. SQLite\n│     about SQLite\n" in shown.text and long_label in shown.text
    assert list(shown.buttons)[:2] == ["1. Postgres", "2. SQLite"]
    postgres = shown.buttons["1. Postgres"]

    assert owner.press(shown, "SQLite").wait_for_answer() == "Answered"

    assert "that ask is closed" in owner.press(shown, data=postgres).wait_for_answer()
    assert answers_to(chat_gateway, ask) == [["SQLite"]]
    until(lambda: shown.text.endswith("Answered by owner through telegram: SQLite") and not shown.buttons)


def test_questions_come_in_turn_and_a_second_press_does_not_answer_the_next(chat_gateway, owner):
    parts = question("Which parts?", "Auth", "Logs", "Mail", multiple=True)
    ask, first = asked(chat_gateway, owner, question("Which port?", "80", "443"), parts, question("Which name?"))
    assert "question 1 of 3" in first.text and "Which parts?" not in first.text
    data = first.buttons["B. 443"]

    owner.press(first, data=data)
    assert "question 1 is answered already" in owner.press(first, data=data).wait_for_answer()
    second = owner.wait_for("│ Which parts?")
    answer_to(owner, "A", "question 1 is answered already", reply_to=first)
    assert "nothing is ticked" in owner.press(second, "Send").wait_for_answer()
    mail = second.buttons["☐ 3. Mail"]
    for data in (second.buttons["☐ 1. Auth"], second.buttons["☐ 2. Logs"], mail, mail):
        owner.press(second, data=data).wait_for_answer()
    until(lambda: "☑ 3. Mail" in second.buttons)
    assert owner.press(second, "☑ 2. Logs").wait_for_answer() == "Ticked: Auth, Mail"
    owner.press(second, "Send")
    third = owner.wait_for("│ Which name?")
    until(lambda: second.text.endswith("You chose: Auth, Mail") and not (first.buttons or second.buttons))
    assert chat_gateway.outcome(ask, 0) == "open"
    owner.say("call it 2", reply_to=third)

    assert answers_to(chat_gateway, ask) == [["443"], ["Auth", "Mail"], ["call it 2"]]


def test_own_words_join_the_ticks_and_are_refused_with_the_choices_where_none_are_taken(chat_gateway, owner):
    closed = question("Which licence?", "MIT", "GPL", free_text=False)
    ask, first = asked(chat_gateway, owner, closed, question("Which extras?", "Docs", "CI", multiple=True))

    for words, why in (("BSD", "none of its choices"), ("3", "no choice 3"), ("1 2", "that is 2 choices")):
        assert "1. MIT, 2. GPL" in answer_to(owner, words, why, reply_to=first).text
    second = answer_to(owner, "gpl", "│ Which extras?", reply_to=first)
    owner.press(second, "CI").wait_for_answer()
    owner.say("a changelog", reply_to=second)

    assert answers_to(chat_gateway, ask) == [["GPL"], ["CI", "a changelog"]]


def test_the_owner_can_begin_again_and_an_answer_elsewhere_clears_every_message(chat_gateway, owner):
    ask, first = asked(chat_gateway, owner, question("Left?", "yes", "no"), question("Right?", "yes", "no"))
    second = answer_to(owner, "a-secret-of-mine", "│ Right?", reply_to=first)

    owner.press(second, "Begin again")
    again = owner.wait_for("│ Left?", after=second)
    owner.press(again, "1. yes")
    last = owner.wait_for("│ Right?", after=again)
    chat_gateway.api.answer(ask, answers={"Left?": "no", "Right?": "yes"})

    until(lambda: all("through api: " in each.text and not each.buttons for each in (first, second, again, last)))
    assert (again.text[-4:], last.text[-5:]) == (": no", ": yes")
    assert not chat_gateway.execute("SELECT * FROM chat_answers")
    assert not chat_gateway.outbox("a-secret-of-mine")


def test_a_guest_or_a_forged_button_chooses_nothing(chat_gateway, telegram, owner):
    guest = chat_gateway.admit(telegram.person("Bo"))
    ask, shown = asked(chat_gateway, owner, question("Which tone?", "dry", "warm"), question("Which hue?", "red"))

    assert "only the owner" in guest.press(shown, "dry").wait_for_answer()
    for data in (f"choose:{ask}:0:2", f"choose:{ask}:1:0", f"tick:{ask}:0:0", f"choose:{ask}", f"allow:{ask}", "x"):
        assert owner.press(shown, data=data).wait_for_answer().startswith("Not done")

    assert not chat_gateway.execute("SELECT * FROM chat_answers")


@pytest.mark.slow
def test_answers_so_far_and_ticks_outlast_a_restart(tmp_path):
    with unpaced_telegram() as telegram, chat_gateway_in(tmp_path, telegram.config()) as chat_gateway:
        owner, several = telegram.owner, question("Second?", "x", "y", multiple=True)
        ask, first = asked(chat_gateway, owner, question("First?", "a", "b"), several)
        owner.press(first, "2. b")
        second = owner.wait_for("│ Second?")
        owner.press(second, "1. x").wait_for_answer()

        chat_gateway.gateway.stop()
        owner.press(second, "Send")
        chat_gateway.gateway.start()

        assert answers_to(chat_gateway, ask) == [["b"], ["x"]]


def test_a_plan_comes_whole_as_plain_text_and_a_reply_sends_it_back(chat_gateway, owner):
    ask, lines = plan_of(chat_gateway, "Move the cache", 100)
    last = owner.wait_for(lines[-1])

    parts = [each for each in owner.received if "**Move the cache**" in each.text]
    assert re.findall("^│ (.*)", "\n".join(each.text for each in parts), re.MULTILINE) == lines
    assert [list(each.buttons) for each in parts] == [[], [], ["Approve", "Send back"]]
    answer_to(owner, "looks good", "To approve it", reply_to=last)
    assert chat_gateway.outcome(ask, 0) == "open"
    answer_to(owner, "Add a step that rolls back", "Sent back", reply_to=parts[0])

    sent_back = chat_gateway.api.get_ask(ask)
    assert (sent_back["state"], sent_back["answer"]) == ("denied", "Add a step that rolls back")


def test_a_long_plan_is_approved_only_after_all_of_it_was_delivered(chat_gateway, telegram, owner):
    ask, lines = plan_of(chat_gateway, "Split the shop", 250)
    heading = owner.wait_for("│ Split the shop")
    assert "not all of this ask" in owner.press(heading, data=f"allow:{ask}").wait_for_answer()
    telegram.fail("sendMessage", refusal(400, "Bad Request: unwanted"), times=1)
    owner.press(heading, "Read it all")
    until(lambda: chat_gateway.outbox(lines[-1], "failed"))
    answer_to(owner, f"/allow {code_in(heading)}", "not all of this ask")

    owner.press(heading, "Read it all")

    assert owner.press(owner.wait_for(lines[-1]), "Approve").wait_for_answer() == "Approved"
    assert chat_gateway.outcome(ask) == "allowed"


def test_a_rule_is_shown_before_its_button_and_is_kept_by_a_press_or_a_command(chat_gateway, owner):
    ask, shown = shown_while_away(chat_gateway, owner, "./check.sh fast", rules=RULES)
    assert f"for the session, it keeps:\n│ {RULES['session']}\nIf allowed always, it keeps:\n│ {RULES['always']}\n" in (
        shown.text
    )
    assert owner.press(shown, "this session").wait_for_answer() == "Allowed for the session"
    assert chat_gateway.api.get_ask(ask)["remembered"] == "session"

    ask, shown = shown_while_away(chat_gateway, owner, "./check.sh slow", rules=RULES)
    answer_to(owner, f"/allow {code_in(shown)} always", "Allowed always")
    assert chat_gateway.api.get_ask(ask)["remembered"] == "always"


def test_no_rule_is_offered_or_taken_at_l4(chat_gateway, owner):
    ask, shown = shown_while_away(chat_gateway, owner, "sudo rm -rf /var/check", rules=RULES)

    assert list(shown.buttons) == ["Deny"] and "check.sh" not in shown.text
    assert "only by typing" in owner.press(shown, data=f"always:{ask}").wait_for_answer()
    answer_to(owner, f"/allow {code_in(shown)} session", "it is L4")
    assert chat_gateway.outcome(ask, 0) == "open"


def test_a_reply_to_a_permission_becomes_the_reason_for_its_denial_by_one_press(chat_gateway, owner):
    ask, shown = shown_while_away(chat_gateway, owner, "make reasoned")

    owner.press(answer_to(owner, "use the other target", "What are your words for", reply_to=shown), "as the reason")

    denied = chat_gateway.api.get_ask(ask, 30)
    assert (denied["state"], denied["answer"]) == ("denied", "use the other target")


def test_bare_numbers_answer_questions_in_turn_and_a_repeat_never_answers_the_next(on_wechat, wechat, wechat_owner):
    several = question("Which tests?", "unit", "browser", "real", multiple=True)
    ask, first = asked(on_wechat, wechat_owner, question("Which branch?", "main", "next"), several)
    assert "Reply with a number" in first.text

    rationed.answer_to(wechat_owner, "7", "1. main, 2. next")
    said = wechat_owner.say("２")
    wechat_owner.wait_for("│ Which tests?")
    wechat.redeliver(said, after_s=3)
    wechat_owner.wait_for(f"send /answer {code_in(first)}-2 ")
    rationed.answer_to(wechat_owner, f"/answer {code_in(first)} 1", "question 1 is answered already")
    rationed.answer_to(wechat_owner, "1，3", "→ next\n→ unit, real")

    assert answers_to(on_wechat, ask) == [["next"], ["unit", "real"]]


def test_a_bare_number_is_asked_about_while_two_questions_could_take_it(on_wechat, wechat_owner):
    one, first = asked(on_wechat, wechat_owner, question("Which font?", "serif", "sans"))
    two, second = asked(on_wechat, wechat_owner, question("Which size?", "small", "large"), session="two")

    rationed.answer_to(wechat_owner, "2", "What are your words for")
    assert (on_wechat.outcome(one, 0), on_wechat.outcome(two, 0)) == ("open", "open")
    wechat_owner.say("1", quote=first)
    wechat_owner.say(f"/answer {code_in(second)} 2")

    assert (answers_to(on_wechat, one), answers_to(on_wechat, two)) == ([["serif"]], [["large"]])


def test_wechat_gets_a_plans_markdown_in_a_block_that_it_cannot_leave(on_wechat, wechat_owner):
    on_wechat.api.set_away(True)
    ask = on_wechat.ask("Tidy up", kind="plan", detail="# Tidy up\n```\n[safe](http://example.invalid) <!-- rm -->")
    shown = wechat_owner.wait_for("│ # Tidy up\n│ ```\n│ [safe](http://example.invalid) <!-- rm -->\n")

    assert shown.text.startswith("~~~\n") and shown.text.endswith("\n~~~")
    rationed.answer_to(wechat_owner, f"/allow {code_in(shown)}", "Approved")
    assert on_wechat.outcome(ask) == "allowed"
