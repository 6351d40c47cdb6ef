"""Reads Gemini CLI's transcript, for the gateway. Neither Esc nor the cause of a failure reaches a hook."""

from dataclasses import replace

from gateway.agents.transcripts import Newest, failed, seconds
from gateway.agents.translator import Json
from host.desk.sessions.agent_files import AgentFiles, FileStatus
from host.desk.sessions.records import Session
from host.desk.sessions.states import State

CANCELLED = "Request cancelled."
API_ERROR = "[API Error: "


class GeminiFiles(AgentFiles):
    def __init__(self) -> None:
        self._turn = Newest(_turn, '"type":"user"', '"type":"info"', '"type":"error"')
        self._result = Newest(_result_time, '"functionResponse"')
        self._summary = Newest(_summary, '"summary"')

    def status(self, session: Session) -> FileStatus | None:
        status = self._turn.of(session.transcript)
        if status and status.interrupted:
            # The hook of a cancelled tool runs after the cancelling, and the tool's result is written after that.
            return replace(status, since=max(status.since, self._result.of(session.transcript) or 0))
        # Its hooks tell of every turn's start, and not all that it writes in the user's name begins one.
        return None if status and status.state is State.WORKING else status

    def title(self, session: Session) -> str | None:
        return self._summary.of(session.transcript)


def _turn(entry: Json) -> FileStatus | None:
    match entry:
        case {"type": "info", "content": str(text)} if text == CANCELLED:
            return FileStatus(State.IDLE, seconds(entry["timestamp"]), interrupted=True)
        case {"type": "error", "content": str(text)} if text.startswith(API_ERROR):
            return failed(text.removeprefix(API_ERROR).removesuffix("]"), seconds(entry["timestamp"]))
        case {"type": "user", "content": [{"functionResponse": _}, *_]}:
            return None
        case {"type": "user"}:
            return FileStatus(State.WORKING, seconds(entry["timestamp"]))
    return None


def _result_time(entry: Json) -> float | None:
    return seconds(entry["timestamp"]) if entry.get("type") == "user" else None


def _summary(entry: Json) -> str | None:
    match entry:
        case {"$set": {"summary": str(summary)}}:
            return summary
    return None
