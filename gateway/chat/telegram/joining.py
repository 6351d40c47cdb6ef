"""Makes one message of what a person sent in one go: a long paste, an album, or forwards and their comment."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gateway.chat.telegram import pastes
from gateway.chat.telegram.formatting import with_entities
from gateway.chat.telegram.updates import MessagePart, without_bot_name
from gateway.chat.telegram.wire import MAX_UPDATES, Message
from host.chat.channel import Inbound
from host.chat.parsing import parse

# How long the next piece is waited for. Nothing marks a comment, so any short text may be one, and its wait is brief.
PASTE_WAIT_S, FORWARD_WAIT_S, COMMENT_WAIT_S = 3, 1, 0.3
LOOK_AGAIN_S = COMMENT_WAIT_S
# How far apart Telegram may date two pieces, in its whole seconds. These decide for those that waited there.
PASTE_GAP_S, FORWARD_GAP_S = PASTE_WAIT_S, 2
# The commands that give their text to an agent, and so can be about a forward.
COMMENTING = (None, "run", "agent", "new", "reply", "say")
TAKING_TEXT = (*COMMENTING, "answer", "remember")
TOO_MANY = f"one of over {MAX_UPDATES - 1} messages at once"


@dataclass
class PartGroup:
    """One person's pieces that belong together, with their places among the updates."""

    pieces: list[MessagePart] = field(default_factory=list)
    places: list[int] = field(default_factory=list)

    @property
    def typed(self) -> list[MessagePart]:
        return [piece for piece in self.pieces if not _is_forward(piece)]

    def takes(self, piece: MessagePart) -> bool:
        last, new = self.pieces[-1], piece.source
        if not (last.source and new):
            return False
        if new.media_group_id and new.media_group_id == last.source.media_group_id:
            return True
        gap_s = new.date - last.source.date
        if _is_forward(piece):
            return gap_s <= FORWARD_GAP_S and (not self.typed or _is_comment(self.typed[0]))
        if _is_forward(last):
            return False
        return (
            gap_s <= PASTE_GAP_S
            and bool(last.source.text and new.text)
            and (len(self.pieces) > 1 or not _is_brief_command(last))
            and piece.inbound.reply_to in (None, self.pieces[0].inbound.reply_to)
            and pastes.was_cut_between(last.source.text, new.text)
        )

    def wait_s(self) -> float:
        last = self.pieces[-1]
        if not last.source:
            return 0
        if _is_forward(last) or last.source.media_group_id:
            return FORWARD_WAIT_S
        if pastes.is_long(last.source.text):
            return PASTE_WAIT_S
        return COMMENT_WAIT_S if last.inbound.text and not _is_brief_command(last) else 0

    def whole(self) -> Inbound:
        if len(self.pieces) == 1:
            return self.pieces[0].inbound
        first, *others = all_read = [piece.inbound for piece in self.pieces]
        voices = [each.voice for each in all_read if each.voice]
        quotations = [first.quoted, *(each.quoted for each in others if each.forwarded)]
        return replace(
            first,
            text=_text(self.typed),
            quoted="\n\n".join(filter(None, quotations)),
            forwarded=any(each.forwarded for each in all_read),
            unread=next((each.unread for each in all_read if each.unread), ""),
            voice=voices[0] if voices else None,
            more_voices=voices[1:],
        )


class PartCollector:
    """Knows since when each update that is still unconfirmed has been here."""

    def __init__(self) -> None:
        self._arrived_at: dict[str, float] = {}
        self._overtook: set[str] = set()

    def finished(
        self, pieces: Sequence[MessagePart | None], asked_at: float, *, is_full: bool
    ) -> tuple[list[Inbound], int]:
        """The messages to which no more will come, and how many of the updates, from the oldest, that uses up.

        A wait is over only once Telegram, asked after its end, had nothing more. So a slow network cuts nothing short.
        """
        now = time.monotonic()
        self._arrived_at = {each.inbound.id: self._arrived_at.get(each.inbound.id, now) for each in pieces if each}
        groups, latest = _groups(pieces)
        unfinished = [
            group.places[0]
            for group in latest
            if (wait_s := group.wait_s())
            and (is_full or asked_at < self._arrived_at[group.pieces[-1].inbound.id] + wait_s)
        ]
        used = min(unfinished, default=len(pieces))
        for group in reversed(groups):
            if group.places[0] < used <= group.places[-1]:
                used = group.places[0]
        if is_full and not used:
            return _make_room(pieces)
        return [group.whole() for group in groups if group.places[0] < used], used

    def overtaking(self, pieces: Sequence[MessagePart | None]) -> list[Inbound]:
        """The new decisions, which wait for nobody's paste. They come again in their turn, under the same id."""
        alone = [group.pieces[0] for group in _groups(pieces)[0] if len(group.pieces) == 1]
        decisions = [
            each.inbound
            for each in alone
            if each.inbound.press or (parse(each.inbound)[0] in ("allow", "deny") and _is_brief_command(each))
        ]
        known, self._overtook = self._overtook, {each.id for each in decisions}
        return [each for each in decisions if each.id not in known]


def _groups(pieces: Sequence[MessagePart | None]) -> tuple[list[PartGroup], list[PartGroup]]:
    """All of them in order, and each person's last in each chat."""
    groups: list[PartGroup] = []
    latest: dict[object, PartGroup] = {}
    for place, piece in enumerate(pieces):
        if not piece:
            continue
        # A press may come from another device in the middle of a paste.
        who = (piece.inbound.address, piece.inbound.sender, bool(piece.source))
        if who not in latest or not latest[who].takes(piece):
            latest[who] = PartGroup()
            groups.append(latest[who])
        latest[who].pieces.append(piece)
        latest[who].places.append(place)
    return groups, list(latest.values())


def _make_room(pieces: Sequence[MessagePart | None]) -> tuple[list[Inbound], int]:
    """Telegram shows no later update until some of these are confirmed.

    The oldest group goes, with those that are woven into it. One that reaches the end may go on, so its first half is
    refused. What is left of it is too long for a message, or is forwards without a comment, and starts nothing.
    """
    groups, _ = _groups(pieces)
    used = 1
    for group in groups:
        if group.places[0] < used:
            used = max(used, group.places[-1] + 1)
    if used < len(pieces):
        return [group.whole() for group in groups if group.places[0] < used], used
    used = len(pieces) // 2
    cut_short = {group.pieces[0].inbound.id for group in groups if group.places[-1] >= used}
    messages = [group.whole() for group in _groups(pieces[:used])[0]]
    return [replace(each, unread=TOO_MANY) if each.id in cut_short else each for each in messages], used


def _is_forward(piece: MessagePart) -> bool:
    return bool(piece.source and piece.source.forward_origin)


def _is_comment(piece: MessagePart) -> bool:
    """A reply is none: it may answer an ask."""
    said = piece.inbound
    return bool(said.text) and not (said.reply_to or said.unread or said.voice) and parse(said)[0] in COMMENTING


def _is_brief_command(piece: MessagePart) -> bool:
    """Such as /status, or /allow and its code."""
    return parse(piece.inbound)[0] not in TAKING_TEXT and not pastes.is_long(piece.inbound.text)


def _text(typed: Sequence[MessagePart]) -> str:
    parts: list[Message] = [piece.source for piece in typed if piece.source and piece.source.text]
    if len(parts) > 1:
        return without_bot_name(with_entities(*pastes.put_together(parts)))
    return "\n\n".join(piece.inbound.text for piece in typed if piece.inbound.text)
