"""iLink's requests and replies. A failure comes as HTTP 200 with a code, and a reply with no code is a success."""

import base64
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from host.chat.channel import ChannelError

# The release of Tencent's client whose protocol this speaks.
VERSION = (2, 4, 9)
BASE_INFO = {"channel_version": ".".join(map(str, VERSION)), "bot_agent": "Andon"}
CALL_TIMEOUT_S = 15
LONG_POLL_S = 35
EXPIRED, NO_MORE_REPLIES = -14, -2
MAX_REASON_CHARS = 200


class NoReply(ChannelError):
    """The request went out and no reply came in time, which is one way for a long poll to end."""


class ILinkReply(BaseModel):
    ret: int | None = None
    errcode: int | None = None
    errmsg: str | None = None

    def has(self, code: int) -> bool:
        return code in (self.ret, self.errcode)

    def check(self, secret: str = "") -> None:
        if code := self.errcode or self.ret:
            reason = self.errmsg or "no reason given"
            reason = reason.replace(secret, "...") if secret else reason
            raise ChannelError(f"WeChat answered with error {code} ({reason[:MAX_REASON_CHARS]})")


R = TypeVar("R", bound=ILinkReply)


def request(
    api_url: str,
    endpoint: str,
    body: dict[str, Any] | None = None,
    *,
    query: dict[str, str] | None = None,
    token: str = "",
    timeout_s: float = CALL_TIMEOUT_S,
) -> httpx.Request:
    """A GET if there is no body."""
    major, minor, patch = VERSION
    headers = {"iLink-App-Id": "bot", "iLink-App-ClientVersion": str(major << 16 | minor << 8 | patch)}
    if body is not None:
        headers["AuthorizationType"] = "ilink_bot_token"
        headers["X-WECHAT-UIN"] = base64.b64encode(str(secrets.randbits(32)).encode()).decode()
        if token:
            headers["Authorization"] = f"Bearer {token}"
            body = body | {"base_info": BASE_INFO}
    return httpx.Request(
        "GET" if body is None else "POST",
        f"{api_url.rstrip('/')}/ilink/bot/{endpoint}",
        params=query,
        headers=headers,
        json=body,
        extensions={"timeout": httpx.Timeout(CALL_TIMEOUT_S, read=timeout_s).as_dict()},
    )


def read(response: httpx.Response, shape: type[R]) -> R:
    if not response.is_success:
        raise ChannelError(f"WeChat answered with HTTP {response.status_code}; check any proxy, or try later")
    try:
        return shape.model_validate_json(response.content)
    except ValidationError:
        raise ChannelError("the reply was not WeChat's; check chat.wechat.api_url and any proxy") from None


@contextmanager
def reaching() -> Iterator[None]:
    """Only an error's type is told, since its text may quote a header or a proxy's password."""
    try:
        yield
    except httpx.ReadTimeout:
        raise NoReply("WeChat did not answer in time; check the network") from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise ChannelError(f"cannot reach WeChat ({type(error).__name__}); check the network and any proxy") from None
