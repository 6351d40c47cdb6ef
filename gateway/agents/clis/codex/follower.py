"""Follows one session through one connection: its terminal, its subscriptions, its asks and its light."""

import asyncio
import time
from contextlib import suppress

from gateway.agents.clis.codex import terminals, turns
from gateway.agents.clis.codex.asking import Asking
from gateway.agents.clis.codex.connection import Connection
from gateway.agents.clis.codex.light import Light
from gateway.agents.clis.codex.places import AGENT
from gateway.agents.clis.codex.protocol import Refused
from gateway.agents.clis.codex.threads import Thread, Threads
from gateway.agents.clis.codex.turns import Ending
from gateway.agents.live import Desk
from host.base.errors import Unavailable
from host.desk.sessions import records, texts
from host.desk.sessions.records import Session
from host.desk.sessions.reports import AgentProcess, SessionOrigin
from host.desk.sessions.states import State

SOON_S, RETRY_S = 0.25, 1.0
# A thread is said to rest a moment before its history has the end of the turn.
HISTORY_LAG_S = 2.0


class Follower:
    """Each step compares how things stand, so it does not matter which news was missed or came twice."""

    def __init__(self, desk: Desk, connection: Connection, socket: str, threads: Threads, name: str) -> None:
        self._desk, self._connection, self._threads, self._name = desk, connection, threads, name
        self._asking, self._light = Asking(desk, connection, socket), Light(desk.sessions)
        self._news = asyncio.Event()
        self._root: Thread | None = None
        self._terminal: tuple[SessionOrigin, AgentProcess] | None = None
        self._sought_at: float | None = None  # the start of the turn in which its terminal was last looked for
        self._ending: tuple[int, Ending | None] | None = None  # with the change of status at which it was read
        self._title: str | None = None
        self._last_seen: Session | None = None

    def wake(self) -> None:
        self._news.set()

    def notice(self, session: Session | None) -> None:
        """The store has changed. The close of one ask among several leaves the session's row as it was."""
        if session != self._last_seen or not session or session.state in (State.WAITING, State.OFFLINE):
            self.wake()

    async def run(self) -> None:
        """Ends once the daemon has none of its threads."""
        while True:
            self._news.clear()
            try:
                pause_s = await self._step()
                if not self._threads.of(self._name):
                    return
            except (Refused, Unavailable):
                pause_s = RETRY_S
            with suppress(TimeoutError):
                async with asyncio.timeout(pause_s):
                    await self._news.wait()

    def _known(self) -> Session | None:
        return records.by_name(self._desk.sessions.store, self._desk.sessions.host, AGENT, self._name)

    def _shown(self) -> Session | None:
        session = self._last_seen = self._known()
        return session if session and session.state is not State.OFFLINE and not session.job else None

    async def _step(self) -> float | None:
        """Returns when the next is due, if no news comes."""
        root, threads = self._threads.root(self._name), self._threads.of(self._name)
        if root is not self._root:  # it was loaded anew, perhaps by another terminal
            self._root, self._terminal, self._sought_at, self._ending = root, None, None, None
        if root:
            await self._tie(root)
        for thread in threads:
            await self._subscribe(thread, bool(root and thread.is_waiting and self._shown()))
        ending = await self._ending_of(root) if root and self._shown() else None
        if session := self._shown():
            await self._asking.sync(session, threads, ending)
        if not root or not (session := self._shown()):
            return None
        await self._note_title(session, root.name)
        await self._light.sync(session, root, threads, ending)
        if self._asking.is_unsettled or self._light.is_unsettled:
            return SOON_S
        if any(thread.is_waiting and not thread.subscribed_at for thread in threads):
            return RETRY_S
        return self._desk.sessions.settings.working_ttl_s / 8 if any(each.is_active for each in threads) else None

    async def _subscribe(self, thread: Thread, is_wanted: bool) -> None:
        """Only while it waits for a person. A subscriber would keep it alive after its terminal has gone."""
        if is_wanted and not thread.subscribed_at:
            thread.requests.clear()
            with suppress(Refused):  # as until its rollout is written
                await self._connection.tell("thread/resume", {"threadId": thread.id, "excludeTurns": True})
                thread.subscribed_at = time.monotonic()
        elif not is_wanted and (thread.subscribed_at or thread.may_be_subscribed):
            thread.subscribed_at, thread.may_be_subscribed = None, False
            with suppress(Refused):
                await self._connection.tell("thread/unsubscribe", {"threadId": thread.id})

    async def _ending_of(self, root: Thread) -> Ending | None:
        deadline = time.monotonic() + HISTORY_LAG_S
        while not root.is_active and not (self._ending and self._ending[0] == root.changes):
            changes, ending = root.changes, await turns.ending(self._connection, root.id)
            if ending and ending.turn.status == "inProgress" and time.monotonic() < deadline:
                await asyncio.sleep(SOON_S / 4)
            else:
                self._ending = changes, ending
        return None if root.is_active or not self._ending else self._ending[1]

    async def _tie(self, root: Thread) -> None:
        sessions = self._desk.sessions
        if (known := self._known()) and known.job:
            return
        if self._terminal and self._desk.probe.birth_of(self._terminal[1].pid) != self._terminal[1].birth:
            self._terminal = None
        if not self._terminal and self._sought_at != root.active_since and root.info:
            self._sought_at = root.active_since
            self._terminal = await terminals.find(self._connection, self._desk.probe, root.info)
        came_forward, root.came_forward = root.came_forward, False
        if not self._terminal:
            return
        (origin, process), session = self._terminal, self._shown()
        if session and (session.pid, session.tmux_pane) == (process.pid, origin.tmux_pane):
            return
        others = terminals.others_in(sessions.store, sessions.host, origin, process)
        # One that still runs goes on in the daemon, and keeps a light of its own.
        resting = [o for o in others if not any(thread.is_active for thread in self._threads.of(o.session))]
        if not session:
            is_shown_instead = any(self._threads.root(o.session) for o in others) and not (came_forward and resting)
            if is_shown_instead or not (known or others or sessions.settings.discover):
                return
        replaces = resting[0].session if resting else None
        await sessions.backlog.record()
        await sessions.store.write(lambda tx: terminals.tie(tx, sessions, origin, process, replaces))

    async def _note_title(self, session: Session, title: str | None) -> None:
        if title and texts.wants_title(self._desk.sessions.store, session.id, title, self._title):
            settings = self._desk.sessions.settings
            await self._desk.sessions.store.write(lambda tx: texts.note(tx, session, settings, title=title))
            self._title = title
