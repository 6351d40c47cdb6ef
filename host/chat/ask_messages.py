"""The messages of an ask: it is shown whole, a question at a time, and cleared when it closes anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from host.chat import ask_buttons, ask_wording, copied_texts, outbox, people, question_progress, session_wording
from host.chat.codes import new_code
from host.chat.outbox import Destination, Outbox
from host.chat.question_progress import Progress
from host.chat.turn import ChatTurn
from host.desk.asks import records
from host.desk.asks.records import Ask, AskState
from host.desk.sessions import records as sessions
from host.desk.sessions import texts
from host.store.sql import Reader, Tx

CODE_CHARS = 4
# `main.` is what is stored: an ask that is only shown as closed, on a full disk, cannot be cleared yet.
TO_CLEAR = "FROM chat_asks JOIN main.asks ON id = ask WHERE cleared_at IS NULL AND state != 'open'"
# A detail comes unasked only if it leaves the ask within this many messages, and /detail sends up to the last.
FITTING_PARTS = 2
FITTING_PLAN_PARTS = 5
MAX_PARTS = 100
# For this long after an ask closed elsewhere, the owner may not have noticed.
JUST_CLOSED_S = 600
# For this long after a bare denial, the next words may be its reason.
REASON_FOLLOWS_S = 120
TOO_LONG = "it is too long for chat, so read and allow it on the dashboard or with `gateway asks`"


def unshown(reader: Reader, channel: str) -> list[dict[str, Any]]:
    """The open asks that a channel has yet to show. `awaited` marks those of jobs that its owner started there."""
    return reader.all(
        "SELECT id, session_id, created_at, EXISTS (SELECT 1 FROM sessions JOIN chat_jobs USING (job)"
        " WHERE sessions.id = session_id AND channel = ?1 AND sender = ?2) AS awaited FROM asks WHERE state = 'open'"
        " AND NOT EXISTS (SELECT 1 FROM chat_asks WHERE ask = asks.id AND channel = ?1) ORDER BY rowid",
        channel,
        people.owner(reader, channel),
    )


def any_to_clear(reader: Reader) -> bool:
    return bool(reader.value(f"SELECT 1 {TO_CLEAR} LIMIT 1"))


def unsettled(turn: ChatTurn) -> list[Ask]:
    """The asks in this chat that its owner may still mean to answer: the open ones first, and of each the newest."""
    return records.select(
        turn.tx,
        "id IN (SELECT ask FROM chat_asks WHERE channel = ?1 AND coalesce(cleared_at > ?3, 1))"
        " AND EXISTS (SELECT 1 FROM chat_outbox WHERE ask = asks.id AND channel = ?1 AND chat = ?2 AND kind = 'ask'"
        " AND (sent_as NOT NULL OR sent_after NOT NULL)) AND door IS NOT ?1 ORDER BY state != 'open', created_at DESC",
        *(*turn.where[:2], turn.tx.now - JUST_CLOSED_S),
    )


def just_denied(turn: ChatTurn) -> list[Ask]:
    """In this chat, and with no reason."""
    recent = "state = 'denied' AND answer IS NULL AND door = ? AND closed_at > ? ORDER BY closed_at DESC"
    return records.select(turn.tx, recent, turn.channel, turn.tx.now - REASON_FOLLOWS_S) if turn.is_owners_chat else []


def first_time_asked_about(turn: ChatTurn, closed: list[Ask]) -> Ask | None:
    """One question tells the owner that these are over. Return the first that they had not been asked about."""
    note = "UPDATE chat_asks SET asked_about = 1 WHERE ask = ? AND channel = ? AND NOT asked_about"
    new = [ask for ask in closed if turn.tx.run(note, ask.id, turn.channel)]
    return new[0] if new else None


def code_for(tx: Tx, channel: str, ask: Ask) -> str:
    """No code is given twice while its first ask is remembered, so a late answer cannot meet another ask."""
    insert = "INSERT OR IGNORE INTO chat_asks (ask, channel, code) VALUES (?, ?, ?)"
    while not (code := tx.text("SELECT code FROM chat_asks WHERE ask = ? AND channel = ?", ask.id, channel)):
        tx.run(insert, ask.id, channel, new_code(CODE_CHARS))
    return code


def was_shown_whole(turn: ChatTurn, ask: Ask, question: int) -> bool:
    """Before this message came. On WeChat the message itself lets held parts go, and those do not count."""
    return bool(
        turn.tx.value(
            "SELECT 1 FROM chat_outbox WHERE ask = ?1 AND channel = ?2 AND completes AND state != 'failed'"
            " AND coalesce(question, 0) = ?4"
            " AND sent_after < (SELECT number FROM chat_inbox WHERE channel = ?2 AND id = ?3)",
            *(ask.id, turn.channel, turn.message.id, question),
        )
    )


@dataclass(frozen=True)
class AskMessages:
    outbox: Outbox

    def show(self, tx: Tx, channel: str, ask: Ask, *, unasked: bool, in_full: bool = False) -> None:
        """The code and the buttons are in the last part alone, which is sent only after all the others."""
        code, has_buttons = code_for(tx, channel, ask), self.outbox.abilities[channel].buttons
        progress = question_progress.of(tx, channel, ask.id)
        title = _title_of_asker(tx, ask)
        bare, whole = (
            self.parts(channel, ask, progress.current, with_detail=each, title=title) for each in (False, True)
        )
        fitting = FITTING_PLAN_PARTS if ask.kind == "plan" else FITTING_PARTS
        has_detail = len(whole) <= max(len(bare), MAX_PARTS if in_full else fitting)
        completes = has_detail or not _needs_detail(ask)
        parts = whole if has_detail else bare
        if completes:
            footer = ask_wording.how_to_answer(ask, code, progress.current, has_buttons)
            footer += "" if has_detail else f"\nThe details: /detail {code}"
            buttons = ask_buttons.to_answer(ask, progress)
        elif len(whole) > MAX_PARTS:
            footer, buttons = f"Deny only: {TOO_LONG}.\nTo deny it, send /deny {code}", [ask_buttons.to_deny(ask)]
        else:
            footer = ask_wording.how_to_see_all(ask, code, len(whole))
            buttons = [ask_buttons.to_see_all(ask), ask_buttons.to_deny(ask)]
        # A long detail gives way to other asks and to results, and /asks does not cut it short.
        rank = outbox.RANKS["notice" if in_full and len(parts) > FITTING_PARTS else "ask"]
        again = "ask = ? AND channel = ? AND kind = 'ask' AND rank <= ?"
        outbox.withdraw(tx, "it was asked for again", again, ask.id, channel, rank)
        message = outbox.queue(
            tx,
            people.owners_chat(tx, channel),
            "ask",
            [*parts[:-1], f"{parts[-1]}\n\n{footer}"],
            unasked=unasked,
            buttons=buttons if has_buttons else [],
            completes=completes,
            ask=ask.id,
            question=progress.current if ask.kind == "question" else None,
            rank=rank,
        )
        if title:
            copied_texts.note_line(tx, message, ask.session_id, title)

    def show_ticks(self, tx: Tx, channel: str, ask: Ask, progress: Progress) -> None:
        buttons = ask_buttons.to_answer(ask, progress)
        for part in self._editable(tx, channel, ask):
            if part["question"] == progress.current:
                outbox.edit(tx, part, part["text"], buttons)

    def close_question(self, tx: Tx, channel: str, ask: Ask, questions: Sequence[int], footer: str) -> None:
        """Take the buttons from questions that are over, while their ask is not."""
        for part in self._editable(tx, channel, ask):
            if part["question"] in questions:
                _put_under(tx, part, footer)

    def clear(self, tx: Tx) -> None:
        for shown in tx.all(f"SELECT ask, channel, code {TO_CLEAR}"):
            ask, channel = records.by_id(tx, shown["ask"]), shown["channel"]
            question_progress.save(tx, channel, ask.id, Progress())
            tx.run("UPDATE chat_asks SET cleared_at = ? WHERE ask = ? AND channel = ?", tx.now, ask.id, channel)
            outbox.withdraw(tx, "the ask is closed", "ask = ? AND channel = ? AND kind = 'ask'", ask.id, channel)
            still_waits = f"\nIts session {session_wording.AT_A_DIALOG}." if _left_at_its_dialog(tx, ask) else ""
            # The sender drops what follows a part that never went out; that may be on its way at this moment.
            if self.outbox.abilities.get(channel, outbox.MODEST).buttons:
                for part in self._editable(tx, channel, ask):
                    _put_under(tx, part, ask_wording.outcome(ask, part["question"]) + still_waits)
            elif ask.door != channel and (parts := _last_parts(tx, channel, ask)):
                part = ([each for each in parts if each["sent_as"]] or parts)[-1]
                text = f"Ask {shown['code']}: {ask_wording.outcome(ask)}\n{ask_wording.named_again(ask)}{still_waits}"
                to = Destination(channel, part["chat"])
                outbox.queue(tx, to, "note", [text], unasked=True, follows=part["number"], ask=ask.id)

    def what_is_missing(self, turn: ChatTurn, ask: Ask, question: int) -> str:
        last_parts = (
            "SELECT 1 FROM chat_outbox WHERE ask = ? AND channel = ? AND completes AND state IN ('queued', 'delivered')"
            " AND coalesce(question, 0) = ?"
        )
        if turn.tx.value(last_parts, ask.id, turn.channel, question):
            return "not all of this ask had reached you; answer once you have its last part"
        if len(self.parts(turn.channel, ask, question, with_detail=_needs_detail(ask))) > MAX_PARTS:
            return TOO_LONG
        command = f"/detail {code_for(turn.tx, turn.channel, ask)}" if ask.detail else "/asks"
        return f"not all of this ask has reached you; {command} sends it whole"

    def parts(self, channel: str, ask: Ask, question: int, *, with_detail: bool, title: str = "") -> list[str]:
        text = ask_wording.in_full(ask, question, with_detail=with_detail, title=title)
        return self.outbox.parts(channel, text, exact=True)

    def _editable(self, reader: Reader, channel: str, ask: Ask) -> list[dict[str, Any]]:
        return _last_parts(reader, channel, ask) if self.outbox.abilities[channel].buttons else []


def _title_of_asker(reader: Reader, ask: Ask) -> str:
    """It tells apart several agents in one project."""
    session = sessions.find(reader, ask.session_id)
    return session_wording.title(texts.of(reader, session)) if session else ""


def _last_parts(reader: Reader, channel: str, ask: Ask) -> list[dict[str, Any]]:
    """Of each message that shows the ask, oldest first."""
    return reader.all(
        "SELECT max(number) AS number, channel, chat, text, question, sent_as FROM chat_outbox"
        " WHERE ask = ? AND channel = ? AND kind = 'ask' GROUP BY message ORDER BY number",
        *(ask.id, channel),
    )


def _left_at_its_dialog(reader: Reader, ask: Ask) -> bool:
    waits = "SELECT 1 FROM sessions WHERE id = ? AND state = 'waiting' AND NOT ended_on_question"
    is_given_up = ask.state is AskState.EXPIRED or ask.reason == "handed back"
    return is_given_up and bool(reader.value(waits, ask.session_id)) and not records.open_asks(reader, ask.session_id)


def _put_under(tx: Tx, part: dict[str, Any], footer: str) -> None:
    """In place of the lines that said how to answer, and of the buttons."""
    kept = part["text"].rpartition("\n\n")[0]
    outbox.edit(tx, part, f"{kept}\n\n{footer}")


def _needs_detail(ask: Ask) -> bool:
    """Whether its detail is part of what it would do."""
    return bool(ask.detail) and (ask.kind == "plan" or (ask.kind == "permission" and ask.detail_kind != "note"))
