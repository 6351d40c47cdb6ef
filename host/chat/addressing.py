"""Decides whom a person's words are for. Where that cannot be told, it keeps them, asks, and starts nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from host.base.errors import Invalid, NotFound
from host.base.escaping import brief
from host.chat import (
    ask_messages,
    ask_wording,
    copied_texts,
    in_view,
    live_sessions,
    loose_words,
    session_wording,
    subjects,
    unclear_messages,
    wording,
)
from host.chat.ask_answers import AskAnswers, check_answerer, current_question
from host.chat.channel import Button
from host.chat.conversations import Conversations
from host.chat.live_sessions import LiveSessions
from host.chat.subjects import Subject
from host.chat.turn import ChatTurn
from host.desk.asks import records as asks
from host.desk.asks.records import Ask, AskState
from host.desk.sessions import records as session_records
from host.desk.sessions import texts
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.jobs import queries
from host.jobs import records as jobs
from host.jobs.states import JobState

MAX_OFFERED_ASKS = 5
MAX_BUTTONS = 12
MAX_LABEL_CHARS = 60
UNKNOWN_QUOTE = "I cannot tell what the quoted message is about"
WHAT_FOR = "What are your words for? They are kept until you pick one:"
EFFECTS_ON_ASKS = {
    "question": "the answer to",
    "permission": "deny, with them as the reason:",
    "plan": "send back, with them as comments:",
}
FORWARD_QUESTION = (
    "What should be done with that forwarded message? Say so next, reply to this, or send /cancel. Nothing has started."
)


@dataclass(frozen=True)
class Addressing:
    conversations: Conversations
    asking: AskAnswers
    live: LiveSessions

    def take(self, turn: ChatTurn, text: str) -> None:
        """Text that is no command."""
        if not turn.message.spoken and unclear_messages.find(turn, text):
            self.pick(turn, text)
            return
        found = subjects.candidates(turn)
        if len(found) > 1:
            self.question(turn, text, "that message is about several things", _with_asks(turn, found))
        elif not found:
            self.question(turn, text, UNKNOWN_QUOTE)
        elif found[0].ask:
            self._to_ask(turn, text, found[0])
        elif found[0].session and not found[0].job:
            self._to_session(turn, text, found[0])
        elif not subjects.quotes(turn) and (ask := in_view.question(turn)) and in_view.fits(turn, ask, text):
            self.asking.answer_or_deny(turn, ask, text, current_question(turn, ask))
        elif not subjects.quotes(turn) and (ask := _ask_in_mind(turn, text)):
            advice = f"{self.asking.advice(turn, ask)}\nThe ask: {ask_wording.gist(ask)} ({ask_wording.asker(ask)})"
            self.question(turn, text, advice, about=ask)
        elif why := self._why_unclear(turn, text, found[0]):
            self.question(turn, text, why, found if subjects.quotes(turn) else ())
        else:
            self._deliver(turn, text, found[0])

    def take_repeat(self, turn: ChatTurn, text: str) -> None:
        """The same number is as likely for two questions in turn as it is to have been delivered twice."""
        ask = in_view.question(turn)
        if ask and (question := current_question(turn, ask)) and not subjects.quotes(turn):
            code = ask_wording.question_code(ask, ask_messages.code_for(turn.tx, turn.channel, ask), question)
            again = f"If it is also for question {question + 1}, send /answer {code} {text}"
            turn.say(f"The same text within a few seconds counts once, as the service may repeat it. {again}")

    def say(self, turn: ChatTurn, rest: str) -> None:
        named = self.live.named(turn, "say", rest)
        if not named.rest:
            raise Invalid("write it as /say SLOT TEXT")
        quoted = subjects.only(turn) or Subject()
        subject = replace(Subject.of_session(named.session), quotation=quoted.quotation, piece=quoted.piece)
        if named.doubt:
            self.question(turn, named.rest, named.doubt, [subject])
        else:
            self._deliver(turn, named.rest, subject)

    def take_incomplete(self, turn: ChatTurn, text: str, why: str) -> None:
        """Words that came with something unreadable, or look like a command. Only their sender knows if they stand."""
        self.question(turn, text, why, subjects.candidates(turn))

    def take_forwarded(self, turn: ChatTurn) -> None:
        words = turn.message.quoted.strip()
        unclear_messages.keep(turn, words)
        lacking = f"It came with {turn.message.unread}, which no agent would get. " if turn.message.unread else ""
        turn.say(lacking + FORWARD_QUESTION, subjects=[Subject(quotation=words).dump()])

    def subject_of_command(self, turn: ChatTurn) -> Subject:
        """For one that starts a job, which then runs where the quoted message's subject does."""
        if not (subject := subjects.only(turn)):
            raise Invalid(f"{UNKNOWN_QUOTE}, and so not the folder; send the command again without the quote")
        if subject.ask:
            subject = _place_of(asks.by_id(turn.tx, subject.ask))
        elif subject.job:
            job = self.conversations.find(turn, subject.job)
            subject = Subject(host=job.host, folder=job.cwd, quotation=subject.piece or subject.quotation)
        elif subject.session:
            subject = _place_of_session(turn, subject)
        if subject.host and not subject.folder:
            raise Invalid("the folder of what you quote is not known; send the command again without the quote")
        return subjects.with_quotations(subject, unclear_messages.take_forwarded(turn))

    def pick(self, turn: ChatTurn, code: str) -> None:
        if not (words := unclear_messages.find(turn, code)):
            raise NotFound("no words wait under that code: they were sent already, or are over a day old")
        unclear_messages.drop(turn, words)
        turn = replace(turn, message=replace(turn.message, spoken=words.spoken))
        if words.subject.ask:
            self.asking.answer_or_deny(turn, asks.by_id(turn.tx, words.subject.ask), words.text, words.subject.question)
        else:
            self._deliver(turn, words.text, words.subject)

    def question(
        self, turn: ChatTurn, text: str, why: str, among: Sequence[Subject] = (), about: Ask | None = None
    ) -> None:
        """Offer those of `among` that words can reach, or else all that they are likely to be for."""
        choices = [each for each in among if self._can_reach(turn, each)] or self._likely(turn, about)
        codes = unclear_messages.offer(turn, text, choices)
        effects = {code: self._effect(turn, choice) for code, choice in zip(codes, choices, strict=True)}
        lines = [f"/to {code} - {effect}" for code, effect in effects.items()]
        asked = "\n".join([f"Not done: {why}", WHAT_FOR, *lines, "/cancel - drop them"])
        # A reply of /deny then needs no code. Not so for a question, which any reply to this would answer.
        is_decidable = about and about.kind != "question" and about.state is AskState.OPEN
        buttons = [
            Button(brief(f"{code}: {effect}", MAX_LABEL_CHARS), f"to:{code}", row)
            for row, (code, effect) in enumerate(list(effects.items())[:MAX_BUTTONS])
        ]
        message = turn.say(asked, buttons=buttons, ask=about.id if about and is_decidable else None)
        titled = [choice.session for choice in choices if choice.session and turn.is_owners_chat]
        copied_texts.note(turn.tx, message, titled, with_messages=False)

    def _to_ask(self, turn: ChatTurn, text: str, subject: Subject) -> None:
        """A reply answers a question and comments on a plan. For a permission, no wording is guessed at."""
        check_answerer(turn)
        ask = asks.by_id(turn.tx, subject.ask or "")
        if ask.state is not AskState.OPEN:
            asker = session_records.find(turn.tx, ask.session_id)
            among = [Subject.of_session(asker)] if asker else []
            among += [] if asker and asker.job else [_place_of(ask)]
            self.question(turn, text, self.asking.advice(turn, ask), among)
        elif ask.kind == "question" or (ask.kind == "plan" and not loose_words.is_contentless(text)):
            self.asking.answer_or_deny(turn, ask, text, subject.question)
        else:
            self.question(turn, text, self.asking.advice(turn, ask), [Subject(ask=ask.id)], ask)

    def _to_session(self, turn: ChatTurn, text: str, subject: Subject) -> None:
        """A prompt waits behind a dialog, so words that were meant for the dialog would arrive out of place."""
        session = session_records.find(turn.tx, subject.session)
        if not (session and live_sessions.takes_prompts(session)):
            self.question(turn, text, live_sessions.ENDED, [_place_of_session(turn, subject)])
        elif among := _asks_of(turn, session.id):
            self.question(turn, text, "that session has an open ask, which /asks shows", [*among, subject])
        elif session_wording.is_at_a_dialog(session):
            self.question(turn, text, f"that session {session_wording.AT_A_DIALOG}", [subject])
        elif why := _moved_on(session, subject.told_at or turn.written_by, text):
            self.question(turn, text, why, [subject])
        else:
            self._deliver(turn, text, subject)

    def _why_unclear(self, turn: ChatTurn, text: str, subject: Subject) -> str | None:
        if subject.job:
            return None
        is_in_conversation = self.conversations.going_on(turn)
        meant = in_view.newest_sessions(turn) or ([] if is_in_conversation else in_view.asking_sessions(turn))
        if meant and not subjects.quotes(turn):
            return f"that quotes nothing, and may be meant for {session_wording.name(meant[0])}"
        if is_in_conversation:
            return None
        latest = None if subjects.quotes(turn) else _latest_job(turn)
        if queries.state(turn.tx, latest) is JobState.NEEDS_INPUT:
            return f"that may be the answer that job {latest} waits for"
        return "that reads as an answer, and names no work" if loose_words.is_contentless(text) else None

    def _deliver(self, turn: ChatTurn, text: str, subject: Subject) -> None:
        subject = subjects.with_quotations(subject, unclear_messages.take_forwarded(turn))
        if subject.job:
            self.conversations.resume(turn, subject.job, text, subject)
        elif subject.session:
            self.live.say(turn, subject, text)
        elif subject.host:
            self.conversations.start(turn, text, self.conversations.agent_for(turn, subject, text), subject)
        else:
            self.conversations.talk(turn, text, subject)

    def _can_reach(self, turn: ChatTurn, subject: Subject) -> bool:
        if subject.ask:
            is_open = asks.by_id(turn.tx, subject.ask).state is AskState.OPEN
            return is_open and turn.is_owner and not turn.message.spoken
        if subject.job:
            return self.conversations.can_go_on(turn.tx, subject.job)
        if subject.session:
            return turn.is_owner and live_sessions.takes_prompts(session_records.find(turn.tx, subject.session))
        return not subject.host or bool(subject.folder)

    def _likely(self, turn: ChatTurn, about: Ask | None) -> list[Subject]:
        """The open asks, the sessions and the job that were last spoken of here, and the chat's own place."""
        open_asks = [
            Subject(ask=ask.id, question=current_question(turn, ask))
            for ask in ask_messages.unsettled(turn)
            if ask.state is AskState.OPEN
        ]
        latest = _latest_job(turn)
        job = [Subject(job=latest)] if latest and latest != self.conversations.going_on(turn) else []
        own = Subject(quotation=turn.message.quoted.strip())
        sessions = map(Subject.of_session, in_view.likely_sessions(turn, about))
        return [each for each in (*open_asks[:MAX_OFFERED_ASKS], *sessions, *job, own) if self._can_reach(turn, each)]

    def _effect(self, turn: ChatTurn, subject: Subject) -> str:
        if subject.ask:
            ask = asks.by_id(turn.tx, subject.ask)
            return f"{EFFECTS_ON_ASKS[ask.kind]} {ask_wording.gist(ask, subject.question)} ({ask_wording.asker(ask)})"
        if not subject.job and (session := session_records.find(turn.tx, subject.session)):
            name = session_wording.titled(session, texts.of(turn.tx, session) if turn.is_owners_chat else texts.NONE)
            when = ", once its dialog is closed" if session_wording.is_at_a_dialog(session) else ""
            return f"a prompt to {name}{when}"
        if job_id := subject.job or (not subject.host and self.conversations.going_on(turn)):
            job = jobs.by_id(turn.tx, job_id)
            return f"go on with job {job.id} in {wording.folder(job.cwd)}: {wording.job_gist(job)}"
        where = subject.folder or turn.place.cwd
        return f"a new job in {wording.folder(where) if where else 'the agent’s own folder'}"


