"""The whole picture for one node, from the state of the desk. No I/O."""

import base64
import math
from dataclasses import dataclass
from datetime import time
from functools import cached_property
from typing import Any

from gateway.nodes.ask_progress import ROWS, AskProgress
from gateway.nodes.heading import of_session, spread
from gateway.nodes.pages import fit, glyphs_in, height
from gateway.nodes.quota_lines import QuotaLines, until
from host.desk.asks.records import Ask
from host.desk.nodes import Node
from host.desk.sessions.records import Session, most_urgent
from host.desk.sessions.states import URGENCY, State

QUIET_BRIGHTNESS = 4
ALARMS = (State.WAITING, State.ERROR)
INCIDENT = "incident"
NO_QUOTAS = QuotaLines()


@dataclass(frozen=True)
class Scene:
    """What all nodes have in common at one moment. Sessions are in the order of their slots."""

    sessions: list[Session]
    oldest_ask: Ask | None
    do_not_disturb: bool
    dispatch_paused: bool
    local_time: time
    # The numbers of those that are open and not yet seen.
    incidents: frozenset[int] = frozenset()
    # Of the ask, in whole hours.
    waited_h: int = 0
    quotas: QuotaLines = NO_QUOTAS
    # To the minute. It tells a reset that is days away from today's.
    now: float = math.inf

    def is_quiet(self, node: Node) -> bool:
        return self.do_not_disturb or node.is_quiet(self.local_time)

    @cached_property
    def alarms(self) -> frozenset[tuple[str, float]]:
        of_sessions = frozenset((s.id, s.since) for s in self.sessions if s.state in ALARMS)
        return of_sessions | {(INCIDENT, number) for number in self.incidents}

    @cached_property
    def overview(self) -> tuple[list[str], list[int]]:
        """The screen while no ask is open, and which of its lines are inverted."""
        by_urgency = sorted(self.sessions, key=lambda s: (URGENCY.index(s.urgent_light), s.since, s.slot))
        lines: list[str] = []
        if by_urgency and by_urgency[0].state is State.WAITING:
            first = by_urgency.pop(0)
            lines = [*of_session(first), "has a question" if first.ended_on_question else "waits for you"]
        warning = self.quotas.warning if _rows(*lines, *self.quotas.warning) < ROWS else ()
        inverse = [0, len(lines)] if lines and warning else [0]
        lines = [*lines, *warning] or [spread("Andon", ""), *([] if by_urgency else ["no sessions"])]
        switches = [*["quiet"] * self.do_not_disturb, *["paused"] * self.dispatch_paused]
        # A warning takes the heading's place and two more rows, of which an empty footer gives one back.
        has_footer = switches or not warning or _rows(*lines, *(_summary(s, self.now) for s in by_urgency)) > ROWS
        free = ROWS - bool(has_footer) - _rows(*lines)
        listed: list[tuple[int, str]] = []
        for session in by_urgency:
            if height(line := _summary(session, self.now)) > free:
                break
            listed.append((session.slot or 0, line))
            free -= height(line)
        hidden = len(by_urgency) - len(listed)
        lines += [line for _, line in sorted(listed)]
        footer = [fit(" ".join(notes))] if (notes := [*[f"+{hidden}"] * bool(hidden), *switches]) else []
        for row in self.quotas.rows:
            if not hidden and row not in lines and _rows(*lines, row, *footer) <= ROWS:
                footer.insert(len(footer) - bool(notes), row)
        return [*lines, *[""] * (ROWS - _rows(*lines, *footer)), *footer], inverse


def _rows(*lines: str) -> int:
    return sum(map(height, lines))


def _summary(session: Session, now: float) -> str:
    resets_at = session.resets_at if session.state is State.LIMITED else None
    return spread(
        f"{session.slot} {session.project or session.agent}", until(resets_at, now) if resets_at else session.light
    )


def _with_age(heading: list[str], hours: int) -> list[str]:
    """What was asked days ago must not pass for what was asked just now."""
    age = f"{hours // 24}d" if hours >= 24 else f"{hours}h"
    return [*heading[:-1], spread(heading[-1], age)] if hours else heading


def lights(sessions: list[Session], count: int) -> list[str]:
    """A pixel for each slot. The last stands for all that have none, so that one that waits is never hidden."""
    own = {s.slot: s.light for s in sessions}
    rest = [s for s in sessions if (s.slot or 0) >= count - 1]
    shared = count == 1 or len(rest) > 1
    last = most_urgent(rest) if shared else next((s.light for s in rest), None)
    return [str(light or State.OFFLINE) for light in (*(own.get(slot) for slot in range(count - 1)), last)]


def frame(scene: Scene, node: Node, progress: AskProgress | None) -> dict[str, Any]:
    count = node.pixel_count if node.kind == "node01" else 1
    shown = lights(scene.sessions, count)
    # An incident may last for days, and must not hide a session that waits.
    if node.kind == "node02" and scene.incidents and shown != [State.WAITING]:
        shown = [INCIDENT]
    picture: dict[str, Any] = {
        "type": "frame",
        "lights": shown * (node.pixel_count // count),
        "brightness": min(node.brightness, QUIET_BRIGHTNESS) if scene.is_quiet(node) else node.brightness,
        "lines": [],
        "inverse": [],
        "ask": None,
    }
    if progress:
        first, text = len(progress.heading), progress.pages[progress.page]
        picture["ask"] = {
            "id": progress.ask.id,
            "page": progress.page,
            "first": first,
            "last": first + len(text),
            "hold_ms": progress.hold_ms(node),
        }
        if node.has_screen:
            lines = [*_with_age(progress.heading, scene.waited_h), *text]
            lines += [*[""] * (ROWS - 1 - sum(map(height, lines))), progress.footer(node)]
            picture.update(lines=lines, inverse=[*range(first), len(lines) - 1])
    elif node.has_screen:
        picture["lines"], picture["inverse"] = scene.overview
    glyphs = glyphs_in(picture["lines"])
    picture["glyphs"] = {character: base64.b64encode(glyph.rows).decode() for character, glyph in glyphs.items()}
    return picture
