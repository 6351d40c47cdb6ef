"""Reads Claude Code's status file and transcripts, for the gateway. The hook only says where they are."""

import json
import os
from contextlib import suppress
from functools import lru_cache

from gateway.agents import transcripts
from gateway.agents.clis.claude.hook import call_ref
from gateway.agents.transcripts import UNREADABLE
from host.desk.asks.records import Ask
from host.desk.sessions.agent_files import AgentFiles, FileStatus
from host.desk.sessions.records import Session
from host.desk.sessions.states import State

# By `status` and `waitingFor`. "shell" is a finished turn with a command left running. A menu tells nothing.
STATES = {
    ("busy", None): State.WORKING,
    ("idle", None): State.IDLE,
    ("shell", None): State.IDLE,
    ("waiting", "permission prompt"): State.WAITING,
    ("waiting", "input needed"): State.WAITING,
}


class ClaudeFiles(AgentFiles):
    def status(self, session: Session) -> FileStatus | None:
        if not (session.transcript and session.pid):
            return None
        # A transcript is HOME/projects/FOLDER/ID.jsonl.
        home = os.path.dirname(os.path.dirname(os.path.dirname(session.transcript)))
        said = transcripts.document(os.path.join(home, "sessions", f"{session.pid}.json")) or {}
        with suppress(*UNREADABLE):
            # Run by a program, as with -p, it has no dialogs to tell of.
            if said["sessionId"] == session.session and said.get("entrypoint", "cli") == "cli":
                return FileStatus(STATES[said["status"], said.get("waitingFor")], said["statusUpdatedAt"] / 1000)
        return None

    def results(self, ask: Ask) -> list[float]:
        version = transcripts.version_of(ask.transcript)
        return _results(ask.transcript, version, ask.ref) if version else []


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
