"""The ways to carry a session's work on, as buttons and as commands."""

from typing import NamedTuple, Self

from host.base.escaping import brief
from host.base.times import clock_time
from host.chat.channel import MAX_BUTTON_BYTES, Button
from host.desk.sessions.records import Session
from host.replies.carry_on import CarryOnOptions

VERB = "carry"
MAX_AGENTS = 2


class Choice(NamedTuple):
    session_id: str
    agent: str | None = None
    wait: bool = False
    force: bool = False

    @classmethod
    def from_button(cls, data: str) -> Self:
        """`data` is without the verb."""
        session_id, flags, agent, *_ = [*data.split(":", 2), "", ""]
        return cls(session_id, agent or None, "w" in flags, "f" in flags)

    @property
    def data(self) -> str:
        return f"{VERB}:{self.session_id}:{'w' * self.wait}{'f' * self.force}:{self.agent or ''}"

    def command(self, session: Session) -> str:
        which = session.id if session.slot is None else str(session.slot)
        return " ".join(filter(None, (f"/{VERB}", which, self.agent, "wait" * self.wait, "force" * self.force)))


class Offer(NamedTuple):
    """What goes under a message."""

    lines: list[str]
    buttons: list[Button]


def offer(session: Session, choices: dict[str, Choice], *, has_buttons: bool) -> Offer:
    """In words wherever no button can stand for it."""
    made = Offer([], [])
    for row, (label, choice) in enumerate(choices.items(), 1):
        if has_buttons and len(choice.data.encode()) <= MAX_BUTTON_BYTES:
            made.buttons.append(Button(label, choice.data, row))
        else:
            made.lines.append(f"{label}: {choice.command(session)}")
    return made


def for_a_limit(session: Session, options: CarryOnOptions, now: float, *, has_buttons: bool) -> Offer:
    if options["current"]:  # which its detail tells of
        return Offer([], [])
    agents = [] if options["needs_task"] else options["agents"][:MAX_AGENTS]
    choices = {f"Carry on with {brief(agent, 60)}": Choice(session.id, agent) for agent in agents}
    if options["can_resume"] and (at := options["resumes_at"]):
        choices[f"Go on at {clock_time(at, now)}"] = Choice(session.id, wait=True)
    return offer(session, choices, has_buttons=has_buttons)
