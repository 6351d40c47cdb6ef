"""A session's row, and the steps that change it inside a transaction."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from os.path import isdir
from typing import Any

from host.base import projects
from host.base.closing_questions import ends_on_question
from host.desk.asks.records import Ask
from host.desk.sessions import place
from host.desk.sessions.notes import without_note
from host.desk.sessions.reports import AgentProcess, SessionOrigin, WorktreeReport
from host.desk.sessions.states import (
    LIMIT_LIFTED,
    OUTCOMES,
    TRANSITIONS,
    URGENCY,
    SessionSettings,
    Signal,
    State,
    light_after,
    ttl_s,
)
from host.desk.usage import limits
from host.desk.usage.accounts import Account
from host.replies import desk as replies
from host.replies import reply_from
from host.store.catalogue import SESSION_CHANGED
from host.store.sql import Reader, Tx, new_id
from memory.redaction import redact

# A change to any of these is worth an event. The rest is bookkeeping, so a repeated report logs nothing.
NEWS = (
    *("session", "state", "light", "slot", "detail", "acked", "resets_at", "project", "branch", "terminal"),
    "ended_on_question",
)
FLAGS = ("firm_ttl", "background", "acked", "ended_on_question", "only_commands")
COPY_SIGN = "~"
ENDED_ON_QUESTION = "ended on a question"
# A session that names a job lives by it. The jobs' package stands above this one, and supplies the answer.
IsJobRunning = Callable[[Reader, str | None], bool]


@dataclass(frozen=True)
class Session:
    id: str
    host: str
    agent: str
    session: str
    since: float
    seen_at: float
    slot: int | None = None
    state: State = State.IDLE
    light: State = State.IDLE
    detail: str = ""
    evidence: str = ""
    reported_at: float | None = None
    expires_at: float | None = None
    firm_ttl: bool = False
    background: bool = False
    acked: bool = False
    resets_at: float | None = None
    waiting_ref: str | None = None
    cwd: str | None = None
    project: str | None = None
    project_root: str | None = None
    branch: str | None = None
    terminal: str | None = None
    tmux_socket: str | None = None
    tmux_pane: str | None = None
    pid: int | None = None
    pid_birth: float | None = None
    job: str | None = None
    transcript: str | None = None
    ended_on_question: bool = False
    only_commands: bool = False
    account: str | None = None

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Session":
        row.update({name: bool(row[name]) for name in FLAGS})
        row.update(state=State(row["state"]), light=State(row["light"]))
        return cls(**row)

    @property
    def own_id(self) -> str:
        """What its CLI calls it, even if it is the copy in a second terminal."""
        return self.session.removesuffix(f"{COPY_SIGN}{self.pid}")

    @property
    def terminal_account(self) -> Account:
        """Unless it is a job's."""
        return Account(self.host, self.agent, self.account or "")

    @property
    def is_at_dialog(self) -> bool:
        """It waits inside a turn, and not for its next prompt."""
        return self.state is State.WAITING and not self.ended_on_question

    @property
    def is_in_turn(self) -> bool:
        return self.state is State.WORKING or self.is_at_dialog

    def has_live_process(self, birth_of: Callable[[int], float | None]) -> bool:
        """Its pid may have passed to another process."""
        return bool(self.pid and birth_of(self.pid) == self.pid_birth)

    @property
    def urgent_light(self) -> State:
        """What it contributes to a light that stands for several sessions."""
        return State.IDLE if self.acked and self.light in OUTCOMES else self.light

    def public(self) -> replies.Session:
        return reply_from(replies.Session, self, ended_on_question=self.ended_on_question)


def most_urgent(sessions: list[Session]) -> State | None:
    return min((session.urgent_light for session in sessions), key=URGENCY.index, default=None)


def select(reader: Reader, where: str, *parameters: object) -> list[Session]:
    return [Session.from_row(row) for row in reader.all(f"SELECT * FROM sessions WHERE {where}", *parameters)]


def slotted(reader: Reader) -> list[Session]:
    return select(reader, "slot IS NOT NULL ORDER BY slot")


def by_id(reader: Reader, session_id: str) -> Session:
    return select(reader, "id = ?", session_id)[0]


def find(reader: Reader, session_id: str | None) -> Session | None:
    return next(iter(select(reader, "id = ?", session_id)), None)


def by_name(reader: Reader, host: str, agent: str, session: str) -> Session | None:
    return next(iter(select(reader, "host = ? AND agent = ? AND session = ?", host, agent, session)), None)


