"""One message from a person who may talk, inside the transaction that handles it."""

from dataclasses import dataclass
from typing import Unpack

from host.chat.channel import Inbound
from host.chat.outbox import About, Destination, Kind, Outbox
from host.chat.people import Person
from host.chat.settings import Place
from host.errors import Forbidden
from host.store.sql import Tx


@dataclass(frozen=True)
class Turn:
    tx: Tx
    message: Inbound
    person: Person
    place: Place
    outbox: Outbox

    @property
    def channel(self) -> str:
        return self.person.channel

    @property
    def is_owner(self) -> bool:
        return self.person.role == "owner"

    @property
    def where(self) -> tuple[str, str, str]:
        return self.channel, self.message.address.chat, self.message.address.topic

    def say(self, text: str, kind: Kind = "reply", **about: Unpack[About]) -> None:
        self.outbox.say(self.tx, Destination(self.channel, self.message.address), text, kind, **about)

    def require_owner(self) -> None:
        if not self.is_owner:
            raise Forbidden("that command is the owner's; /help lists yours")
