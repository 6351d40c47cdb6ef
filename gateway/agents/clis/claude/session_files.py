"""Reads Claude Code's status file and transcripts, for the gateway. The hook only says where they are."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from gateway.agents import transcripts
from gateway.agents.clis.claude.hook import LIMIT_ERRORS, call_ref
from gateway.agents.clis.claude.spending import Spending
from gateway.agents.transcripts import UNREADABLE, Newest
from gateway.agents.translator import Json
from host.desk.asks.records import Ask
from host.desk.sessions.agent_files import BUSY, AgentFiles, FileStatus
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.desk.usage.readings import Reading

# By `status` and `waitingFor`. "shell" is a finished turn with a command left running. A menu tells nothing.
STATES = {
    ("busy", None): State.WORKING,
    ("idle", None): State.IDLE,
    ("shell", None): State.IDLE,
    ("waiting", "permission prompt"): State.WAITING,
    ("waiting", "input needed"): State.WAITING,
}
# The status changes just after the transcript has its mark of a compaction.
COMPACTION_LEAD_S = 10
INTERRUPTED = "[Request interrupted by user"


class ClaudeFiles(AgentFiles):
    def __init__(self) -> None:
        self._turn = Newest(_turn, '"type":"user"', '"type":"assistant"')
        self._compaction = Newest(_manual_compaction, '"compact_boundary"')
        self._title = Newest(_generated_title, '"ai-title"')
        self._spending = Spending()

    def status(self, session: Session) -> FileStatus | None:
        said = status_file(session)
        # Run by a program, as with -p, it has no dialogs to tell of, and may exit before the hook of a failure has run.
        if said.get("entrypoint", "cli") != "cli" or not said or session.state is State.OFFLINE:
            status = self._turn.of(session.transcript)
            return None if status and status.state is State.WORKING else status
        with suppress(*UNREADABLE):
            state, since = STATES[said["status"], said.get("waitingFor")], said["statusUpdatedAt"] / 1000
            if state is State.IDLE and session.state in BUSY and self._was_compacting(session, since):
                return FileStatus(State.DONE, since, detail="compacted", is_current=True)
            return FileStatus(state, since, is_current=True, has_commands=said["status"] == "shell")
        return None

    def title(self, session: Session) -> str | None:
        said = status_file(session)
        # Until it is given a name, it has one that is made of its folder's.
        if said.get("nameSource") not in (None, "derived") and isinstance(name := said.get("name"), str):
            return name
        return self._title.of(session.transcript)

    def usage(self, session: Session, since: float) -> Reading | None:
        return self._spending.since(session.transcript, since) if session.transcript else None

    def _was_compacting(self, session: Session, until: float) -> bool:
        at = self._compaction.of(session.transcript) or 0
        return max(session.reported_at or 0, until - COMPACTION_LEAD_S) < at <= until

    def results(self, ask: Ask) -> list[float]:
        version = transcripts.version_of(ask.transcript)
        return _results(ask.transcript, version, ask.ref) if version else []


def status_file(session: Session) -> Json:
    """Empty unless it is about this session: the file outlives its process, and follows that to its next session."""
    if not (session.transcript and session.pid):
        return {}
    said = transcripts.document(f"{status_stem(session.transcript, session.pid)}.json") or {}
    return said if said.get("sessionId") == session.own_id else {}


@lru_cache(maxsize=transcripts.MAX_FILES)
def status_stem(transcript: str, pid: int) -> str:
    """How the paths of a process's own files begin. A transcript is HOME/projects/FOLDER/ID.jsonl."""
    home = os.path.dirname(os.path.dirname(os.path.dirname(transcript)))
    return os.path.join(home, "sessions", str(pid))


def _turn(entry: Json) -> FileStatus | None:
    if entry["type"] not in ("user", "assistant") or entry.get("isSidechain") or entry.get("isMeta"):
        return None
    at = transcripts.seconds(entry["timestamp"])
    match entry["message"]["content"]:
        case [{"text": str(text)}] if entry.get("isApiErrorMessage"):
            status = transcripts.failed(text, at)
            return replace(status, state=State.LIMITED) if entry.get("error") in LIMIT_ERRORS else status
        case [{"text": str(text)}] if entry["type"] == "user" and text.startswith(INTERRUPTED):
            return FileStatus(State.IDLE, at, interrupted=True)
    return FileStatus(State.WORKING, at)  # or over, which only its hook tells


def _manual_compaction(entry: Json) -> float | None:
    match entry:
        case {"subtype": "compact_boundary", "compactMetadata": {"trigger": "manual"}}:
            return transcripts.seconds(entry["timestamp"])
    return None


def _generated_title(entry: Json) -> str | None:
    match entry:
        case {"type": "ai-title", "aiTitle": str(title)}:
            return title
    return None


@lru_cache(maxsize=transcripts.MAX_FILES)
def _results(path: str, version: transcripts.Version, ref: str | None) -> list[float]:
    calls: set[str] = set()
    times = []
    for line in transcripts.last_lines(path, version):
        if b'"tool_use"' not in line and not any(call.encode() in line for call in calls):
            continue
        with suppress(*UNREADABLE):
            entry = json.loads(line)
            for block in entry["message"]["content"]:
                if block["type"] == "tool_use":
                    if call_ref(entry.get("agentId"), block["name"], block["input"], entry.get("cwd", "")) == ref:
                        calls.add(str(block["id"]))
                elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
                    calls.remove(block["tool_use_id"])
                    times.append(transcripts.seconds(entry["timestamp"]))
    return times
