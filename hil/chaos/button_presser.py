"""The person at the console, who knows an ask only by its text on the screen."""

import time
from collections.abc import Mapping

from hil.bench.emulated import EmulatedNode
from hil.bench.node import READING_S, TAP_MS
from hil.chaos.records import AskRecord, HeldAskRecord, Records

BUTTON_FOR = {"allowed": "approve", "denied": "deny"}
# Longer than a tap, and well short of the time for which an ask must be shown before a press counts.
SLIP_S = 0.3


class ButtonPresser:
    def __init__(self, records: Records, console: EmulatedNode, to_press: Mapping[str, str]) -> None:
        self._records, self._console, self._to_press = records, console, to_press
        self._shown_since: dict[str, float] = {}
        console.watchers.append(self._look)

    def answer_what_is_shown(self) -> None:
        if (text := self._look()) and (decision := self._to_press.get(text)):
            time.sleep(READING_S)
            self._shown_since = {}
            if self._look() == text:
                self._press(text, decision)

    def _press(self, text: str, decision: str) -> None:
        """It answers the ask that was read, and not the next, unless this thread stalled while that one was up."""
        self._ask(text).decisions_sent.add(decision)
        self._console.set_button(BUTTON_FOR[decision], True)
        time.sleep(TAP_MS / 1000)
        self._console.set_button(BUTTON_FOR[decision], False)
        for other, since in self._shown_since.copy().items():
            if time.monotonic() - since > SLIP_S:
                self._ask(other).decisions_sent.add(decision)

    def _ask(self, text: str) -> AskRecord | HeldAskRecord:
        return self._records.asks.get(text) or self._records.holds[text]

    def _look(self) -> str | None:
        for text in map(str.strip, self._console.look()[1]):
            if text in self._records.asks or text in self._records.holds:
                self._shown_since.setdefault(text, time.monotonic())
                return text
        return None
