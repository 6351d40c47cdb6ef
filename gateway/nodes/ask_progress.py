"""How far one node has paged through one ask, and the rules for a press on it.

The gateway turns the pages itself, so it knows that each was sent, and when, without taking the node's word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from firmware.lib import wire
from gateway.nodes.heading import of_ask, spread
from gateway.nodes.messages import Press
from gateway.nodes.pages import height, paginate
from host.base import diffs
from host.desk.asks import questions
from host.desk.asks.records import Ask
from host.desk.nodes import Node
from host.desk.sessions.records import Session
from host.replies.desk import Question

ROWS = 8
MAX_ALLOWABLE_BYTES = 1024
TOOL_COLUMNS = 5
# A plan has no risk, and is nothing but its text.
BLIND_RISKS = ("L1", "L2", "L3")
# The node's clock and ours round differently.
SLACK_S = 0.02

# Every console begins the same ask at once.
_pages = lru_cache(maxsize=2)(paginate)


class PressRefused(Exception):
    """Its argument fits on one row of the screen."""


@dataclass
class AskProgress:
    ask: Ask
    heading: list[str]
    pages: list[list[str]]
    sent_at: float
    is_whole: bool
    page: int = 0

    @classmethod
    def begin(
        cls, ask: Ask, session: Session, node: Node, now: float, slotted: Sequence[Session] = ()
    ) -> "AskProgress":
        if not node.has_screen:
            return cls(ask, [], [[]], now, _fits(ask.text))
        heading, whole = of_ask(ask, session, slotted), _what_is_decided(ask)
        text = whole if _fits(whole) else whole.encode()[:MAX_ALLOWABLE_BYTES].decode(errors="ignore") + "..."
        is_prose = ask.kind != "permission"
        if not is_prose and not _tool_fits(ask):
            text = f"{ask.tool}: {text}"
        return cls(ask, heading, _pages(text, ROWS - 1 - sum(map(height, heading)), is_prose), now, _fits(whole))

    @property
    def on_last_page(self) -> bool:
        return self.page == len(self.pages) - 1

    def obstacle(self, node: Node) -> str | None:
        """Why this node cannot allow the ask, if it cannot."""
        if self.ask.kind == "question":
            return "needs words"
        if self.ask.deny_only:
            return "masked here"
        if not self.is_whole:
            return "too long here"
        if not node.has_screen and not (node.blind_allow and self.ask.risk in BLIND_RISKS):
            return "cannot be seen"
        return None

    def hold_ms(self, node: Node) -> int:
        if not self.on_last_page or self.obstacle(node):
            return 0
        if self.ask.risk == "L4":
            return wire.L4_HOLD_MS
        return 0 if node.has_screen else wire.BLIND_HOLD_MS

    def footer(self, node: Node) -> str:
        ask = self.ask
        if not self.on_last_page:
            hint = f"{self.page + 1}/{len(self.pages)} >"
            if not self.is_whole and ask.kind != "question":
                return spread("too long", hint)
        elif ask.kind == "question":
            return "answer elsewhere"
        elif self.obstacle(node):
            return f"{ask.risk or ask.kind} deny only"
        else:
            hint = "hold 2s" if self.hold_ms(node) else "approve?" if ask.kind == "plan" else "allow?"
        return spread(f"{ask.risk} {ask.tool if _tool_fits(ask) else ''}" if ask.risk else ask.kind, hint)

    def judge(self, press: Press, node: Node, now: float) -> Literal["allow", "deny", "turn"]:
        if press.ask != self.ask.id:
            raise PressRefused("too late")
        if press.digest != wire.page_digest(self.ask.id, self.page, self.pages[self.page]):
            # A node whose screen has failed shows no lines, and may still deny.
            if press.digest != wire.page_digest(self.ask.id, self.page, []):
                raise PressRefused("it changed")
            if press.button == "approve":
                raise PressRefused("cannot be seen")
        if now - press.held_ms / 1000 - self.sent_at < wire.READING_MS / 1000 - SLACK_S:
            raise PressRefused("too soon")
        if press.button == "deny":
            return "deny"
        if not self.on_last_page:
            return "turn"
        if obstacle := self.obstacle(node):
            raise PressRefused(obstacle)
        if press.held_ms < self.hold_ms(node):
            raise PressRefused("hold it longer")
        return "allow"

    def turn(self, now: float) -> None:
        self.page += 1
        self.sent_at = now


def _what_is_decided(ask: Ask) -> str:
    """The request with the lines that it would change. The lines around those are left to a larger screen."""
    if ask.kind == "question":
        return "\n".join(line for question in ask.asked for line in _with_options(question))
    if ask.kind == "plan":
        return ask.detail if ask.text in ask.detail else f"{ask.text}\n{ask.detail}"
    if ask.detail_kind == "note" or not ask.detail:
        return ask.text
    lines = ask.detail.removesuffix("\n").split("\n")
    if ask.detail_kind == "diff":
        lines = [line for line in lines if not diffs.is_context(line)]
    return "\n".join([ask.text, *lines])


def _with_options(question: Question) -> list[str]:
    pairs = zip(questions.markers(question), question["options"], strict=True)
    return [question["question"], *(f"{marker}. {option['label']}" for marker, option in pairs)]


def _fits(text: str) -> bool:
    return len(text.encode()) <= MAX_ALLOWABLE_BYTES


def _tool_fits(ask: Ask) -> bool:
    """In the footer. A longer name is read with the text, so that it is never cut."""
    return ask.tool.isascii() and ask.tool.isalnum() and len(ask.tool) <= TOOL_COLUMNS
