"""What a person has before their eyes in a chat, and so may mean by words that quote nothing."""

import json
from typing import Any

from host.chat import ask_messages, live_sessions, loose_words, session_news
from host.chat.ask_answers import current_question
from host.chat.subjects import Subject
from host.chat.turn import ChatTurn
from host.desk.asks import questions
from host.desk.asks.records import Ask, AskState
from host.desk.sessions import records as session_records
from host.desk.sessions.records import Session
from host.desk.sessions.states import State

MAX_SESSIONS = 5


def question(turn: ChatTurn) -> Ask | None:
    """The ask whose question is the newest thing here, if nothing else could take a bare number.

    One that came in answer to the owner's last choice has their attention, whatever else waits.
    """
    newest, shown = _newest_part(turn), ask_messages.unsettled(turn)
    ask = next((ask for ask in shown if newest and ask.id == newest["ask"] and ask.state is AskState.OPEN), None)
    if not (newest and ask and ask.questions and newest["question"] == current_question(turn, ask)):
        return None
    # One that closed by itself may have done so while the owner typed.
    rivals = [each for each in shown if each is not ask and not each.who and _overlaps(turn, each, ask)]
    return ask if newest["question"] or not (rivals or asking_sessions(turn)) else None


def fits(turn: ChatTurn, ask: Ask, text: str) -> bool:
    """Whether a text is nothing but markers, of the kind that the ask's current question has."""
    markers = questions.markers(ask.asked[current_question(turn, ask) or 0])
    typed = loose_words.markers_in(text)
    return bool(markers and typed) and all(w.isdecimal() if markers[0] == "1" else w in markers for w in typed)


def asking_sessions(turn: ChatTurn) -> list[Session]:
    """Those that ended on a question, as this chat was told."""
    return [session for session in _told(turn) if session.state is State.WAITING and session.ended_on_question]


def newest_sessions(turn: ChatTurn) -> list[Session]:
    """Those that the newest message is about, unless it lists them all."""
    part = _newest_part(turn) if turn.is_owner else None
    if not (part and part["kind"] in ("session", "digest")):
        return []
    found = [session_records.find(turn.tx, Subject.load(each).session) for each in json.loads(part["subjects"] or "[]")]
    return [session for session in found if session and live_sessions.takes_prompts(session)]


def likely_sessions(turn: ChatTurn, about: Ask | None) -> list[Session]:
    """That of an ask which has just closed, those in view, and then those of which the chat was told lately."""
    asker = session_records.find(turn.tx, about.session_id) if about and about.state is not AskState.OPEN else None
    likely = (asker, *newest_sessions(turn), *asking_sessions(turn), *_told(turn))
    each_once = {session.id: session for session in likely if session}
    return [session for session in each_once.values() if live_sessions.takes_prompts(session)][:MAX_SESSIONS]


def _told(turn: ChatTurn) -> list[Session]:
    return session_news.told(turn.tx, turn.channel) if turn.is_owners_chat else []


def _overlaps(turn: ChatTurn, other: Ask, ask: Ask) -> bool:
    return (other.closed_at or turn.tx.now) > ask.created_at - ask_messages.REASON_FOLLOWS_S


def _newest_part(turn: ChatTurn) -> dict[str, Any] | None:
    """Of those that are about something, and that had gone out when the person wrote."""
    return turn.tx.one(
        "SELECT * FROM chat_outbox WHERE +channel = ? AND chat = ? AND topic = ?"
        " AND coalesce(ask, job, subjects) NOT NULL AND (sent_as NOT NULL OR sent_after NOT NULL)"
        " AND coalesce(closed_at, 0) <= ? ORDER BY number DESC LIMIT 1",
        *(*turn.where, turn.written_by),
    )
