"""The operations on teams and messages, on any machine. They take and give plain values."""

from collections.abc import Callable, Sequence
from typing import Protocol, Self

from host.base.errors import Conflict
from host.team import identity, jobs
from host.team.database import TeamDatabase
from host.team.records import (
    Address,
    Delivery,
    Holder,
    Member,
    Message,
    Seat,
    TeamCaller,
    check_names,
)


class ChainStopped(Conflict):
    """The message is kept, and only the owner can release it."""

    def __init__(self, held: Message) -> None:
        super().__init__(
            f"message {held.id} is held, not delivered: chain {held.chain} has used its hop budget with no person in"
            " it, and may be a loop. Send no more; end your turn and tell your owner where the work stands"
        )
        self.held = held


class Handover:
    """Unread messages, oldest first, that no other reader gets until this ends. It ends with its process too.

    As a context manager it gives the messages, and acknowledges them unless the block raises or calls `release`.
    """

    def __init__(
        self,
        taken: list[Message],
        more: bool,
        unlock: Callable[[], None],
        mark_read: Callable[[Sequence[Message]], None],
    ) -> None:
        self.messages, self.more = taken, more
        self._unlock, self._mark_read = unlock, mark_read
        self._is_open = True

    def __enter__(self) -> list[Message]:
        return self.messages

    def __exit__(self, error_type: object, *_: object) -> None:
        self.acknowledge([] if error_type else None)

    def acknowledge(self, only: Sequence[Message] | None = None) -> None:
        """Mark the messages read, or only some of them; the others stay unread."""
        try:
            if self._is_open and (read := self.messages if only is None else only):
                self._mark_read(read)
        finally:
            self.release()

    def release(self) -> None:
        was_open, self._is_open = self._is_open, False
        if was_open:
            self._unlock()


class MailBackend(Protocol):
    # This machine's team.db. A worker's holds only how far its own sessions have read.
    database: TeamDatabase
    # How often one who waits should look for news.
    look_s: float

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def whoami(self, caller: TeamCaller) -> list[Member]:
        """Every name that the caller could go by."""
        return identity.candidates(self.members(), caller)

    def resolve(
        self, caller: TeamCaller, team: str | None = None, name: str | None = None, to: str | None = None
    ) -> Address:
        """The one name that the caller goes by, given what it stated and whom it writes to."""
        check_names(*(each for each in (team, name, to) if each is not None))
        return Address(team, name) if team and name else identity.resolve(self.members(team), caller, name, to)

    def join(self, team: str, name: str, seat: Seat | None = None, delivery: Delivery | None = None) -> Member:
        """Joining again is harmless. Without a seat the name belongs to no project, so no hook takes its messages."""

    def leave(self, team: str, name: str) -> None:
        """Its messages stay, and the unread ones wait for its return."""

    def members(self, team: str | None = None) -> list[Member]: ...

    def member(self, team: str, name: str) -> Member: ...

    def claim(self, team: str, name: str, holder: Holder) -> Member:
        """Hold a member's name as an exclusive role, for as long as the holder lives."""

    def rebind(self, team: str, name: str, holder: Holder) -> None:
        """Record more about the role's holder, unless it has changed hands meanwhile."""

    def drop(self, team: str, name: str, mark: str | None = None) -> None:
        """With a `mark`, only that holding of the role ends."""

    def reap(self) -> None: ...

    def send(
        self,
        team: str,
        sender: str,
        to: str,
        text: str,
        *,
        force: bool = False,
        reply_to: int | None = None,
        key: str | None = None,
        new_chain: bool = False,
    ) -> Message:
        """Return once the message is on disk. Raises ChainStopped if it is one hop too many.

        `force` lets either name be outside the team. A repeat with the same `key` returns the first message.
        `new_chain` is for a person, or a program that starts a bounded exchange. Never let an agent set it.
        """

    def take(
        self, team: str, name: str, *, limit: int = 100, wait_s: float = 0, sender: str | None = None, after: int = 0
    ) -> Handover:
        """Hand over the oldest unread messages, waiting up to `wait_s` for the first.

        `sender` keeps to the messages of one name, and `after` to those past an id.
        """

    def newest_unread(self, team: str, name: str, jobs_only: bool, leaving_out: Sequence[int]) -> int:
        """Its id, or 0."""

    def history(
        self, team: str, name: str | None = None, *, limit: int = 100, before: int | None = None
    ) -> list[Message]:
        """A team's messages, or those from and to one name, newest first. It marks nothing."""

    def message(self, message_id: int) -> Message: ...

    def attend(self, team: str, name: str) -> None:
        """A person has spoken to this member, so the chain that it is in gets a new budget."""

    def held(self) -> list[Message]: ...

    def release(self, chain: int) -> list[Message]:
        """Deliver what the hop budget held, and give the chain a new budget. For the owner only."""

    def open_jobs(self, team: str, name: str) -> list[Message]:
        """The jobs that wait for this member's report."""

    def finish(self, job: str, state: jobs.Ending, result: str) -> None:
        """Report how a job that was handed to a peer has ended."""
