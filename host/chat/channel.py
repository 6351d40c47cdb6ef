"""What the chat layer needs from a chat service. An adapter translates, and neither stores, splits nor retries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import md5
from typing import Protocol, Self

from host.base.errors import Unavailable

MAX_BUTTON_BYTES = 64
MAX_VOICE_BYTES = 20 * 1024 * 1024


class ChannelError(Unavailable):
    """The call failed, and may work later. The message is shown to the owner: it names the fix, and never a secret."""


class RetryAfter(ChannelError):
    """The service named the time to wait."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class WaitingForUser(ChannelError):
    """The service takes nothing more for this chat until the person writes again."""


class Refused(ChannelError):
    """The service will never take this call, as for a chat that is gone."""


class SignedOut(ChannelError):
    """The credentials are missing or no longer work. The channel is left, and entered again after a pause."""


@dataclass(frozen=True)
class Abilities:
    max_chars: int  # of one message, in UTF-16 units
    buttons: bool = False  # and with them `edit` and `acknowledge`
    gap_s: float = 0  # between two sends to one private chat
    group_gap_s: float = 0
    replies_per_message: int | None = None  # how many sends each of the person's messages earns
    repeat_window_s: float = 0  # a message may come again within this time, under a new id
    signed_out_pause_s: float = 30
    names_authors: bool = True  # so `quoted` is never a text of ours


@dataclass(frozen=True)
class ChatAddress:
    chat: str
    topic: str = ""


@dataclass(frozen=True)
class ButtonPress:
    id: str  # for `acknowledge`
    data: str  # the button's


@dataclass(frozen=True)
class Selection:
    """The piece of a message that a reply singles out. WeChat tells only its two ends and its digest."""

    start: str
    end: str
    md5: str  # of its UTF-8, in lower case; empty if not told

    @classmethod
    def of(cls, text: str) -> "Selection":
        return cls(text[:1], text[-1:], md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest())


@dataclass(frozen=True)
class Inbound:
    """A message or a press. Each field after `sent_at` has a default, since a stored one may be from before it."""

    id: str  # unique on this channel, and the same if the service delivers it again
    address: ChatAddress
    sender: str
    sent_at: float  # by the service's clock where it tells, in seconds since the epoch
    sender_name: str = ""
    private: bool = True
    text: str = ""  # a command comes as "/name rest", less any "@bot"
    reply_to: str | None = None  # what `send` returned for the message that this quotes, or whose button was pressed
    quoted: str = ""  # the text of the quoted or forwarded message, as far as the service tells it
    selection: Selection | None = None
    reference: str | None = None  # what a reply to this message will have as its `reply_to`
    forwarded: bool = False  # `quoted`, or the recording, is someone else's; `text` is only what the sender added
    edited: bool = False  # it is an earlier message, changed
    repeated: bool = False  # the same came a moment ago, and the service may merely have delivered it again
    unread: str = ""  # what it holds that cannot be read, such as "a picture"
    press: ButtonPress | None = None
    voice: str | None = None  # for `fetch_voice`
    more_voices: list[str] = field(default_factory=list)  # further recordings that were forwarded with it
    spoken: bool = False  # `text` is the service's own transcript of a voice note
    context: str | None = None  # stored for the chat, and handed back with each send


@dataclass(frozen=True)
class Batch:
    items: Sequence[Inbound]
    cursor: str | None  # None keeps the old one
    gap: str | None = None  # tells the owner why a message before these may have been lost


@dataclass(frozen=True)
class Button:
    label: str
    data: str  # up to `MAX_BUTTON_BYTES`
    row: int = 0


@dataclass(frozen=True)
class Outbound:
    key: str  # the same on each try of this message
    address: ChatAddress
    text: str  # plain, never markup; not blank, and within `max_chars`
    buttons: Sequence[Button] = ()  # row by row
    context: str | None = None


class Channel(Protocol):
    """Building one does no I/O. Entering it, and each call, fails only with a `ChannelError`.

    A poll and one other call may be under way at once.
    """

    @property
    def abilities(self) -> Abilities: ...

    @property
    def owner(self) -> str | None:
        """The sender whom the settings or the login name as the owner. It is read once the channel is entered."""

    async def __aenter__(self) -> Self: ...

    async def __aexit__(self, *exception: object) -> None: ...

    async def poll(self, cursor: str | None) -> Batch:
        """Wait for what came after the cursor, which is only ever one whose batch is on disk.

        The channel counts as working from the first return, so the first poll after entering should not wait long.
        """

    async def send(self, message: Outbound) -> str:
        """Return the message's id, and only once the service has said that it took it."""

    async def edit(self, address: ChatAddress, message_id: str, text: str, buttons: Sequence[Button] = ()) -> None:
        """Replace a message's text and its buttons. An edit that changes nothing is a success."""

    async def acknowledge(self, press_id: str, text: str) -> None:
        """Tell the person who pressed, in up to 200 characters."""

    async def fetch_voice(self, voice: str) -> bytes:
        """Return the recording. One over `MAX_VOICE_BYTES` is `Refused`."""
