"""/status and /asks: how the desk stands, and all that waits for the owner."""

from collections.abc import Callable
from dataclasses import dataclass

from host.base.escaping import brief
from host.chat import copied_texts, owner_presence, session_wording
from host.chat.ask_messages import AskMessages
from host.chat.reports import ReadAllowances, quota_lines
from host.chat.session_messages import SessionMessages
from host.chat.settings import ChatSettings
from host.chat.subjects import Subject
from host.chat.turn import ChatTurn
from host.desk.asks.records import Ask, open_asks
from host.desk.sessions import texts
from host.desk.sessions.records import Session
from host.desk.sessions.stale_overlay import StaleOverlay
from host.desk.sessions.states import State
from host.store import switches
from host.store.sql import PageRequest
from host.watchdog import records as incidents

MAX_LISTED = 10
MAX_SESSIONS = 50
SWITCH_NOTES = {"do_not_disturb": "Do not disturb is on.", "dispatch_paused": "Jobs are paused."}
NOT_KNOWN_AWAY = "You do not count as away, so turns that end are not sent here. Send /away to get them."


@dataclass(frozen=True)
class DeskStatus:
    settings: Callable[[], ChatSettings]
    stale_overlay: StaleOverlay
    ask_messages: AskMessages
    session_messages: SessionMessages
    allowances: ReadAllowances

    def show(self, turn: ChatTurn, _: str) -> None:
        tx, slotted = turn.tx, self.stale_overlay.slotted(turn.tx)
        listed, named = slotted[:MAX_SESSIONS], []
        for session in listed:
            said = texts.of(tx, session) if turn.is_owners_chat else texts.NONE
            line = session_wording.listed(session, said, session_wording.age(tx.now - session.since))
            named.append(Subject.of_session(session, line))
        lines = [subject.line for subject in named] or ["No sessions."]
        if len(slotted) > MAX_SESSIONS:
            lines.append(f"and {len(slotted) - MAX_SESSIONS} more")
        asks, askless = self._waiting(turn)
        if asks:
            lines.append(f"Open asks: {len(asks)}. Send /asks to see them.")
        lines += _what_to_do(askless)
        accounts = self.allowances(tx, tx.now) if turn.is_owners_chat else []
        low = [each for each in accounts if each["is_limited"] or any(quota["is_low"] for quota in each["quotas"])]
        lines += [f"Quota of {line}" for line in quota_lines(low, tx.now)]
        for incident in incidents.page(tx, PageRequest(MAX_LISTED), "open").items:
            lines.append(f"Incident {incident['number']}, {incident['level']}: {brief(incident['summary'])}")
        lines += [SWITCH_NOTES[switch] for switch, active in switches.positions(tx).items() if active]
        owner = owner_presence.locate(tx, tx.now, self.settings().away_after_s)
        if slotted and not owner["sensed"] and owner["state"] != "away":
            lines.append(NOT_KNOWN_AWAY)
        message = turn.say("\n".join(lines), subjects=[subject.dump() for subject in named])
        copied_texts.note(tx, message, [session.id for session in listed if turn.is_owners_chat])

    def show_waiting(self, turn: ChatTurn, _: str) -> None:
        asks, askless = self._waiting(turn)
        for ask in asks[:MAX_LISTED]:
            self.ask_messages.show(turn.tx, turn.channel, ask, unasked=False)
        self.session_messages.tell(turn.tx, turn.channel, askless, awaited=True, unasked=False)
        if not asks and not askless:
            turn.say("No open asks, and no session waits for you.")
        elif asks and (len(asks) > MAX_LISTED or not turn.message.private):
            turn.say(f"Open asks: {len(asks)}. Your private chat has the oldest, up to {MAX_LISTED}.")
        elif not turn.message.private:
            turn.say("What waits is in your private chat.")

    def declare(self, turn: ChatTurn, *, away: bool) -> None:
        owner_presence.declare(turn.tx, away, "owner")
        owner = owner_presence.locate(turn.tx, turn.tx.now, self.settings().away_after_s)
        if owner["sensed"]:
            turn.say(f"That counts only while no sensor is online. You count as {owner['state']}: {owner['evidence']}.")
        elif away:
            turn.say("You are away: asks come here at once, and so does news of your sessions. /here ends that.")
        else:
            turn.say("You are at the desk: only what has waited there for a while comes here.")

    def _waiting(self, turn: ChatTurn) -> tuple[list[Ask], list[Session]]:
        """The open asks, and the sessions that wait without one."""
        # After a spell on a full disk, some that are stored as open are past their time.
        asks = [ask for ask in open_asks(turn.tx) if ask.expires_at > turn.tx.now]
        askers, slotted = {ask.session_id for ask in asks}, self.stale_overlay.slotted(turn.tx)
        return asks, [each for each in slotted if each.state is State.WAITING and each.id not in askers]


def _what_to_do(askless: list[Session]) -> list[str]:
    groups = {
        "Ended on a question: {}. Send /asks to read and answer.": [s for s in askless if s.ended_on_question],
        "At a dialog that only its keyboard answers: {}.": [*filter(session_wording.is_at_a_dialog, askless)],
        "A job that waits for a reply: {}. Send /jobs.": [s for s in askless if s.job],
    }
    return [line.format(", ".join(f"slot {s.slot}" for s in group)) for line, group in groups.items() if group]
