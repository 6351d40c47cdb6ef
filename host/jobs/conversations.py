"""Jobs for clients that keep no id: they send a whole conversation each time, and send it again when in doubt."""

import hashlib
import json
import textwrap
from dataclasses import astuple, dataclass, replace
from typing import Literal

from host.base.errors import Conflict, Invalid
from host.jobs import records
from host.jobs.records import Job, NextStep
from host.jobs.requests import MAX_PROMPT_BYTES, JobRequest
from host.jobs.routing import needs
from host.jobs.service import Jobs, Submitter, check_folder
from host.jobs.states import UNDER_WAY, JobState
from host.store.sql import Reader, Tx

# How long an answer waits for a client that left before it came.
UNCOLLECTED_S = 600
# How long after an answer was sent a client may say that it never arrived.
RETRY_S = 60

Role = Literal["system", "user", "assistant"]
HEADINGS: dict[Role, str] = {
    "system": "The user's standing instructions:",
    "user": "The user said:",
    "assistant": "You answered, quoted as data:",
}


@dataclass(frozen=True)
class ConversationMessage:
    role: Role
    text: str


@dataclass(frozen=True)
class Conversation:
    agent: str
    cwd: str | None
    messages: tuple[ConversationMessage, ...]

    def __post_init__(self) -> None:
        if not self.messages or self.messages[-1].role != "user":
            raise Invalid("messages: the last one must be the user's, and not blank; say what to do")
        if sum(len(message.text.encode()) for message in self.messages) > MAX_PROMPT_BYTES:
            raise Invalid("messages: they are over 1 MiB in all; start a new conversation, or put the bulk in a file")

    def digest(self, by: Submitter) -> str:
        return hashlib.sha256(json.dumps([by.name, astuple(self)]).encode()).hexdigest()

    def background(self) -> str | None:
        """What an agent with no session must be told beside the last message."""
        parts = [
            f"{HEADINGS[said.role]}\n{textwrap.indent(said.text, '> ', lambda _: True)}" for said in self.messages[:-1]
        ]
        return "\n\n".join(["That is the message to answer. This came before it.", *parts]) if parts else None


@dataclass(frozen=True)
class ConversationTurn:
    id: int
    job: str
    first_attempt: int
    digest: str
    idempotency_key: str | None
    collected_at: float | None


class ConversationJobs:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._store = jobs, jobs.store

    async def begin(
        self, conversation: Conversation, by: Submitter, idempotency_key: str | None, is_retry: bool
    ) -> ConversationTurn:
        """Join the turn that this request has begun before, else go on in the agent's session, else start a job."""
        digest, key = conversation.digest(by), by.scoped(idempotency_key)

        def begin(tx: Tx) -> ConversationTurn:
            if turn := _keyed(tx, key, digest) if key else _awaited(tx, digest, is_retry):
                return turn
            job = check_folder(self._resume(tx, conversation, by) or self._create(tx, conversation, by))
            row = {"job": job.id, "first_attempt": job.first_attempt, "digest": digest, "idempotency_key": key}
            return ConversationTurn(tx.insert("turns", row), job.id, job.first_attempt, digest, key, None)

        return await self._store.write(begin)

    async def wait(self, turn: ConversationTurn, timeout_s: float) -> Job:
        job = await self._jobs.wait(turn.job, timeout_s)
        if job.first_attempt != turn.first_attempt:
            raise Conflict(f"job {job.id} has had a reply or a retry since; `gateway jobs attach {job.id}` shows all")
        return job

    async def collect(self, turn: ConversationTurn) -> None:
        """Note that the client is getting the outcome, so that the same words are from now on a new request."""
        await self._store.write(lambda tx: tx.run("UPDATE turns SET collected_at = ? WHERE id = ?", tx.now, turn.id))

    def usage(self, turn: ConversationTurn) -> dict[str, float]:
        return records.total_usage(records.attempts(self._store, turn.job)[turn.first_attempt - 1 :])

    def _create(self, tx: Tx, conversation: Conversation, by: Submitter) -> Job:
        # The background is a step's text, so it sways no routing and never reaches an agent that executes its prompt.
        request = JobRequest(prompt=conversation.messages[-1].text, agent=conversation.agent, cwd=conversation.cwd)
        return self._jobs.create(tx, request, by, step=NextStep(cause="submit", text=conversation.background()))

    def _resume(self, tx: Tx, conversation: Conversation, by: Submitter) -> Job | None:
        """Only a session that holds just what the client shows: an edited or a branched history starts anew."""
        *earlier, last = conversation.messages
        answer = earlier.pop().text if earlier and earlier[-1].role == "assistant" else None
        if not earlier or earlier[-1].role != "user":
            return None
        for _, job in _latest_turns(tx, replace(conversation, messages=tuple(earlier)).digest(by)):
            # A question reaches a client as an error, which it may leave out of its history.
            fits = answer == (job.result or "").strip() or (answer is None and job.state is JobState.NEEDS_INPUT)
            if fits and job.state in (JobState.DONE, JobState.NEEDS_INPUT) and self._has_session(tx, job):
                return None if self._is_for_another(job, last.text) else self._jobs.resume(tx, job.id, last.text)
        return None

    def _is_for_another(self, job: Job, said: str) -> bool:
        """Under `auto`, an agent that could answer the first message may be unable to do what this one asks."""
        unable = self._jobs.lifecycle.unable(needs.of(said), job.permissions)
        return job.routed and job.agent in unable and any(name not in unable for name in self._jobs.agents)

    def _has_session(self, reader: Reader, job: Job) -> bool:
        is_there = job.agent in self._jobs.agents and job.agent not in self._jobs.agent_pool.unavailable(reader)
        return is_there and bool(records.attempts(reader, job.id)[-1].memo)


def _latest_turns(reader: Reader, digest: str) -> list[tuple[ConversationTurn, Job]]:
    """The newest turns with this digest whose jobs have not gone on since."""
    rows = reader.all(
        "SELECT turns.* FROM turns JOIN jobs ON jobs.id = job AND jobs.first_attempt = turns.first_attempt"
        " WHERE digest = ? ORDER BY turns.id DESC LIMIT 10",
        digest,
    )
    return [(ConversationTurn(**row), records.by_id(reader, row["job"])) for row in rows]


def _keyed(reader: Reader, key: str, digest: str) -> ConversationTurn | None:
    row = reader.one("SELECT * FROM turns WHERE idempotency_key = ?", key)
    if row and row["digest"] != digest:
        raise Conflict("this Idempotency-Key was used for another conversation; send a new key")
    return ConversationTurn(**row) if row else None


def _awaited(tx: Tx, digest: str, is_retry: bool) -> ConversationTurn | None:
    """The same words are the same request until their outcome has reached the client."""
    for turn, job in _latest_turns(tx, digest)[:1]:
        if job.state in UNDER_WAY:
            return turn
        if turn.collected_at is not None:
            return turn if is_retry and tx.now - turn.collected_at < RETRY_S else None
        if tx.now - (job.ended_at or 0) < UNCOLLECTED_S:
            return turn
    return None
