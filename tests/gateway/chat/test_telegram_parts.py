"""What Telegram delivers in pieces: a long paste, an album, and forwards with their comment."""

import asyncio

import pytest

from gateway.chat.telegram import joining
from hil.bench.waiting import until
from hil.chat.telegram import bad_gateway
from hil.chat.telegram_apps import APPS, cut
from hil.chat.telegram_people import entity
from host.chat.channel import ChannelError
from host.chat.message_handler import MAX_TEXT_CHARS
from tests.gateway.chat.telegram_adapter import adapter, received

LOG = "\n".join(f"Step {number} of the import failed with code {number * 7}" for number in range(220))
PASTES = {
    "lines": LOG,
    "emoji": "\n".join(f"{number} 🙂𠮷 订单导入失败 🚚🚚" for number in range(500)),
    "one paragraph": " ".join(f"Order {number} has no tax, so add it." for number in range(300)),
    "one word": "0123456789abcdef" * 600,
    "paths": " ".join(f"shop/cart{number}.py" for number in range(600)),
    "a few words and a long line": "Decode this:\n" + "QUJD" * 1500,
    "a short end": "x" * 4090 + "\n/allow AB2D",
}


@pytest.fixture
def no_long_waits(monkeypatch):
    """For messages that are all there before the first poll."""
    monkeypatch.setattr(joining, "PASTE_WAIT_S", 0.01)
    monkeypatch.setattr(joining, "FORWARD_WAIT_S", 0.01)


@pytest.fixture
def endless_waits(monkeypatch):
    """So that no test depends on how fast it sends the next piece."""
    for name in ("PASTE_WAIT_S", "PASTE_GAP_S", "FORWARD_GAP_S"):
        monkeypatch.setattr(joining, name, 3600)


async def looks_again(telegram):
    polls = telegram.count("getUpdates")
    await asyncio.to_thread(until, lambda: telegram.count("getUpdates") >= polls + 3)


@pytest.mark.parametrize("app", APPS)
async def test_paste_is_whole_however_its_app_cut_it(telegram, no_long_waits, app):
    for text in PASTES.values():
        assert len(telegram.owner.paste(text, app)) > 1
        telegram.advance(10)
    assert dict(zip(PASTES, (each.text for each in await received(telegram)), strict=True)) == PASTES


async def test_cut_at_a_blank_line_or_an_indent_costs_only_white_space(telegram, no_long_waits):
    source = "\n\n".join(f"def step{number}():\n    return cart.total + {number}" for number in range(300))
    for app in APPS:
        telegram.owner.paste(source, app)
        telegram.advance(10)
    assert [each.text.split() for each in await received(telegram)] == [source.split()] * len(APPS)


async def test_command_or_reply_at_its_head_covers_all_of_it(telegram, no_long_waits):
    ada = telegram.owner
    question = ada.chat.add(telegram.bot, None, telegram.now(), "What does the log say?")
    ada.paste(f"/run@andon_bot echo {LOG}")
    telegram.advance(10)
    ada.paste(LOG, reply_to=question)
    telegram.advance(10)
    for number, part in enumerate(cut(LOG, "ios")):
        ada.say(part, reply_to=None if number else question)
    asked = f"{ada.id}:{question.id}"
    read = [(each.text, each.reply_to) for each in await received(telegram)]
    assert read == [(f"/run echo {LOG}", None), (LOG, asked), (LOG, asked)]


async def test_code_block_that_was_cut_is_one_block(telegram, no_long_waits):
    for part in cut(f"Explain this log:\n{LOG}", "desktop"):
        telegram.owner.say(part, entities=[entity(part, part[part.index("Step") :], "pre")])
    assert [each.text for each in await received(telegram)] == [f"Explain this log:\n```\n{LOG}\n```"]


async def test_separate_messages_stay_apart(telegram, no_long_waits):
    ada, full = telegram.owner, LOG[:4090]
    question = ada.chat.add(telegram.bot, None, telegram.now(), "Which branch?")
    for text in ("first", "second", LOG[:2500], "fits beside it", "/status", "z" * 4096):
        ada.say(text)
    ada.say("main", reply_to=question)
    ada.say(full)
    telegram.advance(10)
    ada.say("sent later")
    ada.in_group(7).say(full)
    ada.in_group(8).say("in another topic")
    telegram.person("Grace").in_group(7).say("from another person")
    sent = [each.text for each in (*ada.chat.messages[1:], *telegram.group.messages)]
    assert [each.text for each in await received(telegram)] == sent


async def test_pastes_of_two_people_and_a_press_may_be_woven_together(telegram, no_long_waits):
    ada, grace = telegram.owner.in_group(), telegram.person("Grace").in_group()
    ask = telegram.group.add(telegram.bot, None, telegram.now(), "Allow it?")
    for hers, graces in zip(cut(LOG, "desktop"), cut(LOG.upper(), "desktop"), strict=True):
        ada.say(hers)
        grace.say(graces)
        ada.press(ask, data="deny:1")
    assert [each.text for each in await received(telegram)] == [LOG, LOG.upper(), "", "", ""]


