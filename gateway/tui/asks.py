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
from gateway.text.session_text import takes_prompt
from gateway.text.written import SafeText, phrase
from gateway.tui import ask_view, words
from gateway.tui.entry import Dialog, PromptLine
from gateway.tui.must_read import DetailText, MustRead, ProseText, RequestText
from gateway.tui.pane import KeyFooter, PaneHost
from gateway.tui.questions import Form, QuestionDialog
from gateway.tui.unsent import HOW_TO_RECALL, WORD_CHARS
from host.base.times import ago, duration
from host.desk.asks.display import where
from host.replies.desk import Ask, ListedSession, Remember

# Longer than a keyboard waits before it repeats, so that a held key answers one ask.
SETTLE_S = 0.8
# For this long after an ask has gone, a key may still be meant for it.
REPLACEMENT_S = 5.0
MAX_ECHO_CELLS = 60
NONE_GONE = ("", -math.inf)
# An ask with more time than this waits for as long as its agent does.
COUNTDOWN_S = 2 * 3600
Decision = Literal["allow", "deny"]


class AskPane(VerticalScroll, KeyFooter):
    # With priority, a key has its effect before the next key or the next news is looked at.
    BINDINGS = [  # noqa: RUF012
        Binding("y", "allow", "Allow", priority=True),
        Binding("y", "approve", "Approve", priority=True),
        Binding("s", "keep_for_session", "For the session", priority=True, show=False),
        Binding("a", "keep_always", "Always", priority=True, show=False),
        Binding("t", "type_answer", "Answer", priority=True),
        Binding("n", "deny", "Deny", priority=True),
        Binding("r", "deny_with_reason", "Reason", priority=True),
        Binding("r", "send_back", "Comments", priority=True),
        Binding("enter", "take_up", "I see it", priority=True),
        Binding("left", "step(-1)", "Previous", priority=True, show=False),
        Binding("right", "step(1)", "Next", priority=True),
        Binding("right", "open_page", "Its page", priority=True),
    ]

    def __init__(self, desk: PaneHost) -> None:
        super().__init__()
        self._desk = desk
        self._facts, self._text, self._detail = Static(), RequestText(id="ask-text"), DetailText(id="ask-detail")
        self._prose, self._rules = ProseText(id="ask-prose"), ProseText(id="ask-rules")
        self._without_ask = ProseText(id="without-ask")
        self._text.display = False
        self._asks: list[Ask] = []
        self.waiting: list[ListedSession] = []
        self.ask: Ask | None = None
        self.is_replacement = self._is_paging = False
        self.steady_since = math.inf
        self._answered: str | None = None
        self._answered_at = -math.inf
        # The last ask that left the screen by no key of the owner's, and when.
        self._gone = NONE_GONE
        # What was typed for each open ask, and not sent.
        self._drafts: dict[str, str] = {}
        self._forms: dict[str, Form] = {}
        self._dialog: tuple[str, Dialog] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._facts, self._without_ask, self._text, self._prose, self._detail, self._rules)

    def show(self, asks: list[Ask] | None, waiting: list[ListedSession]) -> None:
        """None is not knowing. The ask on the screen stays for as long as it is open."""
        self._asks, self.waiting = asks or [], waiting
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
        self._forms = {ask_id: form for ask_id, form in self._forms.items() if ask_id in open_ids}
        if self._dialog and self._dialog[0] not in {*open_ids, self._answered}:
            self._dialog[1].warn(f"It expired or was answered elsewhere. Esc keeps your text; {HOW_TO_RECALL}.")
            self._dialog = None

    def _put(self, ask: Ask | None, *, is_replacement: bool = False) -> None:
        self.ask, self.is_replacement = ask, is_replacement
        is_prose = not ask or ask["kind"] == "plan" or ask["detail_kind"] == "note"
        self._text.show(ask_view.request(ask) if ask else Text())
        self._text.display = ask is not None and not ask_view.is_text_repeated(ask)
        self._prose.show(ask_view.prose(ask) if ask else [])
        self._prose.set_class(not self._text.display, "first")
        self._detail.show(ask_text.detail_lines(ask) if ask and not is_prose else [])
        self._rules.show(ask_view.rules(ask) if ask else [])
        self.set_class(bool(ask), "open")
        self._desk.make_room()
        self.scroll_home(animate=False, immediate=True)
        self.unsettle()

    def unsettle(self) -> None:
        """Keys count again a moment after the next painting."""
        self.steady_since, self._is_paging, ask = math.inf, False, self.ask

        def painted() -> None:
            if self.ask is ask:
                self.steady_since = time.monotonic()
                self._label_border()

        self.call_after_refresh(painted)

    def _label(self, nothing: str = "") -> None:
        ask = self.ask
        facts = ask_view.facts(ask) if ask else Text(nothing, words.GREY)
        if ask and (draft := self._drafts.get(ask["id"])):
            facts += Text("\nYour text, which n sends as the reason: ", words.AMBER) + words.line(
                phrase(draft), "", 200
            )
        self._facts.update(facts)
        self._facts.display = bool(ask or not self.waiting)
        self._without_ask.show([] if ask else ask_view.waiting(self.waiting))
        self._label_border()
        self.offer_keys()

    def _label_border(self) -> None:
        ask, ids = self.ask, [each["id"] for each in self._asks]
        title = Text(f"2 · Ask {ids.index(ask['id']) + 1} of {len(ids)}" if ask else "2 · Asks")
        if self.waiting:
            title.append(f" · {ask_view.also_waiting(self.waiting)}" if ask else f" · {len(self.waiting)} waiting")
        if (below := self.max_scroll_y - self.scroll_offset.y) > 0:
            title.append(" ").append(f" ↓ {below:,} more {'rows' if below > 1 else 'row'} ", "bold reverse")
        self.border_title = title
        if self.is_replacement:
            self.border_subtitle = Text(" Another ask was here just now. Enter takes up this one ", "bold reverse")
        elif ask:
            left_s = ask["expires_at"] - time.time()
            left = f" · {duration(left_s)} left" if left_s < COUNTDOWN_S else ""
            self.border_subtitle = words.line(f"{ask['id']} · asked {ago(ask['created_at'])} ago{left}")
        else:
            self.border_subtitle = None

    def on_mount(self) -> None:
        for name in ("scroll_y", "virtual_size"):
            self.watch(self, name, self._label_border)

    def on_resize(self) -> None:
        self.call_after_refresh(self._label_border)

    def on_show(self) -> None:
        self.unsettle()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        kind, rules = (self.ask["kind"], self.ask["rules"]) if self.ask else (None, {})
        offered = {
            "allow": kind == "permission",
            "approve": kind == "plan",
            "keep_for_session": "session" in rules,
            "keep_always": "always" in rules,
            "type_answer": kind == "question",
            "deny": bool(kind),
            "deny_with_reason": kind in ("permission", "question"),
            "send_back": kind == "plan",
            "open_page": bool(self.waiting) and not kind,
            "take_up": self.is_replacement,
            "step": len(self._asks) > 1,
        }
        return offered.get(action, True)

    def action_step(self, step: int) -> None:
        place = [ask["id"] for ask in self._asks].index(self.ask["id"] if self.ask else "")
        self._put(self._asks[(place + step) % len(self._asks)])
        self._label()

    def turn_to(self, ask_id: str) -> bool:
        """Returns whether it is here."""
        if ask := next((ask for ask in self._asks if ask["id"] == ask_id), None):
            self._put(ask)
            self._label()
        return bool(ask)

    async def action_open_page(self) -> None:
        """Of the first that can be answered there."""
        await self._desk.open_session(max(self.waiting, key=takes_prompt)["id"])

    def action_take_up(self) -> None:
        if self._is_steady():
            self.is_replacement, self._gone = False, NONE_GONE
            self._label()

    async def action_allow(self) -> None:
        await self._allow(None)

    async def action_approve(self) -> None:
        await self._allow(None)

    async def action_keep_for_session(self) -> None:
        await self._allow("session")

    async def action_keep_always(self) -> None:
        await self._allow("always")

    async def _allow(self, scope: Remember | None) -> None:
        parts: list[MustRead] = [self._text, self._prose, self._detail, *([self._rules] if scope else [])]
        unseen = [row for part in parts if part.display for row in part.unseen_rows()]
        page = self.scrollable_content_region.height
        has_more = bool(unseen) and unseen[-1] >= self.scroll_y + page
        if has_more and self._is_paging:  # further pages turn at once, and only the allow waits
            self._is_steady()
            self._turn(page, scope)
        elif not (ask := self._aimed_at()):
            return
        elif has_more:
            self._turn(page, scope)
        elif unseen or ask["risk"] == "L4":

            async def confirm(word: str) -> None:
                if word.strip().lower() != "allow":
                    raise Invalid("Nothing was sent. Type the word allow, or go back with Esc.")
                await self._answer(ask, "allow", remember=scope)

            why = ["This is L4."] if ask["risk"] == "L4" else []
            why += [f"You skipped {len(unseen):,} of its rows."] if unseen else []
            await self._open_dialog(ask, " ".join([*why, "To allow it, type: allow"]), confirm, scope, is_draft=False)
        elif scope:

            async def keep(typed: str) -> None:
                if typed.strip(ask_view.RULE_KEYS[scope]).strip():  # the key that opened it may have repeated
                    raise Invalid("Nothing was sent. Enter on an empty line keeps the rule, and Esc goes back.")
                await self._answer(ask, "allow", remember=scope)

            await self._open_dialog(ask, "Enter allows it, and keeps the rule", keep, scope, is_draft=False)
        else:
            self._answer_at_once(ask, "allow")

    def _turn(self, page: int, scope: Remember | None) -> None:
        self._is_paging = True
        self.scroll_relative(y=max(1, page - 1), animate=False, immediate=True)
        key = ask_view.RULE_KEYS[scope] if scope else "y"
        verb = "approves" if self.ask and self.ask["kind"] == "plan" else "allows"
        self._desk.say(f"There was more to read. {key} turns the pages, and {verb} on the last.", words.AMBER)

    def action_deny(self) -> None:
        if ask := self._aimed_at():
            self._answer_at_once(ask, "deny", self._drafts.get(ask["id"], ""))

    async def action_deny_with_reason(self) -> None:
        if ask := self._aimed_at():
            await self._open_dialog(ask, "Why not? The agent is told", lambda text: self._answer(ask, "deny", text))

    async def action_send_back(self) -> None:
        if ask := self._aimed_at():
            await self._open_dialog(
                ask, "What should change? The plan goes back with this", lambda text: self._answer(ask, "deny", text)
            )

    async def action_type_answer(self) -> None:
        if not (ask := self._aimed_at()):
            return
        if not ask_text.is_form(ask):
            await self._open_dialog(ask, "Your answer", lambda text: self._answer(ask, None, text))
            return
        form = self._forms.setdefault(ask["id"], Form())

        def keep_words(_: str | None) -> None:
            for text in form.typed.values():
                self._desk.keep_unsent(text if len(text) >= WORD_CHARS else None)

        dialog = QuestionDialog(ask, form, self._desk.unsent, lambda chosen: self._answer(ask, None, answers=chosen))
        await self._push(ask, dialog, keep_words)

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
        self,
        ask: Ask,
        request: str,
        act: Callable[[str], Awaitable[None]],
        scope: Remember | None = None,
        *,
        is_draft: bool = True,
    ) -> None:
        def keep(unsent: str | None) -> None:
            if is_draft:
                self._drafts[ask["id"]] = unsent or ""
                self._desk.keep_unsent(unsent)

        line = PromptLine(request, self._desk.unsent, self._drafts.get(ask["id"], "") if is_draft else "")
        parts = [ask_view.facts(ask), ask_view.request(ask)]
        if scope:
            rule = words.line(ask["rules"][scope], f"bold {words.AMBER}")
            parts.insert(0, Text.assemble(f"To be allowed {ask_text.LASTING[scope]}, without asking again:\n", rule))
        await self._push(ask, Dialog(words.line(f"Ask {ask['id']}"), Text("\n\n").join(parts), line, act), keep)

    async def _push(self, ask: Ask, dialog: Dialog, keep: Callable[[str | None], None]) -> None:
        def closed(unsent: str | None) -> None:
            self._dialog = None
            keep(unsent)
            if self.ask:
                self._label()
            self.unsettle()

        self._dialog = (ask["id"], dialog)
        await self.app.push_screen(dialog, closed)

    def _answer_at_once(self, ask: Ask, decision: Decision, text: str = "") -> None:
        async def answer() -> None:
            try:
                await self._answer(ask, decision, text)
            except AndonError as error:
                self._desk.say(str(error), words.RED)

        self._answered, self._answered_at = ask["id"], self._desk.key_at
        self.run_worker(answer())

    async def _answer(
        self,
        ask: Ask,
        decision: Decision | None,
        text: str = "",
        *,
        answers: dict[str, list[str]] | None = None,
        remember: Remember | None = None,
    ) -> None:
        self._answered = ask["id"]
        try:
            closed = await self._desk.call(
                lambda client: client.answer(ask["id"], decision, text or None, answers=answers, remember=remember)
            )
        except AndonError:
            self._answered = None
            raise
        request = words.fitted(SafeText(" ".join(ask_text.text_lines(ask))), MAX_ECHO_CELLS).plain
        outcome = f"{ask_text.outcome(closed).capitalize()}: {ask_text.with_tool(ask, request)}"
        kept = remember and f"kept: {ask_text.kept_rule(closed)}"
        self._desk.say(SafeText(" · ".join(filter(None, (outcome, kept, where(ask))))))
