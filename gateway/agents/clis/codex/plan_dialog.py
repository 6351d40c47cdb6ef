"""Closes "Implement this plan?". That dialog is the terminal's own, so no call to the daemon does it."""

from contextlib import suppress

from gateway.agents.terminal.sender import pane_of
from host.base.errors import Unavailable
from host.desk.sessions.records import Session

HEADING, LAST_WORDS = "Implement this plan?", "esc back"
DIALOG_LINES = 10


async def close(session: Session) -> None:
    """Only in tmux, and only while it is the last thing on the screen. This goes first: in a turn, Esc interrupts."""
    with suppress(Unavailable, OSError):
        if (pane := pane_of(session)) and (view := await pane.look()):
            lines = [row.text.strip() for row in view.rows if row.text][-DIALOG_LINES:]
            is_diverted = view.has("pane_in_mode") or view.has("pane_synchronized")
            if HEADING in lines and lines[-1].endswith(LAST_WORDS) and not is_diverted:
                await pane.press("Escape", view)
