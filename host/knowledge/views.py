"""Entries as the doors show them."""

from collections.abc import Iterable

from host.replies import memory as replies
from host.replies import reply_from
from memory import Entry, Hit


def public(entry: Entry) -> replies.Entry:
    return reply_from(replies.Entry, entry.public())


def with_history(entry: Entry, history: Iterable[Entry]) -> replies.EntryWithHistory:
    return {**public(entry), "history": [*map(public, history)]}


def found(hit: Hit) -> replies.Hit:
    return {**public(hit.entry), "score": hit.score, "why": hit.why, "matched": list(hit.matched)}
