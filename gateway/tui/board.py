"""The andon board, and the line above it that sums up the desk."""

import time
from collections import Counter
from pathlib import PurePath
from typing import Literal

from rich.table import Column, Table
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.geometry import Region
from textual.widgets import Static

from gateway.text.session_text import detail_of, folder, latest, title
from gateway.text.wrapping import rows
from gateway.text.written import SafeText
from gateway.tui import words
from gateway.tui.feed import DeskState
from gateway.tui.folders import short_folders
from gateway.tui.pane import KeyFooter, PaneHost
from host.base.times import ago, duration, local_time
from host.desk.sessions.states import URGENCY, State
from host.desk.usage import wording
from host.replies.desk import ListedSession, Switch
from host.replies.usage import Allowance

MAX_ROWS = 100
WIDE_CELLS = 110
SWITCHES: dict[Switch, str] = {"do_not_disturb": "do not disturb", "dispatch_paused": "jobs paused"}
CHOSEN = "on #1d242e"
UNDER = " " * 5
# Its border, and the headings.
FRAME_ROWS = 3
NAME = Text(" ANDON ", "bold reverse")


def _qualifier(session: ListedSession) -> str:
    """The dashboard's words. Without them, a row that says `offline` would be counted as a second `done`."""
    is_seen = session["acked"] and session["light"] in ("done", "error")
    notes = [note for note, holds in (("seen", is_seen), ("ended", session["state"] == "offline")) if holds]
    return f" ({', '.join(notes)})" if notes else ""


def _quota_line(accounts: list[Allowance], width: int) -> Text:
    """Those that need care come first, since the line may be cut. It is left out while nothing is known."""
    if not any(each["quotas"] or each["is_limited"] for each in accounts):
        return Text()
    line = Text(" ")
    for account in sorted(accounts, key=lambda each: (not each["is_limited"], not _is_low(each), not each["quotas"])):
        style = words.CYAN if account["is_limited"] else words.AMBER if _is_low(account) else words.GREY
        line += words.line(account["label"], "bold") + words.line(f" {wording.brief(account, time.time())}   ", style)
    line.rstrip()
    line.truncate(width, overflow="ellipsis")
    return line


def _is_low(account: Allowance) -> bool:
    return any(quota["is_low"] for quota in account["quotas"])


class SummaryLine(Static):
    def show(self, present: DeskState) -> None:
        # By their lights, as on a node and the dashboard: an outcome counts for as long as it is lit.
        lit = (session for session in present.sessions if session["light"] != "offline")
        counts = Counter((URGENCY.index(State(session["light"])), _qualifier(session)) for session in lit)
        parts = [Text("degraded", f"bold {words.RED}") if present.problems else Text("live", words.GREEN)]
        if asks := len(present.asks) + len(present.waiting):
            count = f"{asks}+" if present.has_more_asks else asks
            parts.append(Text(f" {count} to answer ", f"bold reverse {words.AMBER}"))
        parts += [Text(name, words.AMBER) for switch, name in SWITCHES.items() if present.switches[switch]]
        for (rank, qualifier), number in sorted(counts.items()):
            parts.append(Text(f"{number} {URGENCY[rank]}{qualifier}", words.state(URGENCY[rank]).style))
        problems = [words.line(f" {problem}", words.RED) for problem in present.problems]
        self.remove_class("lost")
        heading = Text("  ").join([NAME, *parts])
        heading.truncate(self.app.size.width, overflow="ellipsis")
        quotas = _quota_line(present.accounts, self.app.size.width)
        self.update(Text("\n").join([heading, *problems, *filter(None, [quotas])]))

    def show_unknown(self, cause: str) -> None:
        self.add_class("lost")
        self.update(Text.assemble(NAME, ("  NOT CONNECTED", "bold"), ", trying again\n ", words.line(cause)))


