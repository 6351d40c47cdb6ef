"""Stays joined to the daemon of one Codex home for as long as that can be done, and says how it stands."""

import asyncio
import logging
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from gateway.agents.clis.codex import asking, places
from gateway.agents.clis.codex.connection import NOT_RUNNING, Connection, NoDaemon, connect
from gateway.agents.clis.codex.follower import Follower
from gateway.agents.clis.codex.protocol import LinkError, Refused
from gateway.agents.clis.codex.threads import Threads
from gateway.agents.live import Desk
from host.base.backoff import Backoff
from host.base.errors import Unavailable
from host.desk.sessions import records
from host.desk.sessions.records import Session
from host.desk.sessions.states import Signal, State
from host.store.sql import Tx

LOOK_EVERY_S = 1.0
RETRIES = Backoff(1, 60)
NEW_DAEMON_S = 2.0  # for its terminals to find it
log = logging.getLogger(__name__)


class Daemon:
    def __init__(self, desk: Desk, home: str, changed: Callable[[], None]) -> None:
        self._desk, self._home, self._changed = desk, home, changed
        self.sessions: list[Session] = []  # that have a slot, and keep their files in this home
        self.connection: Connection | None = None
        self.threads = Threads(self._wake)
        self.problem: str | None = None
        self.is_decided = asyncio.Event()  # it is joined, or cannot be
        self._news = asyncio.Event()
        self._followers: dict[str, Follower] = {}
        self._start_follower: Callable[[str], None] | None = None
        self._ran_there: set[str] = set()

    def notice(self, sessions: list[Session]) -> None:
        self.sessions = sessions
        by_name = {session.session: session for session in sessions}
        for name, follower in self._followers.items():
            follower.notice(by_name.get(name))
        self._news.set()

    async def run(self) -> None:
        failed, failures, retry_at = None, 0, 0.0
        while True:
            self._news.clear()
            made_at = _made_at(places.daemon_socket(self._home))
            if made_at is None:
                if self.problem != NOT_RUNNING or self._ran_there:
                    await self._give_up(NoDaemon(NOT_RUNNING))
            elif (made_at != failed or time.monotonic() >= retry_at) and self._has_a_client(made_at):
                # The socket's path must be short, and that of the link to it may not be.
                began, path = time.monotonic(), os.path.realpath(places.daemon_socket(self._home))
                await self._give_up(await self._stay_joined(path))
                failures = failures + 1 if made_at == failed and time.monotonic() - began < RETRIES.longest_s else 0
                failed, retry_at = made_at, time.monotonic() + RETRIES.pause_s(failures)
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_EVERY_S):
                    await self._news.wait()

    def _has_a_client(self, made_at: float) -> bool:
        """A daemon names its first client to the model's API as the program in use, so that must be a terminal."""
        live = [session for session in self.sessions if session.state is not State.OFFLINE]
        if any((session.reported_at or 0) > made_at for session in live):
            return True
        # A daemon that restarts ends its sessions, though their terminals come back to it.
        has_terminal = any(session.has_live_process(self._desk.probe.birth_of) for session in self.sessions)
        return bool(live or has_terminal) and abs(time.time() - made_at) >= NEW_DAEMON_S

    async def _stay_joined(self, path: str) -> LinkError:
        self.threads, ended = Threads(self._wake), LinkError("met a fault in Andon, which its log has")
        try:
            await self._follow(path)
        except* LinkError as errors:
            ended = next(error for error in _leaves(errors) if isinstance(error, LinkError))
        except* Refused:
            ended = LinkError("refuses Andon as a client")
        except* Exception:
            log.exception("the link to Codex's daemon failed")
        finally:
            self._ran_there |= self.threads.sessions()
            self.connection, self._start_follower, self._followers = None, None, {}
        return ended

    async def _follow(self, path: str) -> None:
        if not hasattr(socket, "AF_UNIX"):
            raise LinkError("cannot be joined on this operating system")
        async with connect(path, self.threads.hear) as connection, asyncio.TaskGroup() as tasks:

            async def follow(name: str) -> None:
                await self._followers[name].run()
                del self._followers[name]
                self._changed()

            def start_follower(name: str) -> None:
                self._followers[name] = Follower(self._desk, connection, path, self.threads, name)
                tasks.create_task(follow(name))
                self._changed()

            await self.threads.load(connection)
            self.connection, self.problem, self._start_follower = connection, None, start_follower
            try:
                # One that the daemon no longer has may still have asks to withdraw.
                left_asking = [s.session for s in self.sessions if asking.own_asks(self._desk.asks, s)]
                for name in self.threads.sessions().union(left_asking):
                    self._wake(name)
                self._ran_there.clear()
                self.is_decided.set()
                self._changed()
                tasks.create_task(self.threads.follow(connection))
                await connection.until_lost()
            finally:
                self._start_follower = None

    def _wake(self, name: str) -> None:
        if name in self._followers:
            self._followers[name].wake()
        elif self._start_follower:
            self._start_follower(name)

    async def _give_up(self, error: LinkError) -> None:
        """No answer could be delivered now. The asks of requests that still wait come back with the daemon."""
        is_gone, problem = isinstance(error, NoDaemon), str(error)
        if problem != self.problem and not is_gone:
            log.warning("Codex's daemon in %s %s; its hooks go on alone", self._home, problem)
        self.problem = problem
        self.is_decided.set()
        self._changed()
        asks, reason = self._desk.asks, f"its daemon {problem}"
        with suppress(Unavailable):  # the next try does it
            over = [ask for session in self.sessions for ask in asking.own_asks(asks, session)]
            self._ran_there |= {ask.session for ask in over}
            if over:
                await asks.store.write(lambda tx: asking.withdraw(tx, asks, over, Signal.ASKED, reason))
            if is_gone and self._ran_there:
                await asks.store.write(lambda tx: self._doubt_turns(tx, reason))
                self._ran_there.clear()

    def _doubt_turns(self, tx: Tx, evidence: str) -> None:
        for name in self._ran_there:
            session = records.by_name(tx, self._desk.sessions.host, places.AGENT, name)
            if session and session.is_in_turn:
                records.signal(tx, session, Signal.TTL_PASSED, evidence, self._desk.sessions.settings)


def _made_at(path: str) -> float | None:
    """Any token may name a transcript, so the socket of another user is none."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_mtime if os.name != "posix" or found.st_uid == os.getuid() else None


def _leaves(error: BaseException) -> list[BaseException]:
    return (
        [leaf for each in error.exceptions for leaf in _leaves(each)]
        if isinstance(error, BaseExceptionGroup)
        else [error]
    )
