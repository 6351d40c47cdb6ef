"""Teams' mail as another machine sees it. A folder or a process means something on one machine only, so each is
stored under that machine's name, and handed back without it."""

from collections.abc import Sequence
from dataclasses import dataclass

from host.base.errors import Forbidden
from host.team.local_mail import LocalMail
from host.team.records import Delivery, Holder, Member, Seat

# These take and give nothing that depends on the machine.
AS_THEY_ARE = (
    "leave",
    "drop",
    "send",
    "newest_unread",
    "history",
    "message",
    "attend",
    "held",
    "release",
    "open_jobs",
    "finish",
)
TRANSLATED = ("join", "members", "member", "claim", "rebind", "mark_read")


@dataclass(frozen=True)
class RemoteHost:
    mail: LocalMail
    name: str
    gateway_host: str

    def join(self, team: str, name: str, seat: Seat | None, delivery: Delivery | None) -> Member:
        stored = seat and seat._replace(project=f"{self.name}:{seat.project}")
        return self._for_this_host(self.mail.join(team, name, stored, delivery))

    def members(self, team: str | None) -> list[Member]:
        return [*map(self._for_this_host, self.mail.members(team))]

    def member(self, team: str, name: str) -> Member:
        return self._for_this_host(self.mail.member(team, name))

    def claim(self, team: str, name: str, holder: Holder) -> Member:
        return self._for_this_host(self.mail.claim(team, name, self._as_stored(holder)))

    def rebind(self, team: str, name: str, holder: Holder) -> None:
        self.mail.rebind(team, name, self._as_stored(holder))

    def mark_read(self, team: str, name: str, ids: Sequence[int]) -> None:
        read = [*map(self.mail.message, ids)]
        if any((message.team, message.recipient) != (team, name) for message in read):
            raise Forbidden(f"one of these messages is not for {name}; take the inbox again")
        self.mail.mark_read(team, name, [message for message in read if message.state == "unread"])

    def _as_stored(self, holder: Holder) -> Holder:
        process = holder.process
        return holder._replace(process=process and process._replace(space=f"{self.name}@{process.space}"))

    def _for_this_host(self, member: Member) -> Member:
        seats = tuple(seat._replace(project=self._folder(seat.project)) for seat in member.seats)
        holder = member.holder
        if holder and (process := holder.process):
            host, _, space = process.space.partition("@")
            holder = holder._replace(process=process._replace(space=space if host == self.name else "elsewhere"))
        return member._replace(seats=seats, holder=holder)

    def _folder(self, stored: str) -> str:
        return f"{self.gateway_host}:{stored}" if stored.startswith("/") else stored.removeprefix(f"{self.name}:")


def forget_host(mail: LocalMail, host: str) -> None:
    """Free the roles that were held there, since nothing will tell of their holders' ends."""
    for member in mail.members():
        if member.holder and member.holder.process and member.holder.process.space.startswith(f"{host}@"):
            mail.drop(*member.address, member.holder.mark)
