"""What a `MailBackend` takes and gives, and the limits on it."""

from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from host.base.errors import Invalid

if TYPE_CHECKING:  # hooks load this module, and declaring the replies takes time
    from host.replies import team as replies

MAX_TEXT_BYTES = 256 * 1024
MAX_NAME_CHARS = 64
MAX_KEY_CHARS = 200
MAX_WAITING = 10_000
MAX_PAGE = 1000
GATEWAY_NAME = "gateway"  # the sender of jobs
MAX_ID = 2**63 - 1

Delivery = Literal["monitor", "turn", "both", "off"]
DELIVERIES: tuple[Delivery, ...] = get_args(Delivery)
# held: stopped by the hop budget. withdrawn: a job that ended before its peer saw it.
State = Literal["unread", "read", "held", "withdrawn"]


class Message(NamedTuple):
    id: int
    team: str
    sender: str
    recipient: str
    state: State
    created_at: float
    read_at: float | None
    chain: int
    hop: int
    reply_to: int | None
    job: str | None
    text: str

    def public(self) -> "replies.Message":
        return {
            "id": self.id,
            "team": self.team,
            "from": self.sender,
            "to": self.recipient,
            "state": self.state,
            "created_at": self.created_at,
            "read_at": self.read_at,
            "chain": self.chain,
            "hop": self.hop,
            "reply_to": self.reply_to,
            "job": self.job,
            "text": self.text,
        }


class Address(NamedTuple):
    team: str
    name: str

    def __str__(self) -> str:
        return f"{self.team}/{self.name}"


class Seat(NamedTuple):
    """A project in which a name is remembered, for one CLI or, with no `agent`, for any."""

    project: str
    agent: str = ""


class Process(NamedTuple):
    """`space` names the process namespace in which the pid means something."""

    pid: int
    birth: float
    space: str


class Holder(NamedTuple):
    """Who holds a role. From inside a sandbox only the session is known, until its next hook names the process."""

    since: float
    agent: str = ""
    session: str = ""
    process: Process | None = None
    # Tells one holding of a role from the next. A spawned peer has it in its environment, which a sandbox passes on.
    mark: str = ""
    # Of a peer that `gateway team spawn` opened.
    tmux_socket: str = ""
    tmux_pane: str = ""

    def with_typed_process(self) -> "Holder":
        """JSON has turned it into a list."""
        return self._replace(process=self.process and Process(*self.process))


class Member(NamedTuple):
    team: str
    name: str
    delivery: Delivery
    joined_at: float
    seats: tuple[Seat, ...]
    holder: Holder | None
    unread: int

    @property
    def address(self) -> Address:
        return Address(self.team, self.name)

    def public(self) -> "replies.Member":
        holder: replies.Holder | None = None
        if self.holder:
            holder = {
                "agent": self.holder.agent or None,
                "pid": self.holder.process.pid if self.holder.process else None,
                "since": self.holder.since,
                "tmux_pane": self.holder.tmux_pane or None,
            }
        return {
            "team": self.team,
            "name": self.name,
            "delivery": self.delivery,
            "joined_at": self.joined_at,
            "seats": [{"project": seat.project, "agent": seat.agent or None} for seat in self.seats],
            "holder": holder,
            "unread": self.unread,
        }


class TeamCaller(NamedTuple):
    """What is known about the session that asks who it is."""

    cwd: str
    agent: str = ""
    session: str = ""
    mark: str = ""
    in_job: bool = False
    pid: int | None = None  # its process, if the one that asks is no child of that


def check_names(*names: str) -> None:
    for name in names:
        plain = name.isprintable() and name == name.strip() and "/" not in name and not name.startswith("-")
        if not (plain and 0 < len(name) <= MAX_NAME_CHARS):
            raise Invalid(
                f"{name[: MAX_NAME_CHARS + 1]!r} cannot name a team or a member; use 1 to {MAX_NAME_CHARS} printable"
                " characters, with no / and no - or space in front"
            )


def check_text(text: str, what: str = "message", max_bytes: int = MAX_TEXT_BYTES) -> None:
    try:
        size = len(text.encode())
    except UnicodeEncodeError as error:
        raise Invalid(f"the {what} is not valid Unicode (character {error.start}); send it as UTF-8") from None
    if size > max_bytes:
        raise Invalid(
            f"the {what} has {size} bytes, over the limit of {max_bytes // 1024} KiB; put the bulk in a file, and"
            " name that file"
        )
    if not text.strip():
        raise Invalid(f"the {what} is empty; give it a text")


def check_number(number: int, what: str, most: int = MAX_ID) -> None:
    if not 1 <= number <= most:
        raise Invalid(f"{what} must be from 1 to {most}")
