"""Asks in chat: shown whole, answered by a button or a code, and cleared when they close anywhere."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from host.base.errors import Conflict, Forbidden, Invalid, NotFound
from host.chat import outbox, people, subjects, wording
from host.chat.channel import Button
from host.chat.codes import as_typed, new_code
from host.chat.outbox import Destination, Outbox
from host.chat.parsing import first_word
from host.chat.turn import ChatTurn
from host.desk.ask_service import Answerer, Asks
from host.desk.asks import records
from host.desk.asks.answers import Answer
from host.desk.asks.records import Ask, AskState
from host.store.sql import Reader, Tx

CODE_CHARS = 4
# `main.` is what is stored: an ask that is only shown as closed, on a full disk, cannot be cleared yet.
TO_CLEAR = "FROM chat_asks JOIN main.asks ON id = ask WHERE cleared_at IS NULL AND state != 'open'"
# An answer with its slash forgotten, or spoken, which must not become a job.
LIKE_AN_ANSWER = re.compile(r"\W*(allow|approve|deny|answer)\W+(\w{4})\b.{0,200}", re.IGNORECASE | re.DOTALL)
# A detail comes unasked only if it leaves the ask within this many messages, and /detail sends up to the second.
FITTING_PARTS = 2
MAX_PARTS = 100
# For this long after an ask closed elsewhere, the owner may not have noticed.
JUST_CLOSED_S = 600
# For this long after a bare denial, the next words may be its reason.
REASON_FOLLOWS_S = 120
TOO_LONG = "it is too long for chat, so read and allow it on the dashboard or with `gateway asks`"
VOICE_NEVER_ANSWERS = "a voice note never answers an ask; use its buttons, or type its code"


def unshown(reader: Reader, channel: str) -> list[dict[str, Any]]:
    """The open asks that a channel has yet to show. `awaited` marks those of jobs that its owner started there."""
    return reader.all(
        "SELECT id, created_at, EXISTS (SELECT 1 FROM sessions JOIN chat_jobs USING (job)"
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
    is_there = turn.is_owner and turn.message.private
    return records.select(turn.tx, recent, turn.channel, turn.tx.now - REASON_FOLLOWS_S) if is_there else []


def first_time_asked_about(turn: ChatTurn, closed: list[Ask]) -> Ask | None:
    """One question tells the owner that these are over. Return the first that they had not been asked about."""
    note = "UPDATE chat_asks SET asked_about = 1 WHERE ask = ? AND channel = ? AND NOT asked_about"
    new = [ask for ask in closed if turn.tx.run(note, ask.id, turn.channel)]
    return new[0] if new else None


@dataclass(frozen=True)
class ChatAsks:
    asks: Asks
    outbox: Outbox

    def show(self, tx: Tx, channel: str, ask: Ask, *, unasked: bool, in_full: bool = False) -> None:
        """The code and the buttons are in the last part alone, which is sent only after all the others."""
        code, has_buttons = self._code_for(tx, channel, ask), self.outbox.abilities[channel].buttons
        bare, whole = (self._parts(channel, ask, with_detail=each) for each in (False, True))
        has_detail = len(whole) <= max(len(bare), MAX_PARTS if in_full else FITTING_PARTS)
        completes = has_detail or not _needs_detail(ask)
        parts = whole if has_detail else bare
        if completes:
            footer = wording.how_to_answer(ask, code, has_buttons)
            footer += "" if has_detail else f"\nThe details: /detail {code}"
        elif len(whole) > MAX_PARTS:
            footer = f"Deny only: {TOO_LONG}.\nTo deny it, send /deny {code}"
        else:
            footer = wording.how_to_see_all(ask, code, len(whole))
        one_press_allows = completes and ask.kind == "permission" and ask.risk != "L4" and not ask.deny_only
        buttons = [Button("Allow", f"allow:{ask.id}")] if one_press_allows else []
        buttons = [*buttons, Button("Deny", f"deny:{ask.id}")] if has_buttons else []
        # A long detail gives way to other asks and to results, and /asks does not cut it short.
        rank = outbox.RANKS["notice" if in_full and len(parts) > FITTING_PARTS else "ask"]
        again = "ask = ? AND channel = ? AND kind = 'ask' AND rank <= ?"
        outbox.withdraw(tx, "it was asked for again", again, ask.id, channel, rank)
        to, parts = people.owners_chat(tx, channel), [*parts[:-1], f"{parts[-1]}\n\n{footer}"]
        outbox.queue(tx, to, "ask", parts, unasked=unasked, buttons=buttons, completes=completes, ask=ask.id, rank=rank)

    def show_detail(self, turn: ChatTurn, rest: str) -> None:
        ask, _ = self._named(turn, rest)
        if ask.state is not AskState.OPEN:
            raise Conflict(self.advice(turn, ask))
        if not ask.detail:
            turn.say("That ask has no more to show.", ask=ask.id)
            return
        if len(self._parts(turn.channel, ask, with_detail=True)) > MAX_PARTS:
            raise Invalid(TOO_LONG)
        on_its_way = "SELECT 1 FROM chat_outbox WHERE ask = ? AND channel = ? AND state = 'queued' AND rank = ?"
        if not turn.tx.value(on_its_way, ask.id, turn.channel, outbox.RANKS["notice"]):
            self.show(turn.tx, turn.channel, ask, unasked=False, in_full=True)
        if not turn.message.private:
            turn.say("It is in your private chat.")

    def clear(self, tx: Tx) -> None:
        for shown in tx.all(f"SELECT ask, channel, code {TO_CLEAR}"):
            ask, channel = records.by_id(tx, shown["ask"]), shown["channel"]
            tx.run("UPDATE chat_asks SET cleared_at = ? WHERE ask = ? AND channel = ?", tx.now, ask.id, channel)
            outbox.withdraw(tx, "the ask is closed", "ask = ? AND channel = ? AND kind = 'ask'", ask.id, channel)
            last_parts = tx.all(
                "SELECT max(number) AS number, chat, text FROM chat_outbox"
                " WHERE ask = ? AND channel = ? AND kind = 'ask' GROUP BY message",
                *(ask.id, channel),
            )
            # The sender drops these if the part never went out; it may be on its way at this moment.
            outcome = wording.ask_outcome(ask)
            if self.outbox.abilities.get(channel, outbox.MODEST).buttons:
                for part in last_parts:
                    to, kept = Destination(channel, part["chat"]), part["text"].rpartition("\n\n")[0]
                    outbox.queue(tx, to, "edit", [f"{kept}\n\n{outcome}"], unasked=False, follows=part["number"])
            elif ask.door != channel and last_parts:
                part = max(last_parts, key=lambda each: each["number"])
                to = Destination(channel, part["chat"])
                text = f"Ask {shown['code']}: {outcome}\n{_named_again(ask)}"
                outbox.queue(tx, to, "note", [text], unasked=True, follows=part["number"], ask=ask.id)

    def press(self, turn: ChatTurn, data: str) -> str:
        """Return what to tell the person."""
        decision, _, ask_id = data.partition(":")
        check_answerer(turn)
        was_shown = turn.tx.value("SELECT 1 FROM chat_asks WHERE ask = ? AND channel = ?", ask_id, turn.channel)
        if decision not in ("allow", "deny") or not was_shown:
            raise NotFound("this button's ask is long over")
        ask = records.by_id(turn.tx, ask_id)
        if decision == "allow" and ask.risk == "L4" and not ask.deny_only:
            raise Forbidden("this ask is allowed only by typing its code")
        return self._decide(turn, ask, Answer(decision="allow" if decision == "allow" else "deny"))

    def typed(self, turn: ChatTurn, verb: Literal["allow", "deny", "answer"], rest: str) -> None:
        ask, text = self._named(turn, rest)
        code = self._code_for(turn.tx, turn.channel, ask)
        if verb == "allow" and text:
            raise Invalid(f"an ask is allowed as it stands, or not at all; send only /allow {code}")
        if verb == "allow" and ask.risk == "L4" and not rest:
            raise Forbidden(f"this ask is allowed only by typing its code: /allow {code}")
        if verb == "answer" and not (ask.kind == "question" and text):
            raise Invalid(self.advice(turn, ask))
        self._confirm(turn, ask, Answer(decision=None if verb == "answer" else verb, text=text or None))

    def answer_or_deny(self, turn: ChatTurn, ask: Ask, text: str) -> None:
        """All that free text can do to an ask."""
        check_answerer(turn)
        self._confirm(turn, ask, Answer(decision=None if ask.kind == "question" else "deny", text=text))

    def refuse_lookalike(self, turn: ChatTurn, text: str) -> None:
        found = LIKE_AN_ANSWER.fullmatch(text)
        if ask_id := _coded(turn, found[2] if found else text):
            check_answerer(turn)
            raise Invalid(self.advice(turn, records.by_id(turn.tx, ask_id)))

    def advice(self, turn: ChatTurn, ask: Ask) -> str:
        if ask.state is not AskState.OPEN:
            return f"that ask is closed. {wording.ask_outcome(ask)}"
        code = self._code_for(turn.tx, turn.channel, ask)
        if not _was_shown_whole(turn, ask):
            return f"that decided nothing, and {self._what_is_missing(turn, ask)}. To deny it, send /deny {code}"
        return f"that decided nothing. {wording.how_to_answer(ask, code, has_buttons=False)}"

    def _named(self, turn: ChatTurn, rest: str) -> tuple[Ask, str]:
        """The ask that a command names by its code or else by quoting it, and the words after the code."""
        check_answerer(turn)
        code, text = first_word(rest)
        if ask_id := _coded(turn, code.rstrip(",:;.，：；。")):
            return records.by_id(turn.tx, ask_id), text
        if (quoted := subjects.only(turn)) and quoted.ask:
            return records.by_id(turn.tx, quoted.ask), rest
        raise NotFound("give the code from the end of the ask; /asks shows the open ones again")

    def _confirm(self, turn: ChatTurn, ask: Ask, answer: Answer) -> None:
        turn.say(f"{self._decide(turn, ask, answer)}: {_named_again(ask)}", ask=ask.id)

    def _decide(self, turn: ChatTurn, ask: Ask, answer: Answer) -> str:
        if answer.decision == "allow" and ask.state is AskState.OPEN and ask.deny_only:
            raise Forbidden(wording.ALLOW_AT_THE_DESK)
        if answer.decision != "deny" and ask.state is AskState.OPEN and not _was_shown_whole(turn, ask):
            raise Conflict(self._what_is_missing(turn, ask))
        return self.asks.decide(turn.tx, ask.id, answer, Answerer("owner", turn.channel)).state.capitalize()

    def _what_is_missing(self, turn: ChatTurn, ask: Ask) -> str:
        last_parts = "SELECT 1 FROM chat_outbox WHERE ask = ? AND channel = ? AND completes AND state IN (?, ?)"
        if turn.tx.value(last_parts, ask.id, turn.channel, "queued", "delivered"):
            return "not all of this ask had reached you; answer once you have its last part"
        if len(self._parts(turn.channel, ask, with_detail=_needs_detail(ask))) > MAX_PARTS:
            return TOO_LONG
        command = f"/detail {self._code_for(turn.tx, turn.channel, ask)}" if ask.detail else "/asks"
        return f"not all of this ask has reached you; {command} sends it whole"

    def _parts(self, channel: str, ask: Ask, *, with_detail: bool) -> list[str]:
        return self.outbox.parts(channel, wording.ask_in_full(ask, with_detail=with_detail), exact=True)

    def _code_for(self, tx: Tx, channel: str, ask: Ask) -> str:
        """No code is given twice while its first ask is remembered, so a late answer cannot meet another ask."""
        insert = "INSERT OR IGNORE INTO chat_asks (ask, channel, code) VALUES (?, ?, ?)"
        while not (code := tx.text("SELECT code FROM chat_asks WHERE ask = ? AND channel = ?", ask.id, channel)):
            tx.run(insert, ask.id, channel, new_code(CODE_CHARS))
        return code


def _coded(turn: ChatTurn, code: str) -> str | None:
    return turn.tx.text("SELECT ask FROM chat_asks WHERE channel = ? AND code = ?", turn.channel, as_typed(code))


def check_answerer(turn: ChatTurn) -> None:
    if not turn.is_owner:
        raise Forbidden("only the owner answers asks")
    if turn.message.spoken:
        raise Forbidden(VOICE_NEVER_ANSWERS)


def _needs_detail(ask: Ask) -> bool:
    """Whether its detail is part of what it would do."""
    return bool(ask.detail) and ask.kind == "permission" and ask.detail_kind != "note"


def _named_again(ask: Ask) -> str:
    return f"{wording.ask_gist(ask)}\n{wording.asker(ask)}"


def _was_shown_whole(turn: ChatTurn, ask: Ask) -> bool:
    """Before this message came. On WeChat the message itself lets held parts go, and those do not count."""
    return bool(
        turn.tx.value(
            "SELECT 1 FROM chat_outbox WHERE ask = ?1 AND channel = ?2 AND completes AND state != 'failed'"
            " AND sent_after < (SELECT number FROM chat_inbox WHERE channel = ?2 AND id = ?3)",
            *(ask.id, turn.channel, turn.message.id),
        )
    )
