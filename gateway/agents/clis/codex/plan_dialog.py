"""Closes "Implement this plan?". That dialog is the terminal's own, so no call to the daemon does it."""

import asyncio
from contextlib import suppress

from gateway.agents.terminal.pane import View, has_unread_input
from gateway.agents.terminal.sender import pane_of
from gateway.agents.terminal.typist import LOOK_EVERY_S, REACTS_WITHIN_S
from host.base.errors import Unavailable
from host.desk.sessions.records import Session

HEADING, LAST_WORDS = "Implement this plan?", "esc back"
DIALOG_LINES = 10


async def close(session: Session) -> None:
    """Only in tmux. It waits for the dialog to go, since one that lingered would be taken for the next plan's.

    That one would get an Esc too, and an Esc that finds no dialog interrupts the turn.
    """
    with suppress(Unavailable, OSError):  # TimeoutError is one
        if not (pane := pane_of(session)) or not (view := await pane.look()) or not _shows_dialog(view):
            return
        # A key that a hung terminal has yet to read may be that Esc.
        if view.has("pane_in_mode") or view.has("pane_synchronized") or has_unread_input(view.tty):
            return
        if await pane.press("Escape", view):
            async with asyncio.timeout(REACTS_WITHIN_S):
                while (view := await pane.look()) and _shows_dialog(view):  # noqa: ASYNC110 - only a look tells
                    await asyncio.sleep(LOOK_EVERY_S)


def _shows_dialog(view: View) -> bool:
    lines = [row.text.strip() for row in view.rows if row.text][-DIALOG_LINES:]
    return HEADING in lines and lines[-1].endswith(LAST_WORDS)
