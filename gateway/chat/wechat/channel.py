"""The WeChat adapter."""

import asyncio
import hashlib
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import httpx
from pydantic import ValidationError

from gateway.chat.wechat import wire
from gateway.chat.wechat.credentials import LOG_IN, Credentials, read_credentials
from gateway.chat.wechat.markup import literal
from gateway.chat.wechat.messages import PollReply, SendReply, read_message, write_message
from gateway.chat.wechat.spool import PollSpool, SpooledPoll
from gateway.home import Home
from host.chat.channel import (
    Abilities,
    Batch,
    Button,
    ChannelError,
    ChatAddress,
    Outbound,
    Refused,
    RetryAfter,
    SignedOut,
    WaitingForUser,
)

WATCH_S = 1
# Hanging up just as a batch is sent would lose it, so the service gets time to end each poll itself.
POLL_GRACE_S = 10
MAX_POLL_S = 300
EXPIRED_PAUSE_S = 600
SECOND_TRY_S = 3
SESSION_EXPIRED = f"the WeChat session has expired; {LOG_IN}"
NOTHING = Batch((), None)
SEND_AGAIN = "WeChat hands each message over only once. If one that you sent around then has no answer, send it again."
# A laptop's connection breaks daily, and each warning takes one of the ten replies.
BREAKS_TOLD_EVERY_S = 86400


