"""The rows of what a session was told and what it answered."""

import re
import secrets
from hashlib import blake2s
from typing import Any, Literal

from host.base.agent_texts import masked_message, masked_prompt
from host.base.limits import MAX_LINE_SENT_CHARS
from host.store.sql import Reader, Tx, new_id

Role = Literal["user", "agent"]
Row = dict[str, Any]
MAX_TURNS = 40
MAX_CHARS_OF_A_SESSION = 256 * 1024
# As long as a session's detail, and as quick to mask. A longer text would hold up every other write.
MASKED_AT_ONCE_CHARS = MAX_LINE_SENT_CHARS
MASKS = {"user": masked_prompt, "agent": masked_message}
# What a CLI hands over by itself, such as another agent's message, comes in a tag like <teammate-message> or
# <system_notification>. Pasted HTML or XML hardly ever begins with a name of two words.
_CLIS_TAG = re.compile(r"\s*<[a-z]+[-_][a-z_-]+[\s>]")
TAG_CHARS = 200
# Never stored, so that no fingerprint can be used to guess what a mask hides.
_KEY = secrets.token_bytes(32)


def new(session_id: str, role: Role, text: str, at: float) -> Row:
    is_short = len(text) <= MASKED_AT_ONCE_CHARS
    return {
        "id": new_id(),
        "session_id": session_id,
        "at": at,
        "role": role,
        "is_masked": is_short,
        "fingerprint": blake2s(text.encode(), key=_KEY, digest_size=8).hexdigest(),
        "size": len(text),
        "text": MASKS[role](text) if is_short else text,
    }


def is_a_persons(prompt: str) -> bool:
    return not _CLIS_TAG.match(prompt[:TAG_CHARS])


def insert(tx: Tx, turn: Row) -> None:
    """Over either limit, the session's oldest go, but for the first prompt, which says what it is all for."""
    tx.insert("session_turns", turn)
    prompts = tx.tuples(
        "SELECT id, substr(text, 1, ?) FROM session_turns WHERE session_id = ? AND role = 'user' ORDER BY at, rowid",
        *(TAG_CHARS, turn["session_id"]),
    )
    first = next((turn_id for turn_id, start in prompts if is_a_persons(start)), None)
    tx.run(
        "DELETE FROM session_turns WHERE id IN (SELECT id FROM ("
        " SELECT id, count(*) OVER newer AS number, sum(size) OVER newer AS total FROM session_turns"
        " WHERE session_id = ?1 WINDOW newer AS (ORDER BY id IS ?4 DESC, at DESC, rowid DESC))"
        " WHERE number > ?2 OR total > ?3)",
        *(turn["session_id"], MAX_TURNS, MAX_CHARS_OF_A_SESSION, first),
    )


def twin_of(reader: Reader, turn: Row) -> Row | None:
    """The turn just before or after this one that says the same; of two, the nearer."""
    others = "SELECT * FROM session_turns WHERE session_id = ? AND id != ? AND at"
    sides = ("<= ? ORDER BY at DESC, rowid DESC", "> ? ORDER BY at, rowid")
    beside = (reader.one(f"{others} {side} LIMIT 1", turn["session_id"], turn["id"], turn["at"]) for side in sides)
    twins = [
        other
        for other in beside
        if other and other["role"] == turn["role"] and any(other[key] == turn[key] for key in ("fingerprint", "text"))
    ]
    return min(twins, key=lambda other: abs(other["at"] - turn["at"]), default=None)


def text_of(turn: Row) -> str:
    """A reader that comes before `TextKeeper` has masked it does that for itself."""
    text: str = turn["text"]
    return text if turn["is_masked"] else MASKS[turn["role"]](text)


def by_id(reader: Reader, turn_id: str | None) -> Row | None:
    return reader.one("SELECT * FROM session_turns WHERE id = ?", turn_id) if turn_id else None


def of_session(reader: Reader, session_id: str) -> list[Row]:
    """Oldest first."""
    return reader.all("SELECT * FROM session_turns WHERE session_id = ? ORDER BY at, rowid", session_id)
