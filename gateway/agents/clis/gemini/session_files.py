"""Reads Gemini CLI's transcript, for the gateway. Neither Esc nor the cause of a failure reaches a hook."""

import os
from contextlib import suppress
from dataclasses import replace

from gateway.agents.tallies import Answer, Tallies
from gateway.agents.transcripts import UNREADABLE, Newest, failed, seconds
from gateway.agents.translator import Json
from host.desk.sessions.agent_files import AgentFiles, FileStatus
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.desk.usage.readings import Reading

CANCELLED = "Request cancelled."
API_ERROR = "[API Error: "


class GeminiFiles(AgentFiles):
    def __init__(self) -> None:
        self._turn = Newest(_turn, '"type":"user"', '"type":"info"', '"type":"error"')
        self._result = Newest(_result_time, '"functionResponse"')
        self._summary = Newest(_summary, '"summary"')
        self._tokens = Tallies(_answer, '"tokens":{')

    def status(self, session: Session) -> FileStatus | None:
        status = self._turn.of(session.transcript)
        if status and status.interrupted:
            # The hook of a cancelled tool runs after the cancelling, and the tool's result is written after that.
            return replace(status, since=max(status.since, self._result.of(session.transcript) or 0))
        # Its hooks tell of every turn's start, and not all that it writes in the user's name begins one.
        return None if status and status.state is State.WORKING else status

    def title(self, session: Session) -> str | None:
        return self._summary.of(session.transcript)

    def usage(self, session: Session, since: float) -> Reading:
        """It does not record the size of its context window, nor a cost."""
        paths = [session.transcript]
        with suppress(*UNREADABLE):
            subagents = os.path.join(os.path.dirname(session.transcript or ""), session.own_id)
            paths += [os.path.join(subagents, name) for name in os.listdir(subagents) if name.endswith(".jsonl")]
        return self._tokens.of_all(paths, since).reading()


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


def _answer(entry: Json) -> Answer | None:
    """It is written again with each change to its tool calls."""
    if entry.get("type") != "gemini":
        return None
    used = entry["tokens"]
    figures = {
        "input_tokens": used["input"] - used["cached"] + used.get("tool", 0),
        "output_tokens": used["output"] + used.get("thoughts", 0),
        "cache_read_tokens": used["cached"],
    }
    return Answer(entry["id"], seconds(entry["timestamp"]), figures)