def claim(tx: Tx, host: str, origin: SessionOrigin, process: AgentProcess | None, is_here: bool = True) -> Session:
    """Find or make the session that an origin names, with a slot and its whereabouts. The caller saves it."""
    session = by_name(tx, host, origin.agent, origin.session) or Session(
        new_id(), host, origin.agent, origin.session, since=tx.now, seen_at=tx.now
    )
    if not is_here:  # only its own machine knows its whereabouts
        return give_slot(tx, session)
    if session.state is State.OFFLINE:
        session = replace(session, pid=None, pid_birth=None, terminal=None, tmux_socket=None, tmux_pane=None)
        session = replace(session, account=None)  # it may be resumed with another login
    if process and process.is_guess and (session.pid or _shows_another(tx, host, process)):
        process = None
    # A job's runner vouches for its session, which lasts through its gates and its wait for a reply.
    if process and not session.job and (session.pid, session.pid_birth) != (process.pid, process.birth):
        inherited = _take_over_slot(tx, session, process)
        slot = inherited if session.slot is None else session.slot
        session = replace(session, slot=slot, pid=process.pid, pid_birth=process.birth)
    return _locate(give_slot(tx, session), origin, process)


def _shows_another(reader: Reader, host: str, process: AgentProcess) -> bool:
    where = "slot NOTNULL AND state != 'offline' AND reported_at NOTNULL AND host = ? AND pid = ? AND pid_birth = ?"
    return bool(select(reader, where, host, process.pid, process.birth))


def give_slot(tx: Tx, session: Session) -> Session:
    """In the first free slot, unless it has one."""
    if session.slot is not None:
        return session
    taken = {row["slot"] for row in tx.all("SELECT slot FROM sessions WHERE slot IS NOT NULL")}
    return replace(session, slot=next(slot for slot in count() if slot not in taken))


def _take_over_slot(tx: Tx, successor: Session, process: AgentProcess) -> int | None:
    """Free the slot of what this process was before: found without hooks, or a conversation that was cleared."""
    for other in select(tx, "slot IS NOT NULL AND host = ? ORDER BY slot", successor.host):
        same_process = (other.pid, other.pid_birth) == (process.pid, process.birth) or other.pid in process.launchers
        if same_process and other.id != successor.id and (other.reported_at is None or other.state is State.OFFLINE):
            save(tx, replace(other, state=State.OFFLINE, light=State.OFFLINE, slot=None, expires_at=None))
            return other.slot
    return None


def _locate(session: Session, origin: SessionOrigin, process: AgentProcess | None) -> Session:
    cwd = origin.cwd or session.cwd or (process.cwd if process else None)
    with suppress(OSError):  # the report counts all the same, and the next one looks again
        if isinstance(origin, WorktreeReport) and session.project_root != origin.checkout:
            project = projects.of(origin.repository).name
            session = replace(session, project=project, project_root=origin.checkout, branch=origin.branch)
        session = _in_project(session, cwd)
    pane = origin.tmux_pane or session.tmux_pane
    tty = process.tty.removeprefix("/dev/") if process and process.tty else None
    terminal = f"tmux {pane}" if pane else " ".join(filter(None, (tty, origin.terminal)))
    return replace(
        session,
        cwd=cwd,
        terminal=terminal if pane or process or not session.terminal else session.terminal,
        tmux_socket=origin.tmux_socket or session.tmux_socket,
        tmux_pane=pane,
        transcript=origin.transcript or session.transcript,
        account=origin.account or session.account,
    )


def _in_project(session: Session, cwd: str | None) -> Session:
    """The first folder names the project for good, so that a `cd` renames nothing."""
    if cwd and not session.project_root:
        session = replace(session, project=projects.of(cwd).name, project_root=str(place.project_root(cwd)))
    if not (cwd and session.project_root and isdir(session.project_root)):
        return session
    return replace(session, branch=place.session_branch(session.project_root, cwd))


def enter(session: Session, state: State, evidence: str, at: float, settings: SessionSettings) -> Session:
    """The session in a state, on fresh evidence."""
    lifetime_s = ttl_s(state, session.pid is not None, settings)
    expires_at = None if lifetime_s is None else at + lifetime_s
    session = replace(session, evidence=evidence, seen_at=at, expires_at=expires_at, firm_ttl=False)
    if state is session.state:
        return session
    return replace(
        session,
        state=state,
        light=light_after(State.DONE if session.ended_on_question else session.light, state),
        since=at,
        detail=session.detail if state is State.OFFLINE and not session.ended_on_question else "",
        acked=session.acked and state is State.OFFLINE,
        background=False,
        resets_at=None,
        waiting_ref=None,
        ended_on_question=False,
    )


