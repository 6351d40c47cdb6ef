"""Asks in chat: shown whole, answered by a button or a code, and cleared when they close anywhere."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from host.asks import records
from host.asks.records import Ask, AskState
from host.asks.service import Answer, Answerer, Asks
from host.chat import outbox, people, wording
from host.chat.channel import Address, Button
from host.chat.codes import as_typed, new_code
from host.chat.outbox import Destination, Outbox
from host.chat.parsing import first_word
from host.chat.turn import Turn
from host.errors import Conflict, Forbidden, Invalid, NotFound
from host.store.sql import Reader, Tx

CODE_CHARS = 4
# `main.` is what is stored: an ask that is only shown as closed, on a full disk, cannot be cleared yet.
TO_CLEAR = "FROM chat_asks JOIN main.asks ON id = ask WHERE cleared_at IS NULL AND state != 'open'"
# An answer with its slash forgotten, or spoken, which must not become a job.
LIKE_AN_ANSWER = re.compile(r"\W*(allow|approve|deny|answer)\W+(\w{4})\b.{0,200}", re.IGNORECASE | re.DOTALL)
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


@dataclass(frozen=True)
class Asking:
    asks: Asks
    outbox: Outbox

    def show(self, tx: Tx, channel: str, ask: Ask, *, unasked: bool) -> None:
        """The code and the buttons are in the last part alone, which is sent only after all the others."""
        code = self._code_for(tx, channel, ask)
        outbox.withdraw(tx, "it was asked for again", "ask = ? AND channel = ?", ask.id, channel)
        has_buttons = self.outbox.abilities[channel].buttons
        parts = self.outbox.parts(channel, wording.ask_in_full(ask), exact=True)
        parts[-1] += f"\n\n{wording.how_to_answer(ask, code, has_buttons)}"
        one_press_allows = ask.kind == "permission" and ask.risk != "L4" and not ask.deny_only
        buttons = [Button("Allow", f"allow:{ask.id}")] if one_press_allows else []
        buttons = [*buttons, Button("Deny", f"deny:{ask.id}")] if has_buttons else []
        outbox.queue(tx, people.owners_chat(tx, channel), "ask", parts, unasked=unasked, buttons=buttons, ask=ask.id)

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
            # The courier drops these if the part never went out; it may be on its way at this moment.
            outcome = wording.ask_outcome(ask)
            if self.outbox.abilities.get(channel, outbox.MODEST).buttons:
                for part in last_parts:
                    to, kept = Destination(channel, Address(part["chat"])), part["text"].rpartition("\n\n")[0]
                    outbox.queue(tx, to, "edit", [f"{kept}\n\n{outcome}"], unasked=False, follows=part["number"])
            elif ask.door != channel and last_parts:
                part = max(last_parts, key=lambda each: each["number"])
                to, text = Destination(channel, Address(part["chat"])), f"Ask {shown['code']}: {outcome}"
                outbox.queue(tx, to, "note", [text], unasked=True, follows=part["number"], ask=ask.id)

    def press(self, turn: Turn, data: str) -> str:
        """Return what to tell the person."""
        decision, _, ask_id = data.partition(":")
        _check_answerer(turn)
        was_shown = turn.tx.value("SELECT 1 FROM chat_asks WHERE ask = ? AND channel = ?", ask_id, turn.channel)
        if decision not in ("allow", "deny") or not was_shown:
            raise NotFound("this button's ask is long over")
        ask = records.by_id(turn.tx, ask_id)
        if decision == "allow" and ask.risk == "L4" and not ask.deny_only:
            raise Forbidden("this ask is allowed only by typing its code")
        return self._decide(turn, ask, Answer(decision="allow" if decision == "allow" else "deny"))

    def typed(self, turn: Turn, verb: Literal["allow", "deny", "answer"], rest: str) -> None:
        code, text = first_word(rest)
        ask = self.by_code(turn, code)
        if verb == "allow" and text:
            raise Invalid(f"an ask is allowed as it stands, or not at all; send only /allow {as_typed(code)}")
        if verb == "answer" and not (ask.kind == "question" and text):
            raise Invalid(self._advice(turn, ask))
        self._confirm(turn, ask, Answer(decision=None if verb == "answer" else verb, text=text or None))

    def replied(self, turn: Turn, ask_id: str, text: str) -> None:
        """A reply answers a question. For a permission, no wording is guessed at."""
        _check_answerer(turn)
        ask = records.by_id(turn.tx, ask_id)
        if ask.kind != "question":
            raise Invalid(self._advice(turn, ask))
        self._confirm(turn, ask, Answer(text=text))

    def refuse_lookalike(self, turn: Turn, text: str) -> None:
        if (found := LIKE_AN_ANSWER.fullmatch(text)) and (ask_id := _coded(turn, found[2])):
            _check_answerer(turn)
            raise Invalid(self._advice(turn, records.by_id(turn.tx, ask_id)))

    def by_code(self, turn: Turn, code: str) -> Ask:
        _check_answerer(turn)
        if not (ask_id := _coded(turn, code)):
            raise NotFound("give the code from the end of the ask; /asks shows the open ones again")
        return records.by_id(turn.tx, ask_id)

    def _confirm(self, turn: Turn, ask: Ask, answer: Answer) -> None:
        turn.say(f"{self._decide(turn, ask, answer)}: {wording.brief(ask.summary)}")

    def _decide(self, turn: Turn, ask: Ask, answer: Answer) -> str:
        if answer.decision == "allow" and ask.state is AskState.OPEN and ask.deny_only:
            raise Forbidden(wording.ALLOW_AT_THE_DESK)
        if answer.decision != "deny" and ask.state is AskState.OPEN and not _was_shown_whole(turn, ask):
            raise Conflict("not all of this ask has reached you yet; wait for its last part")
        return self.asks.decide(turn.tx, ask.id, answer, Answerer("owner", turn.channel)).state.capitalize()

    def _advice(self, turn: Turn, ask: Ask) -> str:
        if ask.state is not AskState.OPEN:
            return f"that ask is closed. {wording.ask_outcome(ask)}"
        code = self._code_for(turn.tx, turn.channel, ask)
        return f"that decided nothing. {wording.how_to_answer(ask, code, has_buttons=False)}"

    def _code_for(self, tx: Tx, channel: str, ask: Ask) -> str:
        """No code is given twice while its first ask is remembered, so a late answer cannot meet another ask."""
        while not (code := tx.value("SELECT code FROM chat_asks WHERE ask = ? AND channel = ?", ask.id, channel)):
            tx.run("INSERT OR IGNORE INTO chat_asks VALUES (?, ?, ?, NULL)", ask.id, channel, new_code(CODE_CHARS))
        return str(code)


def _coded(turn: Turn, code: str) -> str | None:
    lookup = "SELECT ask FROM chat_asks WHERE channel = ? AND code = ?"
    ask_id: str | None = turn.tx.value(lookup, turn.channel, as_typed(code))
    return ask_id


def _check_answerer(turn: Turn) -> None:
    if not turn.is_owner:
        raise Forbidden("only the owner answers asks")
    if turn.message.spoken:
        raise Forbidden(VOICE_NEVER_ANSWERS)


def _was_shown_whole(turn: Turn, ask: Ask) -> bool:
    """The last part may be unconfirmed, as after a kill. That they hold its code or its button proves it came."""
    missing = turn.tx.all(
        "SELECT sum(state != 'delivered') AS parts FROM chat_outbox"
        " WHERE ask = ? AND channel = ? AND kind = 'ask' GROUP BY message",
        *(ask.id, turn.channel),
    )
    return any(showing["parts"] <= 1 for showing in missing)
