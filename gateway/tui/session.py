"""A session's page: what it said and asked, and the line that gives it its next prompt."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Footer, Input, Static

from gateway.client import AndonError, Client
from gateway.text import ask_text, history, markdown, session_text
from gateway.text.written import SafeText
from gateway.tui import words
from gateway.tui.board import SummaryLine
from gateway.tui.entry import PromptLine
from gateway.tui.must_read import ProseText
from gateway.tui.pane import KeyFooter, PaneHost
from host.base.times import ago
from host.desk.usage import wording
from host.replies.desk import Ask, Prompt, SessionPage

MAX_EARLIER_CHARS = 4000
HEADING_STYLES = {
    "user": f"bold {words.BLUE}",
    "agent": f"bold {words.GREEN}",
    "ask": words.AMBER,
    "prompt": words.BLUE,
    "failure": words.RED,
}
PROMPT_STYLES = {"delivered": words.GREEN, "failed": words.RED}
TYPE_BELOW = "It ended on a question. Type your answer below."
BAR = Text("│ ", words.GREY)


@dataclass
class Draft:
    """Outlives the page. `keys` are of the texts whose fate is unknown, so that a second Enter sends none twice."""

    text: str = ""
    keys: dict[str, str] = field(default_factory=dict)


class StoryScroller(VerticalScroll, can_focus=False):
    """Keeps to the newest entry until the owner scrolls away, also when the lines around it take rows from it."""

    def __init__(self, story: ProseText) -> None:
        super().__init__(story)
        self._story, self._newest, self._rest_y = story, 0, 0.0

    def show(self, lines: list[tuple[Text, Text]], newest: int, *, is_first: bool) -> None:
        is_following = is_first or self.scroll_y in (self._rest_y, self.max_scroll_y)
        self._newest = newest
        self._story.show_with_margins(lines)
        if is_following:
            self.call_after_refresh(self._follow)

    def on_resize(self) -> None:
        if self.scroll_y == min(self._rest_y, self.max_scroll_y):
            self.call_after_refresh(self._follow)

    def _follow(self) -> None:
        """To the end, or to the start of the newest entry if that is too long for the screen."""
        self.scroll_to(y=self._story.row_of(self._newest), animate=False, immediate=True)
        self._rest_y = self.scroll_y


class SessionScreen(ModalScreen[Ask | None], KeyFooter):
    """It stays with its session, whoever takes the slot. Its result is the ask that the owner wants to go to."""

    # No letter is a key here, since the line always has the focus.
    BINDINGS = [  # noqa: RUF012
        Binding("escape", "back", "Back", priority=True),
        Binding("ctrl+o", "go_to_ask", "Its ask", priority=True),
        Binding("ctrl+t", "interrupt", "Interrupt", priority=True),
        Binding("ctrl+r", "take_back", "Take back", priority=True),
        Binding("pageup", "turn(-1)", "Earlier", priority=True),
        Binding("pagedown", "turn(1)", "Later", priority=True),
    ]

    def __init__(self, desk: PaneHost, session_id: str, draft: Draft) -> None:
        super().__init__()
        self.session_id, self._desk, self._draft = session_id, desk, draft
        self.summary, self.notice = SummaryLine(), Static(id="notice")
        self.line = PromptLine("Its next prompt; Enter sends it", desk.unsent, draft.text)
        self._facts, self._now = Static(id="facts"), Static(id="now")
        self._scroller = StoryScroller(ProseText(id="story"))
        self._frame = Vertical(self._facts, self._scroller, self._now, id="page")
        self._page: SessionPage | None = None
        self._entries: list[history.Entry] | None = None

    def compose(self) -> ComposeResult:
        yield from (self.summary, self._frame, self.notice)
        yield Horizontal(Static("›"), self.line, id="prompt")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.set_focus(self.line)  # at once, for the keys that are already on their way
        self.line.put(self.line.text)

    def show(self, page: SessionPage | None, why_not: str = "Not known.") -> None:
        self._page = page
        self._frame.border_title = words.line(session_text.name(page["session"])) if page else None
        self._facts.update(_facts(page) if page else words.line(why_not, words.GREY))
        self._now.update(now := _now(page) if page else Text())
        self._now.display = bool(now)
        if (entries := history.entries(page) if page else None) != self._entries:
            is_first, self._entries = self._entries is None, entries
            self._tell_story(entries, is_first=is_first)
        self.offer_keys()

    def _tell_story(self, known: list[history.Entry] | None, *, is_first: bool) -> None:
        entries = known or []
        last_message = next((entry for entry in reversed(entries) if entry.kind == "agent"), None)
        lines: list[tuple[Text, Text]] = []
        newest = 0
        for entry in entries:
            lines += [(Text(), Text())] if lines else []
            newest = len(lines)
            lines += _drawn(entry, is_whole=entry is last_message)
        if not entries:
            lines = [(Text(), Text("" if known is None else "Nothing that it said is known.", words.GREY))]
        self._scroller.show(lines, newest, is_first=is_first)

    @property
    def _open_ask(self) -> Ask | None:
        return next((ask for ask in self._page["asks"] if ask["state"] == "open"), None) if self._page else None

    @property
    def _queued(self) -> Prompt | None:
        prompts = reversed(self._page["prompts"]) if self._page else ()
        return next((prompt for prompt in prompts if prompt["state"] == "queued"), None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool({"go_to_ask": self._open_ask, "take_back": self._queued}.get(action, True))

    def action_back(self) -> None:
        self._leave(None)

    def action_go_to_ask(self) -> None:
        self._leave(self._open_ask)

    def _leave(self, ask: Ask | None) -> None:
        self._draft.text = self.line.text
        self.dismiss(ask)
        self._desk.keep_unsent(self._draft.text)

    def action_turn(self, pages: int) -> None:
        self._scroller.scroll_relative(y=pages * max(1, self._scroller.size.height - 1), animate=False)

    def action_interrupt(self) -> None:
        self._desk.say("Interrupting ...")
        self.app.run_worker(self._do(lambda client: client.interrupt(self.session_id)))

    def action_take_back(self) -> None:
        async def take_back(prompt_id: str) -> None:
            if prompt := await self._do(lambda client: client.cancel_prompt(prompt_id)):
                self._give_back(prompt.get("text", ""))

        if queued := self._queued:
            self.app.run_worker(take_back(queued["id"]))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if (text := self.line.text).strip():
            self.line.put("")  # so that neither a second Enter nor a kept draft repeats it
            self._desk.say("Sending ...")
            self.app.run_worker(self._say(text))

    async def _say(self, text: str) -> None:
        key = self._draft.keys.setdefault(text, uuid.uuid4().hex)
        prompt = await self._do(lambda client: client.say(self.session_id, text, idempotency_key=key))
        if prompt:
            self._draft.keys.pop(text, None)
        if not prompt or prompt["state"] in ("failed", "cancelled"):
            self._give_back(text)
        elif prompt["state"] != "delivered":  # it may fail yet
            self._desk.unsent.keep(text)

    async def _do(self, operation: Callable[[Client], Prompt]) -> Prompt | None:
        try:
            prompt = await self._desk.call(operation)
        except AndonError as error:
            self._desk.say(str(error), words.RED)
            return None
        told = SafeText(f"Slot {prompt['slot']}, {prompt['kind']} {session_text.standing(prompt)}")
        self._desk.say(told, PROMPT_STYLES.get(prompt["state"], words.AMBER))
        return prompt

    def _give_back(self, text: str) -> None:
        if self.is_attached and self.is_active and not self.line.value:
            self.line.put(text)
        elif text:
            self._desk.unsent.keep(text)


def _facts(page: SessionPage) -> Text:
    session = page["session"]
    state = Text.assemble(words.state(session["state"]), (f" for {ago(session['since'])}  ", words.GREY))
    place = words.line(", ".join(filter(None, (session_text.folder(session), session["terminal"], session["host"]))))
    about = Text("; ", words.GREY).join([place, words.line(session_text.evidence(session), max_chars=200)])
    lines = [state + words.line(session_text.title(session), "bold"), about, Text(wording.session(session), words.GREY)]
    return Text("\n").join(filter(None, lines))


def _now(page: SessionPage) -> Text:
    """What it is at, and what the owner can do about it."""
    session, open_asks = page["session"], [ask for ask in page["asks"] if ask["state"] == "open"]
    if open_asks:
        asked = words.fitted(SafeText(" ".join(ask_text.text_lines(open_asks[0]))), 100)
        return Text.assemble((f"▲ It waits on a {open_asks[0]['kind']}; Ctrl-O goes to it: ", words.AMBER), asked)
    if session["state"] == "waiting":
        how = TYPE_BELOW if session_text.takes_prompt(session) else session_text.elsewhere(session)
        return Text(f"▲ {how}", words.AMBER)
    if session_text.needs_carrying_on(session):
        return Text(f"◆ {session_text.how_to_carry_on(session)}", words.CYAN)
    return words.line(session_text.latest(session), words.BLUE, 150) if session["activity"] else Text()


def _drawn(entry: history.Entry, *, is_whole: bool) -> list[tuple[Text, Text]]:
    """Each line with its margin."""
    text = "\n".join(entry.lines)
    is_cut = not is_whole and len(text) > MAX_EARLIER_CHARS
    lines = text[:MAX_EARLIER_CHARS].split("\n") if is_cut else entry.lines
    said = markdown.drawn(lines) if entry.kind == "agent" else [*map(Text, lines)]
    notes = [*entry.outcome, *(["It goes on; `gateway session SLOT --all` prints it whole."] if is_cut else [])]
    heading = Text.assemble((f"{history.when(entry)}  ", words.GREY), (entry.heading, HEADING_STYLES[entry.kind]))
    return [
        (Text(), heading),
        *((BAR, line) for line in said),
        *((Text("  "), Text(note, words.GREY)) for note in notes),
    ]
