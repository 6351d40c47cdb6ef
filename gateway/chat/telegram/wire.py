"""The fields of the Bot API's objects that Andon reads. No other field can make a message unreadable."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

KINDS = ("message", "edited_message", "callback_query")
MAX_UPDATES = 100
Json = dict[str, Any]


def reference(chat: int, message: int) -> str:
    """Telegram numbers the messages of each chat separately."""
    return f"{chat}:{message}"


class Update(BaseModel):
    update_id: int
    message: Any = None
    edited_message: Any = None
    callback_query: Any = None


class User(BaseModel):
    id: int
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


class Chat(BaseModel):
    id: int
    type: str = ""
    title: str = ""


class Entity(BaseModel):
    type: str
    offset: int  # in UTF-16 units, as is the length
    length: int
    url: str = ""
    language: str = ""


class MessageOrigin(BaseModel):
    sender_user: User | None = None
    sender_user_name: str = ""
    sender_chat: Chat | None = None
    chat: Chat | None = None

    @property
    def name(self) -> str:
        chat = self.sender_chat or self.chat
        return self.sender_user.name if self.sender_user else chat.title if chat else self.sender_user_name


class ExternalReply(BaseModel):
    origin: MessageOrigin
    chat: Chat | None = None
    message_id: int | None = None


class Quote(BaseModel):
    text: str
    is_manual: bool = False


class File(BaseModel):
    file_id: str


class MessageHeader(BaseModel):
    """Enough of a message to answer it."""

    message_id: int
    chat: Chat
    date: int = 0
    sender: User | None = Field(None, alias="from")
    sender_chat: Any = None
    is_topic_message: bool = False
    message_thread_id: int | None = None

    @property
    def reference(self) -> str:
        return reference(self.chat.id, self.message_id)


class Message(MessageHeader):
    model_config = ConfigDict(extra="allow")  # the names of the others tell what kind of message it is

    text: str = ""
    entities: list[Entity] = []
    caption: str = ""
    caption_entities: list[Entity] = []
    rich_message: Json | None = None
    checklist: Json | None = None
    voice: File | None = None
    audio: File | None = None
    media_group_id: str | None = None
    forward_origin: MessageOrigin | None = None
    via_bot: User | None = None
    reply_to_message: "Message | None" = None
    external_reply: ExternalReply | None = None
    quote: Quote | None = None

    @property
    def other_fields(self) -> list[str]:
        return list(self.model_extra or ())


class CallbackQuery(BaseModel):
    id: str
    sender: User = Field(alias="from")
    message: MessageHeader
    data: str
