"""The Telegram adapter. It polls, so the gateway needs no public address."""

import asyncio
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Self

from pydantic import TypeAdapter
from telegram import (
    Bot,
    BotCommandScopeAllPrivateChats,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    error,
)
from telegram.constants import MessageLimit
from telegram.request import HTTPXRequest

from gateway.chat.telegram.failures import UpdatesConflict, quieten_libraries, translated
from gateway.chat.telegram.joining import LOOK_AGAIN_S, PartCollector
from gateway.chat.telegram.updates import read_update
from gateway.chat.telegram.wire import KINDS, MAX_UPDATES, Update, reference
from host.base.errors import Invalid
from host.chat.channel import (
    MAX_VOICE_BYTES,
    Abilities,
    Batch,
    Button,
    ChannelError,
    ChatAddress,
    Outbound,
    Refused,
    SignedOut,
)
from host.chat.settings import TelegramSettings

TOKEN = re.compile(r"[0-9]+:[A-Za-z0-9_-]+")
CALL_TIMEOUT_S = 15
LONG_POLL_S = 25
# An instant poll always wins against a rival, so it would prove nothing.
CONTESTED_POLL_S = 5
# Telegram would fetch any address that an agent's text names.
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
# A tap sends a command at once, so these are the ones that need no more words.
MENU = (
    ("status", "Every session"),
    ("asks", "All that waits for you"),
    ("recap", "What happened since you left"),
    ("usage", "Quotas, and today's cost"),
    ("jobs", "The latest jobs"),
    ("away", "Send news of my sessions here"),
    ("here", "I am back at the desk"),
    ("help", "All commands"),
)
MENU_TIMEOUT_S = 3
UPDATES = TypeAdapter(list[Update])


