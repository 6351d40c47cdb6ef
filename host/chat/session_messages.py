"""The messages about live sessions. Their texts go to the owner's private chat, and nowhere else."""

from collections.abc import Sequence
from dataclasses import dataclass

from host.base.escaping import with_quote_bars
from host.carry_on.service import CarryOns
from host.chat import carry_offers, copied_texts, people, session_news, session_wording
from host.chat.channel import Button
from host.chat.outbox import Outbox
from host.chat.subjects import Subject
from host.desk.sessions import texts
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.replies.desk import SessionTexts
from host.store.sql import Tx

# So many sessions get a message of their own at one time, and a digest lists the rest.
MAX_OWN_MESSAGES = 5
MAX_OWN_MESSAGES_IF_RATIONED = 3
MAX_DIGEST_ENTRIES = 30
MAX_SHORT_CHARS = 2000


@dataclass(frozen=True)
class SessionMessages:
    outbox: Outbox
    carry_ons: CarryOns

    def tell(self, tx: Tx, channel: str, sessions: Sequence[Session], *, awaited: bool, unasked: bool) -> None:
        """What waits comes first. A session gets a message of its own if there is something to read or to do."""
        room = MAX_OWN_MESSAGES_IF_RATIONED if self.outbox.abilities[channel].replies_per_message else MAX_OWN_MESSAGES
        rest = []
        for session in sorted(
            sessions, key=lambda each: (each.state is not State.WAITING, each.state is not State.LIMITED)
        ):
            said = texts.of(tx, session)
            if room and (awaited or session.state in (State.WAITING, State.LIMITED) or said["last_message"]):
                self._in_short(tx, channel, session, said, unasked)
                room -= 1
            else:
                rest.append(session)
        if rest:
            self._digest(tx, channel, rest, "Also:" if awaited else "Since you last looked:", unasked)

    def show_in_full(self, tx: Tx, channel: str, session: Session, *, keeps_texts: bool) -> None:
        said = texts.of(tx, session)
        earlier = [turn["text"] for turn in texts.turns(tx, session.id) if turn["role"] == "agent"]
        if said["last_message"]:
            words = with_quote_bars(said["last_message"].strip("\n"))
        elif earlier:
            words = "From an earlier turn:\n" + with_quote_bars(earlier[-1].strip("\n"))
        else:
            words = (
                "No message of it is kept." if keeps_texts else "Sessions' texts are switched off: `sessions.texts`."
            )
        text, subject = session_wording.in_full(session, said, words), Subject.of_session(session)
        message = self.outbox.say(tx, people.owners_chat(tx, channel), text, "session", subjects=[subject.dump()])
        copied_texts.note(tx, message, [session.id])
        session_news.mark_told(tx, channel, session, message)

    def _in_short(self, tx: Tx, channel: str, session: Session, said: SessionTexts, unasked: bool) -> None:
        room = min(MAX_SHORT_CHARS, self.outbox.abilities[channel].max_chars // 2)
        text, is_cut = session_wording.in_short(session, said, room)
        buttons = [Button("Read it all", f"last:{session.id}")] if is_cut else []
        if session.state is State.LIMITED and not session.job:
            options, has_buttons = self.carry_ons.options(tx, session, tx.now), self.outbox.abilities[channel].buttons
            offer = carry_offers.for_a_limit(session, options, tx.now, has_buttons=has_buttons)
            text, buttons = "\n".join([text, *offer.lines]), [*buttons, *offer.buttons]
        to, subjects = people.owners_chat(tx, channel), [Subject.of_session(session).dump()]
        message = self.outbox.say(tx, to, text, "session", unasked=unasked, buttons=buttons, subjects=subjects)
        copied_texts.note(tx, message, [session.id])
        session_news.mark_told(tx, channel, session, message)

    def _digest(self, tx: Tx, channel: str, sessions: Sequence[Session], heading: str, unasked: bool) -> None:
        listed = sessions[:MAX_DIGEST_ENTRIES]
        named = [Subject.of_session(each, session_wording.listed(each, texts.of(tx, each))) for each in listed]
        rest = [f"and {len(sessions) - len(listed)} more; send /status"] if len(sessions) > len(listed) else []
        text = "\n".join([heading, *(subject.line for subject in named), *rest])
        to, subjects = people.owners_chat(tx, channel), [subject.dump() for subject in named]
        message = self.outbox.say(tx, to, text, "digest", unasked=unasked, subjects=subjects)
        copied_texts.note(tx, message, [session.id for session in listed])
        for session in sessions:
            session_news.mark_told(tx, channel, session, message)
