"""The two ways in which work travels between the roles: envelopes with shared memory, or prose."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from gateway.pipeline import prose
from gateway.pipeline.work import COORDINATOR, ROLES, TAKER, TEAM, Evidence, Mode, Summary, Work
from host.base.errors import Unavailable
from host.team.handoff.capabilities import Capabilities
from host.team.handoff.envelope import MAX_ENVELOPE_BYTES, new_id
from host.team.handoff.exchange import HandoffExchange
from host.team.handoff.segments import Bulk
from host.team.local_mail import LocalMail

CAPABILITIES: dict[str, Capabilities] = {
    "planner": {"plan": []},
    "retriever": {"retrieve": ["search"]},
    "executor": {"execute": ["answer"]},
    "summariser": {"summarise": ["summarize"]},
}
ACTION = {role: action for role, capabilities in CAPABILITIES.items() for action in capabilities}
# The rest of an envelope, with its descriptors, needs under 1 KiB.
MAX_INLINE_BYTES = MAX_ENVELOPE_BYTES - 1024


class TextCarrier:
    def __init__(self, mail: LocalMail, name: str) -> None:
        self._mail, self._name = mail, name

    def greet(self, wait_s: float) -> None:
        """Prose has no handshake."""

    def send(self, work: Work) -> None:
        self._mail.send(TEAM, self._name, TAKER[type(work)], prose.write(work))

    def receive(self, wait_s: float) -> Work | None:
        with self._mail.take(TEAM, self._name, limit=1, wait_s=wait_s) as messages:
            return prose.read(messages[0].text) if messages else None

    def show(self, work: Work) -> str:
        return prose.write(work)


class StructuredCarrier:
    """One correlation id follows a task through all the roles, and back to the coordinator on the result."""

    def __init__(self, exchange: HandoffExchange, name: str) -> None:
        self._exchange, self._name = exchange, name
        self._id = ""

    def greet(self, wait_s: float) -> None:
        """Agree with the roles on what they take."""
        for role, offered in self._exchange.discover(ROLES, wait_s).items():
            if ACTION[role] not in (offered or {}):
                raise Unavailable(f"the {role} did not offer to {ACTION[role]} within {wait_s:.0f} s; run it again")

    def send(self, work: Work) -> None:
        to, fields = TAKER[type(work)], _fields(work)
        attach: dict[str, Bulk] = {}
        if isinstance(work, Evidence) and work.matches is not None and work.matches.size:
            attach["matches"] = work.matches
        if len(spelled := self.show(work).encode()) > MAX_INLINE_BYTES:
            attach["fields"], fields = spelled, {}
        if self._name == COORDINATOR:
            self._id = new_id()
        if isinstance(work, Summary):
            self._exchange.send(to, attach, kind="result", id=self._id, result=fields)
        else:
            self._exchange.send(to, attach, id=self._id, action=ACTION[to], params=fields)

    def receive(self, wait_s: float) -> Work | None:
        with self._exchange.receive(wait_s) as handoff:
            if not handoff or handoff.envelope.error:  # the role that refused has told the coordinator
                return None
        envelope, attached = handoff.envelope, handoff.attachments
        self._id = envelope.id
        fields = json.loads(bytes(attached["fields"])) if "fields" in attached else envelope.result or envelope.params
        work: Work = _adapter(self._name).validate_python(fields)
        if isinstance(work, Evidence) and "matches" in attached:
            return replace(work, matches=np.asarray(attached["matches"]))
        return work

    def show(self, work: Work) -> str:
        """As an agent reads it."""
        return json.dumps(_fields(work), ensure_ascii=False, separators=(",", ":"))


Carrier = TextCarrier | StructuredCarrier


@contextmanager
def open_carrier(mode: Mode, mail: LocalMail, name: str) -> Iterator[Carrier]:
    if mode == "text":
        yield TextCarrier(mail, name)
    else:
        with HandoffExchange(mail, TEAM, name, CAPABILITIES.get(name)) as exchange:
            yield StructuredCarrier(exchange, name)


def _fields(work: Work) -> dict[str, Any]:
    bare = replace(work, matches=None) if isinstance(work, Evidence) else work
    fields: dict[str, Any] = _adapter(TAKER[type(work)]).dump_python(bare, mode="json", exclude_defaults=True)
    return fields


@cache
def _adapter(taker: str) -> TypeAdapter[Any]:
    return TypeAdapter(next(kind for kind, name in TAKER.items() if name == taker))