class TelegramChannel:
    abilities = Abilities(max_chars=int(MessageLimit.MAX_TEXT_LENGTH), buttons=True, gap_s=1, group_gap_s=3)

    _bot: Bot

    def __init__(self, settings: TelegramSettings) -> None:
        self._settings = settings
        self._poll_s = 0
        self._collector = PartCollector()
        self.owner = str(settings.owner) if settings.owner else None

    async def __aenter__(self) -> Self:
        quieten_libraries()
        token, url = self._token(), self._settings.api_url.rstrip("/")
        self._bot = Bot(token, f"{url}/bot", f"{url}/file/bot", _connections(), _connections())
        self._poll_s = 0
        try:
            with translated(token):
                await self._bot.initialize()
            with suppress(ChannelError), translated(token):  # the commands work without their menu
                await self._bot.set_my_commands(MENU, BotCommandScopeAllPrivateChats(), read_timeout=MENU_TIMEOUT_S)
        except BaseException:
            await self._bot.shutdown()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._bot.shutdown()

    def _token(self) -> str:
        try:
            token = self._settings.read_token()
        except Invalid as missing:
            raise SignedOut(str(missing)) from None
        if not TOKEN.fullmatch(token):
            raise SignedOut("the token in [chat.telegram] is not like 123456:ABC-def; copy all of it from @BotFather")
        return token

    async def poll(self, cursor: str | None) -> Batch:
        """The cursor is "BOT:OFFSET". Telegram forgets all below an offset, so another bot's must never be sent."""
        bot, _, stored = (cursor or "").partition(":")
        offset = int(stored) if stored and bot == str(self._bot.id) else None
        wait_s, self._poll_s = self._poll_s, 0
        try:
            batch = await self._gather(offset, wait_s)
        except UpdatesConflict:
            self._poll_s = CONTESTED_POLL_S
            raise
        self._poll_s = LONG_POLL_S
        if batch:
            return batch
        # The offset has done its work. After a quiet week Telegram starts again from a random id, which may be lower.
        return Batch((), f"{self._bot.id}:" if offset else None)

    async def _gather(self, offset: int | None, wait_s: int) -> Batch | None:
        """Telegram keeps the parts of a message until all are here, so a kill or an outage between them splits none."""
        asked_at = time.monotonic()
        while updates := await self._updates(offset, wait_s):
            pieces = [read_update(update, self._bot.bot) for update in updates]
            messages, used = self._collector.finished(pieces, asked_at, is_full=len(updates) >= MAX_UPDATES)
            if used:
                return Batch(messages, f"{self._bot.id}:{updates[used - 1].update_id + 1}")
            if decisions := self._collector.overtaking(pieces):
                return Batch(decisions, None)
            await asyncio.sleep(LOOK_AGAIN_S)
            # Both mean the oldest that is kept. A server may throttle an offset that is repeated at once.
            offset = None if offset else updates[0].update_id
            asked_at, wait_s = time.monotonic(), 0
        return None

    async def _updates(self, offset: int | None, wait_s: int) -> list[Update]:
        """As plain data, since the library fails a whole batch for one field that it cannot parse."""
        wanted = {"offset": offset, "limit": MAX_UPDATES, "timeout": wait_s, "allowed_updates": KINDS}
        with translated(self._bot.token):
            found = await self._bot.do_api_request("getUpdates", wanted, read_timeout=CALL_TIMEOUT_S + wait_s)
            return UPDATES.validate_python(found)

    async def send(self, message: Outbound) -> str:
        address = message.address
        with translated(self._bot.token, to_person=not address.chat.startswith("-")):
            sent = await self._bot.send_message(
                address.chat,
                message.text,
                message_thread_id=_thread(address),
                reply_markup=_keyboard(message.buttons),
                link_preview_options=NO_PREVIEW,
            )
            return reference(sent.chat.id, sent.message_id)

    async def edit(self, address: ChatAddress, message_id: str, text: str, buttons: Sequence[Button] = ()) -> None:
        with translated(self._bot.token):
            try:
                number = int(message_id.rpartition(":")[2])
                await self._bot.edit_message_text(
                    text, address.chat, number, reply_markup=_keyboard(buttons), link_preview_options=NO_PREVIEW
                )
            except error.BadRequest as failure:
                if "not modified" not in failure.message:
                    raise

    async def acknowledge(self, press_id: str, text: str) -> None:
        with translated(self._bot.token):
            await self._bot.answer_callback_query(press_id, text)

    async def fetch_voice(self, voice: str) -> bytes:
        with translated(self._bot.token):
            file = await self._bot.get_file(voice)
            if (file.file_size or 0) > MAX_VOICE_BYTES:  # a Bot API server of one's own has no limit
                raise Refused(f"the recording is over {MAX_VOICE_BYTES >> 20} MB; send a shorter one")
            if not (file.file_path or "").startswith(self._bot.base_file_url):
                raise Refused("the Bot API server offers no download of the recording; run it without --local")
            try:
                return bytes(await file.download_as_bytearray())
            except error.InvalidToken:  # the library's word for any 404
                raise ChannelError("Telegram has lost the recording; send it again") from None


def _keyboard(buttons: Sequence[Button]) -> InlineKeyboardMarkup | None:
    rows = [
        [InlineKeyboardButton(button.label, callback_data=button.data) for button in row]
        for _, row in groupby(buttons, lambda button: button.row)
    ]
    return InlineKeyboardMarkup(rows) if rows else None


def _thread(address: ChatAddress) -> int | None:
    """The General topic shows as number 1 in links, but the Bot API knows it only as no topic."""
    return int(address.topic) if address.topic not in ("", "1") else None


def _connections() -> HTTPXRequest:
    try:
        return HTTPXRequest(read_timeout=CALL_TIMEOUT_S, write_timeout=CALL_TIMEOUT_S, connect_timeout=CALL_TIMEOUT_S)
    except ValueError:  # its text holds the proxy's address, and perhaps a password
        raise ChannelError("HTTPS_PROXY or ALL_PROXY is not usable; start it with http:// or socks5://") from None
