"""When an ask, or a session's news, is due in a chat."""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

from host.chat import ask_messages, owner_presence, session_news
from host.chat.settings import ChatSettings
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.replies.chat import Whereabouts
from host.store import switches
from host.store.sql import Reader

# Within this time an ask often follows the report of its wait, a message its turn's end, or a queued prompt that end.
SETTLE_S = 2


@dataclass(frozen=True)
class Due:
    at: float
    awaited: bool = False  # it follows from what the owner did in that chat
    unasked: bool = True  # so do not disturb holds it back


@dataclass(frozen=True)
class Timing:
    settings: ChatSettings
    now: float
    owner: Whereabouts
    stored_left_at: float | None
    is_quiet: bool

    @classmethod
    def read(cls, reader: Reader, now: float, settings: ChatSettings) -> Self:
        owner = owner_presence.locate(reader, now, settings.away_after_s)
        left_at = reader.value("SELECT left_at FROM chat_position")
        return cls(settings, now, owner, left_at, switches.is_on(reader, "do_not_disturb"))

    @property
    def left_at(self) -> float | None:
        if self.owner["state"] == "here":
            return None
        return self.stored_left_at or (self.owner["since"] if self.owner["state"] == "away" else None)

    @property
    def is_away(self) -> bool:
        """A sensor that goes offline, as at each restart, does not bring its owner back."""
        return self.left_at is not None

    @property
    def away_at(self) -> float:
        """When one who is leaving will count as away."""
        is_leaving = self.owner["state"] == "leaving"
        return (self.owner["since"] or 0) + self.settings.away_after_s if is_leaving else math.inf

    def of_asks(self, reader: Reader, channel: str) -> dict[str, Due]:
        @cache
        def followed(session_id: str) -> Due | None:
            return self._if_followed(reader, channel, session_id, self.now)

        found = {}
        for row in ask_messages.unshown(reader, channel):
            usual = Due(self.now if self.is_away else row["created_at"] + self.settings.ask_after_s)
            due = Due(self.now, unasked=False) if row["awaited"] else followed(row["session_id"]) or usual
            found[row["id"]] = self._unless_quiet(due)
        return found

    def of_news(self, reader: Reader, channel: str) -> list[tuple[Session, Due]]:
        """A wait follows the owner as an ask does. Turns that ended are gathered, and come only to one who is away."""
        settle_s, found, gathered = min(SETTLE_S, self.settings.digest_s), [], []
        for session in session_news.untold(reader, channel, self.left_at):
            if session.state is State.LIMITED and (session.resets_at or math.inf) <= self.now:
                continue  # as after a restart, just before its light changes
            if due := self._if_followed(reader, channel, session.id, session.since):
                found.append((session, replace(due, at=session.since + settle_s)))
            elif session.state is State.WAITING:
                wait_s = settle_s if self.is_away else max(settle_s, self.settings.ask_after_s)
                found.append((session, Due(session.since + wait_s)))
            elif self.is_away and session.state is State.LIMITED and not session.job:  # it has buttons to press
                found.append((session, Due(session.since + settle_s)))
            elif self.is_away:
                gathered.append(session)
        found += [(session, Due(gathered[0].since + self.settings.digest_s)) for session in gathered]
        return [(session, self._unless_quiet(due)) for session, due in found]

    def _if_followed(self, reader: Reader, channel: str, session_id: str, at: float) -> Due | None:
        """What the owner set going from the phone is followed there, until they come to the desk."""
        came_at = self.owner["since"] if self.owner["state"] == "here" else None
        how = session_news.followed(reader, channel, session_id, came_at or 0, at)
        return Due(at, awaited=True, unasked=how != "prompted") if how else None

    def _unless_quiet(self, due: Due) -> Due:
        return replace(due, at=math.inf) if self.is_quiet and due.unasked else due
