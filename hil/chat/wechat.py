"""A stand-in for WeChat's iLink service, as far as Andon uses it. Where the facts are unsure, it takes the harsher one.

Its messages follow the source of Tencent's client, version 2.4.9, and its limits what that client's users report.

with WeChatStandIn() as wechat:
    gateway = start_gateway(wechat.config(cwd=str(folder)))
    wechat.log_in(gateway.home)
    wechat.owner.say("run the tests")
    wechat.owner.wait_for("passed")
"""

import base64
import json
import secrets
from itertools import count
from typing import Any

import tomlkit

from gateway.chat.wechat.credentials import Credentials
from gateway.home import Home
from hil.bench.waiting import until
from hil.chat.server import EarlyReply, ReceivedCall, StandIn, utf16_units
from hil.chat.wechat_people import TEXT, Json, QrCode, WeChatMessage, WeChatPerson

MAX_TEXT_UNITS = 4000
REPLIES_PER_MESSAGE = 10
REPLY_WINDOW_S = 24 * 3600
MAX_WRONG_DIGITS = 3


def failure(code: int, reason: str) -> EarlyReply:
    return EarlyReply({"ret": code, "errmsg": reason})


def session_expired() -> EarlyReply:
    return EarlyReply({"errcode": -14, "errmsg": "session timeout"})


