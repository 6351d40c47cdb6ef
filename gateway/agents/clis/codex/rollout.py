"""Reads a thread's rollout and the index of titles, for the gateway. Codex writes both with or without its daemon."""

import json
import os
from contextlib import suppress
from functools import lru_cache

from gateway.agents import transcripts
from gateway.agents.clis.codex import failures, places
from gateway.agents.clis.codex.figures import CodexFigures
from gateway.agents.transcripts import UNREADABLE, Newest
from gateway.agents.translator import Json
from host.desk.sessions.agent_files import AgentFiles, FileStatus
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.desk.usage.readings import Reading


class CodexFiles(AgentFiles):
    def __init__(self) -> None:
        self._turns = Newest(_turn, '"task_started"', '"task_complete"', '"turn_aborted"')
        self._plans = Newest(_turn_with_plan, '"item":{"type":"Plan"')
        self._figures = CodexFigures()

    def status(self, session: Session) -> FileStatus | None:
        turn, status = self._turns.of(session.transcript) or (None, None)
        if status and status.state is State.DONE and self._plans.of(session.transcript) == turn:
            return FileStatus(State.WAITING, status.since)  # its terminal asks whether to implement it
        return status

    def title(self, session: Session) -> str | None:
        index = os.path.join(home, "session_index.jsonl") if (home := places.home_of(session.transcript)) else ""
        version = transcripts.version_of(index)
        return _titles(index, version).get(session.session) if version else None

    def usage(self, session: Session, since: float) -> Reading:
        return self._figures.of(session, since)


def _turn(entry: Json) -> tuple[str, FileStatus] | None:
    if entry["type"] != "event_msg":
        return None
    event, at = entry["payload"], transcripts.seconds(entry["timestamp"])
    match event["type"], event.get("error"):
        case "task_started", _:
            status = FileStatus(State.WORKING, at)
        case "turn_aborted", _:
            status = FileStatus(State.IDLE, at, interrupted=event["reason"] == "interrupted")
        case "task_complete", None:
            message = event["last_agent_message"]
            status = FileStatus(State.DONE, at, message=message if isinstance(message, str) else None)
        case "task_complete", error:
            status = failures.status_after(error["message"], error.get("codex_error_info"), at)
        case _:
            return None
    return str(event["turn_id"]), status


def _turn_with_plan(entry: Json) -> str | None:
    return str(entry["payload"]["turn_id"]) if entry["type"] == "event_msg" else None


@lru_cache(maxsize=8)
def _titles(path: str, version: transcripts.Version) -> dict[str, str]:
    """A later line renames an earlier one."""
    titles = {}
    for line in transcripts.last_lines(path, version):
        with suppress(*UNREADABLE):
            entry = json.loads(line)
            titles[entry["id"]] = entry["thread_name"].strip()
    return titles
