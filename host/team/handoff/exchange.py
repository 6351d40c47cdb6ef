"""One member's hand-offs over its team's messages. Messages that are no hand-offs stay unread, for the inbox."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

from host.base.errors import Conflict, Invalid, NotFound
from host.team.backend import Handover, MailBackend
from host.team.handoff import segments
from host.team.handoff.capabilities import Capabilities, resolve
from host.team.handoff.envelope import (
    MAX_ATTACHMENTS,
    MAX_ERROR_CHARS,
    REPLIES,
    Envelope,
    Refusal,
    build,
    decode,
    encode,
    new_id,
    parse,
)
from host.team.handoff.segments import DEFAULT_TTL_S, Bulk, Segment, Vectors
from host.team.records import Message

Wanted = Callable[[Message, dict[str, Any]], bool]
_USABLE_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


def _any(message: Message, fields: dict[str, Any]) -> bool:
    return True


@dataclass(frozen=True)
class Handoff:
    """A message with its checked envelope. A received one has its alias resolved and its attachments mapped."""

    message: Message
    envelope: Envelope
    attachments: Mapping[str, memoryview | Vectors]

    def public(self) -> dict[str, Any]:
        address = {"team": self.message.team, "from": self.message.sender, "to": self.message.recipient}
        return {"message": self.message.id} | address | self.envelope.model_dump(mode="json")


class HandoffExchange:
    """With no `capabilities` it takes any action. What it attaches is freed when it closes, unless `detached`."""

    def __init__(
        self,
        mail: MailBackend,
        team: str,
        name: str,
        capabilities: Capabilities | None = None,
        *,
        detached: bool = False,
        ttl_s: float = DEFAULT_TTL_S,
    ) -> None:
        self._mail, self._team, self._name = mail, team, name
        self._capabilities = build(kind="welcome", id="0", capabilities=capabilities or {}).capabilities
        self._detached, self._ttl_s = detached, ttl_s
        self._attached: list[Segment] = []
        segments.sweep()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._attached and not self._detached:
            self._attached.pop().free()

    def send(
        self, to: str, attach: Mapping[str, Bulk] | None = None, *, reply_to: int | None = None, **fields: Any
    ) -> Handoff:
        """`fields` are the envelope's. By default it is a request with a new correlation id."""
        fields = {"kind": "request", "id": new_id()} | fields
        scope = segments.scope_of(self._mail.database.path, self._team, self._name, to)
        if len(attach or {}) > MAX_ATTACHMENTS:
            raise Refusal("too_large", f"a hand-off takes {MAX_ATTACHMENTS} attachments; send the rest in another")
        self._forget_taken()
        with ExitStack() as unsent:
            made = {}
            for name, bulk in (attach or {}).items():
                made[name] = Segment(scope, bulk, ttl_s=self._ttl_s, tied=not self._detached)
                unsent.callback(made[name].free)
            envelope = build(**fields, attachments={name: segment.descriptor for name, segment in made.items()})
            message = self._mail.send(self._team, self._name, to, encode(envelope), reply_to=reply_to)
            unsent.pop_all()
        self._attached += made.values()
        return Handoff(message, envelope, {})

    def reply(self, message_id: int, attach: Mapping[str, Bulk] | None = None, **fields: Any) -> Handoff:
        """Answer a request with a `result` or an `error`."""
        message = self._addressed(message_id)
        request = decode(message.text)
        if request.kind != "request":
            raise Invalid(f"message {message_id} is a {request.kind}, and only a request takes a reply")
        kind = "error" if "error" in fields else "result"
        return self.send(message.sender, attach, reply_to=message.id, kind=kind, id=request.id, **fields)

    @contextmanager
    def receive(self, wait_s: float = 0, wanted: Wanted = _any) -> Iterator[Handoff | None]:
        """The oldest request or reply, or None if none comes in time. Hellos are answered on the way.

        It is read, and its segments are freed, only when the block ends well. A bad one raises `Refusal`
        once, and its sender is told.
        """
        deadline = time.monotonic() + wait_s
        while handover := self._take(wanted, deadline):
            with handover as [message]:
                try:
                    handoff = self._check(message)
                except Refusal:
                    handover.acknowledge()
                    raise
                # A welcome that nobody awaits came after its `discover` gave up.
                if handoff.envelope.kind == "hello" or (handoff.envelope.kind == "welcome" and wanted is _any):
                    continue
                yield handoff
            self._release(message, handoff.envelope)
            return
        yield None

    @contextmanager
    def open(self, message_id: int) -> Iterator[Handoff | None]:
        """As `receive`, for one message, even if a hook or the inbox has handed it over already."""
        message = self._addressed(message_id)
        if message.state == "unread":
            with self.receive(wanted=lambda each, _: each.id == message_id) as unread:
                yield unread
            return
        handoff = self._check(message)
        yield None if handoff.envelope.kind == "hello" else handoff
        self._release(message, handoff.envelope)

    def replies_to(self, *sent: Handoff) -> Wanted:
        awaited = [(each.message.recipient, each.envelope.id) for each in sent]
        return lambda message, fields: fields.get("kind") in REPLIES and (message.sender, fields.get("id")) in awaited

    def others(self) -> list[str]:
        return [member.name for member in self._mail.members(self._team) if member.name != self._name]

    def discover(self, members: Sequence[str], wait_s: float) -> dict[str, Capabilities | None]:
        """The handshake: what each member takes, or None for one that did not welcome us in time."""
        deadline = time.monotonic() + wait_s
        found: dict[str, Capabilities | None] = dict.fromkeys(members)
        pending = {name: self.send(name, kind="hello", capabilities=self._capabilities) for name in found}
        while pending:
            with self.receive(deadline - time.monotonic(), self.replies_to(*pending.values())) as reply:
                if not reply:
                    break
                del pending[reply.message.sender]
                if reply.envelope.kind == "welcome":
                    found[reply.message.sender] = reply.envelope.capabilities
        return found

    def _forget_taken(self) -> None:
        """Or a long exchange would gather a pipe and a dead cleaner for each attachment."""
        for segment in [each for each in self._attached if not each.is_kept and not each.path.exists()]:
            segment.free()
            self._attached.remove(segment)

    def _take(self, wanted: Wanted, deadline: float) -> Handover | None:
        """Hands over one message. The mailbox stays locked, against a second reader, until that ends."""
        passed = 0
        while True:
            handover = self._mail.take(self._team, self._name, wait_s=deadline - time.monotonic(), after=passed)
            for message in handover.messages:
                if (fields := parse(message.text)) is not None and wanted(message, fields):
                    handover.messages = [message]
                    return handover
            handover.release()
            if not handover.messages:
                return None
            passed = handover.messages[-1].id

    def _addressed(self, message_id: int) -> Message:
        message = self._mail.message(message_id)
        if (message.team, message.recipient) != (self._team, self._name):
            raise Invalid(f"message {message_id} is not for {self._team}/{self._name}; check its number, and --as")
        if message.state == "held":
            raise Invalid(f"message {message_id} is held by the hop budget; only the owner can release it")
        if parse(message.text) is None:
            raise Invalid(f"message {message_id} is no hand-off; answer it with `gateway msg send`")
        return message

    def _check(self, message: Message) -> Handoff:
        envelope = None
        try:
            envelope = decode(message.text)
            if envelope.kind == "hello":
                self._answer(message, kind="welcome", id=envelope.id, capabilities=self._capabilities)
            if envelope.kind == "request" and envelope.action and self._capabilities:
                action = resolve(self._capabilities, envelope.action, self._name)
                envelope = envelope.model_copy(update={"action": action})
            scope = self._scope(message)
            mapped = {name: segments.attach(scope, each) for name, each in envelope.attachments.items()}
        except Refusal as refusal:
            self._refuse(message, refusal)
            if envelope:
                self._release(message, envelope)
            told = f"refused message {message.id} from {message.sender} ({refusal.code}): {refusal}"
            raise Refusal(refusal.code, told) from None
        return Handoff(message, envelope, mapped)

    def _refuse(self, message: Message, refusal: Refusal) -> None:
        fields = parse(message.text) or {}
        if fields.get("kind") != "error":  # or two members would refuse each other for ever
            given = fields.get("id")
            correlation = given if isinstance(given, str) and _USABLE_ID.fullmatch(given) else "unknown"
            error = {"code": refusal.code, "message": str(refusal)[:MAX_ERROR_CHARS]}
            self._answer(message, kind="error", id=correlation, error=error)

    def _answer(self, message: Message, **fields: Any) -> None:
        # A sender that has left, or whose chain is stopped, must not block the rest of this mailbox.
        with suppress(NotFound, Conflict):
            self.send(message.sender, reply_to=message.id, **fields)

    def _release(self, message: Message, envelope: Envelope) -> None:
        for descriptor in envelope.attachments.values():
            segments.release(self._scope(message), descriptor)

    def _scope(self, message: Message) -> str:
        return segments.scope_of(self._mail.database.path, message.team, message.sender, message.recipient)
