"""Words whose purpose could not be told. They wait until their sender picks one, and are then sent once."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from host.chat.codes import as_typed, new_code
from host.chat.subjects import Subject
from host.chat.turn import Turn
from host.inputs import DAY_S
from host.store.sql import Tx

CODE_CHARS = 3  # one fewer than an ask's, so that neither passes for the other
KEPT_S = DAY_S
MAX_KEPT = 20
# Later, only a reply to our question takes them along.
FORWARD_WAITS_S = 600
THEIRS = "channel = ? AND chat = ? AND topic = ? AND sender = ?"


@dataclass(frozen=True)
class Kept:
    number: int
    text: str
    spoken: bool
    subject: Subject


def offer(turn: Turn, text: str, choices: Sequence[Subject]) -> list[str]:
    """Keep the words, and return a code for each choice."""
    taken, codes = _by_code(turn), dict[str, str]()
    while len(codes) < len(choices):
        # A code may be sent bare, so it must be neither a word, such as "yes", nor a number.
        if (code := new_code(CODE_CHARS)) not in taken and not (code.isalpha() or code.isdigit()):
            codes.setdefault(code, choices[len(codes)].dump())
    _keep(turn, text, json.dumps(codes))
    return [*codes]


def find(turn: Turn, code: str) -> Kept | None:
    return _by_code(turn).get(as_typed(code))


def drop(turn: Turn, kept: Kept) -> None:
    turn.tx.run("DELETE FROM chat_kept WHERE number = ?", kept.number)


def keep_forwarded(turn: Turn, text: str) -> None:
    _keep(turn, text, None)


def take_forwarded(turn: Turn) -> list[str]:
    forwards, who = f"FROM chat_kept WHERE {THEIRS} AND choices IS NULL", (*turn.where, turn.person.sender)
    rows = turn.tx.all(f"SELECT text {forwards} AND kept_at > ? ORDER BY number", *who, turn.tx.now - FORWARD_WAITS_S)
    turn.tx.run(f"DELETE {forwards}", *who)
    return [row["text"] for row in rows]


def drop_latest(turn: Turn) -> bool:
    """What was kept a moment ago, unless its sender has gone on to start a job. Return whether there was any."""
    started_at = turn.tx.value(
        "SELECT max(queued_at) FROM chat_jobs JOIN jobs ON id = job WHERE channel = ? AND chat = ? AND topic = ?"
        " AND sender = ?",
        *(*turn.where, turn.person.sender),
    )
    since = max(started_at or 0, turn.tx.now - FORWARD_WAITS_S)
    return bool(
        turn.tx.run(f"DELETE FROM chat_kept WHERE {THEIRS} AND kept_at > ?", *turn.where, turn.person.sender, since)
    )


def forget_old(tx: Tx) -> int:
    return tx.run("DELETE FROM chat_kept WHERE kept_at < ?", tx.now - KEPT_S)


def _keep(turn: Turn, text: str, choices: str | None) -> None:
    who = (*turn.where, turn.person.sender)
    turn.tx.run(
        "INSERT INTO chat_kept VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        *who,
        turn.tx.now,
        turn.message.spoken,
        choices,
        text,
    )
    older = f"SELECT number FROM chat_kept WHERE {THEIRS} ORDER BY number DESC LIMIT -1 OFFSET ?"
    turn.tx.run(f"DELETE FROM chat_kept WHERE number IN ({older})", *who, MAX_KEPT)


def _by_code(turn: Turn) -> dict[str, Kept]:
    rows = turn.tx.all(
        f"SELECT * FROM chat_kept WHERE {THEIRS} AND choices NOT NULL AND kept_at >= ?",
        *(*turn.where, turn.person.sender, turn.tx.now - KEPT_S),
    )
    return {
        code: Kept(row["number"], row["text"], bool(row["spoken"]), Subject.load(subject))
        for row in rows
        for code, subject in json.loads(row["choices"]).items()
    }
