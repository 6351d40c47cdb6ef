"""The WeChat adapter against the stand-in."""

import asyncio
import logging
import traceback

import pytest
from markdown_it import MarkdownIt

from gateway.chat.wechat import channel as adapter
from gateway.chat.wechat.channel import WeChatChannel
from gateway.chat.wechat.messages import UNNAMED
from gateway.home import Home
from hil.bench.waiting import until
from hil.chat.server import EarlyReply
from hil.chat.wechat import failure, session_expired
from host.chat.channel import ChannelError, ChatAddress, Outbound, RetryAfter, Selection, SignedOut, WaitingForUser


def to(person, text="hello", key="1"):
    return Outbound(key, ChatAddress(person.id), text, context=person.context)


async def received(channel, count):
    items = []
    while len(items) < count:
        items += (await channel.poll(None)).items
    return items


@pytest.fixture
def home(tmp_path, wechat, monkeypatch):
    monkeypatch.setattr(adapter, "WATCH_S", 0.05)
    wechat.log_in(home := Home(tmp_path))
    return home


@pytest.fixture
async def channel(home):
    async with WeChatChannel(home.wechat_login) as entered:
        await entered.poll(None)  # only the first may return before anything has come
        yield entered


async def test_first_poll_returns_with_its_request_open_and_loses_nothing(wechat, channel):
    assert channel.owner == wechat.owner.id
    sent = wechat.owner.say("你好 🙂")
    batch = await channel.poll(None)
    [item] = batch.items
    assert (item.text, item.sender, item.address) == ("你好 🙂", channel.owner, ChatAddress(channel.owner))
    assert (item.context, item.sent_at) == (sent["context_token"], sent["create_time_ms"] / 1000)
    assert wechat.count("getupdates") == 1

    wechat.redeliver(sent)
    [again] = (await channel.poll(batch.cursor)).items
    assert again.id != item.id
    assert 0 < again.sent_at - item.sent_at < channel.abilities.repeat_window_s < 20
    assert not wechat.refused


async def test_empty_poll_keeps_the_cursor(wechat, channel):
    wechat.owner.say("one")
    cursor = (await channel.poll(None)).cursor
    wechat.poll_s = 0
    assert cursor
    assert (await channel.poll(cursor)).cursor is None


@pytest.mark.parametrize("quoting", ["svr_id", "msg_id", "text", "nothing"])
async def test_a_quote_gives_the_id_that_its_send_returned_or_else_the_text(wechat, channel, quoting):
    wechat.owner.say("hi")
    cursor = (await channel.poll(None)).cursor
    sent = await channel.send(to(wechat.owner, "rm *.pyc"))
    wechat.owner.quoting = quoting
    wechat.owner.say("go on", quote=wechat.owner.received[0], selecting="pyc")
    wechat.owner.speak("go on", quote=wechat.owner.received[0])

    typed, spoken = (await channel.poll(cursor)).items

    assert int(sent) == wechat.owner.received[0].id > 2**63
    expected = {"text": (UNNAMED, "rm *.pyc"), "nothing": (UNNAMED, "")}.get(quoting, (sent, ""))
    assert (typed.reply_to, typed.quoted) == (spoken.reply_to, spoken.quoted) == expected
    assert typed.selection == Selection.of("pyc")


async def test_voice_is_read_by_its_transcript_and_other_media_are_named(wechat, channel):
    wechat.owner.speak("跑一下测试")
    wechat.owner.speak(None)
    wechat.owner.send_photo("fix this")
    wechat.owner.send_file("log.txt")
    assert [(item.text, item.unread, item.spoken) for item in await received(channel, 4)] == [
        ("跑一下测试", "", True),
        ("", "a voice note that WeChat has not transcribed", False),
        ("fix this", "a picture", False),
        ("", "a file", False),
    ]


async def test_odd_message_does_not_spoil_its_batch(wechat, channel, caplog):
    sound = wechat.owner.say("first")
    cursor = (await channel.poll(None)).cursor
    bare = {"from_user_id": wechat.owner.id, "item_list": [{"text_item": {"text": "bare"}}], "group_id": None}
    for message in (None, {}, sound | {"item_list": 7}, sound | {"message_type": 2}, sound | {"group_id": "g"}, bare):
        wechat.push(message)
    items = (await channel.poll(cursor)).items
    assert [(item.text, item.unread) for item in items] == [("", "a message of an unknown kind"), ("bare", "")]
    assert "cannot be read" in caplog.text


async def test_a_broken_poll_is_told_as_a_gap_once_a_day(wechat, channel):
    await asyncio.to_thread(until, lambda: wechat.count("getupdates"))
    gaps = []
    for _ in range(2):
        wechat.lose_reply("getupdates")
        wechat.owner.say("lost on the way")
        with pytest.raises(ChannelError):
            await received(channel, 1)
        gaps.append((await channel.poll(None)).gap)
    assert "connection to WeChat broke" in gaps[0] and gaps[1] is None


async def test_one_that_only_sends_leaves_the_open_polls_mark_and_an_orderly_stop_removes_it(wechat, home):
    async with WeChatChannel(home.wechat_login) as channel:
        await channel.poll(None)
        async with WeChatChannel(home.wechat_login):
            pass
        assert home.wechat_poll.exists()
    async with WeChatChannel(home.wechat_login) as channel:
        assert (await channel.poll(None)).gap is None


