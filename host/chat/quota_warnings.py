"""Warnings of quotas in chat. One may wait for hours, for its service or the end of do not disturb, and be outdated."""

import math

from host.chat import outbox, people
from host.chat.outbox import Outbox
from host.desk.usage.accounts import IS_ACCOUNT, Account
from host.store.payloads import QuotaWarning
from host.store.sql import Reader, Tx

# An agent that is limited again is not back.
OUTDATED = (
    "SELECT message FROM chat_warnings AS told WHERE stale_at <= ?1 OR kind = 'back' AND EXISTS (SELECT 1 FROM limits"
    " WHERE (host, agent, folder) = (told.host, told.agent, told.folder) AND model = '' AND until > ?1"
    " AND ending ISNULL AND NOT is_passing)"
)


def tell(tx: Tx, box: Outbox, warning: QuotaWarning) -> None:
    if warning["stale_at"] <= tx.now:
        return
    account = Account.from_row(warning)
    if warning["kind"] == "back":
        tx.run(f"UPDATE chat_warnings SET stale_at = ? WHERE {IS_ACCOUNT}", tx.now, *account)
    for channel in box.abilities:
        message = box.say(tx, people.owners_chat(tx, channel), warning["text"], "notice", unasked=True)
        row = {"message": message, "kind": warning["kind"], "stale_at": warning["stale_at"]}
        tx.insert("chat_warnings", account._asdict() | row)


def next_outdated(reader: Reader, now: float) -> float:
    return now if reader.value(OUTDATED, now) else reader.value("SELECT min(stale_at) FROM chat_warnings") or math.inf


def withdraw_outdated(tx: Tx) -> None:
    for (message,) in tx.tuples(OUTDATED, tx.now):
        outbox.withdraw(tx, "its news is overtaken", "message = ?", message)
        tx.run("DELETE FROM chat_warnings WHERE message = ?", message)