def _asks_of(turn: ChatTurn, session_id: str) -> list[Subject]:
    open_asks = asks.open_asks(turn.tx, session_id)[:MAX_OFFERED_ASKS]
    return [Subject(ask=ask.id, question=current_question(turn, ask)) for ask in open_asks]


def _with_asks(turn: ChatTurn, found: Sequence[Subject]) -> list[Subject]:
    """Words for a session that has an ask open are most likely meant for that, if this chat has shown it."""
    shown = {ask.id for ask in ask_messages.unsettled(turn)} - {subject.ask for subject in found}
    theirs = [each for subject in found if subject.session for each in _asks_of(turn, subject.session)]
    return [*[each for each in theirs if each.ask in shown][:MAX_OFFERED_ASKS], *found]


def _moved_on(session: Session, known_at: float, text: str) -> str | None:
    """Why words for the session as it was then might be taken for the answer to a question that was not read."""
    if session.since <= known_at:
        return None
    if session.ended_on_question:
        return f"that session has asked something else since, which /last {session.slot} shows"
    if session.state is State.WORKING and loose_words.is_contentless(text):
        return "that reads as an answer, and the session is at work again"
    return None


def _latest_job(turn: ChatTurn) -> str | None:
    return turn.tx.text(
        "SELECT job FROM chat_outbox JOIN chat_jobs USING (job, channel, chat, topic)"
        " WHERE channel = ? AND chat = ? AND topic = ? AND sender = ? ORDER BY number DESC LIMIT 1",
        *turn.who,
    )


