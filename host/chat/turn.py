"""One message from a person who may talk, inside the transaction that handles it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

from host.chat.channel import Button, Inbound
from host.chat.outbox import Destination, Kind, Outbox, ReplyContext
from host.chat.people import Person, owners_chat
from host.chat.settings import JobTarget
from host.store.sql import Tx

CLOCKS_DIFFER_S = 10


@dataclass(frozen=True)
class ChatTurn:
    tx: Tx
    message: Inbound
    person: Person
    place: JobTarget
    outbox: Outbox

    @property
    def channel(self) -> str:
        return self.person.channel

    @property
    def is_owner(self) -> bool:
        return self.person.role == "owner"

    @property
    def is_owners_chat(self) -> bool:
        """Whether nobody else can read what is said here. Who can read a group is not known."""
        return self.is_owner and self.message.private

    @property
    def written_by(self) -> float:
        """The latest that it can have been written. A service keeps it for hours while the gateway is off."""
        return self.message.sent_at + CLOCKS_DIFFER_S

    @property
    def where(self) -> Destination:
        return Destination(self.channel, self.message.address.chat, self.message.address.topic)

    @property
    def who(self) -> tuple[str, str, str, str]:
        return *self.where, self.person.sender

    def say(
        self, text: str, kind: Kind = "reply", *, buttons: Sequence[Button] = (), **about: Unpack[ReplyContext]
    ) -> str:
        return self.outbox.say(self.tx, self.where, text, kind, buttons=buttons, **about)

    def say_in_private(self, text: str, *, buttons: Sequence[Button] = (), **about: Unpack[ReplyContext]) -> str:
        """To the owner, wherever they wrote."""
        if not self.message.private:
            self.say("It is in your private chat.")
        return self.outbox.say(self.tx, owners_chat(self.tx, self.channel), text, buttons=buttons, **about)
