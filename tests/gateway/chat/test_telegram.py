"""The Telegram adapter, with the real client library, against the stand-in."""

import asyncio
import logging
import traceback
from urllib.parse import parse_qs

import pytest

from hil.bench.waiting import until
from hil.chat.server import EarlyReply
from hil.chat.telegram import TelegramStandIn, bad_gateway
from host.chat.channel import (
    MAX_VOICE_BYTES,
    Button,
    ChannelError,
    ChatAddress,
    Outbound,
    Refused,
    RetryAfter,
    SignedOut,
    WaitingForUser,
)
from tests.gateway.chat.telegram_adapter import adapter, received


def to(person, text="hello", buttons=()):
    return Outbound("key", ChatAddress(str(person.chat.id), str(person.topic or "")), text, buttons)


@pytest.fixture
async def channel(telegram):
    async with adapter(telegram) as entered:
        yield entered


async def test_updates_come_in_order_and_stay_until_their_cursor_is_used(telegram, channel):
    texts = [f"第{number}条 🙂" for number in range(6)]
    for text in texts:
        telegram.owner.say(text)
    telegram.owner.say("/status")
    batch = await channel.poll(None)
    assert [item.text for item in batch.items] == [*texts, "/status"]
    assert {(item.sender, item.sender_name, item.private) for item in batch.items} == {(channel.owner, "Ada", True)}
    assert await channel.poll(None) == batch

    telegram.owner.say("next")
    assert [item.text for item in (await channel.poll(batch.cursor)).items] == ["next"]
    assert telegram.unconfirmed == 1


async def test_long_poll_returns_when_a_message_comes(telegram, channel):
    assert not (await channel.poll(None)).items
    waiting = asyncio.create_task(channel.poll(None))
    await asyncio.to_thread(until, lambda: telegram.count("getUpdates") == 2)
    await channel.send(to(telegram.owner))
    telegram.owner.say("now")
    assert [item.text for item in (await waiting).items] == ["now"]


async def test_cursor_of_another_bot_discards_nothing(telegram, channel):
    telegram.owner.say("to the old bot")
    old = await channel.poll(None)
    with TelegramStandIn(bot_id=42) as other:
        other.owner.say("to the new bot")
        async with adapter(other) as replaced:
            [item] = (await replaced.poll(old.cursor)).items
    assert item.text == "to the new bot"
    assert item.id != old.items[0].id


async def test_lower_update_id_after_a_quiet_week_is_not_discarded(telegram, channel):
    telegram.owner.say("before")
    cursor = (await channel.poll(None)).cursor
    async with adapter(telegram) as restarted:
        cursor = (await restarted.poll(cursor)).cursor or cursor
    telegram.next_update_id = 7
    telegram.owner.say("after")
    assert [item.text for item in (await channel.poll(cursor)).items] == ["after"]


async def test_topics_replies_and_addressed_commands(telegram, channel):
    ada = telegram.owner.in_group(7)
    sent = await channel.send(to(ada))
    ada.say("/status@Andon_Bot all\nof it")
    ada.say("/status@other_bot")
    ada.say("go on", reply_to=ada.wait_for("hello"))
    telegram.owner.in_group().say("in General")
    command, reply, general = await received(telegram)
    assert (command.text, command.reply_to, command.private) == ("/status all\nof it", None, False)
    assert command.address == ChatAddress(str(telegram.group.id), "7")
    assert reply.reply_to == sent
    assert general.address.topic == ""
    assert await channel.send(to(telegram.owner)) != sent
    await channel.send(Outbound("key", ChatAddress(str(telegram.group.id), "1"), "to General"))
    assert telegram.owner.in_group().texts == ["to General"]


async def test_what_no_person_said_moves_the_cursor_and_nothing_else(telegram, channel):
    ada = telegram.owner.in_group()
    telegram.post(ada, "", {"new_chat_members": [ada.wire()]})
    telegram.post(ada, "as the group", {"sender_chat": telegram.group.wire()})
    telegram.post(ada, "as a bot", {"from": telegram.bot})
    telegram.post(telegram.owner, "", {"message_auto_delete_timer_changed": {"message_auto_delete_time": 86400}})
    moved = telegram.owner.draft(location={"latitude": 1, "longitude": 2, "live_period": 900})
    telegram.push({"edited_message": moved.wire()})
    batch = await channel.poll(None)
    assert not batch.items
    ada.send_photo()
    [photo] = (await channel.poll(batch.cursor)).items
    assert (photo.text, photo.voice, photo.press, telegram.unconfirmed) == ("", None, None, 1)


async def test_press_is_acknowledged_and_an_edit_takes_the_buttons_away(telegram, channel):
    outbound = to(telegram.owner, "rm *_[a](b) <i>", [Button("Allow", "a" * 64), Button("Deny", "d")])
    sent = await channel.send(outbound)
    message = telegram.owner.wait_for("rm *_[a](b) <i>")
    assert parse_qs(telegram.calls[-1].body.decode())["link_preview_options"] == ['{"is_disabled": true}']
    press = telegram.owner.press(message, "Allow")
    [item] = (await channel.poll(None)).items
    assert (item.press.data, item.reply_to, item.sender) == ("a" * 64, sent, channel.owner)
    await channel.acknowledge(item.press.id, "Allowed")
    for _ in range(2):
        await channel.edit(outbound.address, sent, "Allowed")
    assert (press.answer, message.text, message.buttons) == ("Allowed", "Allowed", {})
    with pytest.raises(Refused, match="too old"):
        await channel.acknowledge(item.press.id, "again")


