"""Ties a thread of the daemon to the terminal that shows it.

The daemon runs every hook, so a hook's ancestors and environment tell nothing. But each terminal serves its threads
some tools of its own, on a loopback port that the daemon names, and whoever listens there is that terminal.
"""

import asyncio
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

import psutil

from gateway.agents.clis.codex import protocol
from gateway.agents.clis.codex.connection import Connection, NoAnswer
from gateway.agents.clis.codex.hook import TRANSLATOR
from gateway.agents.clis.codex.places import AGENT, home_of
from gateway.agents.clis.codex.protocol import Refused, ThreadInfo
from gateway.agents.context import tmux_fields
from host.desk.sessions import records
from host.desk.sessions.records import Session
from host.desk.sessions.reports import AgentProcess, Report, SessionOrigin
from host.desk.sessions.service import Sessions
from host.desk.sessions.states import State
from host.desk.watch import Probe
from host.store.sql import Reader, Tx

ITS_TOOLS = "codex_tui"


async def find(connection: Connection, probe: Probe, thread: ThreadInfo) -> tuple[SessionOrigin, AgentProcess] | None:
    asked = {"threadId": thread.id, "serverName": ITS_TOOLS, "detail": "toolsAndAuthOnly"}
    with suppress(Refused, NoAnswer, ValueError, psutil.Error):
        for server in (await connection.call("mcpServerStatus/list", asked, protocol.McpServers)).data:
            port = urlsplit(server.http_origin or "").port if server.name == ITS_TOOLS else None
            if port and (process := await asyncio.to_thread(probe.listener, AGENT, port)):
                environment, home = psutil.Process(process.pid).environ(), home_of(thread.path)
                where = {
                    "cwd": thread.cwd,
                    "transcript": thread.path,
                    "account": TRANSLATOR.account(environment | {"CODEX_HOME": home} if home else environment),
                    "terminal": environment.get("TERM_PROGRAM") or None,
                }
                fields = {"agent": AGENT, "session": thread.id, **where, **tmux_fields(environment)}
                return SessionOrigin.model_validate(fields), process
    return None


def others_in(reader: Reader, host: str, origin: SessionOrigin, process: AgentProcess) -> list[Session]:
    """The sessions that this terminal has a light for, the latest first."""
    where = "slot NOTNULL AND state != 'offline' AND host = ? AND pid = ? AND pid_birth = ? AND session != ?"
    order = "ORDER BY reported_at DESC"
    return records.select(reader, f"{where} {order}", host, process.pid, process.birth, origin.session)


def tie(tx: Tx, sessions: Sessions, origin: SessionOrigin, process: AgentProcess, replaces: str | None) -> None:
    known = records.by_name(tx, sessions.host, AGENT, origin.session)
    if not known or known.state is State.OFFLINE:
        report = Report(**origin.model_dump(), state=State.IDLE, event="by its daemon", replaces=replaces)
        sessions.apply(tx, report, process)
        return
    if replaces:
        records.save(tx, sessions.take_place(tx, known, replaces, tx.now))
    session = records.claim(tx, sessions.host, origin.model_copy(update={"cwd": None}), process)
    # From now on it rests for as long as its terminal lives.
    is_resting = session.state in (State.DONE, State.IDLE, State.ERROR) or session.ended_on_question
    records.save(tx, replace(session, expires_at=None) if is_resting else session)
