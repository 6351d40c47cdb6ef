"""What one connection knows of the daemon's threads and of their open requests. It starts anew with each."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from gateway.agents.clis.codex import protocol
from gateway.agents.clis.codex.connection import Connection
from gateway.agents.clis.codex.protocol import LinkError, Message, Refused, RequestId, Status, ThreadInfo, parse

MAX_THREADS = MAX_REQUESTS = 1000
GONE = Status(type="notLoaded")


@dataclass
class Thread:
    id: str
    status: Status | None = None
    info: ThreadInfo | None = None  # until it is read, nobody knows whose it is
    name: str | None = None
    changes: int = 0  # of its status
    active_since: float = 0
    # Whether it was loaded, or began a turn, while Andon watched: then its terminal shows it.
    came_forward: bool = False
    subscribed_at: float | None = None
    may_be_subscribed: bool = False
    requests: dict[RequestId, Message] = field(default_factory=dict)

    @property
    def is_active(self) -> bool:
        return bool(self.status and self.status.is_active)

    @property
    def is_waiting(self) -> bool:
        return bool(self.status and self.status.is_waiting)


class Threads:
    def __init__(self, changed: Callable[[str], None]) -> None:
        """`changed` gets the id of the session whose threads have news."""
        self._changed = changed
        self._all: dict[str, Thread] = {}
        self._has_unread = asyncio.Event()

    def of(self, session: str) -> list[Thread]:
        """Its own thread, and those of its subagents."""
        return [thread for thread in self._all.values() if thread.info and thread.info.session_id == session]

    def root(self, session: str) -> Thread | None:
        """An ephemeral one, such as writes a title, takes no second client."""
        return next((t for t in self.of(session) if t.id == session and t.info and not t.info.ephemeral), None)

    def sessions(self) -> set[str]:
        return {thread.info.session_id for thread in self._all.values() if thread.info}

    def hear(self, message: Message) -> None:
        method, params = message.method or "", message.params or {}
        if message.id is not None:
            thread = self._all.get(str(params.get("threadId")))
            if thread and len(thread.requests) < MAX_REQUESTS:
                thread.requests[message.id] = message
        elif method == "thread/started":
            info = parse(protocol.OneThread, params, method).thread
            thread = self._with_status(info.id, info.status)
        elif method == "thread/status/changed":
            said = parse(protocol.StatusChanged, params, method)
            thread = self._with_status(said.thread_id, said.status)
        elif method == "thread/closed":
            thread = self._with_status(parse(protocol.AboutThread, params, method).thread_id, GONE)
        elif method == "thread/name/updated":
            renamed = parse(protocol.Renamed, params, method)
            if thread := self._all.get(renamed.thread_id):
                thread.name = renamed.thread_name
        elif method == "serverRequest/resolved":
            resolved = parse(protocol.Resolved, params, method)
            if thread := self._all.get(resolved.thread_id):
                thread.requests.pop(resolved.request_id, None)
        else:
            return
        if thread and thread.info:
            self._changed(thread.info.session_id)

    async def load(self, connection: Connection) -> None:
        for thread_id in (await connection.call("thread/loaded/list", {}, protocol.Loaded)).data:
            self._get(thread_id)
        await self._read_new(connection)

    async def follow(self, connection: Connection) -> None:
        while True:
            await self._has_unread.wait()
            for session in await self._read_new(connection):
                self._changed(session)

    async def _read_new(self, connection: Connection) -> set[str]:
        self._has_unread.clear()
        sessions = set()
        for thread in [thread for thread in self._all.values() if not thread.info]:
            with suppress(Refused):  # it has closed again; if not, its next change brings another try
                info = (await connection.call("thread/read", {"threadId": thread.id}, protocol.OneThread)).thread
                thread.info, thread.name = info, thread.name or info.name
                # The daemon subscribes every client to a subagent's thread, unasked.
                thread.may_be_subscribed = info.session_id != info.id
                if not thread.status:
                    thread.status, thread.active_since = info.status, time.time()
                if thread.status == GONE:
                    self._all.pop(thread.id, None)
                sessions.add(info.session_id)
        return sessions

    def _get(self, thread_id: str) -> Thread:
        if thread_id not in self._all and len(self._all) >= MAX_THREADS:
            raise LinkError(f"has over {MAX_THREADS} threads")
        return self._all.setdefault(thread_id, Thread(thread_id))

    def _with_status(self, thread_id: str, status: Status) -> Thread | None:
        if status == GONE:
            return self._all.pop(thread_id, None)
        thread = self._get(thread_id)
        if not thread.status or (status.is_active and not thread.is_active):
            thread.came_forward, thread.active_since = True, time.time()
        thread.status = status
        thread.changes += 1
        if not status.is_waiting:
            thread.requests.clear()
        if not thread.info:
            self._has_unread.set()
        elif thread.info.session_id != thread.id:
            thread.may_be_subscribed = True
        return thread
