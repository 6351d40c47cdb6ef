"""The people of the WeChat stand-in: what a test scans, says and reads."""

import hashlib
import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from hil.bench.waiting import until

if TYPE_CHECKING:
    from hil.chat.wechat import WeChatStandIn

Json = dict[str, Any]
NO_TYPE, TEXT, IMAGE, VOICE, FILE, SILK = 0, 1, 2, 3, 4, 6
# How a phone tells what it quotes. Newer ones give an id alone, older ones the text, and for a time they gave neither.
Quoting = Literal["svr_id", "msg_id", "text", "nothing"]


@dataclass(frozen=True)
class WeChatMessage:
    """One in a chat, which can be quoted."""

    id: int
    text: str
    client_id: str = ""


@dataclass
class QrCode:
    known_tokens: list[str] = field(repr=False)
    key: str = field(default_factory=lambda: secrets.token_hex(16))
    status: str = "wait"
    digits: str | None = None
    wrong_digits: int = 0
    redirect_host: str | None = None

    @property
    def url(self) -> str:
        return f"https://login.wechat.invalid/q/7GiQu1?qrcode={self.key}&bot_type=3"

    def scan(self, *, digits: str | None = None) -> None:
        """Scan as the owner and confirm. With `digits` the phone shows them, and the login needs them first."""
        self.digits = digits
        self.status = "need_verifycode" if digits else "confirmed"

    def expire(self) -> None:
        self.status = "expired"


@dataclass
class WeChatPerson:
    service: "WeChatStandIn" = field(repr=False)
    id: str
    received: list[WeChatMessage] = field(default_factory=list)
    context: str | None = None
    wrote_at: float = 0
    replies_left: int = 0
    quoting: Quoting = "svr_id"

    @property
    def texts(self) -> list[str]:
        return [message.text for message in self.received]

    def wait_for(self, text: str, *, skip: int = 0) -> WeChatMessage:
        """The first message that holds the text, after the first `skip` received."""
        return until(
            lambda: next((message for message in self.received[skip:] if text in message.text), None),
            f"{self.id} to receive {text!r}",
            seen=lambda: self.texts,
        )

    def say(self, text: str, *, quote: WeChatMessage | None = None, selecting: str | None = None) -> Json:
        """Returns the message as it is on the wire, for `redeliver`. `selecting` quotes a piece of the message."""
        return self._post({"type": TEXT, "text_item": {"text": text}}, quote, selecting)

    def speak(self, transcript: str | None, *, quote: WeChatMessage | None = None) -> Json:
        voice: Json = {"media": _media(), "encode_type": SILK, "playtime": 2000}
        return self._post({"type": VOICE, "voice_item": voice | ({"text": transcript} if transcript else {})}, quote)

    def send_photo(self, caption: str | None = None) -> Json:
        words = [{"type": TEXT, "text_item": {"text": caption}}] if caption else []
        return self.service.post(self, {"type": IMAGE, "image_item": {"media": _media()}}, *words)

    def send_file(self, name: str) -> Json:
        return self.service.post(self, {"type": FILE, "file_item": {"media": _media(), "file_name": name, "len": "9"}})

    def _post(self, item: Json, quote: WeChatMessage | None, selecting: str | None = None) -> Json:
        if quote:
            references: dict[Quoting, Json] = {
                "svr_id": {"svr_id": quote.id},
                "msg_id": {"message_item": {"type": NO_TYPE, "is_completed": True, "msg_id": str(quote.id)}},
                "text": {"message_item": {"type": TEXT, "text_item": {"text": quote.text}}},
                "nothing": {"message_item": {"type": 8, "is_completed": True}},
            }
            piece = {"partial_text": _partial_text(quote.text, selecting)} if selecting else {}
            item["ref_msg"] = references[self.quoting] | piece
        return self.service.post(self, item)


def _partial_text(whole: str, piece: str) -> Json:
    """The piece itself is not sent: only its ends, which of their occurrences they are, and its digest."""
    first = whole.index(piece)
    return {
        "start": piece[0],
        "end": piece[-1],
        "startindex": whole.count(piece[0], 0, first),
        "endindex": whole.count(piece[-1], 0, first + len(piece) - 1),
        "quotemd5": hashlib.md5(piece.encode(), usedforsecurity=False).hexdigest(),
    }


def _media() -> Json:
    return {"encrypt_query_param": secrets.token_urlsafe(), "aes_key": "A" * 22 + "==", "encrypt_type": 1}
