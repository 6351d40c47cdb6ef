"""Starts, steers and stops a thread's turns, and reads how the last one ended."""

from contextlib import suppress
from dataclasses import dataclass

from gateway.agents.clis.codex import protocol
from gateway.agents.clis.codex.connection import Connection, connect
from gateway.agents.clis.codex.protocol import LinkError, Refused, Turn
from gateway.agents.translator import Json

# A plan comes at the end of its turn, with at most a few words after it.
LAST_ITEMS = 4


@dataclass(frozen=True)
class Ending:
    turn: Turn
    message: str | None
    plan: str | None


async def latest(connection: Connection, thread: str) -> Turn | None:
    with suppress(Refused):  # as before its first prompt
        page = await connection.call("thread/turns/list", {"threadId": thread, "limit": 1}, protocol.Turns)
        return next(iter(page.data), None)
    return None


async def ending(connection: Connection, thread: str) -> Ending | None:
    if not (turn := await latest(connection, thread)):
        return None
    message = next((item.text for item in reversed(turn.items) if item.type == "agentMessage"), None)
    plan = None
    if turn.status == "completed":
        with suppress(Refused):
            page = {"threadId": thread, "turnId": turn.id, "limit": LAST_ITEMS, "sortDirection": "desc"}
            entries = (await connection.call("thread/items/list", page, protocol.Items)).data
            plan = next((entry.item.text for entry in entries if entry.item.type == "plan"), None)
    return Ending(turn, message, plan)


async def changes_of(socket: str, thread: str, item_id: object) -> object:
    """The request names only its item, which comes with the whole turn. That may be too large for a connection."""
    page = {"threadId": thread, "excludeTurns": True, "initialTurnsPage": {"limit": 1, "itemsView": "full"}}
    with suppress(LinkError, Refused):
        async with connect(socket) as own:
            turns = (await own.call("thread/resume", page, protocol.Resumed)).initial_turns_page
        items = [item for turn in (turns.data if turns else ()) for item in turn.items]
        return next((item.changes for item in reversed(items) if (item.id, item.type) == (item_id, "fileChange")), None)
    return None


async def start(connection: Connection, thread: str, text: str, **settings: object) -> None:
    await connection.tell("turn/start", {"threadId": thread, "input": _input(text), **settings})


async def start_in_mode(connection: Connection, thread: str, text: str, mode: str) -> None:
    info = (await connection.call("thread/read", {"threadId": thread}, protocol.OneThread)).thread
    effort = info.reasoning_effort
    if mode != "plan":  # which has an effort of its own
        settings = await connection.call("config/read", {"cwd": info.cwd}, protocol.Settings)
        effort = settings.config.get("model_reasoning_effort")
    chosen = {"mode": mode, "settings": {"model": info.model, "reasoning_effort": effort}}
    await start(connection, thread, text, collaborationMode=chosen)


async def steer(connection: Connection, thread: str, turn: object, text: str) -> None:
    """The model reads it with the result of the call that it waits for."""
    await connection.tell("turn/steer", {"threadId": thread, "expectedTurnId": turn, "input": _input(text)})


async def interrupt(connection: Connection, thread: str) -> bool:
    if (turn := await latest(connection, thread)) and turn.status == "inProgress":
        with suppress(Refused):  # it ended meanwhile
            await connection.tell("turn/interrupt", {"threadId": thread, "turnId": turn.id})
            return True
    return False


def _input(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]
