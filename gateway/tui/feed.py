"""Keeps the TUI told of the gateway's present, or that it is not known. The client blocks, so this runs on threads."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from textual.message import Message

from gateway.client import AndonError, Client, Json, NotFound, Unavailable, segment

MAX_ASKS = 100
MAX_JOBS = 50
# A repeated report is no event, and nor is a hang, so even a quiet gateway is asked this often.
QUIET_S = 2.0
OUTPUT_POLL_S = 0.3
CATCH_UP_S = 0.5
KEPT_CHARS = 50_000
BURST_S = 0.1
RETRY_S = 0.5
UNFINISHED = ("running", "needs_input", "pending")


@dataclass
class Present(Message):
    sessions: list[Json]
    asks: list[Json]
    has_more_asks: bool
    jobs: list[Json]
    problems: list[str]
    switches: Json


@dataclass
class Unknown(Message):
    cause: str


@dataclass
class Output(Message):
    watch: "Watch"
    text: str
    attempt: int


@dataclass(eq=False)
class Watch:
    """One reading of a job's output, from its start."""

    job: str
    cursor: str | None = None
    is_at_end: bool = False


@dataclass
class _Stream:
    """What one connection's events have outdated: `ask` and `job` are the first words of their types."""

    outdated: set[str] = field(default_factory=set)
    has_ended: bool = False


class Feed:
    def __init__(self, connect: Callable[[], Client], tell: Callable[[Message], object]) -> None:
        self._connect, self._tell = connect, tell
        self._watch: Watch | None = None
        self._told_cause: str | None = None
        self._stirred, self._closed = threading.Event(), threading.Event()

    def start(self) -> None:
        # A daemon, since a call that a hung gateway never answers must not hold up the exit.
        threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._stirred.set()

    def watch(self, job: str | None) -> Watch | None:
        self._watch = Watch(job) if job else None
        self._stirred.set()
        return self._watch

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                with self._connect() as client:  # each time anew, since the port and the token may have changed
                    self._follow(client)
            except Exception as error:  # noqa: BLE001 - whatever the cause, what is shown is no longer known
                cause = str(error) if isinstance(error, AndonError) else repr(error)
                if cause != self._told_cause:
                    self._tell(Unknown(cause))
                self._told_cause = cause
                self._closed.wait(RETRY_S)

    def _follow(self, client: Client) -> None:
        client.request("GET", "/v1/switches")  # a stream has no timeout, so none is opened to a hung gateway
        stream, read_at = _Stream(), 0.0
        threading.Thread(target=self._listen, args=(client, stream), daemon=True).start()
        asks: Json | None = None
        jobs: list[Json] | None = None
        while not self._closed.is_set():
            self._stirred.clear()
            if stream.has_ended:
                raise Unavailable("the gateway has stopped")
            outdated = {stream.outdated.pop() for _ in range(len(stream.outdated))}
            if outdated or time.monotonic() - read_at >= QUIET_S:
                if asks is None or outdated & {"ask", "clock"}:
                    asks = client.request("GET", "/v1/asks", state="open", limit=MAX_ASKS)
                if jobs is None or "job" in outdated:
                    jobs = _jobs(client)
                problems = client.request("GET", "/v1/diagnostics")["problems"]
                switches = client.request("GET", "/v1/switches")
                self._tell(Present(client.sessions(), asks["items"], bool(asks["next"]), jobs, problems, switches))
                read_at, self._told_cause = time.monotonic(), None
            watch, pause_s = self._watch, QUIET_S
            if watch and (not watch.is_at_end or "job" in outdated):  # a retry or a reply adds to an ended job
                pause_s = 0 if self._read_output(client, watch) else OUTPUT_POLL_S
            self._closed.wait(BURST_S)
            self._stirred.wait(pause_s)

    def _listen(self, client: Client, stream: _Stream) -> None:
        def outdate(*kinds: str) -> None:
            stream.outdated.update(kinds)
            self._stirred.set()

        try:
            with suppress(AndonError, RuntimeError):  # httpx raises the latter if the client was closed meanwhile
                for event in client.events(on_open=lambda: outdate("ask", "job")):
                    outdate(event["type"].partition(".")[0])
        finally:
            stream.has_ended = True
            self._stirred.set()

    def _read_output(self, client: Client, watch: Watch) -> bool:
        """Return whether more may be waiting. A flood is told in few pieces, since the screen keeps only its end."""
        texts: dict[int, str] = {}
        deadline, attempt = time.monotonic() + CATCH_UP_S, 1
        while attempt and time.monotonic() < deadline:
            try:
                piece = client.request("GET", f"/v1/jobs/{segment(watch.job)}/output", cursor=watch.cursor)
            except NotFound:  # retention took it
                piece = {"next": None, "attempt": None}
            watch.cursor, watch.is_at_end = piece["next"] or watch.cursor, piece["next"] is None
            if attempt := piece["attempt"]:
                texts[attempt] = texts.get(attempt, "")[-KEPT_CHARS:] + piece["text"]
        for number, text in texts.items():
            self._tell(Output(watch, text, number))
        return bool(attempt)


def _jobs(client: Client) -> list[Json]:
    """The newest, and older ones that are yet to finish."""
    page = client.request("GET", "/v1/jobs", limit=MAX_JOBS)
    jobs: list[Json] = page["items"]
    for state in UNFINISHED if page["next"] else ():
        jobs += client.request("GET", "/v1/jobs", state=state, limit=MAX_JOBS, cursor=page["next"])["items"]
    return sorted(jobs, key=lambda job: -job["created_at"])
