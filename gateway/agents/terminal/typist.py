"""Types a prompt into an agent's input box, or stops its turn. Whenever it is not sure, it presses nothing."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass

import psutil

from gateway.agents.declaration import InputBox
from gateway.agents.terminal import input_box
from gateway.agents.terminal.input_box import Contents
from gateway.agents.terminal.pane import AgentPane, View, drop_unread_input, has_unread_input
from gateway.system.terminals import terminal_of
from host.desk.prompts.senders import Delivery
from host.desk.prompts.timing import BEHIND_TURN

LOOK_EVERY_S = 0.15
# For a CLI to show a paste, and again to act on a key, on a machine that is very busy.
REACTS_WITHIN_S = 15
# A CLI takes an Enter that comes right after a paste as a part of it.
SETTLE_S = 0.3
ENTER_AGAIN_AFTER_S = 3
# tmux refills a terminal's buffer from its own, on some systems by as little as 1 KiB.
MAX_REFILLS = 200
# Time for another's paste to show in the box.
PASTE_SHOWS_WITHIN_S = 2


def _waits(until: str) -> Delivery:
    return Delivery("queued", f"It is queued until {until}.")


GONE = Delivery("failed", "The session's process is not in the tmux pane that it named, so nothing was typed.")
SUSPENDED = _waits("the session, which is suspended, is brought back with `fg`")
IN_COPY_MODE = _waits("its tmux pane leaves copy mode; press q there")
KEYS_DIVERTED = _waits("its tmux pane takes keys by itself; its input is off, or its window's panes are synchronized")
NO_BOX = _waits("its terminal shows the input box; a dialog, a menu or shell mode may be open there")
DRAFT = _waits("the draft in its input box is sent or cleared")
IN_USE = _waits("nobody is typing in its terminal")
NO_TURN_SHOWN = Delivery("queued", "Its terminal shows no turn that a key would stop.")
NOT_SHOWN = Delivery("failed", "It was pasted, but did not show in the input box, so Enter was not pressed.")
LEFT_IN_BOX = Delivery(
    "failed", "It was pasted, but not sent, as the terminal changed meanwhile. It may still be in the input box."
)
ENDED_MEANWHILE = Delivery("failed", "The session ended while this was being typed.")
NOT_CONFIRMED = Delivery(
    "failed", "It was typed, but no turn began, so it is not known whether it arrived. Look at the session first."
)
TYPED = Delivery("delivered", "It was typed into the session's terminal, and began a turn.")
STOPPED = Delivery("delivered", "The turn was stopped.")
NOT_STOPPED = Delivery("failed", "The key that stops a turn was pressed once, but the turn goes on.")


@dataclass(frozen=True)
class Sight:
    view: View
    contents: Contents | None


@dataclass(frozen=True)
class Typist:
    pane: AgentPane
    box: InputBox
    pid: int
    is_alive: Callable[[], bool]  # whether the pid is still the session's
    quiet_s: float  # how long the pane's keyboard must have been left alone

    async def is_in_pane(self) -> bool:
        return await self._look() is not GONE

    async def obstacle(self, text: str) -> Delivery | None:
        found = await self._empty_box(text)
        return found if isinstance(found, Delivery) else None

    async def enter(self, text: str, is_resting: Callable[[], bool], has_begun: Callable[[], bool]) -> Delivery:
        """`is_resting` and `has_begun` are what hooks and files say: before Enter, and of a turn after it."""
        if isinstance(empty := await self._empty_box(text), Delivery):
            return empty
        # The space keeps a last word from opening a menu of completions, a last backslash from escaping Enter, and a
        # lone digit from choosing in a dialog.
        if not (is_resting() and await self.pane.paste(f"{text} ", empty)):
            return IN_USE
        began, has_shown = time.monotonic(), False
        async for sight in self._watch(REACTS_WITHIN_S):
            if isinstance(sight, Sight) and self._holds(sight, text):
                has_shown = True
                break
            if sight in (GONE, SUSPENDED):
                break
        if not has_shown:
            return await self._give_up(empty)
        await asyncio.sleep(SETTLE_S)
        return await self._submit(text, began, is_resting, has_begun)

    async def stop_obstacle(self, is_working: bool, is_at_dialog: bool) -> Delivery | None:
        found = await self._stop_key(is_working, is_at_dialog)
        return found if isinstance(found, Delivery) else None

    async def stop(self, is_working: Callable[[], bool], is_at_dialog: bool) -> Delivery:
        """Presses one key. At rest, a second one would open the history, clear a draft or end the CLI."""
        if isinstance(found := await self._stop_key(is_working(), is_at_dialog), Delivery):
            return found
        key, before = found
        if not await self.pane.press(key, before.view):
            return NO_TURN_SHOWN
        began = time.monotonic()
        async for sight in self._watch(REACTS_WITHIN_S):
            if sight is GONE:
                return ENDED_MEANWHILE
            is_calm = isinstance(sight, Sight) and sight.contents and not sight.contents.is_busy
            # Its files may go on to tell of tasks in the background.
            if is_calm and ((before.contents and before.contents.is_busy) or not is_working()):
                if self.box.clear_key and before.contents and not before.contents.draft:
                    await self._clear_returned_prompt(began)
                return STOPPED
        return NOT_STOPPED

    async def _submit(
        self, text: str, began: float, is_resting: Callable[[], bool], has_begun: Callable[[], bool]
    ) -> Delivery:
        entered_at = None
        async for sight in self._watch(REACTS_WITHIN_S):
            is_held = isinstance(sight, Sight) and self._holds(sight, text)
            is_busy = isinstance(sight, Sight) and sight.contents and sight.contents.is_busy
            if entered_at and not is_held and (has_begun() or is_busy):
                return TYPED
            if sight is GONE:
                return ENDED_MEANWHILE
            if not (isinstance(sight, Sight) and is_held) or is_busy or not is_resting():
                continue
            if sight.view.keys_ago_s < time.monotonic() - began + 1:  # tmux keeps whole seconds
                break
            # One that was read, and left the text where it is, was dropped.
            is_due = not entered_at or (
                time.monotonic() - entered_at > ENTER_AGAIN_AFTER_S and not has_unread_input(sight.view.tty)
            )
            if is_due and await self.pane.press("Enter", sight.view):
                entered_at = time.monotonic()
        return NOT_CONFIRMED if entered_at else LEFT_IN_BOX

    async def _give_up(self, before: View) -> Delivery:
        with suppress(OSError):
            for _ in range(MAX_REFILLS):
                view = await self.pane.look()
                if not (view and view.tty == before.tty and not view.has("pane_dead") and has_unread_input(view.tty)):
                    break
                drop_unread_input(view.tty)
        sight = await self._look()
        if sight is GONE:
            return ENDED_MEANWHILE
        return LEFT_IN_BOX if isinstance(sight, Sight) and sight.contents and sight.contents.draft else NOT_SHOWN

    async def _clear_returned_prompt(self, began: float) -> None:
        """A turn that is stopped before its first word puts its prompt back, where it would hold up the next one."""
        await asyncio.sleep(SETTLE_S)
        sight = await self._look()
        is_untouched = isinstance(sight, Sight) and sight.view.keys_ago_s > time.monotonic() - began + 1
        if isinstance(sight, Sight) and is_untouched and sight.contents and sight.contents.draft:
            await self.pane.press(self.box.clear_key, sight.view)

    async def _empty_box(self, text: str) -> View | Delivery:
        if self.box.commands and re.fullmatch(self.box.commands, text, re.IGNORECASE | re.DOTALL):
            return Delivery("failed", "Its CLI would take this text as a command of its own; say it in other words.")
        if isinstance(sight := await self._look(), Delivery):
            return sight
        if not sight.contents:
            return NO_BOX
        if sight.contents.is_busy:
            return BEHIND_TURN
        if sight.contents.draft:
            return DRAFT
        is_in_use = sight.view.keys_ago_s < self.quiet_s or sight.view.pasted_ago_s < PASTE_SHOWS_WITHIN_S
        return IN_USE if is_in_use else sight.view

    async def _stop_key(self, is_working: bool, is_at_dialog: bool) -> tuple[str, Sight] | Delivery:
        if isinstance(sight := await self._look(), Delivery):
            return sight
        if not sight.contents:
            return ("Escape", sight) if is_at_dialog else NO_BOX
        if not (sight.contents.is_busy or is_working):
            return NO_TURN_SHOWN
        # Ctrl+C would clear it.
        return DRAFT if sight.contents.draft and self.box.stop_key != "Escape" else (self.box.stop_key, sight)

    async def _look(self) -> Sight | Delivery:
        """The process is looked at last: what it drew stays on the screen after it has gone."""
        view = await self.pane.look()
        try:
            process = psutil.Process(self.pid)
            if not view or view.has("pane_dead") or terminal_of(process) != view.tty or not self.is_alive():
                return GONE
            if process.status() == psutil.STATUS_STOPPED:
                return SUSPENDED
        except psutil.Error:
            return GONE
        if view.has("pane_in_mode"):
            return IN_COPY_MODE
        if view.has("pane_input_off") or view.has("pane_synchronized"):
            return KEYS_DIVERTED
        return Sight(view, input_box.read(self.box, view.rows, view.cursor, view.has("cursor_flag")))

    async def _watch(self, timeout_s: float) -> AsyncIterator[Sight | Delivery]:
        deadline = time.monotonic() + timeout_s
        while time.monotonic() < deadline:
            yield await self._look()
            await asyncio.sleep(LOOK_EVERY_S)

    def _holds(self, sight: Sight, text: str) -> bool:
        return bool(sight.contents and input_box.holds_only(self.box, sight.contents.draft, text))
