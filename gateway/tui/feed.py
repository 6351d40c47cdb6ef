"""Feeds the TUI the gateway's state, or says that it is unknown. The client blocks, so this runs on threads."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from textual.message import Message

from gateway.client import AndonError, Client, NotFound, Unavailable
from gateway.text.session_text import waiting_without_ask
from host.base.errors import Forbidden
from host.replies import Listing
from host.replies.desk import Ask, ListedSession, SessionPage, Switches
from host.replies.jobs import Job
from host.replies.usage import Allowance
from host.store.catalogue import ASK_OPENED, CLOCK_STEPPED, JOB_ENDED, PROMPT_CHANGED
from host.store.event_types import family

MAX_ASKS = 100
MAX_JOBS = 50
# A repeated report is no event, and nor is a hang, so even a quiet gateway is asked this often.
QUIET_S = 2.0
ASK, JOB, CLOCK, PROMPT = family(ASK_OPENED), family(JOB_ENDED), family(CLOCK_STEPPED), family(PROMPT_CHANGED)
OUTPUT_POLL_S = 0.3
CATCH_UP_S = 0.5
KEPT_CHARS = 50_000
BURST_S = 0.1
RETRY_S = 0.5
UNFINISHED = ("running", "needs_input", "pending")


@dataclass
class DeskState(Message):
    sessions: list[ListedSession]
    asks: list[Ask]
    has_more_asks: bool
    jobs: list[Job]
    problems: list[str]
    switches: Switches
    accounts: list[Allowance]

    @property
    def waiting(self) -> list[ListedSession]:
        """The sessions that wait without an ask. Of a list that is cut, only an ending on a question proves that."""
        found = waiting_without_ask(self.sessions, self.asks)
        return [session for session in found if not self.has_more_asks or session.get("ended_on_question")]


@dataclass
class PageArrived(Message):
    session_id: str
    page: SessionPage | None
    refusal: str = ""


@dataclass
class DeskUnknown(Message):
    cause: str


@dataclass
class OutputArrived(Message):
    watch: "OutputSubscription"
    text: str
    attempt: int


@dataclass(eq=False)
class OutputSubscription:
    """One reading of a job's output, from its start."""

    job: str
    cursor: str | None = None
    is_at_end: bool = False


@dataclass
class _Stream:
    """What one connection's events have outdated, by the families of their types and by their subjects."""

    outdated: set[str] = field(default_factory=set)
    has_ended: bool = False


