"""Which news of live sessions reaches the phone, when, and how often."""

import re

import pytest

from hil.bench.waiting import until
from tests.host.chat import test_rationed as rationed
from tests.host.chat.chat_gateway import DIGEST_S, answer_to, chat_gateway_in, unpaced_telegram
from tests.host.chat.reporting import QUESTION, after_all_news, count, reporter, told

pytestmark = pytest.mark.heavy


def test_what_already_waited_or_was_unseen_comes_once_when_the_owner_leaves(chat_gateway, owner, report):
    chat_gateway.api.set_away(False)
    report("asks", "done", message="Is the old wait over?")
    report("dialog", "waiting", detail="an old dialog")
    report("failed", "error", detail="an old error")
    chat_gateway.api.acknowledge_sessions(report("seen", "done", detail="an old success")["slot"])
    assert "no session waits" not in answer_to(owner, "/status", "only its keyboard answers: slot").text
    before = len(owner.texts)

    answer_to(owner, "/away", "You are away")
    news = ("Is the old wait over?", "an old dialog", "an old error")
    until(lambda: all(words in "".join(owner.texts[before:]) for words in news), seen=lambda: owner.texts)
    for away in (False, True):
        chat_gateway.api.set_away(away)
    report("failed", "offline")
    report("dialog", "waiting", detail="an old dialog", ttl_s=0.01)
    until(lambda: "stale" in [session["state"] for session in chat_gateway.api.sessions()])
    report("dialog", "waiting", detail="an old dialog")
    after_all_news(owner, report, "after the old ones")

    since = "".join(owner.texts[before:])
    assert [since.count(words) for words in (*news, "an old success")] == [1, 1, 1, 0]


def test_a_wait_that_returns_after_work_or_with_a_new_question_is_news_again(chat_gateway, owner, report):
    _, first = told(chat_gateway, owner, report, "again", None, "waiting")

    report("again", "working")
    report("again", "waiting")
    owner.wait_for("Title of again", after=first)
    for words in ("Shall I take the left?", "Shall I take the right?"):
        report("again", "done", message=words)
        owner.wait_for(words)


def test_a_wait_whose_ask_the_chat_has_shown_is_not_told_again_but_asks_lists_it(chat_gateway, owner, report):
    chat_gateway.api.set_away(True)
    ask = chat_gateway.ask("make handed", "handed")
    shown = owner.wait_for("│ make handed")

    chat_gateway.api.release_ask(ask)
    until(lambda: "handed back" in shown.text and "only its keyboard" in shown.text)
    after_all_news(owner, report, "after the ask")

    assert owner.received[-2] is shown
    answer_to(owner, "/asks", "only its keyboard answers")


def test_many_at_once_make_five_messages_and_a_digest_with_the_waiting_first(chat_gateway, owner, report):
    chat_gateway.api.set_away(False)
    for number in range(8):
        report(f"many {number}", "done", title=f"Many {number}", message=f"Result {number}{'.?'[number == 7]}")
    before = answer_to(owner, "/status", "Many 7")
    until(lambda: chat_gateway.api.sessions()[-1]["age_s"] > DIGEST_S)

    chat_gateway.api.set_away(True)
    digest = owner.wait_for("Since you last looked", after=before)

    own = [re.search(r"Many (\d)", each.text)[1] for each in owner.received if before.id < each.id < digest.id]
    assert (own, re.findall(r"│ Result (\d)", digest.text)) == ([*"70123"], [*"456"])


@pytest.mark.slow
def test_a_wait_reaches_an_owner_who_pairs_later_and_a_restart_repeats_nothing(tmp_path):
    with (
        unpaced_telegram() as telegram,
        chat_gateway_in(tmp_path, telegram.config(owner=None), {"ask_after_s": 0, "digest_s": 0}) as chat_gateway,
    ):
        report = reporter(chat_gateway)
        report("early", "done", message=QUESTION)
        owner = chat_gateway.admit(telegram.owner, "owner")
        owner.wait_for("Which account")
        chat_gateway.settle()
        chat_gateway.switch("do_not_disturb", True)
        report("hushed", "waiting", detail="began before the restart")

        chat_gateway.gateway.stop()
        chat_gateway.gateway.start()
        chat_gateway.switch("do_not_disturb", False)

        owner.wait_for("began before the restart")
        assert count(owner, "Which account") == 1


def test_news_that_was_overtaken_while_the_service_held_it_is_sent_only_if_it_comes_back(
    on_wechat, wechat, wechat_owner
):
    report = reporter(on_wechat)
    on_wechat.api.set_away(True)
    wechat.advance(25 * 3600)
    for name in ("overtaken", "standing"):
        report(name, "done", message=f"Is this {name}?")
        until(lambda name=name: on_wechat.outbox(f"Is this {name}?", "waiting"))

    report("overtaken", "working")
    report("standing", "stale")
    until(lambda: len(on_wechat.outbox("Is this", "withdrawn")) == 2)
    report("standing", "done", message="Is this standing?")
    until(lambda: on_wechat.outbox("Is this standing?", "waiting"))

    rationed.answer_to(wechat_owner, "/more", "Is this standing?")
    assert not count(wechat_owner, "Is this overtaken?")
