"""The dialog that takes an ask's questions one after another."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from rich.text import Text
from textual.binding import Binding

from gateway.text import ask_text
from gateway.tui import ask_view, words
from gateway.tui.entry import Dialog, PromptLine
from gateway.tui.unsent import Unsent
from host.desk.asks.questions import from_typed
from host.replies.desk import Ask


@dataclass
class Form:
    """What has been typed for each question, and which of them is up. It outlives its dialog."""

    typed: dict[int, str] = field(default_factory=dict)
    place: int = 0


class QuestionDialog(Dialog):
    BINDINGS = [Binding("shift+tab", "previous", "Previous question", priority=True)]  # noqa: RUF012

    def __init__(
        self, ask: Ask, form: Form, unsent: Unsent, send: Callable[[dict[str, list[str]]], Awaitable[None]]
    ) -> None:
        super().__init__(Text(), Text(), PromptLine("", unsent), self._take)
        self._ask, self._form, self._send_answers = ask, form, send

    def on_mount(self) -> None:
        self._put(self._form.place)

    def _put(self, place: int) -> None:
        asked, self._form.place = self._ask["questions"], place
        self.turn_to(
            words.line(f"Ask {self._ask['id']}" + (f" · question {place + 1} of {len(asked)}" if asked[1:] else "")),
            Text("\n").join([ask_view.facts(self._ask), Text(), *ask_view.question(asked[place])[:-1]]),
            " · ".join(
                [
                    "Enter sends" if place == len(asked) - 1 else "Enter goes on",
                    *(["Shift-Tab the one before"] if place else []),
                    "Esc goes back",
                ]
            ),
        )
        self.line.placeholder = ask_text.how_to_answer(asked[place])
        self.line.put(self._form.typed.get(place, ""))

    def action_previous(self) -> None:
        if self._form.place and not self.is_acting:
            self._form.typed[self._form.place] = self.line.text
            self._put(self._form.place - 1)

    def action_back(self) -> None:
        self._form.typed[self._form.place] = self.line.text
        super().action_back()

    def goes_on(self, text: str) -> bool:
        asked, place = self._ask["questions"], self._form.place
        from_typed(asked[place], text)
        self._form.typed[place] = text
        if has_more := place + 1 < len(asked):
            self._put(place + 1)
        return has_more

    async def _take(self, _: str) -> None:
        pairs = enumerate(self._ask["questions"])
        await self._send_answers({each["question"]: from_typed(each, self._form.typed[at]) for at, each in pairs})
        self._form.typed.clear()
