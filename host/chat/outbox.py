"""What is to be said in chat. A part is `delivered` only once the service has said so; see `sender`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, TypedDict, Unpack

from host.base.escaping import readable
from host.chat.channel import Abilities, Button, Inbound
from host.chat.splitting import split
from host.replies import reply_from
from host.replies.chat import Outgoing, OutgoingState
from host.store.catalogue import CHAT_QUEUED
from host.store.sql import Page, PageRequest, Reader, Tx, new_id

# Stands for the owner's chat on a channel that has no owner yet.
NOBODY = ""
# Left free in every part, for an ask's last lines and for the hint that more is waiting.
SPARE_UNITS = 400
MORE_HINT = "\n\nMore is waiting, and this service takes it only after you write. Send /more."
# Of a channel that has been switched off, whose messages wait for its return.
MODEST = Abilities(max_chars=2000)

# A `note` only tells of progress, and is withdrawn where it would use up what an answer needs.
Kind = Literal["ask", "edit", "reply", "note", "session", "notice", "digest", "mirror", "pairing"]
RANKS: dict[Kind, int] = {
    "ask": 0,
    "edit": 0,
    "reply": 1,
    "note": 1,
    "session": 1,
    "notice": 2,
    "digest": 2,
    "mirror": 3,
    "pairing": 4,
}
# A part is queued for as long as it is undelivered. It is its chat that waits for the user, or has a problem.
LISTED = """(
    SELECT number, channel, chat, topic, kind, created_at, closed_at, job, ask, text,
        iif(state = 'queued' AND waiting, 'waiting', state) AS state,
        iif(state = 'queued', chats.problem, chat_outbox.problem) AS problem
    FROM chat_outbox JOIN chats USING (channel, chat)
)"""


class ReplyContext(TypedDict, total=False):
    """What a reply to the message is for. `subjects` are those of its lines, as `Subject.dump` gives them."""

    job: str
    ask: str | None
    subjects: Sequence[str]


class Destination(NamedTuple):
    channel: str
    chat: str
    topic: str = ""


@dataclass(frozen=True)
class Outbox:
    abilities: Mapping[str, Abilities]

    def say(
        self,
        tx: Tx,
        to: Destination,
        text: str,
        kind: Kind = "reply",
        *,
        unasked: bool = False,
        buttons: Sequence[Button] = (),
        **about: Unpack[ReplyContext],
    ) -> str:
        """Return the message's id. The buttons are left out where the service has none."""
        return queue(
            tx,
            to,
            kind,
            self.parts(to.channel, readable(text).strip()),
            unasked=unasked,
            buttons=buttons if self.abilities.get(to.channel, MODEST).buttons else (),
            job=about.get("job"),
            ask=about.get("ask"),
            subjects=json.dumps(about["subjects"]) if about.get("subjects") else None,
        )

    def parts(self, channel: str, text: str, *, exact: bool = False) -> list[str]:
        return split(text, self.abilities.get(channel, MODEST).max_chars - SPARE_UNITS, exact=exact)


def queue(
    tx: Tx,
    to: Destination,
    kind: Kind,
    parts: Sequence[str],
    *,
    unasked: bool,
    buttons: Sequence[Button] = (),
    completes: bool = False,
    **columns: str | int | None,
) -> str:
    """Do-not-disturb holds back what is `unasked`. The buttons go under the last part, which `completes` an ask."""
    message, chat = new_id(), to.chat
    problem = "the channel has no owner yet; see `gateway chat list`" if chat == NOBODY else None
    tx.run(
        "INSERT OR IGNORE INTO chats (channel, chat, private, waiting, problem) VALUES (?, ?, ?, ?, ?)",
        *(to.channel, chat, kind != "mirror", chat == NOBODY, problem),
    )
    row = {"message": message, **to._asdict(), "kind": kind, "rank": RANKS[kind]}
    row |= {"unasked": unasked, "state": "queued", "created_at": tx.now, **columns}
    for number, part in enumerate(parts, 1):
        is_last = number == len(parts)
        shown = json.dumps([asdict(button) for button in buttons if is_last])
        tx.insert("chat_outbox", row | {"text": part, "buttons": shown, "completes": completes and is_last})
    tx.emit(CHAT_QUEUED.about(to.channel, {"message": message, "chat": chat, "kind": kind, "parts": len(parts)}))
    return message


def edit(tx: Tx, part: Mapping[str, Any], text: str, buttons: Sequence[Button] = ()) -> str:
    """Only the latest edit of a part is worth its turn."""
    withdraw(tx, "a later edit replaces it", "kind = 'edit' AND follows = ?", part["number"])
    to = Destination(part["channel"], part["chat"])
    return queue(tx, to, "edit", [text], unasked=False, buttons=buttons, follows=part["number"])


def withdraw(tx: Tx, why: str, where: str, *parameters: object) -> None:
    """`where` is SQL of ours, never a user's text."""
    tx.run(
        f"UPDATE chat_outbox SET state = 'withdrawn', closed_at = ?, problem = ? WHERE state = 'queued' AND {where}",
        *(tx.now, why, *parameters),
    )


def readdress(tx: Tx, channel: str, chat: str) -> None:
    """Hand a channel's new owner what waited for one."""
    tx.run("INSERT OR IGNORE INTO chats (channel, chat) VALUES (?, ?)", channel, chat)
    if tx.run("UPDATE chat_outbox SET chat = ? WHERE channel = ? AND chat = ?", chat, channel, NOBODY):
        tx.emit(CHAT_QUEUED.about(channel, {"chat": chat}))


def heard(tx: Tx, channel: str, message: Inbound) -> None:
    """A person's message ends the wait for one."""
    tx.run("INSERT OR IGNORE INTO chats (channel, chat) VALUES (?, ?)", channel, message.address.chat)
    tx.run(
        "UPDATE chats SET private = ?, context = coalesce(?, context), heard = heard + 1, sent = 0, waiting = 0,"
        " paused_until = iif(waiting, 0, paused_until), problem = iif(waiting, NULL, problem)"
        " WHERE channel = ? AND chat = ?",
        *(message.private, message.context, channel, message.address.chat),
    )


def page(reader: Reader, window: PageRequest, state: OutgoingState | Literal["undelivered"] | None) -> Page[Outgoing]:
    """Newest first."""
    states = ["queued", "waiting", "failed"] if state == "undelivered" else [state]
    where, parameters = ("state IN (SELECT value FROM json_each(?))", [json.dumps(states)]) if state else ("1", [])
    return reader.page(
        partial(reply_from, Outgoing), LISTED, window, where, parameters, order="number", newest_first=True
    )


def counts(reader: Reader, channel: str, failed_since: float) -> dict[str, int]:
    queued = "SELECT count(*) FROM chat_outbox JOIN chats USING (channel, chat) WHERE channel = ? AND state = 'queued'"
    failed = "SELECT count(*) FROM chat_outbox WHERE channel = ? AND state = 'failed' AND closed_at > ?"
    return {
        "queued": reader.value(f"{queued} AND NOT waiting", channel),
        "waiting": reader.value(f"{queued} AND waiting", channel),
        "failed": reader.value(failed, channel, failed_since),
    }
