"""Reads iLink's messages as the chat layer's. Any field may be missing."""

import hashlib
import logging
import time
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, TypeAdapter, ValidationError

from gateway.chat.wechat.markup import unfenced
from gateway.chat.wechat.wire import ILinkReply
from host.base.inputs import describe
from host.chat.channel import ChatAddress, Inbound, Selection

log = logging.getLogger(__name__)

FROM_BOT, FINISHED, TEXT = 2, 2, 1
MEDIA = {2: "a picture", 3: "a voice note that WeChat has not transcribed", 4: "a file", 5: "a video"}
UNKNOWN_KIND = "a message of an unknown kind"
# For a quote that gives no id. No message has this one.
UNNAMED = "?"
# A uint64, which comes as a number in some places and as a string in others.
Id = Annotated[int | str, AfterValidator(lambda given: str(given).strip())]


class SendReply(ILinkReply):
    message_id: Id | None = None


class PollReply(ILinkReply):
    msgs: list[Any] | None = None  # read one by one: a batch never comes again, so one must not spoil the rest
    get_updates_buf: str | None = None
    longpolling_timeout_ms: int | None = None


class _Words(BaseModel):
    text: str | None = None


class _Piece(BaseModel):
    """Its indexes are left unread: phones count them in two ways, and the digest tells the piece without them."""

    start: str | None = None
    end: str | None = None
    quotemd5: str | None = None


class _Quote(BaseModel):
    title: str | None = None
    message_item: "_Item | None" = None
    svr_id: Id | None = None
    partial_text: _Piece | None = None

    @property
    def id(self) -> str:
        return _first_id(self.svr_id, self.message_item and self.message_item.msg_id) or UNNAMED

    @property
    def text(self) -> str:
        return unfenced((self.message_item and self.message_item.text) or self.title or "")

    @property
    def selection(self) -> Selection | None:
        piece = self.partial_text
        if not (piece and piece.start and piece.end):
            return None
        return Selection(piece.start, piece.end, (piece.quotemd5 or "").lower())


class _Item(BaseModel):
    type: int | None = None
    msg_id: Id | None = None
    text_item: _Words | None = None
    voice_item: _Words | None = None
    ref_msg: _Quote | None = None

    @property
    def text(self) -> str:
        words = self.text_item or self.voice_item
        return (words and words.text) or ""


class _Envelope(BaseModel):
    message_id: Id | None = None
    from_user_id: str | None = None
    group_id: str | None = None
    message_type: int | None = None
    create_time_ms: int | None = None
    context_token: str | None = None
    item_list: Any = None  # read apart, so that the sender of one that cannot be read is still told


_ITEMS = TypeAdapter(list[_Item])


def read_message(raw: object, bot: str) -> Inbound | None:
    """None for the bot's own messages and for those in groups."""
    message, items = _Envelope(), []
    try:
        message = _Envelope.model_validate(raw)
        items = _ITEMS.validate_python(message.item_list or [])
    except ValidationError as error:
        log.warning("WeChat sent a message that cannot be read (%s)", describe(error.errors()))
    if not message.from_user_id or message.message_type == FROM_BOT or message.group_id:
        return None
    quote = next((item.ref_msg for item in items if item.ref_msg), None)
    unread = [MEDIA.get(item.type or 0, UNKNOWN_KIND) for item in items if not (item.text or item.text_item)]
    return Inbound(
        id=f"{bot}:{message.message_id or hashlib.sha256(ascii(raw).encode()).hexdigest()}",
        address=ChatAddress(message.from_user_id),
        sender=message.from_user_id,
        sent_at=message.create_time_ms / 1000 if message.create_time_ms else time.time(),
        text="\n".join(item.text for item in items if item.text),
        reply_to=quote.id if quote else None,
        quoted=quote.text if quote else "",
        selection=quote.selection if quote else None,
        reference=_first_id(message.message_id, *(item.msg_id for item in items)),
        unread=next(iter(unread), "") if items else UNKNOWN_KIND,
        spoken=any(item.voice_item and item.voice_item.text for item in items),
        context=message.context_token or None,
    )


def _first_id(*ids: object) -> str | None:
    """Zero is how the wire's format leaves a number unset."""
    return next((str(each) for each in ids if each and each != "0"), None)


def write_message(person: str, client_id: str, text: str, context: str | None) -> dict[str, Any]:
    message = {
        "from_user_id": "",
        "to_user_id": person,
        "client_id": client_id,
        "message_type": FROM_BOT,
        "message_state": FINISHED,
        "item_list": [{"type": TEXT, "text_item": {"text": text}}],
    }
    return {"msg": message | {"context_token": context} if context else message}
