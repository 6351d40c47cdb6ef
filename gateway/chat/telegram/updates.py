"""Reads Telegram's updates, one by one, as the chat layer's messages and presses."""

import logging
import re
import time
from dataclasses import dataclass, replace
from typing import Any

from telegram import User as Bot

from gateway.chat.telegram import rich
from gateway.chat.telegram.formatting import with_entities
from gateway.chat.telegram.wire import CallbackQuery, Message, MessageHeader, Update, User, reference
from host.chat.channel import ButtonPress, ChatAddress, Inbound, Selection

ADDRESSED_COMMAND = re.compile(r"(/\w+)@(\w+)(.*)", re.DOTALL | re.ASCII)
# By the name of a message's field, or the type of a block. An animation is a document too, and a venue a location.
UNREAD = {
    "photo": "a picture",
    "live_photo": "a picture",
    "animation": "an animation",
    "video": "a video",
    "video_note": "a video message",
    "sticker": "a sticker",
    "document": "a file",
    "voice_note": "a recording inside a text",
    "audio": "a recording inside a text",
    "location": "a location",
    "map": "a location",
    "contact": "a contact",
    "poll": "a poll",
    "story": "a story",
    "paid_media": "paid media",
    rich.FILE: "a file",
}
UNKNOWN = "a message of a kind that Andon does not know"
# Telegram's own notices, such as `new_chat_members` and `forum_topic_closed`, come in the name of whoever caused them.
NOTICE = re.compile(
    r"(new_chat|left_chat|delete_chat|migrate|pinned|video_chat|checklist_tasks)_\w+"
    r"|\w+_(created|edited|changed|closed|reopened|hidden|unhidden|added|removed|deleted|joined|left|set|allowed)"
)
# In place of the id of a message that Telegram does not name.
ELSEWHERE = "elsewhere"
# What data of an unforeseen shape raises. pydantic's error is a ValueError.
MISSHAPEN = (AttributeError, LookupError, RecursionError, TypeError, ValueError)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MessagePart:
    """One update, which may be only a part of what its sender sent. Without a `source` it stands alone."""

    inbound: Inbound
    source: Message | None = None


def read_update(update: Update, bot: Bot) -> MessagePart | None:
    """None for what no person addressed to this bot, such as someone joining the group."""
    key = f"{bot.id}:{update.update_id}"
    try:
        if update.callback_query:
            return MessagePart(_read_press(key, CallbackQuery.model_validate(update.callback_query)))
        if update.message or update.edited_message:
            return _read_message(key, update.message or update.edited_message, bot, edited=not update.message)
    except MISSHAPEN:
        log.warning("telegram: update %d was passed over, since it names no sender and chat", update.update_id)
    return None


def _as_quoted(message: Message, words: str) -> str:
    """With whose they are, if not the sender's, and what is missing from them."""
    if unread := _unread(message):
        words += f"\n(It came with {unread}, which is not shown here.)"
    if message.forward_origin:
        return f"Forwarded from {message.forward_origin.name or 'someone'}: {words}".rstrip()
    return f"From the bot {message.via_bot.name}: {words}".rstrip() if message.via_bot else words


def without_bot_name(text: str) -> str:
    return command[1] + command[3] if (command := ADDRESSED_COMMAND.fullmatch(text)) else text


def _addressed(key: str, message: MessageHeader, sender: User, sent_at: float) -> Inbound:
    # Outside a forum, a chain of replies has a thread id too.
    address = ChatAddress(str(message.chat.id), str((message.is_topic_message and message.message_thread_id) or ""))
    return Inbound(key, address, str(sender.id), sent_at, sender.name, private=message.chat.type == "private")


def _read_press(key: str, query: CallbackQuery) -> Inbound:
    inbound = _addressed(key, query.message, query.sender, time.time())
    return replace(inbound, reply_to=query.message.reference, press=ButtonPress(query.id, query.data))


def _read_message(key: str, body: Any, bot: Bot, *, edited: bool) -> MessagePart | None:
    header = MessageHeader.model_validate(body)
    # Anonymous admins and channels all share one sender id, which must never be paired.
    if not header.sender or header.sender.is_bot or header.sender_chat:
        return None
    inbound = replace(_addressed(key, header, header.sender, header.date), reference=header.reference)
    try:
        message = Message.model_validate(body)
        if edited:  # a live location is edited each time it moves
            return MessagePart(replace(inbound, edited=True)) if _words(message) else None
        read = _with_content(inbound, message, bot)
        return MessagePart(read, message) if read else None
    except MISSHAPEN:
        return MessagePart(replace(inbound, unread=UNKNOWN))


def _with_content(inbound: Inbound, message: Message, bot: Bot) -> Inbound | None:
    words, unread, recording = _words(message), _unread(message), message.voice or message.audio
    if not (words or unread or recording):
        if any(map(NOTICE.fullmatch, message.other_fields)):
            return None
        unread = UNKNOWN
    inbound = replace(inbound, unread=unread, voice=recording.file_id if recording else None)
    if message.forward_origin or message.via_bot:  # neither a command, nor an instruction, nor an answer
        return replace(inbound, forwarded=True, quoted=_as_quoted(message, words) if words or recording else "")
    if (command := ADDRESSED_COMMAND.fullmatch(words)) and command[2].lower() != (bot.username or "").lower():
        return None
    # A caption says what to do with its recording.
    inbound = replace(inbound, text=without_bot_name(words), forwarded=bool(recording and words))
    return _as_reply(inbound, message, bot)


def _as_reply(inbound: Inbound, message: Message, bot: Bot) -> Inbound:
    selected = message.quote.text if message.quote else ""
    if message.quote and message.quote.is_manual:
        inbound = replace(inbound, selection=Selection.of(selected))
    parent = message.reply_to_message
    if outside := message.external_reply:
        reply_to = reference(outside.chat.id, outside.message_id) if outside.chat and outside.message_id else ELSEWHERE
        author, name, words = outside.origin.sender_user, outside.origin.name, selected
    # In a topic, a message that quotes nothing comes as a reply to the topic's creation.
    elif parent and "forum_topic_created" not in parent.other_fields:
        reply_to, author, words = parent.reference, parent.sender, selected or _words(parent)
        name = author.name if author else ""
        words = words and _as_quoted(parent, words)
    else:
        return replace(inbound, reply_to=ELSEWHERE) if "reply_to_story" in message.other_fields else inbound
    is_ours = author and author.id == bot.id
    return replace(inbound, reply_to=reply_to, quoted=f"{name or 'Someone'}: {words}" if words and not is_ours else "")


def _words(message: Message) -> str:
    if message.rich_message:
        return rich.read_blocks(message.rich_message["blocks"])
    if message.checklist:
        return rich.read_checklist(message.checklist)
    return with_entities(message.text or message.caption, message.entities or message.caption_entities)


def _unread(message: Message) -> str:
    held = {*message.other_fields, *rich.kinds_in(message.rich_message)}
    known = next((name for kind, name in UNREAD.items() if kind in held), "")
    return known or (UNKNOWN if message.caption and not (message.voice or message.audio) else "")