def _ask_in_mind(turn: ChatTurn, text: str) -> Ask | None:
    """No list of words tells "go ahead and push" from a new task, so beside an ask any text may be meant for it."""
    shown = ask_messages.unsettled(turn)
    # The owner is unlikely to answer again what they have settled through another door.
    closed = [ask for ask in shown if ask.state is not AskState.OPEN and not ask.who]
    just_closed = ask_messages.first_time_asked_about(turn, [*ask_messages.just_denied(turn), *closed])
    if shown and shown[0].state is AskState.OPEN:
        return shown[0]
    if in_view.newest_sessions(turn):
        return None  # the chat has moved on from those that are closed
    return just_closed or (shown[0] if shown and loose_words.is_contentless(text) else None)


def _place_of_session(turn: ChatTurn, subject: Subject) -> Subject:
    """For a job, which others may read, and which so gets none of the session's texts."""
    if not (session := session_records.find(turn.tx, subject.session)):
        return Subject(host=subject.host, agent=subject.agent, folder=subject.folder, quotation=subject.quotation)
    place = Subject(host=session.host, agent=session.agent, folder=session.cwd, quotation=subject.quotation)
    return subjects.with_quotations(place, [session_wording.standing(session)])


def _place_of(ask: Ask) -> Subject:
    quotation = f"{ask.agent} asked: {ask.summary}"
    return Subject(host=ask.host, agent=ask.agent, folder=ask.folder, quotation=quotation)
