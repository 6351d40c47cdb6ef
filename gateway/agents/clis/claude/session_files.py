"""Reads Claude Code's status file and transcripts, for the gateway. The hook only says where they are."""

import json
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from gateway.agents.clis.claude.hook import call_ref
from host.desk.asks.records import Ask
from host.desk.sessions.agent_files import DialogStatus
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.jobs.spool import tail

MAX_STATUS_BYTES = 65536
# Holds the largest request that is held, with the results of the calls beside it.
TRANSCRIPT_TAIL_BYTES = 4 * 1024 * 1024
# By `status` and `waitingFor`. "shell" is a finished turn with a command left running. A menu tells nothing.
STATES = {
    ("busy", None): State.WORKING,
    ("idle", None): State.IDLE,
    ("shell", None): State.IDLE,
    ("waiting", "permission prompt"): State.WAITING,
    ("waiting", "input needed"): State.WAITING,
}
# The formats are Claude Code's own and may change, and a line may be half written.
UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)


class ClaudeFiles:
    def status(self, session: Session) -> DialogStatus | None:
        if not (session.transcript and session.pid):
            return None
        with suppress(*UNREADABLE):
            # A transcript is HOME/projects/FOLDER/ID.jsonl.
            path = Path(session.transcript).parents[2] / "sessions" / f"{session.pid}.json"
            said = json.loads(tail(path, MAX_STATUS_BYTES)[0])
            # Run by a program, as with -p, it has no dialogs to tell of.
            if said["sessionId"] == session.session and said.get("entrypoint", "cli") == "cli":
                return DialogStatus(STATES[said["status"], said.get("waitingFor")], said["statusUpdatedAt"] / 1000)
        return None

    def results(self, ask: Ask) -> list[float]:
        with suppress(*UNREADABLE):
            path = Path(ask.transcript or "")
            return _results(path, path.stat().st_size, ask.ref)
        return []


@lru_cache(maxsize=256)
def _results(path: Path, _size: int, ref: str | None) -> list[float]:
    """A transcript only grows, so its size tells whether to read it again."""
    calls: set[str] = set()
    times = []
    for line in tail(path, TRANSCRIPT_TAIL_BYTES)[0].split("\n"):
        if '"tool_use"' not in line and not any(call in line for call in calls):
            continue
        with suppress(*UNREADABLE):
            entry = json.loads(line)
            for block in entry["message"]["content"]:
                if block["type"] == "tool_use":
                    if call_ref(entry.get("agentId"), block["name"], block["input"], entry.get("cwd", "")) == ref:
                        calls.add(str(block["id"]))
                elif block["type"] == "tool_result" and block["tool_use_id"] in calls:
                    calls.remove(block["tool_use_id"])
                    times.append(datetime.fromisoformat(entry["timestamp"]).timestamp())
    return times
