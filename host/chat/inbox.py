"""What came from a chat service, kept on disk from before its cursor moves until it has been handled."""

import hashlib
import json
from dataclasses import asdict, replace
from typing import Literal

from pydantic import TypeAdapter

from host.chat import loose_words, outbox, people
from host.chat.channel import Batch, Inbound
from host.chat.parsing import parse
from host.store.catalogue import CHAT_RECEIVED
from host.store.payloads import ChatInbound
from host.store.sql import Reader, Tx

GAP = "gap"
# Answers have a lane of their own, so that none waits behind a voice note.
Lane = Literal["answers", "talk"]
_INBOUND = TypeAdapter(Inbound)


def cursor(reader: Reader, channel: str) -> str | None:
    return reader.text("SELECT cursor FROM chat_cursors WHERE channel = ?", channel)


def take(tx: Tx, channel: str, batch: Batch, repeat_window_s: float) -> None:
    if batch.gap:
        _tell_of_gap(tx, channel, batch.gap)
    for item in batch.items:
        # JSON can carry half a surrogate pair, which no database can.
        body = json.dumps(asdict(item), ensure_ascii=False).encode(errors="replace").decode()
        message = _INBOUND.validate_json(body)
        if tx.value("SELECT 1 FROM chat_inbox WHERE channel = ? AND id = ?", channel, message.id):
            continue
        outbox.heard(tx, channel, message)
        fingerprint = _fingerprint(channel, message)
        is_repeat = repeat_window_s and tx.value(
            "SELECT 1 FROM chat_inbox WHERE fingerprint = ?1 AND sent_at BETWEEN ?2 - ?3 AND ?2 + ?3",
            fingerprint,
            message.sent_at,
            repeat_window_s,
        )
        lane: Lane = "answers" if message.press or parse(message)[0] in ("allow", "deny") else "talk"
        row = {"channel": channel, "id": message.id, "lane": lane, "sent_at": message.sent_at, "received_at": tx.now}
        # A repeat leaves no fingerprint, or a steady run of one text would count only once.
        kept = {"fingerprint": ""} if is_repeat else {"fingerprint": fingerprint, "body": body}
        if is_repeat and loose_words.markers_in(message.text):  # it may be meant for the next question
            kept["body"] = _INBOUND.dump_json(replace(message, repeated=True)).decode()
        tx.insert("chat_inbox", row | kept)
        facts = ChatInbound(id=message.id, chat=message.address.chat, sender=message.sender, repeat=bool(is_repeat))
        tx.emit(CHAT_RECEIVED.about(channel, facts))
    if batch.cursor is not None:
        tx.run("INSERT OR REPLACE INTO chat_cursors VALUES (?, ?)", channel, batch.cursor)


def _tell_of_gap(tx: Tx, channel: str, gap: str) -> None:
    """One warning stands for all until it is delivered, since each may take one of a few replies."""
    is_untold = "SELECT 1 FROM chat_outbox WHERE channel = ? AND state = 'queued' AND message = ?"
    if not tx.value(is_untold, channel, GAP):
        outbox.queue(tx, people.owners_chat(tx, channel), "reply", [gap], unasked=True, message=GAP)


def oldest(reader: Reader, channel: str, lane: Lane) -> Inbound | None:
    unhandled = "SELECT body FROM chat_inbox WHERE channel = ? AND lane = ? AND body IS NOT NULL"
    body = reader.text(f"{unhandled} ORDER BY number LIMIT 1", channel, lane)
    return _INBOUND.validate_json(body) if body else None


def finish(tx: Tx, channel: str, message: Inbound) -> bool:
    """Mark it as handled, in the transaction that handles it. Return False if it had been already."""
    unhandled = "channel = ? AND id = ? AND body IS NOT NULL"
    return bool(tx.run(f"UPDATE chat_inbox SET body = NULL WHERE {unhandled}", channel, message.id))


def note_job(tx: Tx, channel: str, message: Inbound, job_id: str) -> None:
    """So that a reply to the person's own message reaches the same job."""
    update = "UPDATE chat_inbox SET job = ?, reference = ? WHERE channel = ? AND id = ?"
    tx.run(update, job_id, message.reference, channel, message.id)


def note_session(tx: Tx, channel: str, message: Inbound, session_id: str) -> None:
    update = "UPDATE chat_inbox SET session = ?, reference = ? WHERE channel = ? AND id = ?"
    tx.run(update, session_id, message.reference, channel, message.id)


def session_of(reader: Reader, channel: str, message: Inbound) -> str | None:
    return reader.text("SELECT session FROM chat_inbox WHERE channel = ? AND id = ?", channel, message.id)


def _fingerprint(channel: str, message: Inbound) -> str:
    quote = (message.reply_to, message.quoted, message.selection)
    content = (message.text, message.voice, message.unread, quote, message.press and message.press.data)
    return hashlib.sha256(repr((channel, message.address, message.sender, content)).encode()).hexdigest()