class Feed:
    def __init__(self, connect: Callable[[], Client], tell: Callable[[Message], object]) -> None:
        self._connect, self._tell = connect, tell
        self._watch: OutputSubscription | None = None
        self._session: str | None = None
        self._is_session_new = False
        self._told_cause: str | None = None
        self._outdated, self._closed = threading.Event(), threading.Event()

    def start(self) -> None:
        # A daemon, since a call that a hung gateway never answers must not hold up the exit.
        threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._outdated.set()

    def watch(self, job: str | None) -> OutputSubscription | None:
        self._watch = OutputSubscription(job) if job else None
        self._outdated.set()
        return self._watch

    def follow_session(self, session_id: str | None) -> None:
        self._session, self._is_session_new = session_id, True
        self._outdated.set()

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                with self._connect() as client:  # each time anew, since the port and the token may have changed
                    self._follow(client)
            except Exception as error:  # noqa: BLE001 - whatever the cause, what is shown is no longer known
                cause = str(error) if isinstance(error, AndonError) else repr(error)
                if cause != self._told_cause:
                    self._tell(DeskUnknown(cause))
                self._told_cause = cause
                self._closed.wait(RETRY_S)

    def _follow(self, client: Client) -> None:
        client.switches()  # a stream has no timeout, so none is opened to a hung gateway
        stream, read_at = _Stream(), 0.0
        threading.Thread(target=self._listen, args=(client, stream), daemon=True).start()
        asks: Listing[Ask] | None = None
        jobs: list[Job] | None = None
        page: PageArrived | None = None
        known_waits: set[tuple[str, str]] = set()
        while not self._closed.is_set():
            self._outdated.clear()
            if stream.has_ended:
                raise Unavailable("the gateway has stopped")
            outdated = {stream.outdated.pop() for _ in range(len(stream.outdated))}
            if self._is_session_new:
                self._is_session_new, page, read_at = False, None, -QUIET_S
            if outdated or time.monotonic() - read_at >= QUIET_S:
                sessions = client.sessions()
                page = _page(client, shown, sessions, page, outdated) if (shown := self._session) else None
                # Last, and even before their event, so that no session is said to wait without the ask that it has.
                waits = {(each["id"], each["evidence"]) for each in sessions if each["state"] == "waiting"}
                waits |= {(ask["id"], ask["state"]) for ask in page.page["asks"]} if page and page.page else set()
                if asks is None or outdated & {ASK, CLOCK} or not waits <= known_waits:
                    asks = client.asks(state="open", limit=MAX_ASKS).page()
                known_waits = waits
                if jobs is None or JOB in outdated:
                    jobs = _jobs(client)
                problems = client.diagnostics()["problems"]
                switches, accounts = client.switches(), client.accounts()
                self._tell(DeskState(sessions, asks["items"], bool(asks["next"]), jobs, problems, switches, accounts))
                if page:
                    self._tell(page)
                read_at, self._told_cause = time.monotonic(), None
            watch, pause_s = self._watch, QUIET_S
            if watch and (not watch.is_at_end or JOB in outdated):  # a retry or a reply adds to an ended job
                pause_s = 0 if self._read_output(client, watch) else OUTPUT_POLL_S
            self._closed.wait(BURST_S)
            self._outdated.wait(pause_s)

    def _listen(self, client: Client, stream: _Stream) -> None:
        def outdate(*kinds: str) -> None:
            stream.outdated.update(kinds)
            self._outdated.set()

        try:
            with suppress(AndonError):
                for event in client.events(on_open=lambda: outdate(ASK, JOB)):
                    outdate(family(event["type"]), event["subject"])
        finally:
            stream.has_ended = True
            self._outdated.set()

    def _read_output(self, client: Client, watch: OutputSubscription) -> bool:
        """Return whether more may be waiting. A flood is told in few pieces, since the screen keeps only its end."""
        texts: dict[int, str] = {}
        deadline, attempt = time.monotonic() + CATCH_UP_S, 1
        while attempt and time.monotonic() < deadline:
            try:
                piece = client.read_output(watch.job, cursor=watch.cursor)
            except NotFound:  # retention took it
                piece = {"text": "", "attempt": None, "next": None}
            watch.cursor, watch.is_at_end = piece["next"] or watch.cursor, piece["next"] is None
            if attempt := piece["attempt"] or 0:
                texts[attempt] = texts.get(attempt, "")[-KEPT_CHARS:] + piece["text"]
        for number, text in texts.items():
            self._tell(OutputArrived(watch, text, number))
        return bool(attempt)


def _page(
    client: Client, session_id: str, sessions: list[ListedSession], last: PageArrived | None, outdated: set[str]
) -> PageArrived:
    """A page may be large, so one that no event has outdated gets only the session's own line anew."""
    is_current = last and last.session_id == session_id and not outdated & {ASK, PROMPT, session_id}
    known = last.page if last and is_current else None
    listed = next((session for session in sessions if session["id"] == session_id), None)
    if known and listed and listed["last_message"] == known["session"]["last_message"]:
        return PageArrived(session_id, known | {"session": listed})
    try:
        return PageArrived(session_id, client.get_session(session_id))
    except (Forbidden, NotFound) as error:
        return PageArrived(session_id, None, str(error))


def _jobs(client: Client) -> list[Job]:
    """The newest, and older ones that are yet to finish."""
    jobs = client.jobs(limit=MAX_JOBS)
    for state in UNFINISHED if jobs.next else ():
        jobs += client.jobs(state=state, limit=MAX_JOBS, cursor=jobs.next)
    return sorted(jobs, key=lambda job: -job["created_at"])
