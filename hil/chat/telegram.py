"""A stand-in for Telegram's Bot API, as far as Andon uses it.

with TelegramStandIn() as telegram:
    gateway = start_gateway(telegram.config(cwd=str(folder)))
    telegram.owner.say("run the tests")
    ask = telegram.owner.wait_for("make test")
    telegram.owner.press(ask, "Allow")
"""

import json
import math
import re
import secrets
from typing import Any
from urllib.parse import parse_qsl

import tomlkit

from hil.chat.server import EarlyReply, ReceivedCall, StandIn, utf16_units
from hil.chat.telegram_apps import MAX_TEXT_UNITS
from hil.chat.telegram_people import Json, TelegramChat, TelegramMessage, TelegramPerson, TelegramPress

MAX_ANSWER_CHARS = 200
MAX_DATA_BYTES = 64
MAX_DOWNLOAD_BYTES = 20 * 1024 * 1024
UPDATE_LIFE_S = 24 * 3600
PRESS_LIFE_S = 15
# So many messages in so many seconds. A private chat's one a second allows for a short burst.
PRIVATE_RATE, GROUP_RATE, OVERALL_RATE = (4, 3.0), (20, 60.0), (30, 1.0)


def refusal(status: int, description: str, **parameters: int) -> EarlyReply:
    body = {"ok": False, "error_code": status, "description": description}
    return EarlyReply(body | {"parameters": parameters} if parameters else body, status)


def too_many_requests(seconds: int) -> EarlyReply:
    return refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)


def conflict() -> EarlyReply:
    return refusal(
        409, "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running"
    )


def bad_gateway() -> EarlyReply:
    return EarlyReply(b"<html><h1>502 Bad Gateway</h1></html>", 502)


def _bad(reason: str) -> EarlyReply:
    return refusal(400, f"Bad Request: {reason}")


