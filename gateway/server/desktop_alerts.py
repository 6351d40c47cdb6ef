"""A desktop alert when a session starts to wait, a notice is posted, a quota warns, or a hop budget stops a chain."""

import asyncio
import html
import shutil
import sys

from host.base.escaping import readable, visible
from host.desk.asks import records as asks
from host.desk.asks.display import from_home
from host.desk.sessions import records as sessions
from host.desk.sessions import texts
from host.desk.sessions.text_keeper import TextKeeper
from host.replies.desk import Session
from host.store import switches
from host.store.catalogue import CHAIN_STOPPED, NOTICE_POSTED, QUOTA_WARNED, SESSION_CHANGED, SWITCH_CHANGED
from host.store.database import Store
from host.store.events import follow

TYPES = (SWITCH_CHANGED, CHAIN_STOPPED, NOTICE_POSTED, QUOTA_WARNED, SESSION_CHANGED)
TIMEOUT_S = 5
MAX_NOTICE_CHARS = 500
# The texts are arguments of the script, never part of it.
APPLESCRIPT = "on run texts\ndisplay notification (item 2 of texts) with title (item 1 of texts)\nend run"


async def alert_forever(store: Store, text_keeper: TextKeeper) -> None:
    """Follows the log from now, not from a kept cursor: news of a wait that is long over would be a lie."""
    waiting: set[str] = set()
    is_quiet = switches.is_on(store, "do_not_disturb")
    async for event in follow(store, store.last_event, TYPES):
        if SWITCH_CHANGED.matches(event) and event.subject == "do_not_disturb":
            is_quiet = event.data["active"]
        if CHAIN_STOPPED.matches(event) and not is_quiet:
            body = f"{event.data['detail']}\nTo let it go on: gateway msg release {event.subject}"
            await _alert("Agents may be in a loop", readable(body))
        if NOTICE_POSTED.matches(event) and not is_quiet:
            title = f"Andon: {event.data['route']}" if event.data["route"] else "Andon"
            await _alert(title, readable(event.data["text"][:MAX_NOTICE_CHARS]))
        if QUOTA_WARNED.matches(event) and not is_quiet:
            title = "A quota is running out" if event.data["kind"] == "low" else "An agent is back"
            await _alert(title, readable(event.data["text"]))
        if not SESSION_CHANGED.matches(event):
            continue
        if event.data["state"] != "waiting":
            waiting.discard(event.subject)
        elif event.subject not in waiting:
            waiting.add(event.subject)
            # After a restart the hooks' spool is replayed, with waits that are long over.
            if not is_quiet and store.value("SELECT state = 'waiting' FROM sessions WHERE id = ?", event.subject):
                await text_keeper.mask()
                await _alert_of_wait(store, event.data)


async def _alert_of_wait(store: Store, session: Session) -> None:
    ask = next(iter(asks.open_asks(store, session["id"])), None)
    project, folder, branch = (
        (ask.project, ask.folder, ask.branch) if ask else (session["project"], session["cwd"], session["branch"])
    )
    title = visible(f"Slot {session['slot']}: {session['agent']} waits in {project or session['session']}")
    place = ", ".join(filter(None, (folder and from_home(folder), branch, session["terminal"])))
    lines = [place, *_what_waits(store, session, ask)]
    await _alert(title, "\n".join(visible(line) for line in lines if line))


def _what_waits(store: Store, session: Session, ask: asks.Ask | None) -> list[str]:
    if ask and ask.kind == "plan":
        words = f"A plan to review: {ask.text}"
    elif ask and ask.kind == "question":
        pairs = ((each["question"], " / ".join(option["label"] for option in each["options"])) for each in ask.asked)
        words = "\n".join(line for pair in pairs for line in pair)
    elif session.get("ended_on_question"):
        words = texts.of(store, sessions.by_id(store, session["id"]))["question"] or session["detail"]
    else:
        return [session["detail"][:200]]
    return (words if len(words) <= MAX_NOTICE_CHARS else f"{words[:MAX_NOTICE_CHARS]}…").splitlines()


async def _alert(title: str, body: str) -> None:
    if sys.platform == "darwin":
        command = ["osascript", "-e", APPLESCRIPT, title, body]
    elif program := shutil.which("notify-send"):
        # The body is markup, and notify-send reads backslashes in it.
        command = [program, "--app-name=Andon", "--", title, html.escape(body, quote=False).replace("\\", "\\\\")]
    else:
        return
    silent = asyncio.subprocess.DEVNULL  # a machine without a desktop is no fault
    process = await asyncio.create_subprocess_exec(*command, stdin=silent, stdout=silent, stderr=silent)
    try:
        await asyncio.wait_for(process.wait(), TIMEOUT_S)
    except TimeoutError:
        process.kill()
        await process.wait()
