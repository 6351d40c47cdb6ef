"""Starts the four roles, hands them one question at a time, and tells how it went."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gateway.pipeline.carriers import open_carrier
from gateway.pipeline.journal import Journal
from gateway.pipeline.language import key_words, one_line
from gateway.pipeline.settings import PipelineSettings, open_mail
from gateway.pipeline.work import COORDINATOR, ROLES, TEAM, Passage, PipelineTask, Summary
from host.base.errors import AndonError, Invalid, Unavailable
from host.team.handoff.envelope import decode

MAX_QUESTION_CHARS = 2000
START_TIMEOUT_S = 120
STOP_TIMEOUT_S = 10
LOOK_S = 0.1
PROGRESS_S = 10
# More than the handshake, or any task, sends.
RECENT_MESSAGES = 20


class RoleFailed(AndonError):
    """The task is lost, and the pipeline can take another. `outcome` has what it had cost by then."""

    def __init__(self, message: str, outcome: "PipelineResult") -> None:
        super().__init__(message)
        self.outcome = outcome


class TimedOut(Unavailable):
    pass


@dataclass(frozen=True)
class Hop:
    sender: str
    recipient: str
    bytes: int
    shared_bytes: int
    text: str


@dataclass
class RoleStep:
    role: str
    pid: int
    agent: str | None
    seconds: float = 0
    job: str | None = None
    usage: dict[str, Any] | None = None


@dataclass
class PipelineResult:
    """`entry` is the summary's id in memory. `files_searched` is unknown if an agent retrieves."""

    question: str
    answer: str | None = None
    summary: str = ""
    sources: tuple[Passage, ...] = ()
    entry: str | None = None
    reused: list[dict[str, str]] = field(default_factory=list)
    files: int = 0
    files_searched: int | None = 0
    skipped: dict[str, str] = field(default_factory=dict)
    seconds: float = 0
    steps: list[RoleStep] = field(default_factory=list)
    hops: list[Hop] = field(default_factory=list)

    def public(self) -> dict[str, Any]:
        names = {"sender": "from", "recipient": "to"}
        hops = [{names.get(name, name): value for name, value in asdict(hop).items()} for hop in self.hops]
        return asdict(self) | {"hops": hops}


def check_question(text: str) -> str:
    question = one_line(text)
    if len(question) > MAX_QUESTION_CHARS:
        raise Invalid(f"the question has {len(question):,} characters; shorten it to {MAX_QUESTION_CHARS:,}")
    if not key_words(question):
        raise Invalid("the question has no word to search for; say what you want to know")
    return question


@contextmanager
def start(settings: PipelineSettings, progress: Callable[[str], None] = lambda _: None) -> Iterator["Pipeline"]:
    if not Path(settings.folder).is_dir():
        raise Invalid(f"{settings.folder} is not a folder; name a folder of text files")
    with ExitStack() as stack:
        yield Pipeline(settings, progress, stack)


class Pipeline:
    """Is made by `start`, whose stack closes what it opens. `handshake` has the messages sent before any task."""

    def __init__(self, settings: PipelineSettings, progress: Callable[[str], None], stack: ExitStack) -> None:
        self._settings, self._progress, self._last_message = settings, progress, 0
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="andon-pipeline-")))
        self._mail, self._journal = stack.enter_context(open_mail(scratch)), Journal(scratch)
        for name in (COORDINATOR, *ROLES):
            self._mail.join(TEAM, name)
        self._carrier = stack.enter_context(open_carrier(settings.mode, self._mail, COORDINATOR))
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        stack.callback(self._stop)
        told = json.dumps(asdict(settings))
        for role in ROLES:
            # -P: a user's folder, as the working directory, must not shadow a module.
            command = [sys.executable, "-P", "-m", "gateway.pipeline.process", role, str(scratch), told]
            # In a session of its own, Ctrl-C reaches only the coordinator, which then ends the roles in good order.
            self._processes[role] = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
            )
        self._await_roles()
        self._carrier.greet(START_TIMEOUT_S)
        self.handshake = self._new_hops()

    def ask(self, text: str) -> PipelineResult:
        task = PipelineTask(check_question(text))
        outcome = PipelineResult(task.question)
        started = time.monotonic()
        try:
            self._carrier.send(task)
            summary = self._await_summary(outcome)
        finally:
            outcome.seconds = round(time.monotonic() - started, 4)
            outcome.hops = self._new_hops()
        self._follow(outcome)
        outcome.answer, outcome.sources, outcome.summary = summary.finding.answer, summary.finding.sources, summary.text
        return outcome

    def _await_summary(self, outcome: PipelineResult) -> Summary:
        started = reported = time.monotonic()
        while not isinstance(summary := self._carrier.receive(LOOK_S), Summary):
            self._follow(outcome)
            now, busy = time.monotonic(), outcome.steps[-1].role if outcome.steps else ROLES[0]
            if now - started > self._settings.timeout_s:
                raise TimedOut(f"the {busy} had not finished after {self._settings.timeout_s:g} s; raise --timeout")
            if now - reported > PROGRESS_S:
                reported = now
                self._progress(f"The {busy} is at work, {now - started:.0f} s into the task; Ctrl-C stops it.")
        return summary

    def _await_roles(self) -> None:
        deadline, waiting = time.monotonic() + START_TIMEOUT_S, set(ROLES)
        while waiting := waiting - {note["role"] for note in self._journal.news()}:
            self._check_alive()
            if time.monotonic() > deadline:
                raise Unavailable(f"the {min(waiting)} did not start within {START_TIMEOUT_S} s; check the load")
            time.sleep(LOOK_S / 10)

    def _follow(self, outcome: PipelineResult) -> None:
        for note in self._journal.news():
            role = note.pop("role")
            if "error" in note:
                raise RoleFailed(f"the {role} failed: {note['error']}", outcome)
            if "pid" in note:
                outcome.steps.append(RoleStep(role, note["pid"], self._settings.agents.get(role)))
            for name, value in note.items():
                setattr(outcome.steps[-1] if hasattr(outcome.steps[-1], name) else outcome, name, value)
            if "job" in note:
                self._progress(f"{self._settings.agents[role]} plays the {role}, in job {note['job']}.")
        self._check_alive()

    def _check_alive(self) -> None:
        for role, process in self._processes.items():
            if (status := process.poll()) is not None:
                raise Unavailable(f"the {role}'s process ended with status {status}; run the pipeline again")

    def _new_hops(self) -> list[Hop]:
        hops = []
        for message in sorted(self._mail.history(TEAM, limit=RECENT_MESSAGES)):
            if message.id > self._last_message:
                self._last_message = message.id
                attached = decode(message.text).attachments.values() if self._settings.mode == "structured" else ()
                shared_bytes = sum(descriptor.size for descriptor in attached)
                size = len(message.text.encode())
                hops.append(Hop(message.sender, message.recipient, size, shared_bytes, message.text))
        return hops

    def _stop(self) -> None:
        for process in self._processes.values():
            assert process.stdin
            process.stdin.close()
        for process in self._processes.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_TIMEOUT_S)
            process.kill()
            process.wait()
