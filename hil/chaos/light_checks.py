"""Watches one session's light, in the API and on the console, at a moment when the truth is known."""

import time
from contextlib import suppress
from dataclasses import dataclass

from gateway.nodes.colours import light_of
from hil.bench.emulated import EmulatedNode
from hil.bench.waiting import until
from hil.chaos.judge.lights import is_true
from hil.chaos.records import LightCheck, Records
from hil.chaos.retrying_client import RetryingClient
from host.store.catalogue import SESSION_CHANGED

# Many times what any of these changes takes, and far short of what a light that is stuck would.
SOON_S = 20.0
# Past a node's longest pause between connections, and the ten seconds between frames.
SETTLE_S = 90.0


@dataclass
class LightChecker:
    records: Records
    caller: RetryingClient
    console: EmulatedNode

    def expect(self, what: str, session: str, *true: str, within_s: float = SOON_S, pixel: bool = True) -> None:
        def look() -> LightCheck:
            if not (seen := self.caller.session(session)):
                return LightCheck(what, true, "gone")
            pixels = self.console.look()[0]
            colour = light_of(pixels[min(seen["slot"] or 0, len(pixels) - 1)]) if pixels else "dark"
            return LightCheck(what, true, seen["light"], colour if pixel else None)

        def has_come_true() -> bool:
            looks.append(look())
            return is_true(looks[-1]) or self.caller.abandoned.is_set()

        looks: list[LightCheck] = []
        with suppress(TimeoutError):  # the verdict says what it showed instead
            until(has_come_true, timeout_s=within_s)
        if not self.caller.abandoned.is_set():
            self.records.light_checks.append(looks[-1])

    def next_event(self) -> int:
        """Under load there always is one."""
        return int(self.caller.insist(lambda: next(self.caller.api.events()), writes=False)["id"])

    def expect_shown(self, what: str, session: str, light: str, after_event: int) -> None:
        """For a light that lasts too short a time to be caught: the event stream has each one that a session had."""
        shown, deadline = "gone", time.monotonic() + SOON_S
        for event in self.caller.api.events(after_event):
            is_its = event["type"] == SESSION_CHANGED and event["data"]["session"] == session
            shown = event["data"]["light"] if is_its else shown
            if shown == light or time.monotonic() > deadline:
                break
        self.records.light_checks.append(LightCheck(what, (light,), shown))
