"""Where the owner types: a line, and a dialog around one."""

import re
from collections.abc import Awaitable, Callable

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from gateway.client import AndonError
from gateway.tui import words
from gateway.tui.unsent import Unsent
from host.base.escaping import readable

LINE_BREAK, TAB = "⏎", "⇥"
# Keyboards and input methods type these, and Textual drops them as unprintable.
_TYPED_INVISIBLE = ("\u3000", "\u00a0", "\u202f", "\u200c", "\u200d")


class PromptLine(Input):
    """Textual's would keep only the first line of a paste, and send its escapes to the terminal."""

    BINDINGS = [Binding("up", "recall", "Unsent text", show=False)]  # noqa: RUF012

    def __init__(self, placeholder: str, unsent: Unsent, text: str = "") -> None:
        super().__init__(_on_one_line(text), placeholder=placeholder, compact=True, select_on_focus=False)
        self._unsent = unsent

    @property
    def text(self) -> str:
        return self.value.replace(LINE_BREAK, "\n").replace(TAB, "\t")

    def put(self, text: str) -> None:
        self.value = _on_one_line(text)
        self.cursor_position = len(self.value)

    def action_recall(self) -> None:
        self.put(self._unsent.exchange(self.text))

    def on_key(self, event: events.Key) -> None:
        if event.character in _TYPED_INVISIBLE:
            self.replace(event.character, *self.selection)

    def on_paste(self, event: events.Paste) -> None:
        event.prevent_default().stop()
        self.replace(_on_one_line(pasted(event)), *self.selection)


def pasted(event: events.Paste) -> str:
    """A terminal sends a paste's line breaks as returns."""
    return readable(re.sub(r"\r\n?", "\n", event.text)).removesuffix("\n")


def _on_one_line(text: str) -> str:
    return text.replace("\n", LINE_BREAK).replace("\t", TAB)


class Dialog(ModalScreen[str]):
    """Acts on what it was opened for, whatever changes behind it. Its result is the text that was left unsent.

    It never closes unasked: the rest of what was being typed would fall on the keys that answer.
    """

    BINDINGS = [  # noqa: RUF012
        Binding("escape", "back", "Back"),
        Binding("pageup", "turn(-1)", "Page up"),
        Binding("pagedown", "turn(1)", "Page down"),
    ]

    def __init__(self, heading: Text, body: Text, line: PromptLine, act: Callable[[str], Awaitable[None]]) -> None:
        """An `AndonError` from `act` is shown, and what was typed stays."""
        super().__init__()
        self.line, self._act, self.is_acting = line, act, False
        self._text, self._refusal = Static(body), Static(id="refusal")
        self._body = VerticalScroll(self._text, can_focus=False)
        self._box = Vertical(self._body, line, self._refusal)
        self._box.border_title, self._box.border_subtitle = heading, "Enter sends · Esc goes back"

    def compose(self) -> ComposeResult:
        yield self._box

    def on_mount(self) -> None:
        self.set_focus(self.line)  # at once, for the keys that are already on their way

    def turn_to(self, heading: Text, body: Text, keys: str) -> None:
        self._box.border_title, self._box.border_subtitle = heading, keys
        self._text.update(body)
        self._body.scroll_home(animate=False)
        self._refusal.update("")

    def warn(self, text: str) -> None:
        self._refusal.update(words.line(text, words.RED))

    def action_back(self) -> None:
        self.dismiss(self.line.text)

    def action_turn(self, pages: int) -> None:
        self._body.scroll_relative(y=pages * self._body.size.height, animate=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        try:
            if not (self.is_acting or self.goes_on(self.line.text)):
                self.is_acting = True
                self.app.run_worker(self._send(self.line.text))
        except AndonError as error:
            self.warn(str(error))

    def goes_on(self, text: str) -> bool:
        """For a dialog of several steps: takes one, and tells whether another follows."""
        return False

    async def _send(self, text: str) -> None:
        try:
            await self._act(text)
        except AndonError as error:
            self.warn(str(error))
            self.is_acting = False
        else:
            if self.is_active:
                self.dismiss("")