async def test_voice_is_fetched_up_to_the_limit(telegram, channel):
    telegram.owner.speak(b"OggS\x00\xff")
    telegram.owner.speak(bytes(MAX_VOICE_BYTES + 1))
    small, large = (await channel.poll(None)).items
    assert await channel.fetch_voice(small.voice) == b"OggS\x00\xff"
    with pytest.raises(Refused, match="too big"):
        await channel.fetch_voice(large.voice)
    telegram.fail(small.voice, EarlyReply(b"", 404))
    with pytest.raises(ChannelError, match="lost the recording"):
        await channel.fetch_voice(small.voice)


async def test_what_telegram_never_takes_is_refused(telegram, channel):
    longest = "🙂" * (channel.abilities.max_chars // 2)
    await channel.send(to(telegram.owner, longest))
    for message, reason in [
        (to(telegram.owner, longest + "!"), "too long"),
        (to(telegram.owner, " \n"), "empty"),
        (to(telegram.owner, buttons=[Button("Allow", "a" * 65)]), "(?i)button_data_invalid"),
        (Outbound("key", ChatAddress(str(telegram.group.id), "99"), "hello"), "thread not found"),
        (Outbound("key", ChatAddress("-5"), "hello"), "(?i)chat not found"),
    ]:
        with pytest.raises(Refused, match=reason):
            await channel.send(message)
    telegram.group.migrated_to = -100777
    with pytest.raises(Refused, match="group = -100777"):
        await channel.send(to(telegram.owner.in_group()))
    assert telegram.owner.texts == [longest]


async def test_person_who_has_not_started_or_has_blocked_the_bot_is_waited_for(telegram, channel):
    telegram.owner.block_bot()
    for person in (telegram.owner, telegram.person("Grace")):
        with pytest.raises(WaitingForUser, match="/start"):
            await channel.send(to(person))
        person.say("/start")
        await channel.send(to(person))
        assert person.texts == ["hello"]


async def test_flood_names_its_pause_and_the_declared_gaps_avoid_it(telegram, channel):
    group = telegram.owner.in_group()
    with pytest.raises(RetryAfter) as flood:
        for _ in range(21):
            await channel.send(to(group))
    assert len(group.received) == 20
    telegram.advance(flood.value.seconds)
    for person, gap_s in ((group, channel.abilities.group_gap_s), (telegram.owner, channel.abilities.gap_s)):
        for _ in range(22):
            await channel.send(to(person))
            telegram.advance(gap_s)
    assert len(telegram.refused) == 1


async def test_second_poller_and_webhook_are_named(telegram, channel):
    await channel.poll(None)
    waiting = asyncio.create_task(channel.poll(None))
    await asyncio.to_thread(until, lambda: telegram.count("getUpdates") == 2)
    async with adapter(telegram) as rival:
        await rival.poll(None)
        with pytest.raises(ChannelError, match="another program polls this bot"):
            await waiting
        # While the rival lasts, the next poll must stay open long enough to lose again.
        waiting = asyncio.create_task(channel.poll(None))
        await asyncio.to_thread(until, lambda: telegram.count("getUpdates") == 4)
        rival_poll = asyncio.create_task(rival.poll(None))
        with pytest.raises(ChannelError, match="409"):
            await waiting
        telegram.owner.say("ends the rival's poll")
        await rival_poll
    telegram.webhook = True
    with pytest.raises(ChannelError, match="deleteWebhook"):
        await channel.poll(None)


@pytest.mark.parametrize(
    "reply", [bad_gateway(), EarlyReply(b"<html>Sign in"), EarlyReply([]), EarlyReply({"result": [{}]}), None]
)
async def test_broken_reply_is_no_delivery_and_may_be_retried(telegram, channel, reply):
    for method in ("sendMessage", "getUpdates"):
        telegram.fail(method, reply, times=1) if reply else telegram.lose_reply(method)
    for call in (channel.send(to(telegram.owner)), channel.poll(None)):
        with pytest.raises(ChannelError) as failure:
            await call
        assert type(failure.value) is ChannelError
    assert await channel.send(to(telegram.owner))


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"token": "1:wrong"}, "/token"),
        ({"token": "bot 1:pasted with words"}, "copy all of it"),
        ({"token": None, "token_env": "NO_SUCH_VARIABLE"}, "NO_SUCH_VARIABLE is not set"),
    ],
)
async def test_bad_token_signs_out_and_names_the_fix(telegram, settings, fix):
    with pytest.raises(SignedOut, match=fix):
        await adapter(telegram, **settings).__aenter__()


async def test_token_reaches_no_log_and_no_error(telegram, caplog):
    caplog.set_level(logging.DEBUG)
    secret = telegram.token.partition(":")[2]
    async with adapter(telegram) as channel:
        telegram.fail("sendMessage", EarlyReply(f"the proxy cannot get /bot{telegram.token}/sendMessage".encode(), 503))
        with pytest.raises(ChannelError, match="the proxy cannot get") as echoed:
            await channel.send(to(telegram.owner))
    revoked = adapter(telegram)
    telegram.token = "1:new"
    with pytest.raises(SignedOut) as rejected:
        await revoked.__aenter__()
    printed = "".join(traceback.format_exception(echoed.value) + traceback.format_exception(rejected.value))
    assert secret not in printed + caplog.text