@pytest.mark.parametrize("spent_by", ["ten replies", "a day of silence", "never writing"])
async def test_spent_allowance_waits_for_the_user(wechat, channel, spent_by):
    if spent_by != "never writing":
        wechat.owner.say("hi")
    if spent_by == "ten replies":
        for number in range(channel.abilities.replies_per_message):
            await channel.send(to(wechat.owner, key=f"part {number}"))
    if spent_by == "a day of silence":
        wechat.advance(24 * 3600 + 1)
    for error in (RetryAfter, WaitingForUser, WaitingForUser):
        with pytest.raises(error):
            await channel.send(to(wechat.owner, "held"))
    wechat.owner.say("back")
    await channel.send(to(wechat.owner, "held"))
    assert wechat.owner.texts.count("held") == 1


@pytest.mark.parametrize(
    "reply",
    [
        failure(-2, "rate limited"),
        failure(-1, "busy"),
        EarlyReply({"errcode": 5}),
        EarlyReply(b"<html>"),
        EarlyReply({}, 502),
        None,
    ],
)
async def test_failed_send_is_no_delivery_and_is_retried_under_the_same_id(wechat, channel, reply):
    wechat.owner.say("hi")
    wechat.fail("sendmessage", reply, times=1) if reply else wechat.lose_reply("sendmessage")
    with pytest.raises(ChannelError) as failed:
        await channel.send(to(wechat.owner))
    assert type(failed.value) in (ChannelError, RetryAfter)
    await channel.send(to(wechat.owner))
    assert len({message.client_id for message in wechat.owner.received}) == 1
    await channel.send(to(wechat.owner, key="2"))
    assert len({message.client_id for message in wechat.owner.received}) == 2


async def test_text_is_not_read_as_markdown(wechat, channel):
    half = channel.abilities.max_chars // 2
    for text in (
        "rm a_b_c *.o *.a",
        "echo [ok](;reboot)",
        "x <!-- y -->",
        "```\n~~~\n**",
        "if x:\n    y",
        "`" * half + "~" * half,
    ):
        wechat.owner.say("hi")
        await channel.send(to(wechat.owner, text))
        [block] = MarkdownIt().parse(wechat.owner.texts[-1])
        assert (block.type, block.content) == ("fence", text + "\n")
    await channel.send(to(wechat.owner, "Done: 3 files (all new)."))
    assert wechat.owner.texts[-1] == "Done: 3 files (all new)."


async def test_expired_session_rests_until_a_new_login_which_starts_a_new_cursor(wechat, home):
    channel = WeChatChannel(home.wechat_login)
    wechat.owner.say("one")
    async with channel:
        while not (cursor := (await channel.poll(None)).cursor):
            pass
        wechat.expire_session()
        with pytest.raises(ChannelError, match="gateway wechat login"):
            await channel.send(to(wechat.owner))
        with pytest.raises(SignedOut, match="expired; run `gateway wechat login`"):
            await channel.poll(cursor)
    calls = len(wechat.calls)
    with pytest.raises(SignedOut, match="expired"):
        await channel.__aenter__()
    assert len(wechat.calls) == calls

    wechat.log_in(home)
    wechat.owner.say("two")
    async with channel:
        while not (items := (await channel.poll(cursor)).items):
            pass
    assert [item.text for item in items] == ["two"]


async def test_send_refused_as_expired_is_tried_without_its_context(wechat, channel):
    wechat.owner.say("hi")
    wechat.fail("sendmessage", session_expired(), times=1)
    with pytest.raises(RetryAfter):
        await channel.send(to(wechat.owner))
    assert [b"context_token" in call.body for call in wechat.calls if call.method == "sendmessage"] == [True, False]


async def test_logout_ends_an_open_poll_and_all_sending(wechat, home, channel):
    waiting = asyncio.create_task(channel.poll(None))
    await asyncio.to_thread(until, lambda: wechat.count("getupdates"))
    home.wechat_login.unlink()
    for call in (waiting, channel.send(to(wechat.owner))):
        with pytest.raises(SignedOut, match="not logged in"):
            await call


async def test_silent_poll_is_empty_only_while_the_service_answers_something(wechat, home, monkeypatch):
    monkeypatch.setattr(adapter, "POLL_GRACE_S", 0.2 - adapter.wire.LONG_POLL_S)
    async with WeChatChannel(home.wechat_login) as channel:
        for _ in range(2):
            assert not (await channel.poll(None)).items
        wechat.fail("getconfig", EarlyReply(b"", 503))
        for _ in range(2):
            with pytest.raises(ChannelError, match="HTTP 503"):
                await channel.poll(None)


@pytest.mark.parametrize("damage", [lambda text: text[:-9], lambda text: text.replace("@im.bot:", "\\n")])
async def test_damaged_login_is_named_without_its_token(wechat, home, damage):
    home.wechat_login.write_text(damage(home.wechat_login.read_text()))
    with pytest.raises(SignedOut, match="damaged; run `gateway wechat login`") as error:
        await WeChatChannel(home.wechat_login).__aenter__()
    assert wechat.token[-32:] not in "".join(traceback.format_exception(error.value))


async def test_token_reaches_no_log_and_no_error(wechat, channel, caplog):
    caplog.set_level(logging.DEBUG)
    wechat.fail("sendmessage", failure(-1, f"bad token {wechat.token}"))
    with pytest.raises(ChannelError, match="bad token") as error:
        await channel.send(to(wechat.owner))
    assert wechat.token not in "".join(traceback.format_exception(error.value)) + caplog.text
