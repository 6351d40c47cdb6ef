"""Runs one prompt on an ACP agent: `python -m host.jobs.drivers.acp_bridge SESSION MODEL COMMAND...`.

The protocol goes both ways, and a runner only spools. So this program takes the prompt on stdin, answers the agent's
permission requests through gate.py, and prints events: `session`, `update`, `permission`, then `result` or `error`.
SESSION and MODEL may be empty.
"""

import asyncio
import json
import os
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection, StreamEvent
from acp.stdio import spawn_stdio_connection

from host.base.backoff import retry_passing_faults
from host.base.faults import is_passing
from host.jobs.background import notes
from host.jobs.background.activity import LOOK_S, SILENT_S, Activity
from host.jobs.background.hold import await_work
from host.jobs.background.notes import TaskNotes
from host.jobs.background.tasks import attached_tasks
from host.jobs.drivers import desk
from host.jobs.drivers.acp import SPOOL_VARIABLE
from host.jobs.drivers.transcript import objects
from host.jobs.tree import end_processes

Json = dict[str, Any]
Started = TypeVar("Started")
AUTHENTICATION_REQUIRED = -32000
# A lasting option would answer later requests that nobody was shown.
OPTION_KINDS = {"allow": "allow_once", "deny": "reject_once"}
# Agents replay a loaded session's history, some of them after they have answered the request to load it.
REPLAY_QUIET_S = 0.3
MAX_REPLAY_PAUSES = 30
RETRY_S = 0.5
# The protocol does not tell an agent that has answered and waits for its servers from one whose model is slow.
PAUSE_S = 30


class Unsupported(Exception):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def emit(kind: str, **fields: object) -> None:
    print(json.dumps({**fields, "type": kind}), flush=True)


class Bridge:
    """It uses the SDK's untyped connection, because one unknown field or update must not cost a job its result."""

    def __init__(self) -> None:
        self.is_prompted = False
        self._replayed = 0
        self._open_calls: dict[str, Json] = {}
        # When the agent last spoke, if it has done nothing since.
        self._spoke_at: float | None = None
        self.has_ended_turn = False

    async def converse(self, agent: Connection, session: str, model: str, prompt: str) -> None:
        hello = await agent.send_request("initialize", {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}})
        place = {"cwd": os.getcwd(), "mcpServers": []}
        if session:
            opened = await self._load(agent, hello, place | {"sessionId": session})
        else:
            opened = await agent.send_request("session/new", place)
            session = opened["sessionId"]
        emit("session", id=session)
        if model:
            await _choose_model(agent, session, opened or {}, model)
        self.is_prompted = True
        request = {"sessionId": session, "prompt": [{"type": "text", "text": prompt}]}
        ending = await agent.send_request("session/prompt", request)
        emit("result", stopReason=ending.get("stopReason"), usage=ending.get("usage"))
        self.has_ended_turn = ending.get("stopReason") == "end_turn"

    def stop_servers(self, agent_pid: int, folder: Path, over: threading.Event) -> None:
        """Some agents end a turn only when their background commands have ended. The agent itself is left to say so."""
        activity = Activity()
        while not over.wait(LOOK_S):
            if (spoke_at := self._spoke_at) is None or self._open_calls:
                activity = Activity()
                continue
            tasks = retry_passing_faults(lambda: attached_tasks(agent_pid))
            now = time.monotonic()
            if tasks and not activity.at_work(tasks, now) and now - spoke_at > PAUSE_S and spoke_at == self._spoke_at:
                retry_passing_faults(partial(notes.add, folder, TaskNotes(stopped=[task.name for task in tasks])))
                retry_passing_faults(partial(end_processes, {process for task in tasks for process in task.processes}))

    async def _load(self, agent: Connection, hello: Json, request: Json) -> Any:
        if not hello.get("agentCapabilities", {}).get("loadSession"):
            raise Unsupported("unknown_session", "this agent cannot load an earlier session")
        try:
            opened = await agent.send_request("session/load", request)
        except RequestError as error:
            if error.code == AUTHENTICATION_REQUIRED:
                raise
            raise Unsupported("unknown_session", _describe(error)) from error
        for _ in range(MAX_REPLAY_PAUSES):
            replayed = self._replayed
            await asyncio.sleep(REPLAY_QUIET_S)
            if replayed == self._replayed:
                break
        return opened

    def observe(self, event: StreamEvent) -> None:
        """Unlike a handler, an observer sees the messages in their order."""
        match event.message:
            case {"method": "session/update"} if not self.is_prompted:
                self._replayed += 1
            case {"method": "session/update", "params": {"update": dict(update)}}:
                emit("update", update=update)
                self._remember(update)

    def _remember(self, update: Json) -> None:
        """A permission request may give only what has changed since the call was announced."""
        match update.get("sessionUpdate"):
            case "agent_message_chunk":
                self._spoke_at = time.monotonic()
            case "agent_thought_chunk" | "tool_call" | "plan":
                self._spoke_at = None
        match update:
            case {"toolCallId": str(call), "status": "completed" | "failed"}:
                self._open_calls.pop(call, None)
            case {"toolCallId": str(call)}:
                self._open_calls[call] = self._open_calls.get(call, {}) | _given(update)

    async def handle(self, method: str, params: Any, is_notification: bool) -> Json | None:
        if is_notification:
            return None
        if method != "session/request_permission":
            raise RequestError.method_not_found(method)
        call = self._open_calls.get(params["toolCall"].get("toolCallId"), {}) | _given(params["toolCall"])
        offered = {option.get("kind"): option.get("optionId") for option in objects(params.get("options"))}
        decision = await _decide(call) if OPTION_KINDS["allow"] in offered else None
        emit("permission", title=call.get("title"), decision=decision)
        chosen = offered.get(OPTION_KINDS[decision]) if decision else None
        return {"outcome": {"outcome": "cancelled"} if chosen is None else {"outcome": "selected", "optionId": chosen}}


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


