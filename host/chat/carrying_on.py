"""/carry and its buttons. What comes of them is told in the owner's private chat, since it is a session's work."""

import json
from dataclasses import dataclass
from typing import Any

from host.base.errors import Conflict, Forbidden, Invalid
from host.carry_on import records
from host.carry_on.records import CarryOn
from host.carry_on.service import CarryOnRequest, CarryOns
from host.carry_on.writers import SecondWriter, objection
from host.chat import carry_offers, conversations, copied_texts, outbox, people, session_wording
from host.chat.carry_offers import VERB, Choice
from host.chat.channel import Button
from host.chat.live_sessions import LiveSessions
from host.chat.outbox import Outbox
from host.chat.subjects import Subject
from host.chat.turn import ChatTurn
from host.desk.sessions import records as sessions
from host.desk.sessions.records import Session
from host.jobs.service import Submitter
from host.store.catalogue import CARRY_ON_CHANGED
from host.store.sql import Reader, Tx

KEYWORDS = ("wait", "force", "cancel")
FORMS = "write it as /carry SLOT, and after that an agent's name, wait or cancel"
SEE_STATUS = "see /status, and then /carry SLOT"


@dataclass(frozen=True)
class CarryingOn:
    carry_ons: CarryOns
    live: LiveSessions
    outbox: Outbox

    def command(self, turn: ChatTurn, rest: str) -> None:
        named = self.live.named(turn, VERB, rest)
        session = named.session
        # One who knows the command may write --wait, of which a phone makes a dash.
        words = {word: word.lower().lstrip("-–—") for word in named.rest.split()}
        flags = {plain for plain in words.values() if plain in KEYWORDS}
        agents = [self._agent(word) for word, plain in words.items() if plain not in KEYWORDS]
        if len(agents) + len(flags - {"force"}) > 1:
            raise Invalid(FORMS)
        if named.doubt:
            again = " ".join([f"/{VERB}", *words])
            _say(turn, session, f"Not done: {named.doubt}. If you mean that one, send {again} in reply to this.")
        elif "cancel" in flags:
            self._call_off(turn, session)
        elif session.since > turn.written_by:
            raise Conflict(f"that came late, and the session has moved on since you wrote it; {SEE_STATUS}")
        else:
            self._start(turn, session, Choice(session.id, next(iter(agents), None), "wait" in flags, "force" in flags))

    def press(self, turn: ChatTurn, data: str) -> str:
        """A message's buttons count once, and only while its session stands as it did then."""
        if not turn.is_owner:
            raise Forbidden("only the owner carries a session's work on")
        choice = Choice.from_button(data)
        shown = "SELECT * FROM chat_outbox WHERE channel = ? AND chat = ? AND sent_as = ? AND kind != 'edit'"
        part = turn.tx.one(shown, *turn.where[:2], turn.message.reply_to)
        if not part or choice.data not in [button.data for button in _buttons(part)]:
            raise Conflict(f"that button has been used, or is too old; {SEE_STATUS}")
        if not (session := sessions.find(turn.tx, choice.session_id)) or session.since > part["created_at"]:
            raise Conflict(f"that session has moved on since; {SEE_STATUS}")
        if choice.force and (other := self._objection(turn.tx, session)) and other not in part["text"]:
            choice = choice._replace(force=False)  # it overrules only the writer who was named
        if not (carry_on := self._start(turn, session, choice)):
            return "Not done: somebody else is at work there."
        _take_buttons(turn.tx, part)
        return "It waits for its reset." if carry_on.kind == "resume" else "Its work is carried on."

    async def tell_of_waits(self) -> None:
        """A job's end is told as any job's is."""
        store = self.carry_ons.store
        while not store.closing:
            last_event = store.last_event
            if self._untold(store):
                await store.write(self._tell)
            await store.wait_past(last_event, types=(CARRY_ON_CHANGED,))

    def _agent(self, word: str) -> str:
        """A phone begins a word with a capital."""
        return word if word in self.carry_ons.jobs.agents else word.lower()

    def _objection(self, reader: Reader, session: Session) -> str | None:
        return objection(reader, session, self.live.prompts.sessions.host)

    def _start(self, turn: ChatTurn, session: Session, choice: Choice) -> CarryOn | None:
        request = CarryOnRequest(agent=choice.agent, wait=choice.wait, force=choice.force)
        try:
            carry_on = self.carry_ons.add(turn.tx, session.id, request, Submitter(turn.person.handle, turn.channel))
        except SecondWriter:
            overrule = {"Carry on all the same": choice._replace(force=True)}
            offer = carry_offers.offer(session, overrule, has_buttons=self.outbox.abilities[turn.channel].buttons)
            why = f"Not done: {self._objection(turn.tx, session)}, and two writers can undo each other's work."
            _say(turn, session, "\n".join([why, *offer.lines]), offer.buttons)
            return None
        told = f"{session_wording.name(session)}: {carry_on.note}"
        if carry_on.job:
            conversations.attach(turn, carry_on.job, people.owners_chat(turn.tx, turn.channel))
            turn.say_in_private(told + " Its result comes here." * (not carry_on.closed_at), job=carry_on.job)
        else:
            turn.tx.run("REPLACE INTO chat_carry_ons VALUES (?, ?, ?)", carry_on.id, turn.channel, carry_on.note)
            _say(turn, session, f"{told}\nTo call that off: {Choice(session.id).command(session)} cancel")
        return carry_on

    def _call_off(self, turn: ChatTurn, session: Session) -> None:
        if not (carry_on := records.open_of(turn.tx, session.id)):
            raise Conflict(f"nothing is being carried on for {session_wording.name(session)}")
        carry_on = self.carry_ons.call_off(turn.tx, carry_on.id, turn.person.handle)
        turn.tx.run("DELETE FROM chat_carry_ons WHERE carry_on = ? AND channel = ?", carry_on.id, turn.channel)
        _say(turn, session, carry_on.note if carry_on.closed_at else f"Job {carry_on.job} is being stopped.")

    def _untold(self, reader: Reader) -> list[tuple[str, CarryOn]]:
        """That one is `running` lasts a moment, and its end says it better."""
        rows = reader.tuples(
            "SELECT channel, id FROM chat_carry_ons JOIN carry_ons ON id = carry_on"
            " WHERE closed_at NOTNULL OR state = 'waiting' AND note != told"
        )
        return [(channel, records.by_id(reader, each)) for channel, each in rows if channel in self.outbox.abilities]

    def _tell(self, tx: Tx) -> None:
        for channel, carry_on in self._untold(tx):
            session = sessions.find(tx, carry_on.session_id)
            text = f"{session_wording.name(session) if session else carry_on.agent}: {carry_on.note}"
            subjects = [Subject.of_session(session).dump()] if session else []
            self.outbox.say(tx, people.owners_chat(tx, channel), text, "session", subjects=subjects)
            tx.run("DELETE FROM chat_carry_ons WHERE carry_on = ? AND channel = ?", carry_on.id, channel)
            if not carry_on.closed_at:
                tx.run("INSERT INTO chat_carry_ons VALUES (?, ?, ?)", carry_on.id, channel, carry_on.note)


def _say(turn: ChatTurn, session: Session, text: str, buttons: list[Button] | None = None) -> None:
    turn.say_in_private(text, buttons=buttons or (), subjects=[Subject.of_session(session).dump()])


def _buttons(part: dict[str, Any]) -> list[Button]:
    return [Button(**button) for button in json.loads(part["buttons"])]


def _take_buttons(tx: Tx, part: dict[str, Any]) -> None:
    kept = [button for button in _buttons(part) if not button.data.startswith(f"{VERB}:")]
    tx.run("UPDATE chat_outbox SET buttons = ? WHERE number = ?", json.dumps([*map(vars, kept)]), part["number"])
    copied_texts.note_as(tx, outbox.edit(tx, part, part["text"], kept), part["message"])
