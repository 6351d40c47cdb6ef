"""The screen as a whole: its panes, the keys that move between them, and the prompt line."""

import asyncio
import math
import re
import uuid
from collections.abc import Callable
from typing import TypeVar

from textual import events, on
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Container, Horizontal
from textual.message import Message
from textual.theme import Theme
from textual.widget import Widget
from textual.widgets import DataTable, Footer, Input, Static

from gateway.client import AndonError, Client
from gateway.client.jobs import place
from gateway.home import Home
from gateway.tui import asks, words
from gateway.tui.board import Board, SummaryLine
from gateway.tui.entry import PromptLine, pasted
from gateway.tui.feed import DeskState, DeskUnknown, Feed, OutputArrived, PageArrived
from gateway.tui.jobs import JobTable
from gateway.tui.output import OutputPane
from gateway.tui.session import Draft, SessionScreen
from gateway.tui.unsent import HOW_TO_RECALL, StrayTyping, Unsent
from host.desk.asks.display import from_home
from host.replies.desk import Ask

# A gateway that is silent for this long counts as gone.
PATIENCE_S = 5.0
NOTICE_S = 10.0
# Keys that are part of typing a text, and what they add to it.
TYPING_KEYS = {"enter": "\n", "backspace": ""}
# The most that the board takes of the room that it shares with the asks, by what they show.
BOARD_SHARES = {"ask": 0.5, "waiting": 0.65, "nothing": 0.85}
THEME = Theme(
    "andon",
    primary=words.BLUE,
    accent=words.AMBER,
    warning=words.AMBER,
    error=words.RED,
    success=words.GREEN,
    foreground="#e2e6ec",
    background="#11151b",
    surface="#11151b",
    panel="#1d242e",
)

T = TypeVar("T")