class Board(VerticalScroll, KeyFooter):
    BORDER_TITLE = "1 · Board"
    # No letter, since it has the focus at first, and someone may start typing at once.
    BINDINGS = [  # noqa: RUF012
        Binding("right", "open", "Its page", priority=True),
        Binding("enter", "unfold", "In full"),
        Binding("up", "step(-1)", "Previous", priority=True, show=False),
        Binding("down", "step(1)", "Next", priority=True, show=False),
    ]

    def __init__(self, desk: PaneHost) -> None:
        super().__init__()
        self._desk, self._table = desk, Static()
        self._sessions: list[ListedSession] | None = None
        self._is_unfolded = False
        self._room = 0
        # The rows of each session that is drawn, by its id.
        self._places: dict[str, range] = {}
        self._chosen: str | None = None

    def compose(self) -> ComposeResult:
        yield self._table

    def show(self, sessions: list[ListedSession] | None) -> None:
        """None is not knowing."""
        self._sessions, self._places = sessions, {}
        if sessions:
            urgent = sorted(sessions, key=lambda session: URGENCY.index(session["state"]))[:MAX_ROWS]
            self._draw(sorted(urgent, key=lambda session: session["slot"] or 0))
        else:
            nothing = "No sessions. Start an agent that `gateway setup` has connected."
            self._table.update(Text("Not known." if sessions is None else nothing, words.GREY))
        count = len(sessions or ())
        self.border_subtitle = f"the {MAX_ROWS} most urgent of {count}" if count > MAX_ROWS else None
        self.offer_keys()

    def fit_into(self, rows: int) -> None:
        """With too few for a second line each, sessions get one."""
        if rows != self._room:
            self._room = rows
            self.show(self._sessions)

    def on_resize(self) -> None:
        self.show(self._sessions)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("open", "step") or bool(self._places)

    def action_unfold(self) -> None:
        self._is_unfolded = not self._is_unfolded
        self.show(self._sessions)

    def action_step(self, step: int) -> None:
        ids = [*self._places]
        place = min(max(ids.index(self._chosen or "") + step, 0), len(ids) - 1)
        self._chosen, rows = ids[place], self._places[ids[place]]
        self.show(self._sessions)
        top = rows.start if place else 0
        self.scroll_to_region(Region(0, top, 1, rows.stop - top), animate=False, immediate=True)

    async def action_open(self) -> None:
        await self._desk.open_session(self._chosen or "")

    async def on_click(self, click: events.Click) -> None:
        row = click.screen_y - self._table.region.y
        if click.widget is self._table and (hit := [key for key, rows in self._places.items() if row in rows]):
            self._chosen = hit[0]
            self.show(self._sessions)
            if click.chain > 1:
                await self.action_open()

    def _draw(self, sessions: list[ListedSession]) -> None:
        if all(session["id"] != self._chosen for session in sessions):
            self._chosen = sessions[0]["id"]
        width = self.scrollable_content_region.width or self.app.size.width
        said = [_said(session) for session in sessions]
        is_tight = not self._is_unfolded and FRAME_ROWS + len(sessions) + sum(map(bool, said)) > self._room
        console = self.app.console
        table = console.render_lines(self._lay_out(sessions, is_tight), console.options.update_width(width))
        heading, *firsts = (Text.assemble(*((part.text, part.style or "") for part in line)) for line in table)
        lines = [heading]
        for session, first, second in zip(sessions, firsts, said, strict=True):
            if self._is_unfolded:
                under = [
                    row for line in (second, self._evidence(session)) if line for row in rows(line, width - len(UNDER))
                ]
            else:
                under = [second] if second and not is_tight else []
            own = [first, *(Text.assemble(UNDER, row) for row in under)]
            for line in own:
                line.truncate(width, overflow="ellipsis", pad=True)
                if session["id"] == self._chosen:
                    line.stylize_before(CHOSEN)
            self._places[session["id"]] = range(len(lines), len(lines) + len(own))
            lines += own
        self._table.update(Text("\n", no_wrap=True).join(lines))

    def _lay_out(self, sessions: list[ListedSession], is_tight: bool) -> Table:
        is_wide = self.app.size.width >= WIDE_CELLS
        cells = 24 if is_wide else 9
        has_hosts = is_wide or len({session["host"] for session in sessions}) > 1
        names: tuple[Literal["agent", "host"], ...] = ("agent", "host") if has_hosts else ("agent",)
        folders = short_folders([session["project_root"] or "" for session in sessions], 32 if is_wide else 14)
        headings = (" #", "STATE", "FOR", *map(str.upper, names), "FOLDER", "BRANCH")
        columns = [Column(heading, no_wrap=True) for heading in headings]
        last = "LATEST" if is_tight and any(map(_said, sessions)) else "EVIDENCE"
        table = Table(
            *columns,
            Column("" if self._is_unfolded else last, ratio=1, no_wrap=True),
            box=None,
            padding=(0, 2 if is_wide else 1, 0, 0),
            pad_edge=False,
            expand=True,
            header_style=words.GREY,
        )
        for session, short in zip(sessions, folders, strict=True):
            table.add_row(
                words.line(f"{'▸' if session['id'] == self._chosen else ' '}{session['slot']}", words.GREY),
                words.state(session["state"]),
                words.line(duration(session["age_s"])),
                *(words.fitted(session[name], cells) for name in names),
                _place(session, short),
                words.fitted(session["branch"], cells),
                "" if self._is_unfolded else (is_tight and _said(session)) or self._evidence(session),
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


def _said(session: ListedSession) -> Text:
    asks = words.AMBER if session["question"] else words.GREY
    figures = words.line(wording.session(session, with_tokens=False), words.GREY)
    return Text(" · ").join(filter(None, (words.line(title(session)), words.line(latest(session), asks), figures)))


def _place(session: ListedSession, short_folder: str) -> Text:
    """A worktree's folder says nothing of its project."""
    if not session["project"] or PurePath(session["project_root"] or "").name == session["project"]:
        return words.line(short_folder)
    return words.fitted(session["project"], 12) + words.line(f" {short_folder}", words.GREY)
