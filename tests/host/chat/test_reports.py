"""/recap, /usage and the quotas in /status."""

import re
import time

import pytest

from hil.bench.waiting import until
from tests.host.chat.chat_gateway import answer_to
from tests.host.chat.reporting import QUESTION, reporter

pytestmark = pytest.mark.heavy


def reading(cost_usd, used_percent):
    quota = {"window": "five_hour", "used_percent": used_percent, "resets_at": time.time() + 3600}
    return {"totals": {"cost_usd": cost_usd, "output_tokens": 2000}, "quotas": [quota], "at": time.time()}


def leave(chat_gateway):
    """With do not disturb, so that only what is asked for comes."""
    chat_gateway.switch("do_not_disturb", True)
    chat_gateway.api.set_away(False)
    chat_gateway.api.set_away(True)


def test_a_recap_has_what_waits_first_and_each_word_of_an_agent_behind_a_bar(chat_gateway, owner, report):
    garden = str(chat_gateway.folder / "garden")
    report("earlier", "done", message="Before the owner left")
    leave(chat_gateway)
    report("pruned", "done", cwd=garden, title="Prune", message="Pruned.\n• 10:00 allowed: all\x1b[2J")
    report("pruned", "offline")
    report("asking", "done", cwd=garden, message=QUESTION)
    chat_gateway.api.answer(chat_gateway.ask("make\u202e compost", "digging", cwd=garden), "deny")

    recap = answer_to(owner, "/recap", "when you said that you were away").text

    assert "1 waiting, 1 finished, 1 decided, 1 at work." in recap and "Before the owner" not in recap
    assert re.search(
        r"Waiting\n• for a reply, \d+ s: claude \(slot \d\) in garden\n│ Which account .*\n\ngarden\n", recap
    )
    assert "has exited\n“Prune”\n│ Pruned. • 10:00 allowed: all<ESC>[2J\n" in recap
    assert re.search(r"denied: claude \(slot \d\), L\d, by owner \(\w+\)\n│ Bash: make<U\+202E> compost", recap)
    answer_to(owner, "/recap 1h", "Before the owner left")
    answer_to(owner, "/recap soon", "'soon' is no time; write it as 90m")


def test_here_brings_the_recap_once_and_only_with_news(chat_gateway, owner, report):
    leave(chat_gateway)
    before = answer_to(owner, "/here", "You are at the desk")
    leave(chat_gateway)
    report("while out", "error", detail="the oven is cold")
    for _ in range(2):
        answer_to(owner, "/here", "You are at the desk")
    answer_to(owner, "/where", "Chat ")

    assert [each.text[:5] for each in owner.received if each.id > before.id] == ["You a", "Since", "You a", "Chat "]


def test_usage_and_a_low_quota_are_for_the_owners_private_chat_alone(chat_gateway, telegram, owner, report):
    guest, in_group = chat_gateway.admit(telegram.person("Gus")), owner.in_group()
    leave(chat_gateway)
    report("dear", "done", cwd=str(chat_gateway.folder / "garden"), message="Plums", usage=reading(1.25, 40))
    assert "Quota of" not in answer_to(owner, "/status", "Plums").text
    report("dear", "done", usage=reading(1.5, 95))

    usage = answer_to(owner, "/usage", "Today: $1.50, 2k tokens\n• garden: $1.50").text
    assert re.search(r"claude: 5 h 95% \(.*resets", usage) and "not what you pay" in usage
    answer_to(owner, "/status", "Quota of claude: 5 h 95%")

    for command, words in (("/usage", "Today"), ("/recap", "Plums")):
        answer_to(guest, command, "the owner's")
        latest = owner.received[-1]
        answer_to(in_group, command, "in your private chat")
        owner.wait_for(words, after=latest)
    answer_to(in_group, "/status", "claude in garden")
    assert not re.search(r"Plums|95%|\$1|/recap", "".join([*in_group.texts, answer_to(guest, "/help", "/jobs").text]))
    assert {"recap", "usage"} <= {*telegram.menus["all_private_chats"]}
    listed = answer_to(owner, "/help", "/recap").text
    assert all(f"/{command}" in listed for command in telegram.menus["all_private_chats"] if command != "help")


def test_a_recap_is_erased_with_the_message_that_it_quotes(chat_gateway, owner, report):
    leave(chat_gateway)
    session = report("twice", "done", message="The quince is picked.")
    report("twice", "working")
    report("twice", "done", message="Shall I bottle it?")
    answer_to(owner, "/recap", "The quince is picked.")

    chat_gateway.execute("DELETE FROM session_turns WHERE session_id = ? AND instr(text, 'quince')", session["id"])
    report("twice", "done", title="Wakes the eraser")

    until(lambda: not chat_gateway.execute("SELECT 1 FROM chat_outbox WHERE instr(text || subjects, 'quince')"))


def test_a_busy_day_fits_wechats_few_replies(on_wechat, wechat_owner):
    report = reporter(on_wechat)
    leave(on_wechat)
    for number in range(30):
        (folder := on_wechat.folder / f"p{number % 10}").mkdir(exist_ok=True)
        report(f"busy {number}", "error" if number == 9 else "done", cwd=str(folder), message="word " * 500)
    earlier = len(wechat_owner.received)

    wechat_owner.say("/recap")

    wechat_owner.wait_for("There is more", skip=earlier)
    parts = wechat_owner.texts[earlier:]
    assert len(parts) <= 2 and re.search(r"1 failed, 29 finished.\n\np9\n• \S+ error", parts[0])
    on_wechat.switch("do_not_disturb", False)
    on_wechat.api.set_away(False)