class TelegramStandIn(StandIn):
    """One bot, its owner (who has started it), and one forum group of which it is an admin."""

    reason_key = "description"

    def __init__(self, bot_id: int = 7000000001) -> None:
        super().__init__()
        self.token = f"{bot_id}:{secrets.token_urlsafe(26)}"
        self.bot: Json = {"id": bot_id, "is_bot": True, "first_name": "Andon", "username": "andon_bot"}
        self.group = TelegramChat(-1001234567890)
        self.next_update_id = 500
        self.webhook = False
        self.limits_rates = True
        self.presses: dict[str, TelegramPress] = {}
        self.menus: dict[str, list[str]] = {}
        self._chats = {self.group.id: self.group}
        self._updates: list[tuple[float, Json]] = []
        self._allowed: list[str] = []
        self._poller: ReceivedCall | None = None
        self._files: dict[str, bytes] = {}
        self.owner = self.person("Ada")
        self.owner.chat.refusal = None

    def config(self, **settings: Any) -> str:
        """The `[chat.telegram]` table that points a gateway here. A setting of None is left out."""
        table = {"token": self.token, "api_url": self.url, "owner": self.owner.id} | settings
        return tomlkit.dumps({"chat": {"telegram": {key: value for key, value in table.items() if value is not None}}})

    def person(self, name: str) -> TelegramPerson:
        """Someone new, who has not started the bot."""
        with self._changed:
            chat = TelegramChat(5000000000 + len(self._chats), refusal="bot can't initiate conversation with a user")
            self._chats[chat.id] = chat
        return TelegramPerson(self, chat.id, name, chat)

    @property
    def unconfirmed(self) -> int:
        """How many updates no poll's offset has passed yet."""
        return len(self._updates)

    def push(self, update: Json) -> None:
        """Queue any update, given without its id."""
        with self._changed:
            if not self._allowed or update.keys() & self._allowed:
                self._updates.append((self.now(), update | {"update_id": self.next_update_id}))
                self.next_update_id += 1
                self._changed.notify_all()

    def post(
        self, person: TelegramPerson, text: str, content: Json, reply_to: TelegramMessage | None = None
    ) -> TelegramMessage:
        if utf16_units(text) > MAX_TEXT_UNITS:
            raise ValueError(f"no Telegram client sends more than {MAX_TEXT_UNITS} characters in one message")
        with self._changed:
            message = person.chat.add(person.wire(), person.topic, self.now(), text.strip(), content)
            body = message.wire()
            if reply_to and (reply_to.chat, reply_to.topic) == (person.chat, person.topic):
                body["reply_to_message"] = reply_to.wire()
            elif person.topic:
                opening = TelegramMessage(person.topic, person.chat, person.topic, person.wire(), message.date).wire()
                body["reply_to_message"] = opening | {"forum_topic_created": {"name": "Topic", "icon_color": 7322096}}
            if reply_to and (reply_to.chat, reply_to.topic) != (person.chat, person.topic):
                body = reply_to.from_elsewhere() | body
            if person.chat is not self.group:
                person.chat.refusal = None
            self.push({"message": body})
        return message

    def store(self, content: bytes) -> Json:
        file_id = secrets.token_urlsafe(24)
        self._files[file_id] = content
        return self._describe(file_id)

    def _describe(self, file_id: str) -> Json:
        return {"file_id": file_id, "file_unique_id": file_id[:12], "file_size": len(self._files[file_id])}

    def _route(self, call: ReceivedCall) -> Json | bytes:
        if call.path == f"/file/bot{self.token}/voice/{call.method}" and call.method in self._files:
            return self._files[call.method]
        methods = {
            "getMe": lambda _: self.bot,
            "getUpdates": lambda form: self._get_updates(call, form),
            "sendMessage": self._send_message,
            "editMessageText": self._edit_message_text,
            "answerCallbackQuery": self._answer_callback_query,
            "getFile": self._get_file,
            "setMyCommands": self._set_my_commands,
        }
        if not call.path.startswith("/bot") or call.method not in methods:
            raise refusal(404, "Not Found")
        if call.path != f"/bot{self.token}/{call.method}":
            raise refusal(401, "Unauthorized")
        return {"ok": True, "result": methods[call.method](call.query | dict(parse_qsl(call.body.decode())))}

    def _get_updates(self, call: ReceivedCall, form: Json) -> list[Json]:
        if self.webhook:
            raise refusal(409, "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook")
        if "allowed_updates" in form:
            self._allowed = json.loads(form["allowed_updates"])
        offset, oldest = int(form.get("offset", 0)), self.now() - UPDATE_LIFE_S
        self._updates = [(at, update) for at, update in self._updates if update["update_id"] >= offset and at > oldest]
        self._poller = call
        self._changed.notify_all()
        self._wait(call, lambda: self._updates or self._poller is not call, int(form.get("timeout", 0)))
        if self._poller is not call and not call.abandoned:
            raise conflict()
        return [update for _, update in self._updates[: min(max(int(form.get("limit", 100)), 1), 100)]]

    def _send_message(self, form: Json) -> Json:
        chat, text, buttons = self._chat(form), _text(form), _buttons(form)
        topic = int(form.get("message_thread_id", 0)) or None
        if topic and topic not in chat.topics:
            raise _bad("message thread not found")
        self._spend(chat)
        message = chat.add(self.bot, topic, self.now(), text)
        message.buttons = buttons
        return message.wire()

    def _edit_message_text(self, form: Json) -> Json:
        chat, text, buttons = self._chat(form), _text(form), _buttons(form)
        message = next((message for message in chat.messages if str(message.id) == form.get("message_id")), None)
        if not message:
            raise _bad("message to edit not found")
        if message.sender != self.bot:
            raise _bad("message can't be edited")
        if (text, buttons) == (message.text, message.buttons):
            raise _bad("message is not modified: specified new message content and reply markup are exactly the same")
        self._spend(chat)
        message.text, message.buttons, message.edited = text, buttons, True
        return message.wire()

    def _answer_callback_query(self, form: Json) -> bool:
        press = self.presses.get(form.get("callback_query_id", ""))
        if not press or press.answer is not None or self.now() > press.at + PRESS_LIFE_S:
            raise _bad("query is too old and response timeout expired or query ID is invalid")
        if len(form.get("text", "")) > MAX_ANSWER_CHARS:
            raise _bad("MESSAGE_TOO_LONG")
        press.answer = form.get("text", "")
        return True

    def _get_file(self, form: Json) -> Json:
        if (file_id := form.get("file_id", "")) not in self._files:
            raise _bad("invalid file_id")
        if len(self._files[file_id]) > MAX_DOWNLOAD_BYTES:
            raise _bad("file is too big")
        return self._describe(file_id) | {"file_path": f"voice/{file_id}"}

    def _set_my_commands(self, form: Json) -> bool:
        commands = json.loads(form.get("commands", "[]"))
        if len(commands) > 100 or not all(re.fullmatch("[a-z0-9_]{1,32}", each["command"]) for each in commands):
            raise _bad("BOT_COMMAND_INVALID")
        if not all(1 <= len(each["description"]) <= 256 for each in commands):
            raise _bad("BOT_COMMAND_DESCRIPTION_INVALID")
        self.menus[json.loads(form.get("scope", "{}")).get("type", "default")] = [each["command"] for each in commands]
        return True

    def _chat(self, form: Json) -> TelegramChat:
        chat = next((chat for chat in self._chats.values() if str(chat.id) == form.get("chat_id")), None)
        if not chat:
            raise _bad("chat not found")
        if chat.migrated_to:
            moved = "Bad Request: group chat was upgraded to a supergroup chat"
            raise refusal(400, moved, migrate_to_chat_id=chat.migrated_to)
        if chat.refusal:
            raise refusal(403, f"Forbidden: {chat.refusal}")
        return chat

    def _spend(self, chat: TelegramChat) -> None:
        if not self.limits_rates:
            return
        everywhere = sorted(at for other in self._chats.values() for at in other.sent_at[-OVERALL_RATE[0] :])
        own_rate = GROUP_RATE if chat is self.group else PRIVATE_RATE
        for times, (count, window_s) in ((chat.sent_at, own_rate), (everywhere, OVERALL_RATE)):
            if len(times) >= count and (wait_s := times[-count] + window_s - self.now()) > 0:
                raise too_many_requests(math.ceil(wait_s))
        chat.sent_at.append(self.now())


def _text(form: Json) -> str:
    if "parse_mode" in form:
        raise _bad("can't parse entities: this stand-in knows only plain text")
    if not (text := str(form.get("text", "")).strip()):
        raise _bad("message text is empty")
    if utf16_units(text) > MAX_TEXT_UNITS:
        raise _bad("message is too long")
    return text


def _buttons(form: Json) -> dict[str, str]:
    rows = json.loads(form.get("reply_markup", "{}")).get("inline_keyboard", [])
    buttons = {button["text"]: button.get("callback_data", "") for row in rows for button in row}
    if not all(1 <= len(data.encode()) <= MAX_DATA_BYTES for data in buttons.values()):
        raise _bad("BUTTON_DATA_INVALID")
    return buttons
