"""What the owner does to a live session from chat: prompts it, stops its turn, and reads its last message."""

from dataclasses import dataclass

from host.base.errors import Conflict, Forbidden, Invalid, NotFound
from host.base.escaping import brief
from host.base.limits import MAX_PROMPT_CHARS
from host.chat import conversations, inbox, prompt_outcomes, session_wording, subjects
from host.chat.codes import as_typed
from host.chat.parsing import first_word
from host.chat.session_messages import SessionMessages
from host.chat.subjects import Subject
from host.chat.turn import ChatTurn
from host.desk.ask_service import Answerer
from host.desk.prompts import records as prompts
from host.desk.prompts.service import PromptRequest, Prompts
from host.desk.sessions import records
from host.desk.sessions.records import Session
from host.desk.sessions.states import State

PRESSES = ("last", "unsay")
ENDED = "that session has ended, and its slot's next holder gets nothing that was meant for it"
# Who held a slot when this chat last named it before some time, in an ask or in a message about its session.
LAST_HOLDER = """
    WITH sent AS (
        SELECT * FROM chat_outbox WHERE channel = ? AND chat = ? AND state = 'delivered' AND closed_at <= ?
    )
    SELECT session FROM (
        SELECT number, json_extract(value, '$.session') AS session, json_extract(value, '$.slot') AS slot
        FROM sent, json_each(subjects)
        UNION ALL SELECT number, session_id, slot FROM sent JOIN asks ON id = ask
    ) WHERE slot = ? ORDER BY number DESC LIMIT 1
"""


def takes_prompts(session: Session | None) -> bool:
    return bool(session and session.state is not State.OFFLINE and not session.job)


@dataclass(frozen=True)
class NamedSession:
    session: Session
    rest: str  # the command's words after the slot
    doubt: str = ""  # why another session may have been meant


@dataclass(frozen=True)
class LiveSessions:
    prompts: Prompts
    messages: SessionMessages

    def say(self, turn: ChatTurn, subject: Subject, text: str) -> None:
        """The chat hears of it once it is known how the prompt stands."""
        _check_owner(turn)
        if not (session := records.find(turn.tx, subject.session)) or session.state is State.OFFLINE:
            raise Conflict(ENDED)
        words = conversations.as_prompt(turn, text, subject.quotation or subject.piece)
        if len(words) > MAX_PROMPT_CHARS:
            raise Invalid(f"a prompt has up to {MAX_PROMPT_CHARS:,} characters; put the bulk in a file, and name that")
        prompt = self.prompts.add(turn.tx, session.id, PromptRequest(text=words), Answerer("owner", turn.channel))
        prompt_outcomes.follow(turn, prompt)
        inbox.note_session(turn.tx, turn.channel, turn.message, session.id)

    def interrupt(self, turn: ChatTurn, rest: str) -> None:
        named = self._alone(turn, "interrupt", rest)
        if named.doubt:
            about = [Subject.of_session(named.session).dump()]
            turn.say(f"Not done: {named.doubt}. To stop that one, send /interrupt in reply to this.", subjects=about)
        elif named.session.job:
            raise Conflict(f"that is job {named.session.job}; stop it with /cancel {named.session.job}")
        elif named.session.since > turn.written_by:
            raise Conflict("that came late, and the session has moved on since you wrote it; see /status")
        else:
            prompt = self.prompts.add(turn.tx, named.session.id, None, Answerer("owner", turn.channel))
            prompt_outcomes.follow(turn, prompt)

    def unsay(self, turn: ChatTurn, rest: str) -> None:
        session = self._alone(turn, "unsay", rest).session
        queued = [each for each in prompts.on_their_way(turn.tx, session.id) if each.state == "queued"]
        if not queued:
            raise Conflict(f"no prompt waits for {session_wording.name(session)}; /interrupt stops a turn that began")
        prompt = self.prompts.take_back(turn.tx, queued[-1].id)
        if prompt_outcomes.is_told_by_an_edit(turn, prompt):
            turn.say(session_wording.prompt_outcome(prompt, session, with_time=True))
        prompt_outcomes.follow(turn, prompt)

    def last(self, turn: ChatTurn, rest: str) -> None:
        self._show(turn, self._alone(turn, "last", rest).session)

    def press(self, turn: ChatTurn, verb: str, whose: str) -> str:
        """Return what to tell the person."""
        _check_owner(turn)
        if verb == "unsay":
            return self.prompts.take_back(turn.tx, whose).note
        if not (session := records.find(turn.tx, whose)):
            raise NotFound("that session is long over")
        self._show(turn, session)
        return "It is on its way."

    def named(self, turn: ChatTurn, command: str, rest: str) -> NamedSession:
        """By the message that a command quotes, or else by its slot or its id."""
        _check_owner(turn)
        word, text = first_word(rest)
        word = as_typed(word).lower().rstrip(",:;。")
        if quoted := _quoted_session(turn):
            if word.isdecimal() and word != str(quoted.slot):
                raise Invalid(
                    f"the quoted message is not about slot {brief(word, 10)}; leave out the slot or the quote"
                )
            return NamedSession(quoted, text if word.isdecimal() else rest)
        # The start of an id could be the first word of a prompt whose slot was forgotten.
        if session := records.find(turn.tx, word):
            return NamedSession(session, text)
        if not (word.isascii() and word.isdecimal() and len(word) < 10):
            usage = f"/{command} SLOT{' TEXT' if command == 'say' else ''}"
            raise Invalid(f"write it as {usage}, or send it in reply to a session's message; /status lists the slots")
        for session in records.select(turn.tx, "slot = ?", int(word)):
            is_new = turn.tx.text(LAST_HOLDER, *turn.where[:2], turn.written_by, session.slot) not in (None, session.id)
            doubt = f"slot {word} has changed hands since this chat last named it, to {session_wording.name(session)}"
            return NamedSession(session, text, doubt if is_new else "")
        raise NotFound(f"no session holds slot {word}; /status lists them")

    def _alone(self, turn: ChatTurn, command: str, rest: str) -> NamedSession:
        named = self.named(turn, command, rest)
        if named.rest:
            raise Invalid(f"/{command} takes only a slot; /say gives a session words")
        return named

    def _show(self, turn: ChatTurn, session: Session) -> None:
        if session.job:
            raise Conflict(f"that is job {session.job}; /jobs {session.job} shows its result")
        self.messages.show_in_full(turn.tx, turn.channel, session, keeps_texts=self.prompts.sessions.settings.texts)
        if not turn.message.private:
            turn.say("It is in your private chat.")


def _quoted_session(turn: ChatTurn) -> Session | None:
    subject = subjects.only(turn) or Subject()
    asker = turn.tx.text("SELECT session_id FROM asks WHERE id = ?", subject.ask)
    return records.find(turn.tx, subject.session or asker)


def _check_owner(turn: ChatTurn) -> None:
    if not turn.is_owner:
        raise Forbidden("only the owner reads, prompts and interrupts sessions")
