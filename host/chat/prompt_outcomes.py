"""Tells a chat what became of its prompts: once as a rule, and again only when one that waited has moved on."""

import math
from typing import Any

from host.chat import outbox, session_wording
from host.chat.channel import Button
from host.chat.outbox import Destination, Outbox
from host.chat.subjects import Subject
from host.chat.turn import ChatTurn
from host.desk.prompts import records as prompts
from host.desk.prompts.records import JUST_TAKEN, Prompt
from host.desk.sessions import records as sessions
from host.store.sql import Reader, Tx

# Most are delivered, or known to wait, long before this. Then the first word on them is also the last.
FIRST_WORD_S = 8


def follow(turn: ChatTurn, prompt: Prompt) -> None:
    turn.tx.run("INSERT OR IGNORE INTO chat_prompts VALUES (?, ?, ?, ?, NULL, NULL)", prompt.id, *turn.where)


def is_told_by_an_edit(turn: ChatTurn, prompt: Prompt) -> bool:
    row = turn.tx.one("SELECT * FROM chat_prompts WHERE prompt = ? AND channel = ?", prompt.id, turn.channel)
    return bool(row and row["part"] and _can_edit(turn.outbox, row))


def next_due(reader: Reader, box: Outbox) -> float:
    return min((_due_at(box, row, prompt) for row, prompt in _followed(reader)), default=math.inf)


def tell(tx: Tx, box: Outbox) -> None:
    for row, prompt in _followed(tx):
        if _due_at(box, row, prompt) <= tx.now:
            _tell(tx, box, row, prompt)


def _followed(reader: Reader) -> list[tuple[dict[str, Any], Prompt]]:
    rows = reader.all("SELECT chat_prompts.* FROM chat_prompts JOIN prompts ON id = prompt ORDER BY prompts.rowid")
    return [(row, prompts.by_id(reader, row["prompt"])) for row in rows]


def _due_at(box: Outbox, row: dict[str, Any], prompt: Prompt) -> float:
    if prompt.closed_at is not None:
        return 0
    if not prompt.has_answer:
        return math.inf if row["told"] else prompt.created_at + FIRST_WORD_S
    # A new reason to wait is worth an edit, but not a message.
    is_news = row["told"] in (None, JUST_TAKEN) or (row["told"] != prompt.note and _can_edit(box, row))
    return 0 if is_news else math.inf


def _can_edit(box: Outbox, row: dict[str, Any]) -> bool:
    return box.abilities.get(row["channel"], outbox.MODEST).buttons


def _tell(tx: Tx, box: Outbox, row: dict[str, Any], prompt: Prompt) -> None:
    session = sessions.find(tx, prompt.session_id)
    buttons = [Button("Take it back", f"unsay:{prompt.id}")] if prompt.state == "queued" else []
    text = session_wording.prompt_outcome(prompt, session, with_time=bool(row["told"]))
    if buttons and not _can_edit(box, row) and prompt.kind == "prompt":
        text += f"\nTo take it back, send /unsay {prompt.slot}"
    earlier = tx.one("SELECT * FROM chat_outbox WHERE number = ? AND state != 'failed'", row["part"])
    is_edited = bool(earlier and _can_edit(box, row))
    if earlier and is_edited:
        outbox.edit(tx, earlier, text, buttons)
    # An edit makes no sound, and the owner must hear that a prompt was lost.
    if not is_edited or prompt.state == "failed":
        to = Destination(row["channel"], row["chat"], row["topic"])
        subjects = [Subject.of_session(session).dump()] if session else []
        message = box.say(tx, to, text, "session", buttons=buttons, subjects=subjects)
        row["part"] = tx.value("SELECT max(number) FROM chat_outbox WHERE message = ?", message)
    which = prompt.id, row["channel"]
    if prompt.closed_at is None:
        update = "UPDATE chat_prompts SET told = ?, part = ? WHERE prompt = ? AND channel = ?"
        tx.run(update, prompt.note, row["part"], *which)
    else:
        tx.run("DELETE FROM chat_prompts WHERE prompt = ? AND channel = ?", *which)
