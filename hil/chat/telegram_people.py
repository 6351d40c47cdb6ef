"""The people and chats of the Telegram stand-in: what a test says, presses and reads."""

import secrets
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from hil.bench.waiting import until
from hil.chat.server import utf16_units
from hil.chat.telegram_apps import cut

if TYPE_CHECKING:
    from hil.chat.telegram import TelegramStandIn

Json = dict[str, Any]
MAX_QUOTE_CHARS = 1024


def entity(text: str, piece: str, kind: str, **fields: str) -> Json:
    """Formatting for the first place where the text holds the piece."""
    return {"type": kind, "offset": utf16_units(text[: text.index(piece)]), "length": utf16_units(piece), **fields}


@dataclass
class TelegramMessage:
    """As it stands in the chat now, so an edit changes it."""

    id: int
    chat: "TelegramChat" = field(repr=False)
    topic: int | None
    sender: Json = field(repr=False)
    date: int = field(repr=False)
    text: str = ""
    buttons: dict[str, str] = field(default_factory=dict)  # label: data
    edited: bool = False
    content: Json = field(default_factory=dict, repr=False)  # the Bot API's other fields, such as `photo`

    def wire(self) -> Json:
        body = {"message_id": self.id, "from": self.sender, "chat": self.chat.wire(), "date": self.date}
        if self.text:
            body["text"] = self.text
        if self.topic:
            body |= {"message_thread_id": self.topic, "is_topic_message": True}
        return body | self.content

    def origin(self) -> Json:
        return {"type": "user", "date": self.date, "sender_user": self.sender}

    def from_elsewhere(self) -> Json:
        """What a reply in another chat or topic tells of this. Only a supergroup's message is named by its id."""
        named = {"chat": self.chat.wire(), "message_id": self.id} if self.chat.id < 0 else {}
        start = {"quote": {"text": self.text[:MAX_QUOTE_CHARS], "position": 0}} if self.text else {}
        return {"external_reply": {"origin": self.origin(), **named}, **start}


@dataclass
class TelegramChat:
    id: int
    topics: set[int] = field(default_factory=set)
    messages: list[TelegramMessage] = field(default_factory=list)
    refusal: str | None = None  # why the bot may not write here
    migrated_to: int | None = None
    sent_at: list[float] = field(default_factory=list)

    def wire(self) -> Json:
        if self.id > 0:
            return {"id": self.id, "type": "private"}
        return {"id": self.id, "type": "supergroup", "title": "Workshop", "is_forum": True}

    def add(
        self, sender: Json, topic: int | None, now: float, text: str, content: Json | None = None
    ) -> TelegramMessage:
        message = TelegramMessage(len(self.messages) + 1000, self, topic, sender, int(now), text, content=content or {})
        self.messages.append(message)
        return message


@dataclass
class TelegramPress:
    id: str
    at: float
    answer: str | None = None

    def wait_for_answer(self) -> str:
        until(lambda: self.answer is not None, "the bot to acknowledge a press")
        return self.answer or ""


@dataclass(frozen=True)
class TelegramPerson:
    """Someone in one chat: their own with the bot, or by `in_group` a topic of the group."""

    service: "TelegramStandIn" = field(repr=False)
    id: int
    name: str
    chat: TelegramChat = field(repr=False)
    topic: int | None = None

    def in_group(self, topic: int | None = None) -> "TelegramPerson":
        """The topic is created if it is new."""
        if topic:
            self.service.group.topics.add(topic)
        return replace(self, chat=self.service.group, topic=topic)

    @property
    def received(self) -> list[TelegramMessage]:
        """What the bot has sent here."""
        return [message for message in self.chat.messages if message.sender["is_bot"] and message.topic == self.topic]

    @property
    def texts(self) -> list[str]:
        return [message.text for message in self.received]

    def wait_for(self, text: str, *, after: TelegramMessage | None = None) -> TelegramMessage:
        """The bot's first message here that holds the text."""
        first = after.id + 1 if after else 0
        return until(
            lambda: next((message for message in self.received if text in message.text and message.id >= first), None),
            f"{self.name} to receive {text!r}",
            seen=lambda: self.texts,
        )

    def say(self, text: str = "", *, reply_to: TelegramMessage | None = None, **content: Any) -> TelegramMessage:
        """`content` is fields of the Bot API's Message, such as `entities`, or `rich_message` in place of a text."""
        return self.service.post(self, text, content, reply_to)

    def paste(
        self, text: str, app: str = "desktop", *, reply_to: TelegramMessage | None = None
    ) -> list[TelegramMessage]:
        return [self.say(part, reply_to=reply_to) for part in cut(text, app)]

    def quote(self, message: TelegramMessage, piece: str, text: str) -> TelegramMessage:
        """Reply to a selected piece of a message."""
        position = utf16_units(message.text[: message.text.index(piece)])
        return self.say(text, reply_to=message, quote={"text": piece, "position": position, "is_manual": True})

    def speak(self, recording: bytes, *, reply_to: TelegramMessage | None = None, **content: Any) -> TelegramMessage:
        voice = self.service.store(recording) | {"duration": 2, "mime_type": "audio/ogg"}
        return self.say(reply_to=reply_to, voice=voice, **content)

    def send_photo(self, **content: Any) -> TelegramMessage:
        return self.say(photo=[self.service.store(b"photo") | {"width": 90, "height": 90}], **content)

    def forward(self, *messages: TelegramMessage, comment: str = "") -> TelegramMessage:
        """A comment is a message of its own, which goes first. Return the last message."""
        if comment:
            self.say(comment)
        copies = [(each.text, {"forward_origin": each.origin()} | each.content) for each in messages]
        return [self.service.post(self, text, content) for text, content in copies][-1]

    def draft(self, text: str = "", **content: Any) -> TelegramMessage:
        """A message of theirs in some chat that the bot is not in, for someone to forward or reply to."""
        return TelegramChat(self.id).add(self.wire(), None, self.service.now(), text, content)

    def edit(self, message: TelegramMessage, text: str) -> None:
        message.text, message.edited = text, True
        self.service.push({"edited_message": message.wire() | {"edit_date": int(self.service.now())}})

    def press(self, message: TelegramMessage, label: str = "", *, data: str = "") -> TelegramPress:
        """Press the button whose label holds `label`, or is that.

        `data` is for a phone that still shows a button since removed.
        """
        if not (data := data or message.buttons.get(label, "")):
            [data] = [value for shown, value in message.buttons.items() if label.lower() in shown.lower()]
        press = TelegramPress(str(secrets.randbits(62)), self.service.now())
        self.service.presses[press.id] = press
        query = {"id": press.id, "from": self.wire(), "message": message.wire(), "chat_instance": "1", "data": data}
        self.service.push({"callback_query": query})
        return press

    def block_bot(self) -> None:
        """Until they write again."""
        self.chat.refusal = "bot was blocked by the user"

    def wire(self) -> Json:
        return {"id": self.id, "is_bot": False, "first_name": self.name}
