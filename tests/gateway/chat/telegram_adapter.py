"""The Telegram adapter on the stand-in, with no gateway around it."""

import tomllib

from gateway.chat.telegram.channel import TelegramChannel
from host.chat.settings import TelegramSettings


def adapter(telegram, **settings):
    return TelegramChannel(TelegramSettings(**tomllib.loads(telegram.config(**settings))["chat"]["telegram"]))


async def received(telegram):
    """All that has been sent to the bot so far, as the adapter hands it on."""
    end = telegram.next_update_id
    async with adapter(telegram) as channel:
        items, cursor = {}, None
        while cursor != f"{telegram.bot['id']}:{end}":
            batch = await channel.poll(cursor)
            for item in batch.items:  # a decision that overtook others comes again
                assert items.pop(item.id, item).text == item.text
                items[item.id] = item
            cursor = batch.cursor or cursor
    return list(items.values())
