"""How far the owner has come with an ask's questions on one channel. The agent gets nothing until the last."""

import json
from dataclasses import dataclass, field

from host.store.sql import Reader, Tx


@dataclass(frozen=True)
class Progress:
    answers: list[list[str]] = field(default_factory=list)
    ticked: list[int] = field(default_factory=list)  # options of the current question

    @property
    def current(self) -> int:
        return len(self.answers)


def of(reader: Reader, channel: str, ask_id: str) -> Progress:
    row = reader.one("SELECT answers, ticked FROM chat_answers WHERE ask = ? AND channel = ?", ask_id, channel)
    return Progress(json.loads(row["answers"]), json.loads(row["ticked"])) if row else Progress()


def save(tx: Tx, channel: str, ask_id: str, progress: Progress) -> None:
    if of(tx, channel, ask_id).current > progress.current:
        tx.erase_traces()  # an answer is kept as it was typed, and may be a secret
    tx.run("DELETE FROM chat_answers WHERE ask = ? AND channel = ?", ask_id, channel)
    if progress != Progress():
        row = ask_id, channel, json.dumps(progress.answers), json.dumps(progress.ticked)
        tx.run("INSERT INTO chat_answers VALUES (?, ?, ?, ?)", *row)
