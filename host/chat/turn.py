"""One message from a person who may talk, inside the transaction that handles it."""

from dataclasses import dataclass
from typing import Unpack

from host.chat.channel import Inbound
from host.chat.outbox import Destination, Kind, Outbox, ReplyContext
from host.chat.people import Person
from host.chat.settings import JobTarget
from host.store.sql import Tx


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
    def where(self) -> Destination:
        return Destination(self.channel, self.message.address.chat, self.message.address.topic)

    @property
    def who(self) -> tuple[str, str, str, str]:
        return *self.where, self.person.sender

    def say(self, text: str, kind: Kind = "reply", **about: Unpack[ReplyContext]) -> None:
        self.outbox.say(self.tx, self.where, text, kind, **about)