def end_turn(
    session: Session, message: str | None, evidence: str, at: float, settings: SessionSettings, asks: bool = False
) -> Session:
    """`done`, or `waiting` for as long as its process lives if its last words ask something."""
    if session.job or not (asks or ends_on_question(message or "")):
        return replace(enter(session, State.DONE, evidence, at, settings), detail="")
    since = session.since if session.ended_on_question else at  # a dialog before it was another wait
    session = replace(enter(session, State.WAITING, evidence, at, settings), since=since)
    expires_at = None if session.pid else session.expires_at
    return replace(session, detail=ENDED_ON_QUESTION, ended_on_question=True, waiting_ref=None, expires_at=expires_at)


def seen(session: Session, at: float, settings: SessionSettings) -> Session:
    """With its outcome acknowledged. A closing question becomes the `done` that its turn would else have been."""
    if session.ended_on_question:
        session = replace(enter(session, State.DONE, "its question was seen", at, settings), since=session.since)
    return replace(session, acked=True)


def awaiting(session: Session, open_asks: list[Ask]) -> Session:
    """A waiting session names its oldest open ask, whose own deadline stands in for a TTL."""
    oldest = open_asks[0]
    evidence = f"ask {oldest.id} is open"
    return replace(session, detail=oldest.summary, evidence=evidence, expires_at=None, ended_on_question=False)


def signal(tx: Tx, session: Session, what: Signal, evidence: str, settings: SessionSettings) -> Session:
    """Apply and save the table's transition, if it has one."""
    if state := TRANSITIONS[what].get(session.state):
        return save(tx, enter(session, state, evidence, tx.now, settings))
    return session


def save(tx: Tx, session: Session) -> Session:
    # A detail is often a command, and every listener and token sees it.
    session = replace(session, detail=redact(session.detail), evidence=redact(session.evidence))
    # Every way to a new state ends here, so none can miss its account. A job's verdict speaks for its session.
    if session.state is State.LIMITED and not session.job:
        session = _limit_account(tx, session)
    before = tx.one("SELECT * FROM sessions WHERE id = ?", session.id)
    # Setting a column to what it holds would still rewrite its index.
    changes = {name: value for name, value in vars(session).items() if not before or before[name] != value}
    if not before:
        tx.insert("sessions", changes)
    elif changes:
        tx.update("sessions", session.id, changes)
    if not changes.keys().isdisjoint(NEWS):
        tx.emit(SESSION_CHANGED.about(session.id, session.public()))
    is_answered = session.state is State.DONE or session.ended_on_question
    if before and before["state"] == State.WORKING and is_answered and not session.job:
        for limit in limits.answered(tx, session.terminal_account, before["since"], by=session.id):
            if limit.is_whole:
                end_limit(tx, limit)
    return session


def _limit_account(tx: Tx, session: Session) -> Session:
    """Return the session with what is known of that limit from elsewhere."""
    met = _refusal(tx, session)
    if session.firm_ttl and session.expires_at and not session.resets_at:
        met = replace(met, until=session.expires_at, is_passing=True)
    limit = limits.record(tx, replace(met, met_by=session.id))
    if not limit.is_whole and limit.met_by != session.id:
        return session
    if limit.ending in ("lifted", "answered") or (limit.ending and limit.announced and not session.resets_at):
        return _freed(session, limit.until)  # a worker's copy, or a report that came late
    if limit.announced and limit.until > (session.resets_at or tx.now) and not session.firm_ttl:
        return replace(session, resets_at=limit.until, expires_at=limit.until)
    return session


def showing(reader: Reader, limit: limits.Limit) -> list[Session]:
    """The terminals whose light tells of this limit."""
    where = "slot NOTNULL AND state = 'limited' AND job ISNULL"
    own = [each for each in select(reader, where) if each.terminal_account == limit.account]
    return [each for each in own if _refusal(reader, each).model == limit.model]


def _refusal(reader: Reader, session: Session) -> limits.Limit:
    detail = without_note(session.detail)
    return limits.refusal(reader, session.terminal_account, session.since, detail, session.resets_at)


def end_limit(tx: Tx, limit: limits.Limit) -> None:
    for session in showing(tx, limit):
        save(tx, _freed(session, tx.now))


def _freed(session: Session, at: float) -> Session:
    # With no process to watch, it must still leave the board some time.
    expires_at = None if session.pid else session.expires_at
    idle = replace(session, state=State.IDLE, light=State.IDLE, since=at, seen_at=at, evidence=LIMIT_LIFTED, detail="")
    return replace(idle, resets_at=None, expires_at=expires_at, firm_ttl=False)