def _describe(error: RequestError) -> str:
    status = error.code if isinstance(error.code, int) and error.code > 0 else ""
    return f"{status} {error} {json.dumps(error.data) if error.data else ''}"


async def _choose_model(agent: Connection, session: str, opened: Json, model: str) -> None:
    options = [option["id"] for option in objects(opened.get("configOptions")) if option.get("category") == "model"]
    if options:
        choice = {"sessionId": session, "configId": options[0], "value": model}
        await agent.send_request("session/set_config_option", choice)
    elif opened.get("models"):
        await agent.send_request("session/set_model", {"sessionId": session, "modelId": model})
    else:
        raise Unsupported("bad_arguments", "this agent offers no choice of model, so leave `model` out")


async def _spawned(spawn: Callable[[], Awaitable[Started]]) -> Started:
    """Waits out a passing fault. The job's deadline is the limit."""
    while True:
        try:
            return await spawn()
        except OSError as error:
            if not is_passing(error):
                raise
        await asyncio.sleep(RETRY_S)


async def _decide(call: Json) -> str | None:
    pipe = asyncio.subprocess.PIPE
    gate = await _spawned(lambda: asyncio.create_subprocess_exec(*desk.python("gate"), stdin=pipe, stdout=pipe))
    try:
        reply, _ = await gate.communicate(json.dumps(call).encode())
    finally:
        with suppress(ProcessLookupError):
            gate.kill()
    return json.loads(reply)["behavior"] if reply else None


async def run(session: str, model: str, command: list[str], prompt: str) -> int:
    bridge = Bridge()
    try:
        async with AsyncExitStack() as stack:
            agent, process = await _spawned(
                lambda: stack.enter_async_context(
                    spawn_stdio_connection(
                        bridge.handle, *command, env=os.environ, observers=[bridge.observe], stderr=None
                    )
                )
            )
            folder, over = Path(os.environ[SPOOL_VARIABLE]), threading.Event()
            stopping = asyncio.create_task(asyncio.to_thread(bridge.stop_servers, process.pid, folder, over))
            try:
                await bridge.converse(agent, session, model, prompt)
            finally:
                over.set()
                await stopping
            if bridge.has_ended_turn:  # an agent kills its background commands when it is closed
                await asyncio.to_thread(await_work, process.pid, folder, SILENT_S)
    except RequestError as error:
        emit("error", message=_describe(error), reason="auth" if error.code == AUTHENTICATION_REQUIRED else None)
    except Unsupported as error:
        emit("error", message=str(error), reason=error.reason)
    except ConnectionError:
        return 1  # the agent's standard error says why it went
    except OSError as error:
        message = f"cannot run {command[0]} ({error.strerror}); correct the agent's `command` in gateway.toml"
        emit("error", message=message, reason="no_program")
    except (AttributeError, KeyError, TypeError) as error:
        emit("error", message=f"its answer does not follow the protocol ({error!r})", reason="agent_error")
    return 0


if __name__ == "__main__":
    sys.exit(asyncio.run(run(sys.argv[1], sys.argv[2], sys.argv[3:], sys.stdin.buffer.read().decode())))
