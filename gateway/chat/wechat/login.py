"""Binds a bot to the WeChat account that scans a QR code."""

import time
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import urlsplit

import httpx
from pydantic import ValidationError

from gateway.chat.wechat import wire
from gateway.chat.wechat.credentials import Credentials
from host.base.errors import Unavailable
from host.chat.channel import ChannelError

MAX_CODES = 3
CODE_LIFE_S = 480  # the service ends a code sooner; this is for one that does not
MAX_FAILURES = 5  # in a row
PAUSE_S = 1
AGAIN = "run `gateway wechat login` again"


class LoginPrompter(Protocol):
    def show_code(self, url: str) -> None: ...

    def tell(self, progress: str) -> None: ...

    def ask_digits(self) -> str: ...


class _Code(wire.ILinkReply):
    qrcode: str = ""
    qrcode_img_content: str = ""


class _Status(wire.ILinkReply):
    status: str | None = None
    redirect_host: str | None = None
    bot_token: str | None = None
    ilink_bot_id: str | None = None
    ilink_user_id: str | None = None
    baseurl: str | None = None


def log_in(api_url: str, earlier: Credentials | None, prompter: LoginPrompter) -> Credentials:
    """Returns `earlier` if WeChat says that it still holds."""
    with wire.reaching(), httpx.Client() as http:
        for _ in range(MAX_CODES):
            if credentials := _Attempt(http, api_url, earlier, prompter).run():
                return credentials
    raise Unavailable(f"none of {MAX_CODES} QR codes was confirmed; {AGAIN}")


@dataclass
class _Attempt:
    """One QR code, from its making to its end."""

    http: httpx.Client
    api_url: str
    earlier: Credentials | None
    prompter: LoginPrompter

    def run(self) -> Credentials | None:
        query = {"qrcode": self._show_code()}
        deadline, last = time.monotonic() + CODE_LIFE_S, None
        while time.monotonic() < deadline:
            reply = self._status(query)
            match reply.status:
                case "confirmed":
                    return self._credentials(reply)
                case "binded_redirect" if self.earlier:
                    return self.earlier
                case "binded_redirect":
                    raise Unavailable(
                        f"this account is bound to a login that is not here; remove the bot in WeChat and {AGAIN}"
                    )
                case "expired":
                    break
                case "verify_code_blocked":
                    self.prompter.tell("Too many wrong digits.")
                    return None
                case "need_verifycode":
                    if "verify_code" in query:
                        self.prompter.tell("Those digits were wrong.")
                    query["verify_code"] = self.prompter.ask_digits()
                    continue
                case "scaned_but_redirect" if reply.redirect_host:
                    self.api_url = f"{urlsplit(self.api_url).scheme}://{reply.redirect_host}"
                case "scaned":
                    query.pop("verify_code", None)
                    if last != "scaned":
                        self.prompter.tell("Scanned. Confirm on the phone.")
            last = reply.status
            time.sleep(PAUSE_S)
        self.prompter.tell("That code has expired.")
        return None

    def _show_code(self) -> str:
        body = {"local_token_list": [self.earlier.token] if self.earlier else []}
        code = self._call(wire.request(self.api_url, "get_bot_qrcode", body, query={"bot_type": "3"}), _Code)
        if not (code.qrcode and code.qrcode_img_content):
            raise Unavailable("WeChat sent no QR code; check chat.wechat.api_url")
        self.prompter.show_code(code.qrcode_img_content)
        return code.qrcode

    def _status(self, query: dict[str, str]) -> _Status:
        """A failure or two should not cost the person a scan."""
        failures = 0
        while True:
            try:
                request = wire.request(self.api_url, "get_qrcode_status", query=query, timeout_s=wire.LONG_POLL_S)
                return self._call(request, _Status)
            except wire.NoReply:
                return _Status(status="wait")
            except ChannelError:
                if (failures := failures + 1) == MAX_FAILURES:
                    raise
                time.sleep(PAUSE_S)

    def _call(self, request: httpx.Request, shape: type[wire.R]) -> wire.R:
        with wire.reaching():
            reply = wire.read(self.http.send(request), shape)
        reply.check(self.earlier.token if self.earlier else "")
        return reply

    def _credentials(self, reply: _Status) -> Credentials:
        api_url = reply.baseurl or self.api_url
        if urlsplit(api_url).scheme not in ("https", urlsplit(self.api_url).scheme):
            raise Unavailable("WeChat named a server without TLS, which would expose the token; check any proxy")
        fields = {"token": reply.bot_token, "bot": reply.ilink_bot_id, "owner": reply.ilink_user_id, "api_url": api_url}
        try:
            return Credentials.model_validate(fields)
        except ValidationError:
            raise Unavailable(f"WeChat confirmed the login but sent only part of it; {AGAIN}") from None
