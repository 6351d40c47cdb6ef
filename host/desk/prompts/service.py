"""The operations on the owner's prompts and interrupts to live sessions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from host.base.errors import Conflict, Invalid
from host.base.escaping import spelt
from host.base.inputs import Input
from host.base.limits import MAX_PROMPT_CHARS
from host.desk.ask_service import Answerer
from host.desk.prompts import records
from host.desk.prompts.records import JUST_TAKEN, ON_ITS_WAY, TAKEN_BACK, Kind, Prompt
from host.desk.prompts.senders import Sender, first_that_reaches, no_way_in
from host.desk.sessions import records as sessions
from host.desk.sessions.records import Session
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import State
from host.store import idempotency, ids
from host.store.sql import Tx, new_id

MAX_QUEUED = 10  # for each session
WORKER_ANSWERS_WITHIN_S = 5


class PromptRequest(Input):
    text: Annotated[str, Field(pattern=r"\S", max_length=MAX_PROMPT_CHARS)]


@dataclass
class Prompts:
    sessions: Sessions
    senders: Mapping[str, Sequence[Sender]]  # by agent

    def __post_init__(self) -> None:
        self.store = self.sessions.store

    def get(self, prompt_id: str) -> Prompt:
        return records.by_id(self.store, ids.complete(self.store, "prompts", prompt_id))

    async def wait(self, prompt_id: str, timeout_s: float) -> Prompt:
        """Until it is no longer on its way."""
        whole_id = self.get(prompt_id).id
        return await self.store.wait_until(
            lambda: self.get(whole_id), lambda prompt: prompt.state not in ON_ITS_WAY, timeout_s, subject=whole_id
        )

    async def first_answer(self, prompt_id: str, timeout_s: float) -> Prompt:
        """Until it is delivered, has failed, or is known to wait."""
        return await self.store.wait_until(
            lambda: self.get(prompt_id), lambda prompt: prompt.has_answer, timeout_s, subject=prompt_id
        )

    async def say(self, session_id: str, request: PromptRequest, by: Answerer, key: str | None = None) -> Prompt:
        def add(tx: Tx) -> Prompt:
            made = idempotency.once(
                tx, key, f"say {session_id}", request, lambda: self.add(tx, session_id, request, by).id
            )
            return records.by_id(tx, made)

        return await self.store.write(add)

    async def interrupt(self, session_id: str, by: Answerer) -> Prompt:
        return await self.store.write(lambda tx: self.add(tx, session_id, None, by))

    def add(self, tx: Tx, session_id: str, request: PromptRequest | None, by: Answerer) -> Prompt:
        """As part of a larger operation. Without a request it is an interrupt. Raises Conflict if it cannot be."""
        session = sessions.by_id(tx, session_id)
        if session.state is State.OFFLINE:
            raise Conflict(f"that session of {session.agent} has ended; start it again in a terminal")
        if session.job:
            raise Conflict(
                f"slot {session.slot} is job {session.job}; `gateway jobs show {session.job}` tells how to answer it,"
                " and `gateway jobs cancel` ends it"
            )
        kind: Kind = "prompt" if request else "interrupt"
        alike = [each for each in records.on_their_way(tx, session.id) if each.kind == kind]
        if alike and not request:
            return alike[0]  # a second one would reach the CLI after its turn, where it means something else
        if len(alike) >= MAX_QUEUED:
            raise Conflict(f"{MAX_QUEUED} prompts already wait for slot {session.slot}; take one back, or wait for it")
        text = as_words(request.text) if request else ""
        prompt = Prompt(new_id(), session.id, session.slot, kind, text, "queued", JUST_TAKEN, tx.now, by.who, by.door)
        return records.insert(tx, prompt)

    async def refusal(self, session: Session, text: str) -> str | None:
        """Why such a prompt could never reach a session on this machine as it runs now. Nothing is sent."""
        prompt = Prompt("", session.id, session.slot, "prompt", text, "queued", JUST_TAKEN, self.store.clock(), "", "")
        sender = await first_that_reaches(self.senders.get(session.agent, ()), session, prompt)
        obstacle = await sender.obstacle(session, prompt) if sender else no_way_in(session, prompt)
        return obstacle.note if obstacle and obstacle.state == "failed" else None

    async def cancel(self, prompt_id: str) -> Prompt:
        whole_id = self.get(prompt_id).id
        await self.store.write(lambda tx: self.take_back(tx, whole_id))
        prompt = await self.wait(whole_id, WORKER_ANSWERS_WITHIN_S)
        if prompt.state in ("sending", "delivered"):
            raise Conflict(f"prompt {prompt.id} is already {prompt.state}")
        return prompt

    def take_back(self, tx: Tx, prompt_id: str) -> Prompt:
        """Cancel as part of a larger operation. One that a worker has stays queued until that has dropped it."""
        prompt = records.by_id(tx, prompt_id)
        if prompt.state != "queued":
            raise Conflict(f"prompt {prompt.id} is already {prompt.state}")
        host = tx.text("SELECT host FROM sessions WHERE id = ?", prompt.session_id)
        if host in (None, self.sessions.host) or not prompt.sent_at:
            return records.move(tx, prompt.id, "cancelled", TAKEN_BACK)
        tx.update("prompts", prompt.id, {"is_taken_back": True})
        return records.move(tx, prompt.id, "queued", f"{host} has this prompt, and is being told to drop it.")


def as_words(text: str) -> str:
    """Nothing in the result is a key to a terminal, or a command to a CLI."""
    words = "\n".join(map(spelt, text.replace("\r\n", "\n").replace("\r", "\n").split("\n"))).strip()
    if not words:
        raise Invalid("the prompt has no visible text; write what the agent should do")
    if words.startswith(("/", "!")):
        raise Invalid(
            f"a CLI would run a prompt that starts with {words[0]} as a command, and Andon sends only words for the"
            " model; put a word before it, or type the command in its terminal"
        )
    return words
