"""An ask as it was typed. Its row and its events are masked, so a door that never calls this module leaks nothing."""

import json
import re
from dataclasses import dataclass, replace

from host.desk.asks import questions
from host.desk.asks.records import Ask
from host.replies.desk import Question
from host.store.sql import Reader, Tx, from_row
from memory.redaction import MARK, Span, cover, find_secrets, redact

# Time for the asker to fetch it, through a restart of the gateway if need be.
ANSWER_KEPT_S = 300
_ANSWERS = "FROM ask_secrets LEFT JOIN main.asks ON id = ask WHERE ask_secrets.answer IS NOT NULL"
# When a kept answer must go, given the time: at once if its ask is gone, or the clock was set far back.
_DUE = f"iif(closed_at < ?1 + {ANSWER_KEPT_S}, closed_at + {ANSWER_KEPT_S}, ?1)"
_ASKS_FOR_A_SECRET = re.compile(
    r"pass(?:word|phrase|code)|token|\bkey\b|secret|\bPIN\b|密码|口令|密钥|令牌", re.IGNORECASE
)


@dataclass(frozen=True)
class Masks:
    """An ask's texts with their secrets masked."""

    tool: str
    text: str
    detail: str
    hide_only_data: bool


def masks_for(tool: str, text: str, detail: str) -> Masks:
    masked = redact(tool), redact(text), redact(detail)
    if masked == (tool, text, detail):
        return Masks(*masked, True)
    from host.desk.asks.masks import hides_only_data  # slow to import, and few asks hold a secret

    return Masks(*masked, hides_only_data(tool, text, detail))


def set_aside(tx: Tx, typed: Ask, masks: Masks) -> Ask:
    """Return a new ask as its row will hold it."""
    ask = replace(typed, tool=masks.tool, text=masks.text, detail=masks.detail)
    if ask == typed:
        return ask
    tx.insert("ask_secrets", {"ask": ask.id, "tool": typed.tool, "text": typed.text, "detail": typed.detail})
    deny_only = ask.kind == "permission" and not masks.hide_only_data
    return replace(ask, masked=True, deny_only=deny_only, risk_reason=_without_quotations(typed))


def _without_quotations(typed: Ask) -> str | None:
    """A rating's reason may quote a piece of a secret, cut short and without its label."""
    hidden = " ".join(typed.text[start:end] for start, end in find_secrets(typed.text))
    shown = redact(typed.text)

    def keep(word: re.Match[str]) -> str:
        return MARK if word[0].lower() in hidden.lower() and word[0] not in shown else word[0]

    return typed.risk_reason and re.sub(r"\w{3,}", keep, redact(typed.risk_reason))


def of(reader: Reader, ask: Ask) -> Ask:
    """For the owner's own surfaces. One that has closed, or came out of a backup, stays masked."""
    query = "SELECT tool, text, detail FROM ask_secrets WHERE ask = ? AND text IS NOT NULL"
    typed = reader.one(query, ask.id) if ask.masked and ask.state == "open" else None
    return replace(ask, deny_only=False, **typed) if typed else ask


def is_lost(reader: Reader, ask: Ask) -> bool:
    """Whether it held secrets that are no longer kept."""
    return ask.masked and of(reader, ask) is ask


def erase(tx: Tx, ask: Ask) -> None:
    if ask.masked and tx.run("DELETE FROM ask_secrets WHERE ask = ? AND text IS NOT NULL", ask.id):
        tx.erase_traces()


def set_answers_aside(tx: Tx, ask: Ask, typed: list[list[str]]) -> list[list[str]]:
    """Return the answers to its questions as its row will hold them."""
    pairs = zip(ask.asked, typed, strict=True)
    masked = [[_masked_answer(question, text) for text in chosen] for question, chosen in pairs]
    if masked != typed:
        answer = questions.in_words(ask.asked, typed)
        tx.insert("ask_secrets", {"ask": ask.id, "answer": answer, "answers": json.dumps(typed)})
    return masked


def _masked_answer(question: Question, answer: str) -> str:
    """The question may be a secret's only label."""
    if any(option["label"] == answer for option in question["options"]):
        return answer
    masked = redact(answer)
    may_be_bare_secret = _ASKS_FOR_A_SECRET.search(question["question"]) and " " not in answer and masked == answer
    if may_be_bare_secret and find_secrets(f"The password is {answer}"):
        return cover(answer, [Span(0, len(answer))])
    return masked


def with_answer(reader: Reader, ask: Ask) -> Ask:
    """For the one who asked the question."""
    query = "SELECT answer, answers FROM ask_secrets WHERE ask = ? AND answer IS NOT NULL"
    typed = reader.one(query, ask.id) if ask.answer else None
    return replace(ask, **from_row(typed, ["answers"])) if typed else ask


def next_erasure(reader: Reader, now: float) -> float | None:
    due: float | None = reader.value(f"SELECT min({_DUE}) {_ANSWERS}", now)
    return due


def erase_old_answers(tx: Tx) -> None:
    if tx.run(f"DELETE FROM ask_secrets WHERE ask IN (SELECT ask {_ANSWERS} AND {_DUE} <= ?1)", tx.now):
        tx.erase_traces()
