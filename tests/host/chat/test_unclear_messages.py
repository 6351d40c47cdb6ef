"""Kept words are their sender's alone, and are kept within stated limits."""

from host.chat import unclear_messages
from host.chat.channel import ChatAddress, Inbound
from host.chat.outbox import Outbox
from host.chat.people import Person
from host.chat.settings import JobTarget
from host.chat.subjects import Subject
from host.chat.turn import ChatTurn
from host.housekeeping import Retention, prune


def in_turn(desk, act, sender="1"):
    message, person = Inbound("id", ChatAddress("group"), sender, 0), Person("telegram", sender, "", "guest", 0)
    return desk.store.write(lambda tx: act(ChatTurn(tx, message, person, JobTarget(), Outbox({}))))


async def test_only_the_newest_words_are_kept_for_a_day_and_for_their_sender(desk):
    def offer_too_many(turn):
        return [
            unclear_messages.offer(turn, f"words {number}", [Subject(job="a")])[0]
            for number in range(unclear_messages.MAX_KEPT + 1)
        ]

    codes = await in_turn(desk, offer_too_many)

    found = await in_turn(desk, lambda turn: [unclear_messages.find(turn, code.lower()) for code in codes[1:]])
    assert [(each.text, each.subject.job) for each in found[:2]] == [("words 1", "a"), ("words 2", "a")]
    assert desk.store.value("SELECT count(*) FROM chat_kept") == unclear_messages.MAX_KEPT
    assert not await in_turn(desk, lambda turn: unclear_messages.find(turn, codes[1]), sender="2")

    desk.clock.ahead_s += unclear_messages.KEPT_S + 1
    assert not await in_turn(desk, lambda turn: unclear_messages.find(turn, codes[1]))
    await desk.store.write(lambda tx: prune(tx, Retention()))
    assert not desk.store.value("SELECT count(*) FROM chat_kept")


async def test_recent_forwards_go_along_once_and_an_old_one_does_not(desk):
    await in_turn(desk, lambda turn: unclear_messages.keep(turn, "old"))
    desk.clock.ahead_s += unclear_messages.FORWARD_WAITS_S + 1
    await in_turn(desk, lambda turn: [unclear_messages.keep(turn, text) for text in ("one", "two")])

    assert await in_turn(desk, unclear_messages.take_forwarded, sender="2") == []
    assert [await in_turn(desk, unclear_messages.take_forwarded) for _ in range(2)] == [["one", "two"], []]