class AndonApp(App[None]):
    TITLE = "Andon"
    CSS_PATH = "style.tcss"
    ENABLE_COMMAND_PALETTE = False
    # Where no letter decides anything, for someone who starts typing at once.
    AUTO_FOCUS = "Board"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (130, "wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "short"), (38, "tall")]  # noqa: RUF012
    # With priority the focus has moved before the next key is routed, however fast that follows.
    BINDINGS = [  # noqa: RUF012
        Binding("1", "go(0)", "Board", priority=True),
        Binding("2", "go(1)", "Asks", priority=True),
        Binding("3", "go(2)", "Jobs", priority=True),
        Binding("4", "go(3)", "Output", priority=True, show=False),
        Binding("slash", "go(4)", "Prompt", priority=True),
        Binding("tab", "cycle(1)", "Next pane", priority=True, show=False),
        Binding("shift+tab", "cycle(-1)", "Previous pane", priority=True, show=False),
        Binding("escape", "leave_prompt", "Leave the prompt", priority=True),
        Binding("q", "quit", "Quit"),
        Binding("ctrl+c", "quit", "Quit", show=False),
    ]

    def __init__(self, home: Home, patience_s: float = PATIENCE_S) -> None:
        super().__init__()
        self._home = home
        self._feed = Feed(lambda: Client(home=home, door="cli", timeout_s=patience_s), self.post_message)
        self.key_at, self._character = -math.inf, ""
        self.unsent = Unsent()
        self._stray = StrayTyping()
        self.summary, self.board, self.asks = SummaryLine(), Board(self), asks.AskPane(self)
        self.jobs, self.output = JobTable(self), OutputPane()
        self.notice = Static(id="notice")
        self.prompt = PromptLine("Start a job: what to do, or @agent what to do", self.unsent)
        self._panes: list[Widget] = [self.board, self.asks, self.jobs, self.output, self.prompt]
        self._draft_key = uuid.uuid4().hex
        self._is_submitting = False
        self._desk = Container(self.board, self.asks, id="desk")
        self._present: DeskState | None = None
        self.page: SessionScreen | None = None
        self._drafts: dict[str, Draft] = {}

    def compose(self) -> ComposeResult:
        yield self.summary
        yield self._desk
        yield Container(self.jobs, self.output, id="work")
        yield self.notice
        yield Horizontal(Static("›"), self.prompt, id="prompt")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.register_theme(THEME)
        self.theme = THEME.name
        self._notice_timer = self.set_interval(NOTICE_S, lambda: self.say(""))
        self._show(None)
        self.summary.update(" Connecting ...")
        self._feed.start()

    def on_unmount(self) -> None:
        self._feed.close()

    async def on_event(self, event: events.Event) -> None:
        match event:
            case events.Key(is_forwarded=False):
                self.key_at = event.time
                if self._is_stray(event):
                    return
            case events.Paste(is_forwarded=False) if not isinstance(self.focused, PromptLine):
                self.keep_unsent(pasted(event))
            case events.MouseDown(is_forwarded=False):
                self._end_stray()
        await super().on_event(event)

    def _is_stray(self, key: events.Key) -> bool:
        """Whether it belongs to a text for which no line is open. Its letters would be taken for shortcuts."""
        character = key.character if key.is_printable else TYPING_KEYS.get(key.key)
        self._character = character or ""
        if character is None or isinstance(self.focused, PromptLine):
            self._end_stray()
            return False
        if not self._stray.goes_on(key.time, asks.SETTLE_S):
            self._end_stray()
            if not key.is_printable or key.key in self.active_bindings:
                return False
        self.refuse_key()
        return True

    def refuse_key(self) -> None:
        self._stray.add(self._character, self.key_at)
        if self._stray.is_words:
            self.say("No line is open, so what you type is only kept. Esc turns the keys back on.", words.AMBER)

    def _end_stray(self) -> None:
        self.keep_unsent(self._stray.end())

    def keep_unsent(self, text: str | None) -> None:
        if text and text.strip():
            self.unsent.keep(text)
            self.say(f"Your text is kept; {HOW_TO_RECALL}.")

    def say(self, text: str, style: str = "") -> None:
        """On a line of its own, since a toast could cover part of an ask."""
        for notice in (self.notice, *([self.page.notice] if self.page else [])):
            notice.update(words.line(text, style, max_chars=300))
        self._notice_timer.reset()

    async def call(self, operation: Callable[[Client], T]) -> T:
        def connected() -> T:
            with Client(home=self._home, door="cli") as client:
                return operation(client)

        reply = await asyncio.to_thread(connected)
        if not self.is_running:  # the panes that would show it are gone
            raise asyncio.CancelledError
        return reply

    async def open_session(self, session_id: str) -> None:
        def closed(ask: Ask | None) -> None:
            if self.page is page:  # a quick key may have opened the next already
                self.page = None
                self._feed.follow_session(None)
            self.asks.unsettle()  # the page hid it
            if ask and self.asks.turn_to(ask["id"]):
                self.action_go(self._panes.index(self.asks))
            elif ask:  # another is in the pane, and the next key must not land on that
                self.action_go(self._panes.index(self.board))
                self.say(f"Ask {ask['id']} has closed, or is not among those shown; see `gateway asks`.", words.AMBER)

        self.page = page = SessionScreen(self, session_id, self._drafts.setdefault(session_id, Draft()))
        await self.push_screen(page, closed)
        if self._present:
            page.summary.show(self._present)
        self._feed.follow_session(session_id)

    @on(DeskState)
    @on(PageArrived)
    @on(DeskUnknown)
    @on(OutputArrived)
    @on(DataTable.RowHighlighted)
    def _take_news(self, news: Message) -> None:
        if not self.is_running:  # the panes are taken down before the last news has been read
            return
        summaries = [self.summary, *([self.page.summary] if self.page else [])]
        match news:
            case DeskState():
                for summary in summaries:
                    summary.show(news)
                self._show(news)
            case DeskUnknown():
                for summary in summaries:
                    summary.show_unknown(news.cause)
                self._show(None)
            case PageArrived():
                if self.page and self.page.session_id == news.session_id:
                    self.page.show(news.page, news.refusal)
            case OutputArrived():
                self.output.add(news)
            case _:
                self._follow_chosen_job()

    def _show(self, present: DeskState | None) -> None:
        self._present = present
        self.board.show(present.sessions if present else None)
        self.asks.show(present.asks if present else None, present.waiting if present else [])
        self.make_room()
        if self.page and not present:
            self.page.show(None)
        self.jobs.show(present.jobs if present else None)
        self._follow_chosen_job()

    def make_room(self) -> None:
        """The board gives way to what waits, and on a short terminal altogether to a plan that is being read."""
        ask, height = self.asks.ask, self._desk.size.height or self.size.height
        rows = int(height * BOARD_SHARES["ask" if ask else "waiting" if self.asks.waiting else "nothing"])
        self.board.styles.max_height = rows
        self.board.fit_into(rows)
        self.set_class(bool(ask), "has-ask")
        self.set_class(bool(ask and ask["kind"] == "plan"), "has-plan")

    def on_resize(self) -> None:
        self.call_after_refresh(self.make_room)

    def _follow_chosen_job(self) -> None:
        job, reading = self.jobs.job, self.output.reading
        if (job and job["id"]) != (reading and reading.job):
            self.output.begin(self._feed.watch(job["id"] if job else None))
        self.output.label(job)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "leave_prompt":
            return self.focused is self.prompt
        if parameters == (4,) and self.focused is self.prompt:
            return False  # there it is a character
        return action not in ("go", "cycle") or len(self.screen_stack) == 1

    def action_go(self, number: int) -> None:
        self._bring_forward(self._panes[number])
        self.screen.set_focus(self._panes[number])

    def action_cycle(self, step: int) -> None:
        now = self._panes.index(self.focused) if self.focused in self._panes else 0
        self.action_go((now + step) % len(self._panes))

    def action_leave_prompt(self) -> None:
        self.action_go(self._panes.index(self.jobs if self.has_class("at-work") else self.board))

    def on_descendant_focus(self) -> None:
        self._bring_forward(self.focused)

    def _bring_forward(self, pane: Widget | None) -> None:
        """A short terminal has room for either the board and the asks, or the jobs and their output."""
        if pane in (self.board, self.asks, self.jobs, self.output):
            self.set_class(pane in (self.jobs, self.output), "at-work")
            self.set_class(pane is self.asks, "at-asks")
            self.call_after_refresh(self.make_room)

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input is self.prompt:  # so Enter again, after an answer that was lost, starts no second job
            self._draft_key = uuid.uuid4().hex

    def on_input_submitted(self) -> None:
        if self.prompt.text.strip() and not self._is_submitting:
            self._is_submitting = True
            self.run_worker(self._submit(self.prompt.value, self.prompt.text, self._draft_key))

    async def _submit(self, typed: str, text: str, key: str) -> None:
        named = re.fullmatch(r"@(\S+)\s+(.+)", text, re.DOTALL)
        agent, prompt = named.groups() if named else (None, text)
        try:
            job = await self.call(lambda client: client.submit(prompt, agent=agent, idempotency_key=key, **place(None)))
        except AndonError as error:
            self.say(str(error), words.RED)
            return
        finally:
            self._is_submitting = False
        self.prompt.value = self.prompt.value.removeprefix(typed)
        self.say(f"Job {job['id']} goes to {job['agent']}, in {from_home(job['cwd'])}: {job['why']}")
        self.jobs.choose(job["id"])
        self._follow_chosen_job()
        if self.focused is self.prompt:
            self._bring_forward(self.jobs)
