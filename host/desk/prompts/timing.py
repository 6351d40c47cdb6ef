"""Whether a prompt or an interrupt may be sent now, as far as the records tell. No I/O and no clock."""

from host.desk.prompts.records import Prompt
from host.desk.prompts.senders import Delivery
from host.desk.sessions.records import Session
from host.desk.sessions.states import TURN_OVER, State

MAX_WAIT_H = 24
# Any later, an interrupt might stop another turn than the one that its sender saw.
INTERRUPT_WITHIN_S = 30
# How long a delivered prompt counts as a running turn without a report of one.
TURN_REPORTED_WITHIN_S = 15
ENDED = Delivery("failed", "The session ended, or began a new conversation, before this was sent.")
NO_TURN = Delivery("failed", "No turn is running, so there is nothing to stop.")
BEHIND_TURN = Delivery("queued", "It is queued behind the turn that is running.")
BEHIND_DIALOG = Delivery("queued", "It is queued until the dialog in the session's terminal is answered.")


def is_at_rest(session: Session) -> bool:
    """Its turn is over, though a command that it started may still run."""
    return session.state in TURN_OVER or session.ended_on_question or session.background


def too_late(session: Session | None, prompt: Prompt, now: float) -> Delivery | None:
    if not session or session.state is State.OFFLINE:
        return ENDED
    if prompt.kind == "interrupt" and now - prompt.created_at > INTERRUPT_WITHIN_S:
        return Delivery("failed", f"It could not be sent within {INTERRUPT_WITHIN_S} s, so nothing was stopped.")
    if now - prompt.created_at > MAX_WAIT_H * 3600:
        return Delivery("failed", f"It waited for {MAX_WAIT_H} hours and was not sent; send it again if it still fits.")
    if prompt.kind == "prompt" and not prompt.text:
        return Delivery("failed", "It comes from a backup, which keeps no prompt's text; send it again if it fits.")
    return None


def hindrance(session: Session, prompt: Prompt, ask: str | None, last: Prompt | None, now: float) -> Delivery | None:
    """`ask` is the session's oldest open one, and `last` what it was last sent."""
    is_turn_unreported = bool(
        last
        and last.kind == "prompt"
        and last.sent_at
        and session.since < last.sent_at
        and now - last.sent_at < TURN_REPORTED_WITHIN_S
    )
    # Without a report, its state is a guess from its processes.
    is_known = session.reported_at is not None
    if prompt.kind == "interrupt":
        return NO_TURN if is_known and is_at_rest(session) and not is_turn_unreported else None
    if ask:
        return Delivery("queued", f"It is queued, since the session waits for your answer to ask {ask}.")
    if is_turn_unreported:
        return BEHIND_TURN
    if not is_known or is_at_rest(session):
        return None
    return {State.WORKING: BEHIND_TURN, State.WAITING: BEHIND_DIALOG}.get(session.state)


def behind(earlier: int) -> Delivery:
    prompts = "an earlier prompt" if earlier == 1 else f"{earlier} earlier prompts"
    return Delivery("queued", f"It is queued behind {prompts}; each gets a turn of its own.")
