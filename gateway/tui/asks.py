"""One open ask at a time, whole, and the rules that make a key answer only what was seen."""

import math
import time
from collections.abc import Awaitable, Callable
from typing import Literal

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.widgets import Static

from gateway.client import AndonError, Invalid
from gateway.text import ask_text
from gateway.text.times import ago, duration
from gateway.text.written import SafeText, phrase
from gateway.tui import words
from gateway.tui.entry import Dialog, PromptLine
from gateway.tui.must_read import DetailText, RequestText
from gateway.tui.pane import KeyFooter, PaneHost
from gateway.tui.unsent import HOW_TO_RECALL
from host.base.escaping import visible
from host.desk.asks.display import where
from host.replies.desk import Ask

# Longer than a keyboard waits before it repeats, so that a held key answers one ask.
SETTLE_S = 0.8
# For this long after an ask has gone, a key may still be meant for it.
REPLACEMENT_S = 5.0
MAX_ECHO_CELLS = 60
NONE_GONE = ("", -math.inf)
RISK_COLOURS = {"L1": words.GREEN, "L2": words.BLUE, "L3": words.AMBER, "L4": words.RED}
Decision = Literal["allow", "deny"]


class AskPane(VerticalScroll, KeyFooter):
    # With priority, a key has its effect before the next key or the next news is looked at.
    BINDINGS = [  # noqa: RUF012
        Binding("y", "allow", "Allow", priority=True),
        Binding("t", "type_answer", "Answer", priority=True),
        Binding("n", "deny", "Deny", priority=True),
        Binding("r", "deny_with_reason", "Reason", priority=True),
        Binding("enter", "take_up", "I see it", priority=True),
        Binding("left", "step(-1)", "Previous", priority=True, show=False),
        Binding("right", "step(1)", "Next", priority=True),
    ]

    def __init__(self, desk: PaneHost) -> None:
        super().__init__()
        self._desk = desk
        self._facts, self._text, self._detail = Static(), RequestText(id="ask-text"), DetailText(id="ask-detail")
        self._asks: list[Ask] = []
        self.ask: Ask | None = None
        self.is_replacement = self._is_paging = False
        self.steady_since = math.inf
        self._answered: str | None = None
        self._answered_at = -math.inf
        # The last ask that left the screen by no key of the owner's, and when.
        self._gone = NONE_GONE
        # What was typed for each open ask, and not sent.
        self._drafts: dict[str, str] = {}
        self._dialog: tuple[str, Dialog] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._facts, self._text, self._detail)

    def show(self, asks: list[Ask] | None) -> None:
        """None is not knowing. The ask on the screen stays for as long as it is open."""
        self._asks = asks or []
        if asks is not None:
            self._let_go_of_closed({ask["id"] for ask in asks})
        if self.ask and all(ask["id"] != self.ask["id"] for ask in self._asks):
            if self.ask["id"] != self._answered:
                self._gone = (self.ask["id"], time.monotonic())
            self._put(None)
        if self._asks and not self.ask:
            gone_id, gone_at = self._gone
            first = next((ask for ask in self._asks if ask["id"] == gone_id), self._asks[0])
            self._put(first, is_replacement=first["id"] != gone_id and time.monotonic() - gone_at < REPLACEMENT_S)
        self._label("Not known." if asks is None else "Nothing waits for you.")

    def _let_go_of_closed(self, open_ids: set[str]) -> None:
        self._drafts = {ask_id: text for ask_id, text in self._drafts.items() if ask_id in open_ids}
        if self._dialog and self._dialog[0] not in {*open_ids, self._answered}:
            self._dialog[1].warn(f"It expired or was answered elsewhere. Esc keeps your text; {HOW_TO_RECALL}.")
            self._dialog = None

    def _put(self, ask: Ask | None, *, is_replacement: bool = False) -> None:
        self.ask, self.is_replacement = ask, is_replacement
        lines = ask_text.detail_lines(ask) if ask else []
        self._text.show(_request(ask) if ask else Text())
        self._detail.show(lines, is_prose=bool(ask and ask["detail_kind"] == "note"))
        self.set_class(bool(ask), "open")
        self.scroll_home(animate=False, immediate=True)
        self._unsettle()

    def _unsettle(self) -> None:
        """Keys count again a moment after the next painting."""
        self.steady_since, self._is_paging, ask = math.inf, False, self.ask

        def painted() -> None:
            if self.ask is ask:
                self.steady_since = time.monotonic()
                self._label_border()

        self.call_after_refresh(painted)

    def _label(self, nothing: str = "") -> None:
        ask = self.ask
        facts = _facts(ask) if ask else Text(nothing, words.GREY)
        if ask and (draft := self._drafts.get(ask["id"])):
            facts += Text("\nYour text, which n sends as the reason: ", words.AMBER) + words.line(
                phrase(draft), "", 200
            )
        self._facts.update(facts)
        self._label_border()
        self.offer_keys()

    def _label_border(self) -> None:
        ask, ids = self.ask, [each["id"] for each in self._asks]
        title = Text(f"2 · Ask {ids.index(ask['id']) + 1} of {len(ids)}" if ask else "2 · Asks")
        if ask and (below := self.max_scroll_y - self.scroll_offset.y) > 0:
            title.append(" ").append(f" ↓ {below:,} more {'rows' if below > 1 else 'row'} ", "bold reverse")
        self.border_title = title
        if self.is_replacement:
            self.border_subtitle = Text(" Another ask was here just now. Enter takes up this one ", "bold reverse")
        elif ask:
            left = duration(ask["expires_at"] - time.time())
            self.border_subtitle = words.line(f"{ask['id']} · asked {ago(ask['created_at'])} ago · {left} left")
        else:
            self.border_subtitle = None

    def on_mount(self) -> None:
        for name in ("scroll_y", "virtual_size"):
            self.watch(self, name, self._label_border)

    def on_show(self) -> None:
        self._unsettle()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        kind = self.ask and self.ask["kind"]
        offered = {
            "allow": kind == "permission",
            "type_answer": kind == "question",
            "deny": bool(kind),
            "deny_with_reason": bool(kind),
            "take_up": self.is_replacement,
            "step": len(self._asks) > 1,
        }
        return offered.get(action, True)

    def action_step(self, step: int) -> None:
        place = [ask["id"] for ask in self._asks].index(self.ask["id"] if self.ask else "")
        self._put(self._asks[(place + step) % len(self._asks)])
        self._label()

    def action_take_up(self) -> None:
        if self._is_steady():
            self.is_replacement, self._gone = False, NONE_GONE
            self._label()

    async def action_allow(self) -> None:
        unseen = [*self._text.unseen_rows(), *self._detail.unseen_rows()]
        page = self.scrollable_content_region.height
        has_more = bool(unseen) and unseen[-1] >= self.scroll_y + page
        if has_more and self._is_paging:  # further pages turn at once, and only the allow waits
            self._is_steady()
            self._turn(page)
        elif not (ask := self._aimed_at()):
            return
        elif has_more:
            self._turn(page)
        elif unseen or ask["risk"] == "L4":

            async def confirm(word: str) -> None:
                if word.strip().lower() != "allow":
                    raise Invalid("Nothing was sent. Type the word allow, or go back with Esc.")
                await self._answer(ask, "allow")

            why = ["This is L4."] if ask["risk"] == "L4" else []
            why += [f"You skipped {len(unseen):,} of its rows."] if unseen else []
            await self._open_dialog(ask, " ".join([*why, "To allow it, type: allow"]), confirm, is_draft=False)
        else:
            self._answer_at_once(ask, "allow")

    def _turn(self, page: int) -> None:
        self._is_paging = True
        self.scroll_relative(y=max(1, page - 1), animate=False, immediate=True)
        self._desk.say("There was more to read. y turns the pages, and allows on the last.", words.AMBER)

    def action_deny(self) -> None:
        if ask := self._aimed_at():
            self._answer_at_once(ask, "deny", self._drafts.get(ask["id"], ""))

    async def action_deny_with_reason(self) -> None:
        if ask := self._aimed_at():
            await self._open_dialog(ask, "Why not? The agent is told", lambda text: self._answer(ask, "deny", text))

    async def action_type_answer(self) -> None:
        if ask := self._aimed_at():
            await self._open_dialog(ask, "Your answer", lambda text: self._answer(ask, None, text))

    def _is_steady(self) -> bool:
        """Whether the ask stood on the screen well before the key came, and no other key came in between."""
        is_steady = self._desk.key_at >= self.steady_since + SETTLE_S
        self.steady_since = max(self.steady_since, self._desk.key_at)
        return is_steady

    def _aimed_at(self) -> Ask | None:
        is_steady = self._is_steady()
        # Only the next key can be the second of a double press. Those of a held one are stray after it.
        since_answer, self._answered_at = self._desk.key_at - self._answered_at, -math.inf
        if 0 <= since_answer < SETTLE_S or (self.ask and self.ask["id"] == self._answered):
            pass  # a double press; a word about it would hide what the first one did
        elif self.is_replacement:
            self._desk.say("Nothing was sent: this ask took another's place. Read it, then press Enter.", words.AMBER)
        elif not is_steady:
            self._desk.say("Nothing was sent: that key came too soon. Read the ask, then press again.", words.AMBER)
        else:
            return self.ask
        self._desk.refuse_key()
        return None

    async def _open_dialog(
        self, ask: Ask, request: str, act: Callable[[str], Awaitable[None]], *, is_draft: bool = True
    ) -> None:
        def closed(unsent: str | None) -> None:
            self._dialog = None
            if is_draft:
                self._drafts[ask["id"]] = unsent or ""
                self._desk.keep_unsent(unsent)
            if self.ask:
                self._label()
            self._unsettle()

        line = PromptLine(request, self._desk.unsent, self._drafts.get(ask["id"], "") if is_draft else "")
        body = Text("\n\n").join([_facts(ask), _request(ask)])
        self._dialog = (ask["id"], Dialog(words.line(f"Ask {ask['id']}"), body, line, act))
        await self.app.push_screen(self._dialog[1], closed)

    def _answer_at_once(self, ask: Ask, decision: Decision, text: str = "") -> None:
        async def answer() -> None:
            try:
                await self._answer(ask, decision, text)
            except AndonError as error:
                self._desk.say(str(error), words.RED)

        self._answered, self._answered_at = ask["id"], self._desk.key_at
        self.run_worker(answer())

    async def _answer(self, ask: Ask, decision: Decision | None, text: str = "") -> None:
        self._answered = ask["id"]
        try:
            closed = await self._desk.call(lambda client: client.answer(ask["id"], decision, text or None))
        except AndonError:
            self._answered = None
            raise
        request = words.fitted(SafeText(" ".join(ask_text.text_lines(ask))), MAX_ECHO_CELLS).plain
        outcome = f"{closed['state'].capitalize()}: {visible(ask['tool'])} {request}"
        self._desk.say(SafeText(" · ".join(filter(None, (outcome, where(ask))))))


def _facts(ask: Ask) -> Text:
    colour = RISK_COLOURS.get(ask["risk"] or "", words.CYAN)
    return Text.assemble(
        words.line(f" {ask['risk'] or 'QUESTION'} ", f"bold reverse {colour}"),
        words.line(f" {ask['tool']}", "bold"),
        words.line(f" from {ask['agent']} on {ask['host']}"),
        words.line(f" · {ask['risk_reason']}" if ask["risk_reason"] else "", colour),
        "\n",
        words.line(where(ask), words.AMBER if ask["began_in"] else ""),
    )


def _request(ask: Ask) -> Text:
    return Text("\n".join(ask_text.text_lines(ask)), "bold")