class WeChatStandIn(StandIn):
    """One bot and its owner. A batch is handed out once, and a send that is repeated is shown twice."""

    reason_key = "errmsg"

    def __init__(self) -> None:
        super().__init__()
        self.bot = f"{secrets.token_hex(6)}@im.bot"
        self.token: str | None = None
        self.base_url = self.url  # what a login names for all later calls
        self.poll_s = 35.0
        self.replies_per_message = REPLIES_PER_MESSAGE
        self.codes: list[QrCode] = []
        self.handed_out = 0  # messages that were written into a poll's reply, whether or not it was read
        self._people: dict[str, WeChatPerson] = {}
        self._waiting: list[Json] = []
        self._buffers = {"": 0}  # each cursor, with the size of its batch until a poll brings it back
        self._message_ids = count(2**63 + 1)  # a uint64 on the wire, which fits neither a float nor SQLite's integer
        self.owner = self.person("ada")

    def config(self, **settings: Any) -> str:
        """The `[chat.wechat]` table that points a gateway here."""
        return tomlkit.dumps({"chat": {"wechat": {"enabled": True, "api_url": self.url} | settings}})

    def log_in(self, home: Home) -> None:
        """Leave in the home what `gateway wechat login` would."""
        with self._changed:
            token = self._new_session()
        Credentials(token=token, bot=self.bot, owner=self.owner.id, api_url=self.url).save(home.wechat_login)

    def expire_session(self) -> None:
        with self._changed:
            self.token = None
            self._changed.notify_all()

    def wait_for_code(self, number: int = 1) -> QrCode:
        return until(lambda: self.codes[number - 1 :], f"QR code {number} to be fetched")[0]

    def person(self, name: str) -> WeChatPerson:
        return self._people.setdefault(f"{name}@im.wechat", WeChatPerson(self, f"{name}@im.wechat"))

    @property
    def unconfirmed(self) -> int:
        """How many messages no poll's cursor has passed yet. Those that were handed out will not come again."""
        with self._changed:
            return len(self._waiting) + sum(self._buffers.values())

    def push(self, message: Json) -> None:
        """Queue any message."""
        with self._changed:
            self._waiting.append(message)
            self._changed.notify_all()

    def post(self, person: WeChatPerson, *items: Json) -> Json:
        with self._changed:
            person.context, person.wrote_at = secrets.token_urlsafe(), self.now()
            person.replies_left = self.replies_per_message
            message = {
                "message_id": next(self._message_ids),
                "from_user_id": person.id,
                "to_user_id": self.bot,
                "create_time_ms": int(self.now() * 1000),
                "message_type": 1,
                "message_state": 2,
                "item_list": [*items],
                "context_token": person.context,
            }
            self.push(message)
        return message

    def redeliver(self, message: Json, after_s: float = 3) -> None:
        """The service's own repeat: later, and under a new id."""
        later_ms = message["create_time_ms"] + int(after_s * 1000)
        self.push(message | {"message_id": next(self._message_ids), "create_time_ms": later_ms})

    def _new_session(self) -> str:
        self.token, self._buffers = f"{self.bot}:{secrets.token_hex(16)}", {"": 0}
        return self.token

    def _route(self, call: ReceivedCall) -> Json:
        _check_headers(call)
        body = json.loads(call.body or "{}")
        match call.verb, call.path.removeprefix("/ilink/bot/"):
            case _, "get_bot_qrcode" if call.query.get("bot_type") == "3":
                self.codes.append(code := QrCode(body.get("local_token_list", [])))
                return {"ret": 0, "qrcode": code.key, "qrcode_img_content": code.url}
            case "GET", "get_qrcode_status":
                return self._code_status(call)
            case "POST", "getupdates":
                return self._get_updates(call, body)
            case "POST", "sendmessage":
                self._check_session(call, body)
                return self._send_message(body.get("msg", {}))
            case "POST", "getconfig":
                self._check_session(call, body)
                return {"ret": 0, "typing_ticket": secrets.token_urlsafe()}
        raise EarlyReply({"errmsg": "not found"}, 404)

    def _check_session(self, call: ReceivedCall, body: Json) -> None:
        if not self.token or call.headers["Authorization"] != f"Bearer {self.token}":
            raise session_expired()
        if not body.get("base_info", {}).get("channel_version"):
            raise failure(-1, "no base_info")

    def _code_status(self, call: ReceivedCall) -> Json:
        code = next((code for code in self.codes if code.key == call.query.get("qrcode")), None)
        if not code:
            return {"status": "expired"}
        self._wait(call, lambda: code.status != "wait", self.poll_s)
        if code.redirect_host not in (None, call.headers["Host"]):
            return {"status": "scaned_but_redirect", "redirect_host": code.redirect_host}
        if code.status == "need_verifycode" and (digits := call.query.get("verify_code")):
            if digits == code.digits:
                code.status = "confirmed"
                return {"status": "scaned"}
            code.wrong_digits += 1
            if code.wrong_digits == MAX_WRONG_DIGITS:
                code.status = "verify_code_blocked"
        if code.status != "confirmed":
            return {"status": code.status}
        code.expire()
        if self.token in code.known_tokens:
            return {"status": "binded_redirect"}
        login = {"bot_token": self._new_session(), "ilink_bot_id": self.bot, "ilink_user_id": self.owner.id}
        return {"status": "confirmed", "baseurl": self.base_url} | login

    def _get_updates(self, call: ReceivedCall, body: Json) -> Json:
        self._check_session(call, body)
        if body.get("get_updates_buf") not in self._buffers:
            raise failure(-1, "unknown get_updates_buf")
        self._buffers[body["get_updates_buf"]] = 0
        token = self.token
        self._wait(call, lambda: self._waiting or self.token != token, self.poll_s)
        self._check_session(call, body)
        reply = {"msgs": [], "get_updates_buf": "", "longpolling_timeout_ms": int(self.poll_s * 1000)}
        if not self._waiting or call.abandoned:
            return reply
        batch, self._waiting = self._waiting, []
        buffer = base64.b64encode(secrets.token_bytes(24)).decode()
        self._buffers[buffer] = len(batch)
        self.handed_out += len(batch)
        return reply | {"msgs": batch, "get_updates_buf": buffer}

    def _send_message(self, message: Json) -> Json:
        match message:
            case {
                "from_user_id": "",
                "to_user_id": str(to),
                "client_id": str(client_id),
                "message_type": 2,
                "message_state": 2,
                "item_list": [{"type": kind, "text_item": {"text": str(text)}}],
            } if kind == TEXT and client_id and text.strip() and utf16_units(text) <= MAX_TEXT_UNITS:
                person = self._people.get(to)
            case _:
                raise failure(-1, "invalid message")
        if not (person and person.context) or message.get("context_token") != person.context:
            raise failure(-2, "prepare failed")
        if self.now() > person.wrote_at + REPLY_WINDOW_S:
            raise failure(-2, "rate limited")
        if not person.replies_left:
            raise failure(-2, "unknown error")
        person.replies_left -= 1
        person.received.append(sent := WeChatMessage(next(self._message_ids), text, client_id))
        return {"message_id": sent.id}


def _check_headers(call: ReceivedCall) -> None:
    headers = call.headers
    sound = headers["iLink-App-Id"] == "bot" and headers.get("iLink-App-ClientVersion", "").isdigit()
    if call.verb == "POST":
        kinds = headers["Content-Type"], headers["AuthorizationType"]
        sound &= kinds == ("application/json", "ilink_bot_token")
        sound &= base64.b64decode(headers.get("X-WECHAT-UIN", "")).isdigit()
    if not sound:
        raise failure(-1, "invalid headers")
