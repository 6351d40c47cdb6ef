"""The operations on the owner's prompts and interrupts to live sessions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from host.base.errors import Conflict
from host.base.inputs import Input
from host.base.limits import MAX_PROMPT_CHARS
from host.desk.ask_service import Answerer
from host.desk.prompts import records
from host.desk.prompts.records import ON_ITS_WAY, Prompt
from host.desk.prompts.senders import Sender
from host.desk.sessions import records as sessions
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import State
from host.store import idempotency, ids
from host.store.catalogue import PROMPT_CHANGED
from host.store.sql import Tx, new_id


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
                f"slot {session.slot} is job {session.job}; use `gateway jobs reply` or `gateway jobs cancel`"
            )
        prompt = Prompt(
            new_id(),
            session.id,
            session.slot,
            kind="prompt" if request else "interrupt",
            text=request.text if request else "",
            state="queued",
            note="It is on its way.",
            created_at=tx.now,
            who=by.who,
            door=by.door,
        )
        tx.insert("prompts", vars(prompt))
        tx.emit(PROMPT_CHANGED.about(prompt.id, prompt.announced()))
        return prompt

    async def cancel(self, prompt_id: str) -> Prompt:
        whole_id = self.get(prompt_id).id

        def withdraw(tx: Tx) -> Prompt:
            prompt = records.by_id(tx, whole_id)
            if prompt.state != "queued":
                raise Conflict(f"prompt {prompt.id} is already {prompt.state}")
            prompt = replace(prompt, state="cancelled", note="You took it back.", closed_at=tx.now)
            tx.update("prompts", prompt.id, {"state": prompt.state, "note": prompt.note, "closed_at": tx.now})
            tx.emit(PROMPT_CHANGED.about(prompt.id, prompt.announced()))
            return prompt

        return await self.store.write(withdraw)
