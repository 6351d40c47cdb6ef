"""A desktop notification when a session starts to wait, a notice is posted, or a hop budget stops a chain."""

import asyncio
import html
import shutil
import sys
from collections.abc import Mapping
from typing import Any

from host import notices, switches
from host.asks import records as asks
from host.asks.display import from_home
from host.escaping import readable, visible
from host.store.database import Store
from host.store.events import follow

TYPES = ("switch.changed", "chain.stopped", notices.POSTED, "session.changed")
TIMEOUT_S = 5
MAX_NOTICE_CHARS = 500
# The texts are arguments of the script, never part of it.
APPLESCRIPT = "on run texts\ndisplay notification (item 2 of texts) with title (item 1 of texts)\nend run"


def command_for(session: Mapping[str, Any], ask: asks.Ask | None) -> list[str] | None:
    project, folder, branch = (
        (ask.project, ask.folder, ask.branch) if ask else (session["project"], session["cwd"], session["branch"])
    )
    title = visible(f"Slot {session['slot']}: {session['agent']} waits in {project or session['session']}")
    place = ", ".join(filter(None, (folder and from_home(folder), branch, session["terminal"])))
    body = "\n".join(visible(line) for line in (place, session["detail"][:200]) if line)
    return _command(title, body)


def _command(title: str, body: str) -> list[str] | None:
    if sys.platform == "darwin":
        return ["osascript", "-e", APPLESCRIPT, title, body]
    if program := shutil.which("notify-send"):
        # The body is markup, and notify-send reads backslashes in it.
        return [program, "--app-name=Andon", "--", title, html.escape(body, quote=False).replace("\\", "\\\\")]
    return None


async def notify_forever(store: Store) -> None:
    """Follows the log from now, not from a kept cursor: news of a wait that is long over would be a lie."""
    waiting: set[str] = set()
    hushed = switches.is_on(store, "do_not_disturb")
    async for event in follow(store, store.last_event, TYPES):
        if (event.type, event.subject) == ("switch.changed", "do_not_disturb"):
            hushed = event.data["active"]
        if event.type == "chain.stopped" and not hushed:
            body = f"{event.data['detail']}\nTo let it go on: gateway msg release {event.subject}"
            if command := _command("Agents may be in a loop", readable(body)):
                await _run(command)
        if event.type == notices.POSTED and not hushed:
            title = f"Andon: {event.data['route']}" if event.data["route"] else "Andon"
            if command := _command(title, readable(event.data["text"][:MAX_NOTICE_CHARS])):
                await _run(command)
        if event.type != "session.changed":
            continue
        if event.data["state"] != "waiting":
            waiting.discard(event.subject)
        elif event.subject not in waiting:
            waiting.add(event.subject)
            # After a restart the hooks' spool is replayed, with waits that are long over.
            if hushed or not store.value("SELECT state = 'waiting' FROM sessions WHERE id = ?", event.subject):
                continue
            ask = next(iter(asks.open_asks(store, event.subject)), None)
            if command := command_for(event.data, ask):
                await _run(command)


async def _run(command: list[str]) -> None:
    silent = asyncio.subprocess.DEVNULL  # a machine without a desktop is no fault
    process = await asyncio.create_subprocess_exec(*command, stdin=silent, stdout=silent, stderr=silent)
    try:
        await asyncio.wait_for(process.wait(), TIMEOUT_S)
    except TimeoutError:
        process.kill()
        await process.wait()
