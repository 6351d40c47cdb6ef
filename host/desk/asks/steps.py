"""The steps that open and close an ask inside a transaction."""

from dataclasses import replace
from typing import Any

from host.desk.asks import exact, questions
from host.desk.asks.records import AS_JSON, Ask, AskState, by_id, open_asks, twins
from host.store.catalogue import ASK_CLOSED, ASK_OPENED
from host.store.sql import Tx, to_row
from memory.redaction import redact

INTERRUPTED = "its turn was interrupted"


def insert(tx: Tx, typed: Ask, masks: exact.Masks | None = None) -> Ask:
    """Return it as it is stored and announced: with its secrets masked."""
    ask = exact.set_aside(tx, typed, masks or exact.masks_for(typed.tool, typed.text, typed.detail))
    if ask.risk == "L4" or ask.masked or any(redact(rule) != rule for rule in ask.rules.values()):
        ask = replace(ask, rules={})  # a rule that holds a secret could not be shown exactly, and would store it
    tx.insert("asks", ask.to_row())
    tx.emit(ASK_OPENED.about(ask.id, ask.announced()))
    return ask


def close(
    tx: Tx,
    ask: Ask,
    state: AskState,
    *,
    answer: str | None = None,
    answers: list[list[str]] | None = None,
    **outcome: Any,
) -> Ask:
    """`answers` are to its questions, and `answer` is what goes with a decision."""
    exact.erase(tx, ask)
    if state is AskState.WITHDRAWN and not outcome.get("who") and _was_interrupted(tx, ask):
        outcome["reason"] = INTERRUPTED
    answers = answers and exact.set_answers_aside(tx, ask, answers)
    answer = questions.in_words(ask.asked, answers) if answers else answer and redact(answer)
    outcome |= {"state": state, "closed_at": tx.now, "answer": answer, "answers": answers}
    tx.update("asks", ask.id, to_row(outcome, AS_JSON))
    ask = by_id(tx, ask.id)  # the caller's copy may be the one as typed
    tx.emit(ASK_CLOSED.about(ask.id, ask.announced()))
    return ask


def _was_interrupted(tx: Tx, ask: Ask) -> bool:
    """To a CLI's hooks and files, the desk's interrupt looks like a key that was pressed."""
    sent = "kind = 'interrupt' AND (state = 'sending' OR state = 'delivered' AND closed_at >= ?)"
    return bool(tx.value(f"SELECT 1 FROM prompts WHERE session_id = ? AND {sent}", ask.session_id, ask.created_at))


def settle(tx: Tx, session_id: str, ref: str | None, reason: str) -> list[Ask]:
    """Withdraw the oldest ask with a ref, or with "*" all of the session's asks. Return those still open."""
    remaining = open_asks(tx, session_id)
    over = remaining[:] if ref == "*" else [ask for ask in remaining if ref and ask.ref == ref][:1]
    if ref != "*" and over and over[0].transcript and twins(tx, over[0]):
        return remaining  # the report may be about its twin; the transcript tells how many of them are over
    for ask in over:
        close(tx, ask, AskState.WITHDRAWN, reason=reason)
        remaining.remove(ask)
    return remaining
