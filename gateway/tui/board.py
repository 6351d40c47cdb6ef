"""The andon board, and the line above it that sums up the desk."""

from collections import Counter
from pathlib import PurePath
from typing import Literal

from rich.table import Column, Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.widgets import Static

from gateway.text.session_text import detail_of, folder
from gateway.text.times import ago, duration, local_time
from gateway.text.written import SafeText
from gateway.tui import words
from gateway.tui.feed import DeskState
from gateway.tui.folders import short_folders
from host.desk.sessions.states import URGENCY
from host.replies.desk import ListedSession, Switch

MAX_ROWS = 100
WIDE_CELLS = 110
SWITCHES: dict[Switch, str] = {"do_not_disturb": "do not disturb", "dispatch_paused": "jobs paused"}
NAME = Text(" ANDON ", "bold reverse")


class SummaryLine(Static):
    def show(self, present: DeskState) -> None:
        counts = Counter[str](session["state"] for session in present.sessions)
        parts = [Text("degraded", f"bold {words.RED}") if present.problems else Text("live", words.GREEN)]
        if asks := len(present.asks):
            count = f"{asks}+" if present.has_more_asks else asks
            parts.append(Text(f" {count} to answer ", f"bold reverse {words.AMBER}"))
        parts += [Text(name, words.AMBER) for switch, name in SWITCHES.items() if present.switches[switch]]
        for state in (state for state in URGENCY if counts[state] and state != "offline"):
            parts.append(Text(f"{counts[state]} {state}", words.state(state).style))
        problems = [words.line(f" {problem}", words.RED) for problem in present.problems]
        self.remove_class("lost")
        heading = Text("  ").join([NAME, *parts])
        heading.truncate(self.app.size.width, overflow="ellipsis")
        self.update(Text("\n").join([heading, *problems]))

    def show_unknown(self, cause: str) -> None:
        self.add_class("lost")
        self.update(Text.assemble(NAME, ("  NOT CONNECTED", "bold"), ", trying again\n ", words.line(cause)))


class Board(VerticalScroll):
    BORDER_TITLE = "1 · Board"
    BINDINGS = [Binding("enter", "unfold", "In full")]  # noqa: RUF012

    def __init__(self) -> None:
        super().__init__()
        self._table = Static()
        self._sessions: list[ListedSession] | None = None
        self._is_unfolded = False

    def compose(self) -> ComposeResult:
        yield self._table

    def show(self, sessions: list[ListedSession] | None) -> None:
        """None is not knowing."""
        self._sessions = sessions
        if not sessions:
            empty = (
                "Not known." if sessions is None else "No sessions. Start an agent that `gateway setup` has connected."
            )
            self._table.update(Text(empty, words.GREY))
            self.border_subtitle = None
            return
        urgent = sorted(sessions, key=lambda session: URGENCY.index(session["state"]))[:MAX_ROWS]
        self.border_subtitle = f"the {MAX_ROWS} most urgent of {len(sessions)}" if len(sessions) > MAX_ROWS else None
        self._table.update(self._lay_out(sorted(urgent, key=lambda session: session["slot"] or 0)))

    def on_resize(self) -> None:
        self.show(self._sessions)

    def action_unfold(self) -> None:
        self._is_unfolded = not self._is_unfolded
        self.show(self._sessions)

    def _lay_out(self, sessions: list[ListedSession]) -> Table:
        is_wide = self.app.size.width >= WIDE_CELLS
        cells = 24 if is_wide else 9
        has_hosts = is_wide or len({session["host"] for session in sessions}) > 1
        names: tuple[Literal["agent", "host"], ...] = ("agent", "host") if has_hosts else ("agent",)
        folders = short_folders([session["project_root"] or "" for session in sessions], 32 if is_wide else 14)
        headings = ("#", "STATE", "FOR", *map(str.upper, names), "FOLDER", "BRANCH")
        columns = [Column(heading, no_wrap=True) for heading in headings]
        table = Table(
            *columns,
            Column(
                "EVIDENCE", ratio=1, no_wrap=not self._is_unfolded, overflow="fold" if self._is_unfolded else "ellipsis"
            ),
            box=None,
            padding=(0, 2 if is_wide else 1, 0, 0),
            pad_edge=False,
            expand=True,
            header_style=words.GREY,
        )
        for session, short in zip(sessions, folders, strict=True):
            table.add_row(
                words.line(session["slot"], words.GREY),
                words.state(session["state"]),
                words.line(duration(session["age_s"])),
                *(words.fitted(session[name], cells) for name in names),
                _place(session, short),
                words.fitted(session["branch"], cells),
                self._evidence(session),
            )
        return table

    def _evidence(self, session: ListedSession) -> Text:
        notes = [
            session["resets_at"] and f"resets at {local_time(session['resets_at'])}",
            session["light"] != session["state"] and f"ended {session['light']}",
            SafeText(detail_of(session)),
        ]
        if self._is_unfolded:
            place = " on ".join(filter(None, (folder(session), session["branch"])))
            notes += [f"{session['agent']} at {session['host']}", place, session["terminal"]]
        evidence = words.line(f"{ago(session['seen_at'])} ago: {session['evidence']}", words.GREY)
        return Text("; ").join([evidence, *(words.line(note) for note in notes if note)])


def _place(session: ListedSession, short_folder: str) -> Text:
    """A worktree's folder says nothing of its project."""
    if not session["project"] or PurePath(session["project_root"] or "").name == session["project"]:
        return words.line(short_folder)
    return words.fitted(session["project"], 12) + words.line(f" {short_folder}", words.GREY)
