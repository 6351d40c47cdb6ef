"""A way into a live session. `gateway/agents` supplies those of each CLI."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Protocol

from host.desk.prompts.records import Prompt
from host.desk.sessions.records import Session


@dataclass(frozen=True)
class Delivery:
    """How a prompt stands, with a sentence for the owner. `queued` means that nothing of it has been sent."""

    state: Literal["queued", "delivered", "failed"]
    note: str


class Sender(Protocol):
    """A prompt is not sent while its session's state shows a turn or a dialog, nor an interrupt while it shows none.

    That state may lag, so a sender looks for itself too. A note is public: it never quotes the prompt or the agent.
    """

    async def reaches(self, session: Session, prompt: Prompt) -> bool:
        """Whether this is a way into that session for that kind, now or later. The first that is, is used."""

    async def obstacle(self, session: Session, prompt: Prompt) -> Delivery | None:
        """Why it must wait, or cannot be sent. This changes nothing."""

    async def send(self, session: Session, prompt: Prompt) -> Delivery:
        """Called once the prompt is stored as `sending`, and again only if it answers `queued`."""


async def first_that_reaches(senders: Iterable[Sender], session: Session, prompt: Prompt) -> Sender | None:
    for sender in senders:
        if await sender.reaches(session, prompt):
            return sender
    return None


def no_way_in(session: Session, prompt: Prompt) -> Delivery:
    what = "give a prompt to" if prompt.kind == "prompt" else "stop"
    fix = "use its terminal" if session.reported_at else "run `gateway setup`, and start it again"
    return Delivery("failed", f"Andon has no way to {what} this session of {session.agent}; {fix}.")
