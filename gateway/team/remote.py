"""Teams' mail on a worker: the gateway's, reached through the worker's own port.

Its local team.db keeps only how far each session here has got, and tells the hooks that somebody here is in a team.
"""

import asyncio
import inspect
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from gateway.agents.context import team_db
from gateway.client.connection import Connection
from gateway.home import Home
from host.base.errors import AndonError
from host.team import processes
from host.team.backend import ChainStopped, Handover, MailBackend
from host.team.database import TeamDatabase
from host.team.records import Delivery, Holder, Member, Message, Seat, check_names, check_text

REAP_EVERY_S = 5
LONGEST_WAIT_S = 25
P = ParamSpec("P")
R = TypeVar("R")


def _messages(rows: list[list[Any]]) -> list[Message]:
    return [*map(Message._make, rows)]


def _member(row: list[Any]) -> Member:
    member = Member._make(row)
    holder = member.holder and Holder._make(member.holder).with_typed_process()
    return member._replace(seats=tuple(map(Seat._make, member.seats)), holder=holder)


def _living(member: Member) -> Member:
    is_dead = member.holder and member.holder.process and not processes.lives(member.holder)
    return member._replace(holder=None) if is_dead else member


def _forwarded(operation: Callable[P, R], decode: Callable[[Any], R] = lambda result: result) -> Callable[P, R]:
    """A method that has the gateway run the operation. `decode` gives the JSON that comes back its type."""

    def forward(*positional: P.args, **named: P.kwargs) -> R:
        call = inspect.signature(operation).bind(*positional, **named)
        call.apply_defaults()
        mail: RemoteMail = call.arguments.pop("self")
        return decode(mail._call(operation.__name__, **call.arguments))

    return forward


class RemoteMail(MailBackend):
    look_s = 1.0

    leave = _forwarded(MailBackend.leave)
    members = _forwarded(MailBackend.members, lambda rows: [_living(_member(row)) for row in rows])
    member = _forwarded(MailBackend.member, lambda row: _living(_member(row)))
    rebind = _forwarded(MailBackend.rebind)
    drop = _forwarded(MailBackend.drop)
    newest_unread = _forwarded(MailBackend.newest_unread)
    history = _forwarded(MailBackend.history, _messages)
    message = _forwarded(MailBackend.message, Message._make)
    attend = _forwarded(MailBackend.attend)
    held = _forwarded(MailBackend.held, _messages)
    release = _forwarded(MailBackend.release, _messages)
    open_jobs = _forwarded(MailBackend.open_jobs, _messages)
    finish = _forwarded(MailBackend.finish)

    def __init__(self, home: str) -> None:
        self.database = TeamDatabase(team_db(home))
        self._home = Home(Path(home))

    def join(self, team: str, name: str, seat: Seat | None = None, delivery: Delivery | None = None) -> Member:
        check_names(team, name)
        with self.database.reading():
            return _living(_member(self._call("join", team=team, name=name, seat=seat, delivery=delivery)))

    def claim(self, team: str, name: str, holder: Holder) -> Member:
        self.reap()
        with self.database.reading():
            return _member(self._call("claim", team=team, name=name, holder=holder))

    def reap(self) -> None:
        """The gateway cannot see this machine's processes."""
        for member in map(_member, self._call("members", team=None)):
            if member.holder and not _living(member).holder:
                self.drop(*member.address, member.holder.mark)

    def send(self, team: str, sender: str, to: str, text: str, **options: Any) -> Message:
        check_text(text)
        message = Message(*self._call("send", team=team, sender=sender, to=to, text=text, **options))
        if message.state == "held":
            raise ChainStopped(message)
        return message

    def take(
        self, team: str, name: str, *, limit: int = 100, wait_s: float = 0, sender: str | None = None, after: int = 0
    ) -> Handover:
        wanted, deadline = {"limit": limit, "sender": sender, "after": after}, time.monotonic() + wait_s
        while True:
            round_s = max(0, min(deadline - time.monotonic(), LONGEST_WAIT_S))
            lease_id, rows, more = self._call("take", team=team, name=name, wait_s=round_s, **wanted)
            if rows or time.monotonic() >= deadline:
                break

        def unlock() -> None:
            if lease_id:
                with suppress(AndonError):  # the lease ends by itself
                    self._call("end_lease", receipt=lease_id)

        def mark_read(read: Sequence[Message]) -> None:
            self._call("mark_read", team=team, name=name, ids=[message.id for message in read])

        return Handover(_messages(rows), more, unlock, mark_read)

    def _call(self, operation: str, /, **arguments: Any) -> Any:
        token, timeout_s = self._home.token_for_call(self._home.agent_token), self.database.busy_timeout_s
        with Connection(token=token, home=self._home, timeout_s=timeout_s + arguments.get("wait_s", 0)) as line:
            return line.request("POST", f"/worker/team/{operation}", arguments)["result"]


async def reap_forever(home: Home) -> None:
    mail = RemoteMail(str(home.root))
    mail.database.busy_timeout_s = REAP_EVERY_S
    while True:
        await asyncio.sleep(REAP_EVERY_S)
        if home.team_db.exists():
            with suppress(AndonError):  # the worker is cut off, and says so elsewhere
                await asyncio.to_thread(mail.reap)
