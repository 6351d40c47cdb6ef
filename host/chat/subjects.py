"""What a message is about, as told by the message that it quotes. Nothing is guessed."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import md5
from typing import Any, Self

from host.chat import outbox
from host.chat.channel import Selection
from host.chat.turn import ChatTurn
from host.desk.sessions.records import Session


@dataclass(frozen=True)
class Subject:
    """An ask, a job or a session. With none of them, it is the chat's own folder and agent."""

    line: str = ""  # its entry in a list
    ask: str | None = None
    question: int | None = None  # which of the ask's
    job: str | None = None
    session: str | None = None
    slot: int | None = None  # as it was then
    told_at: float | None = None  # when the quoted message about it was written
    # Where a job about it would run.
    host: str | None = None
    agent: str | None = None
    folder: str | None = None
    quotation: str = ""  # goes along as data
    piece: str = ""  # of a job's or a session's own words, which the reply singles out

    @classmethod
    def of_session(cls, session: Session, line: str = "") -> Self:
        if session.job:
            return cls(line, job=session.job, session=session.id, slot=session.slot, host=session.host)
        return cls(
            line, session=session.id, slot=session.slot, host=session.host, agent=session.agent, folder=session.cwd
        )

    def dump(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def load(cls, dumped: str) -> Self:
        return cls(**json.loads(dumped))


def quotes(turn: ChatTurn) -> bool:
    return bool(turn.message.reply_to or turn.message.quoted.strip())


def candidates(turn: ChatTurn) -> list[Subject]:
    """One if the subject is plain, several if the quoted message names several, and none if it cannot be told."""
    message = turn.message
    if not quotes(turn):
        return [Subject()]
    forwarded = [message.quoted.strip()] if message.forwarded else []
    if ours := _our_part(turn):
        return [with_quotations(subject, forwarded) for subject in _subjects_of(turn, ours)]
    if earlier := _subject_of_own_message(turn):
        return [with_quotations(earlier, forwarded)]
    if message.quoted.strip() and turn.outbox.abilities[turn.channel].names_authors:
        return [Subject(quotation=message.quoted.strip())]
    return []


def only(turn: ChatTurn) -> Subject | None:
    found = candidates(turn)
    return found[0] if len(found) == 1 else None


def with_quotations(subject: Subject, quotations: Sequence[str]) -> Subject:
    each_once = dict.fromkeys(filter(None, (*quotations, subject.quotation)))
    return replace(subject, quotation="\n\n".join(each_once))


def _our_part(turn: ChatTurn) -> dict[str, Any] | None:
    """By its id, or else by its text. A text that could be about two things is taken for neither."""
    ours = "SELECT * FROM chat_outbox WHERE channel = ? AND chat = ? AND kind != 'edit'"
    place, message = turn.where[:2], turn.message
    if part := turn.tx.one(f"{ours} AND sent_as = ?", *place, message.reply_to):
        return part
    # A quotation may be cut short.
    start = message.quoted.strip().removesuffix(outbox.MORE_HINT).rstrip(".… \n")
    if not start or turn.outbox.abilities[turn.channel].names_authors:
        return None
    found = turn.tx.all(
        f"{ours} AND state != 'withdrawn' AND instr(text, ?) = 1"
        " GROUP BY coalesce(ask, job, subjects, text), question LIMIT 2",
        *(*place, start),
    )
    return found[0] if len(found) == 1 else None


def _subjects_of(turn: ChatTurn, part: dict[str, Any]) -> list[Subject]:
    selection = turn.message.selection
    if part["ask"]:
        return [Subject(ask=part["ask"], question=part["question"])]
    if part["job"]:
        return [Subject(job=part["job"], piece=piece_in(part["text"], selection) if selection else "")]
    if part["kind"] in ("notice", "mirror"):
        return [Subject(quotation=part["text"])]
    named = [replace(Subject.load(each), told_at=part["created_at"]) for each in json.loads(part["subjects"] or "[]")]
    if not turn.is_owner and any(subject.host for subject in named):
        return []
    if part["kind"] == "session" and selection:
        return [replace(subject, piece=piece_in(part["text"], selection)) for subject in named]
    return [subject for subject in named if selection and piece_in(subject.line, selection)] or named


def _subject_of_own_message(turn: ChatTurn) -> Subject | None:
    quoted = turn.channel, turn.message.reply_to
    session = turn.tx.text("SELECT session FROM chat_inbox WHERE channel = ? AND reference = ?", *quoted)
    if session and turn.is_owner:
        return Subject(session=session)
    theirs = "SELECT job FROM chat_inbox JOIN chat_jobs USING (job, channel) WHERE channel = ? AND reference = ?"
    job = turn.tx.text(f"{theirs} AND sender = ?", *quoted, turn.person.sender)
    return Subject(job=job) if job else None


def piece_in(text: str, selection: Selection) -> str:
    """The selected piece, if the text holds it. Without a digest nothing tells it from others with the same ends."""
    if not (selection.md5 and selection.start and selection.end):
        return ""
    ends = [at + len(selection.end) for at in _positions(text, selection.end)]
    for start in _positions(text, selection.start):
        digest, position = md5(usedforsecurity=False), start
        for end in (end for end in ends if end > start):
            digest.update(text[position:end].encode(errors="replace"))
            position = end
            if digest.hexdigest() == selection.md5:
                return text[start:end]
    return ""


def _positions(text: str, part: str) -> list[int]:
    return [found.start() for found in re.finditer(f"(?={re.escape(part)})", text)]