class WeChatChannel:
    abilities = Abilities(
        max_chars=1990,  # leaves `literal` within the service's 4000
        gap_s=1.5,
        replies_per_message=10,
        repeat_window_s=10,
        signed_out_pause_s=WATCH_S,  # entering only reads a file
        names_authors=False,
    )

    _credentials: Credentials
    _http: httpx.AsyncClient

    def __init__(self, credentials_file: Path) -> None:
        self._file = credentials_file
        self._spool = PollSpool(Home(credentials_file.parent).wechat_poll)
        self._has_polled = False  # the watchdog only sends, and must leave the gateway's spool alone
        self._gap: str | None = None
        self._break_told_at = -math.inf
        self._request: asyncio.Task[Batch] | None = None
        self._working = False
        self._poll_s: float = wire.LONG_POLL_S
        self._expired: dict[Credentials, float] = {}
        self._refused_once: dict[ChatAddress, str] = {}
        self.owner: str | None = None

    async def __aenter__(self) -> Self:
        self._credentials = read_credentials(self._file)
        if time.monotonic() < self._expired.get(self._credentials, 0):
            raise SignedOut(SESSION_EXPIRED)
        self.owner, self._working = self._credentials.owner, False
        with wire.reaching():
            self._http = httpx.AsyncClient()
        return self

    async def __aexit__(self, *exception: object) -> None:
        if request := self._request:
            self._request = None
            request.cancel()
            await asyncio.gather(request, return_exceptions=True)
        if self._has_polled:
            self._has_polled = False
            self._spool.close()
        await self._http.aclose()

    async def poll(self, cursor: str | None) -> Batch:
        """iLink has no short poll, and never sends a batch twice. So an early return leaves the request open."""
        was_working, self._working = self._working, False
        if not self._request:
            if not was_working:
                await self._probe()
            if batch := self._left_over():
                return batch
            self._spool.clear()
            self._request = asyncio.create_task(self._get_updates(cursor))
        while True:
            await asyncio.wait([self._request], timeout=WATCH_S)
            if self._request.done():
                request, self._request = self._request, None
                batch = request.result()
                break
            self._check_login()
            if not was_working:
                batch = NOTHING
                break
        self._working = True
        return batch

    def _left_over(self) -> Batch | None:
        """What an earlier run fetched and may not have stored, or word of what it or a broken poll may have lost."""
        had_polled, self._has_polled = self._has_polled, True
        if not had_polled and (left := self._spool.left_behind()):
            spooled, written_at = left
            try:
                return _batch(PollReply.model_validate_json(spooled.content), spooled.login, spooled.bot)
            except ValidationError:
                self._gap = f"The gateway was cut off shortly after {_clock_time(written_at)}. {SEND_AGAIN}"
        gap, self._gap = self._gap, None
        return Batch((), None, gap) if gap else None

    async def _get_updates(self, cursor: str | None) -> Batch:
        """The cursor is "LOGIN:BUFFER", since one from an earlier login means nothing to this one."""
        login, bot = hashlib.sha256(self._credentials.token.encode()).hexdigest()[:12], self._credentials.bot
        stored_for, _, buffer = (cursor or "").partition(":")
        body = {"get_updates_buf": buffer if stored_for == login else ""}
        try:
            response = await self._post("getupdates", body, self._poll_s + POLL_GRACE_S)
        except wire.NoReply:
            await self._probe()
            return NOTHING
        if response.is_success:
            self._spool.keep(SpooledPoll(login, bot, response.content))
        reply = _read(response, PollReply)
        if reply.has(wire.EXPIRED):
            self._expired = {self._credentials: time.monotonic() + EXPIRED_PAUSE_S}
            raise SignedOut(SESSION_EXPIRED)
        reply.check(self._credentials.token)
        if reply.longpolling_timeout_ms:
            self._poll_s = min(max(reply.longpolling_timeout_ms / 1000, 0), MAX_POLL_S)
        return _batch(reply, login, bot)

    async def _probe(self) -> None:
        """An open poll looks the same as a dead line. Any answer to a harmless call tells them apart."""
        _read(await self._post("getconfig", {"ilink_user_id": self._credentials.owner}), wire.ILinkReply)

    async def send(self, message: Outbound) -> str:
        client_id, text = f"andon-{message.key}", literal(message.text)
        for context in dict.fromkeys((message.context, None)):
            body = write_message(message.address.chat, client_id, text, context)
            reply = _read(await self._post("sendmessage", body), SendReply)
            if not reply.has(wire.EXPIRED):
                break
        else:  # The code is also that of a stale context, so it is for a poll to say that the session is over.
            raise ChannelError(SESSION_EXPIRED)
        if not reply.has(wire.NO_MORE_REPLIES):
            self._refused_once.pop(message.address, None)
            reply.check(self._credentials.token)
            return str(reply.message_id or client_id)
        # A passing rate limit has the same code and the same words.
        if self._refused_once.get(message.address) != message.key:
            self._refused_once[message.address] = message.key
            raise RetryAfter("WeChat takes no more replies for now", SECOND_TRY_S)
        raise WaitingForUser("WeChat takes 10 replies within 24 hours of a person's message; send the bot any message")

    async def edit(self, address: ChatAddress, message_id: str, text: str, buttons: Sequence[Button] = ()) -> None:
        raise Refused("WeChat cannot edit a message")

    async def acknowledge(self, press_id: str, text: str) -> None:
        raise Refused("WeChat has no buttons")

    async def fetch_voice(self, voice: str) -> bytes:
        raise Refused("a WeChat voice note is read only by WeChat's own transcript; type the message")

    def _check_login(self) -> None:
        if read_credentials(self._file) != self._credentials:
            raise SignedOut("changing to the new WeChat login")

    async def _post(
        self, endpoint: str, body: dict[str, Any], timeout_s: float = wire.CALL_TIMEOUT_S
    ) -> httpx.Response:
        self._check_login()
        login = self._credentials
        with wire.reaching():
            request = wire.request(login.api_url, endpoint, body, token=login.token, timeout_s=timeout_s)
            try:
                return await self._http.send(request)
            except (httpx.ReadError, httpx.RemoteProtocolError):  # the request went out, and its reply is lost
                if endpoint == "getupdates" and time.monotonic() > self._break_told_at + BREAKS_TOLD_EVERY_S:
                    self._break_told_at = time.monotonic()
                    self._gap = f"The connection to WeChat broke at {_clock_time(time.time())}. {SEND_AGAIN}"
                raise


def _read(response: httpx.Response, shape: type[wire.R]) -> wire.R:
    if response.status_code == httpx.codes.UNAUTHORIZED:
        return shape(errcode=wire.EXPIRED)
    return wire.read(response, shape)


def _batch(reply: PollReply, login: str, bot: str) -> Batch:
    items = [item for raw in reply.msgs or () if (item := read_message(raw, bot))]
    return Batch(items, f"{login}:{reply.get_updates_buf}" if reply.get_updates_buf else None)


def _clock_time(at: float) -> str:
    return time.strftime("%a %H:%M", time.localtime(at))