async def test_parts_in_different_polls_wait_at_telegram_through_an_outage(telegram, endless_waits):
    first, *rest = cut(LOG, "desktop")
    telegram.owner.say("before it")
    telegram.owner.say(first)
    async with adapter(telegram) as channel:
        earlier = await channel.poll(None)
        assert [each.text for each in earlier.items] == ["before it"]
        waiting = asyncio.create_task(channel.poll(earlier.cursor))
        await looks_again(telegram)
        telegram.fail("getUpdates", bad_gateway(), times=1)
        with pytest.raises(ChannelError):
            await waiting
        waiting = asyncio.create_task(channel.poll(earlier.cursor))
        await looks_again(telegram)
        for part in rest:
            telegram.owner.say(part)
        assert [each.text for each in (await waiting).items] == [LOG]


async def test_short_message_waits_for_no_paste_and_a_decision_for_nothing(telegram, endless_waits):
    async with adapter(telegram) as channel:
        telegram.owner.say("run the tests")
        cursor = (await channel.poll(None)).cursor
        assert telegram.count("getUpdates") <= 3
        for send in (lambda: telegram.owner.say("/allow AB2D"), lambda: telegram.owner.speak(b"OggS")):
            polls = telegram.count("getUpdates")
            send()
            batch = await channel.poll(cursor)
            assert (len(batch.items), telegram.count("getUpdates")) == (1, polls + 1)
            cursor = batch.cursor


async def test_decision_overtakes_a_paste_that_is_still_coming(telegram, endless_waits):
    telegram.person("Mallory").say("x" * 4096)
    telegram.owner.say("/deny AB2D not now")
    async with adapter(telegram) as channel:
        typed = await channel.poll(None)
        telegram.owner.press(telegram.owner.chat.add(telegram.bot, None, telegram.now(), "Allow it?"), data="deny:1")
        pressed = await channel.poll(None)
    assert [each.text for each in typed.items] == ["/deny AB2D not now"]
    assert [each.press.data for each in pressed.items] == ["deny:1"]
    assert (typed.cursor, pressed.cursor, telegram.unconfirmed) == (None, None, 3)


async def test_paste_across_the_end_of_a_full_batch_is_whole(telegram, no_long_waits):
    short = [f"note {number}" for number in range(99)]
    for text in short:
        telegram.owner.say(text)
    telegram.owner.paste(LOG)
    assert [each.text for each in await received(telegram)] == [*short, LOG]


async def test_no_piece_of_a_paste_that_fills_a_batch_passes_as_a_message(telegram, no_long_waits):
    for _ in range(101):
        telegram.owner.say("x" * 4096)
    refused, too_long = await received(telegram)
    assert "over 99 messages" in refused.unread
    assert len(too_long.text) > MAX_TEXT_CHARS


async def test_album_is_one_message(telegram, no_long_waits):
    for group, caption in (("1", {}), ("1", {"caption": "before and after"}), ("1", {}), ("2", {}), ("2", {})):
        telegram.owner.send_photo(media_group_id=group, **caption)
    read = [(each.text, each.unread) for each in await received(telegram)]
    assert read == [("before and after", "a picture"), ("", "a picture")]


async def test_forwards_belong_to_the_comment_before_them(telegram, no_long_waits):
    ada, grace = telegram.owner, telegram.person("Grace")
    report, again = grace.draft("the cart is empty"), grace.draft("still")
    notes = [grace.draft(voice=telegram.store(b"OggS") | {"duration": 2}) for _ in range(2)]
    ada.forward(report, again, comment="fix this")
    ada.forward(*notes, comment="/run echo sum these up")
    fix, notes_read = await received(telegram)
    assert (fix.text, fix.forwarded) == ("fix this", True)
    assert fix.quoted == "Forwarded from Grace: the cart is empty\n\nForwarded from Grace: still"
    assert (notes_read.text, notes_read.forwarded) == ("/run echo sum these up", True)
    assert [notes_read.voice, *notes_read.more_voices] == [note.content["voice"]["file_id"] for note in notes]


async def test_answer_or_earlier_message_is_no_comment(telegram, no_long_waits):
    ada, report = telegram.owner, telegram.person("Grace").draft("use main")
    ada.say("this one", reply_to=ada.chat.add(telegram.bot, None, telegram.now(), "Which branch?"))
    ada.forward(report)
    ada.forward(report, comment="/answer AB2D this one")
    ada.say("run the tests")
    telegram.advance(10)
    ada.forward(report)
    read = [(each.text, each.forwarded) for each in await received(telegram)]
    assert read[::2] == [("this one", False), ("/answer AB2D this one", False), ("run the tests", False)]
    assert read[1::2] == [("", True)] * 3


async def test_forward_in_the_next_poll_finds_its_comment(telegram, endless_waits, monkeypatch):
    monkeypatch.setattr(joining, "COMMENT_WAIT_S", 3600)
    telegram.owner.say("fix this")
    async with adapter(telegram) as channel:
        waiting = asyncio.create_task(channel.poll(None))
        await looks_again(telegram)
        telegram.owner.forward(telegram.person("Grace").draft("the cart is empty"))
        [both] = (await waiting).items
    assert (both.text, both.quoted) == ("fix this", "Forwarded from Grace: the cart is empty")
