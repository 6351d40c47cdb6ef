"""Who may talk: each channel's one owner, the guests whom the owner has admitted, and strangers who hold a code."""

from dataclasses import dataclass
from typing import Any, Literal

from host.base.errors import Conflict, Invalid, NotFound
from host.base.escaping import visible
from host.chat import outbox
from host.chat.channel import Inbound
from host.chat.codes import as_typed, new_code
from host.chat.outbox import Destination
from host.replies import chat as replies
from host.replies import reply_from
from host.store.catalogue import CHAT_PERSON
from host.store.sql import Page, PageRequest, Reader, Tx, from_row

CODE_CHARS = 8
CODE_LIFE_S = 3600
TELL_AGAIN_S = 600
MAX_STRANGERS = 20
MAX_NAME_CHARS = 64
CURRENT = "(role != 'stranger' OR since > ?)"
Role = Literal["owner", "guest"]


@dataclass(frozen=True)
class Person:
    channel: str
    sender: str
    name: str
    role: Role | Literal["stranger"]
    since: float
    code: str | None = None
    fixed: bool = False
    told_at: float | None = None

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Person":
        return cls(**from_row(row, (), ["fixed"]))

    @property
    def handle(self) -> str:
        """How jobs and entries name them. No token's name holds a colon."""
        return f"{self.channel}:{self.sender}"

    def public(self) -> replies.Person:
        return reply_from(replies.Person, self)


def find(reader: Reader, channel: str, sender: str) -> Person | None:
    row = reader.one("SELECT * FROM chat_people WHERE channel = ? AND sender = ?", channel, sender)
    return Person.from_row(row) if row else None


def admitted(reader: Reader, channel: str, sender: str) -> Person | None:
    person = find(reader, channel, sender)
    return person if person and person.role != "stranger" else None


def owner(reader: Reader, channel: str) -> str | None:
    return reader.text("SELECT sender FROM chat_people WHERE channel = ? AND role = 'owner'", channel)


def owners_chat(reader: Reader, channel: str) -> Destination:
    return Destination(channel, owner(reader, channel) or outbox.NOBODY)


def page(reader: Reader, window: PageRequest, now: float) -> Page[Person]:
    return reader.page(Person.from_row, "chat_people", window, CURRENT, [now - CODE_LIFE_S])


def offer_pairing_code(tx: Tx, channel: str, message: Inbound) -> None:
    """Give a stranger a pairing code, and nothing else. However many write, the answers stay few."""
    forget_strangers(tx)
    stranger = find(tx, channel, message.sender)
    if not stranger:
        waiting = tx.value("SELECT count(*) FROM chat_people WHERE channel = ? AND role = 'stranger'", channel)
        if waiting >= MAX_STRANGERS:
            return
        name = visible(message.sender_name[:MAX_NAME_CHARS])
        stranger = _save(tx, Person(channel, message.sender, name, "stranger", tx.now, new_code(CODE_CHARS)))
    elif tx.now - (stranger.told_at or 0) < TELL_AGAIN_S:
        return
    tx.run("UPDATE chat_people SET told_at = ? WHERE code = ?", tx.now, stranger.code)
    text = f"Your pairing code is {stranger.code}. The owner lets you in with:\ngateway chat approve {stranger.code}"
    outbox.queue(tx, Destination(channel, stranger.sender), "pairing", [text], unasked=False)


def forget_strangers(tx: Tx) -> None:
    """Those whose code has expired."""
    tx.run(f"DELETE FROM chat_people WHERE NOT {CURRENT}", tx.now - CODE_LIFE_S)
    outbox.withdraw(tx, "its code has expired", "kind = 'pairing' AND created_at < ?", tx.now - CODE_LIFE_S)


def approve(tx: Tx, code: str, role: Role | None) -> Person:
    """Without a role they are a guest, unless the channel lacks an owner: then the caller must say which."""
    row = tx.one(f"SELECT * FROM chat_people WHERE code = ? AND {CURRENT}", as_typed(code), tx.now - CODE_LIFE_S)
    if not row:
        raise NotFound("nobody holds that code; a code lasts an hour, and `gateway chat list` shows those that do")
    channel, present_owner = row["channel"], owner(tx, row["channel"])
    if not role and not present_owner:
        raise Invalid(f"role: {channel} has no owner yet; add --owner if this is you, or else --guest")
    if role == "owner" and present_owner:
        raise Conflict(f"{channel} has an owner already, {present_owner}; revoke that one first")
    person = _save(tx, Person(channel, row["sender"], row["name"], role or "guest", tx.now))
    welcome = f"You are in, as {'the owner' if role == 'owner' else 'a guest'}. Say what to do, or send /help."
    outbox.queue(tx, Destination(channel, person.sender), "reply", [welcome], unasked=False)
    return person


def revoke(tx: Tx, channel: str, sender: str) -> Person:
    if not (person := find(tx, channel, sender)):
        raise NotFound(f"there is no {sender[:64]!r} on {channel[:64]!r}; `gateway chat list` shows who there is")
    if person.fixed:
        raise Conflict(f"gateway.toml or the login names {sender} as the owner of {channel}; change it there")
    _remove(tx, person)
    return person


def fix_owner(tx: Tx, channel: str, sender: str | None) -> None:
    """The owner whom the settings or the login name displaces any other, and leaves when no longer named."""
    before = find(tx, channel, owner(tx, channel) or "")
    if before and before.sender != sender and (sender or before.fixed):
        _remove(tx, before)
    if sender and not (before and before.sender == sender and before.fixed):
        known = find(tx, channel, sender)
        _save(tx, Person(channel, sender, known.name if known else "", "owner", tx.now, fixed=True))


def _save(tx: Tx, person: Person) -> Person:
    tx.run("DELETE FROM chat_people WHERE channel = ? AND sender = ?", person.channel, person.sender)
    tx.insert("chat_people", vars(person))
    if person.role == "owner":
        outbox.readdress(tx, person.channel, person.sender)
    tx.emit(CHAT_PERSON.about(person.channel, {"sender": person.sender, "role": person.role}))
    return person


def _remove(tx: Tx, person: Person) -> None:
    """They are told nothing more: neither what is queued, nor how their running jobs end."""
    who = (person.channel, person.sender)
    for table in ("chat_people", "chat_jobs", "chat_kept"):
        tx.run(f"DELETE FROM {table} WHERE channel = ? AND sender = ?", *who)
    if person.role == "owner":
        for table in ("chat_asks", "chat_answers", "chat_conversations", "chat_news", "chat_prompts"):
            tx.run(f"DELETE FROM {table} WHERE channel = ?", person.channel)
    outbox.withdraw(tx, "its reader was revoked", "channel = ? AND chat = ?", *who)
    tx.emit(CHAT_PERSON.about(person.channel, {"sender": person.sender, "role": None}))
