"""Joins Codex's daemons as a second client: only those in whose homes a hook has reported a session."""

import asyncio
import json
from collections import defaultdict
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gateway.agents.clis.codex import places
from gateway.agents.clis.codex.connection import NOT_RUNNING
from gateway.agents.clis.codex.daemon import Daemon
from gateway.agents.live import Desk
from gateway.agents.translator import Json
from host.base.files import write_private
from host.desk.sessions import records
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.store.catalogue import ASK_CLOSED, SESSION_CHANGED

MAX_HOMES = 16
# Between two looks at the sessions, however many reports come.
LEAST_PAUSE_S = 0.1
JOINING_S = 10


class Link:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._daemons: dict[str, Daemon] = {}
        self._status = Path(places.link_status(str(desk.home.root)))
        self._written: Json | None = None

    async def run(self) -> None:
        store, running = self._desk.sessions.store, dict[str, asyncio.Task[None]]()
        self._daemons = {}
        async with asyncio.TaskGroup() as tasks:
            while not store.closing:
                seen, homes = store.last_event, self._sessions_by_home()
                for home in running.keys() - homes.keys():
                    running.pop(home).cancel()
                    del self._daemons[home]
                for home, sessions in homes.items():
                    if home not in running:
                        self._daemons[home] = Daemon(self._desk, home, self._write_status)
                        running[home] = tasks.create_task(self._daemons[home].run())
                    self._daemons[home].notice(sessions)
                self._write_status()
                await asyncio.sleep(LEAST_PAUSE_S)
                await store.wait_past(seen, types=(SESSION_CHANGED, ASK_CLOSED))
            for task in running.values():
                task.cancel()

    async def daemon_of(self, session: Session) -> Daemon | None:
        """The one that runs this session, if it is joined. Just after a start, that takes a moment to know."""
        if session.job or not (home := places.home_of(session.transcript)):
            return None
        with suppress(TimeoutError):
            async with asyncio.timeout(JOINING_S):
                while home not in self._daemons:  # noqa: ASYNC110 - the loop above has yet to take its next look
                    await asyncio.sleep(LEAST_PAUSE_S)
                daemon = self._daemons[home]
                await daemon.is_decided.wait()
                return daemon if daemon.connection and daemon.threads.root(session.session) else None
        return None

    def _sessions_by_home(self) -> dict[str, list[Session]]:
        sessions, homes = self._desk.sessions, defaultdict(list)
        where = "slot NOTNULL AND agent = ? AND host = ? AND job IS NULL AND transcript NOTNULL ORDER BY slot"
        for session in records.select(sessions.store, where, places.AGENT, sessions.host):
            if home := places.home_of(session.transcript):
                homes[home].append(session)
        return dict(islice(homes.items(), MAX_HOMES))

    def _write_status(self) -> None:
        status = {home: _status_of(daemon) for home, daemon in self._daemons.items() if daemon.is_decided.is_set()}
        if status != self._written:
            with suppress(OSError):  # as on a full disk; the next change tries again
                write_private(self._status, json.dumps(status)) if status else self._status.unlink(missing_ok=True)
                self._written = status


def _status_of(daemon: Daemon) -> Json:
    live = [session for session in daemon.sessions if session.state is not State.OFFLINE]
    joined = [session.slot for session in live if daemon.connection and daemon.threads.root(session.session)]
    return {
        "is_running": daemon.problem != NOT_RUNNING,
        "problem": daemon.problem,
        "version": daemon.connection and daemon.connection.version,
        "joined": joined,
        "hooks_only": [session.slot for session in live if session.slot not in joined],
    }
