"""Words whose purpose could not be told. They wait until their sender picks one, and are then sent once."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from host.base.inputs import DAY_S
from host.chat.codes import as_typed, new_code
from host.chat.subjects import Subject
from host.chat.turn import ChatTurn
from host.jobs import queries
from host.store.sql import Tx

CODE_CHARS = 3  # one fewer than an ask's, so that neither passes for the other
KEPT_S = DAY_S
MAX_KEPT = 20
# Later, only a reply to our question takes them along.
FORWARD_WAITS_S = 600
THEIRS = "channel = ? AND chat = ? AND topic = ? AND sender = ?"
THEIR_JOBS = f"SELECT job FROM chat_jobs WHERE {THEIRS}"


@dataclass(frozen=True)
class UnclearMessage:
    number: int
    text: str
    spoken: bool
    subject: Subject


def offer(turn: ChatTurn, text: str, choices: Sequence[Subject]) -> list[str]:
    """Keep the words, and return a code for each choice."""
    codes: dict[str, str] = {}
    # Kept words have a time limit of their own, so no text of a session goes with them.
    choices = [replace(each, line="", piece=each.piece if each.job else "") for each in choices]
    while len(codes) < len(choices):
        # A code may be sent bare, so it must be neither a word, such as "yes", nor a number.
        if not ((code := new_code(CODE_CHARS)).isalpha() or code.isdigit() or find(turn, code)):
            codes.setdefault(code, choices[len(codes)].dump())
    keep(turn, text, json.dumps(codes))
    return [*codes]


def find(turn: ChatTurn, code: str) -> UnclearMessage | None:
    offered = f"SELECT * FROM chat_kept, json_each(choices) WHERE {THEIRS} AND kept_at >= ? AND key = ?"
    row = turn.tx.one(offered, *turn.who, turn.tx.now - KEPT_S, as_typed(code))
    return UnclearMessage(row["number"], row["text"], bool(row["spoken"]), Subject.load(row["value"])) if row else None


def drop(turn: ChatTurn, kept: UnclearMessage) -> None:
    turn.tx.run("DELETE FROM chat_kept WHERE number = ?", kept.number)


def take_forwarded(turn: ChatTurn) -> list[str]:
    forwards, since = f"FROM chat_kept WHERE {THEIRS} AND choices IS NULL", turn.tx.now - FORWARD_WAITS_S
    rows = turn.tx.all(f"SELECT text {forwards} AND kept_at > ? ORDER BY number", *turn.who, since)
    turn.tx.run(f"DELETE {forwards}", *turn.who)
    return [row["text"] for row in rows]


def drop_latest(turn: ChatTurn) -> bool:
    """What was kept a moment ago, unless its sender has gone on to start a job. Return whether there was any."""
    started_at = queries.last_queued_among(turn.tx, THEIR_JOBS, *turn.who)
    since = max(started_at, turn.tx.now - FORWARD_WAITS_S)
    return bool(turn.tx.run(f"DELETE FROM chat_kept WHERE {THEIRS} AND kept_at > ?", *turn.who, since))


def forget_old(tx: Tx) -> int:
    return tx.run("DELETE FROM chat_kept WHERE kept_at < ?", tx.now - KEPT_S)


def keep(turn: ChatTurn, text: str, choices: str | None = None) -> None:
    """Without choices, the words are forwarded ones."""
    row = (*turn.who, turn.tx.now, turn.message.spoken, choices, text)
    turn.tx.run("INSERT INTO chat_kept VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", *row)
    older = f"SELECT number FROM chat_kept WHERE {THEIRS} ORDER BY number DESC LIMIT -1 OFFSET ?"
    turn.tx.run(f"DELETE FROM chat_kept WHERE number IN ({older})", *turn.who, MAX_KEPT)
