"""Reads Copilot CLI's `events.jsonl` and the name beside it, for the gateway."""

import json
import os
from contextlib import suppress
from functools import lru_cache

from gateway.agents import transcripts, wording
from gateway.agents.tallies import Answer, Tallies
from gateway.agents.transcripts import MAX_FILES, UNREADABLE, Newest, Version, failed, seconds
from gateway.agents.translator import Json
from host.desk.sessions.agent_files import AgentFiles, FileStatus
from host.desk.sessions.records import Session
from host.desk.sessions.states import State
from host.desk.usage.readings import Reading

EVENTS = (
    *("assistant.turn_start", "permission.requested", "permission.completed", "abort", "session.error"),
    *("session.compaction_start", "session.compaction_complete", "session.usage_checkpoint"),
)


class CopilotFiles(AgentFiles):
    def __init__(self) -> None:
        self._turn = Newest(_turn, *(f'"type":"{event}"' for event in EVENTS))
        self._tool = Newest(_tool, '"type":"tool.execution_start"', '"type":"user.message"')
        # A compaction has no record of its own.
        self._requests = Tallies(_request, '"type":"session.usage_record"')
        self._compactions = Tallies(_request, '"type":"session.compaction_complete"')

    def status(self, session: Session) -> FileStatus | None:
        status = self._turn.of(session.transcript)
        if status and status.state is State.WORKING and session.state is State.WAITING:
            # Another call, or a subagent, may go on while a dialog is up.
            version = transcripts.version_of(session.transcript)
            return status if version and not _has_open_dialog(session.transcript, version) else None
        return status

    def activity(self, session: Session) -> str | None:
        return self._tool.of(session.transcript) or None

    def usage(self, session: Session, since: float) -> Reading | None:
        events = [session.transcript]
        return (self._requests.of_all(events, since) + self._compactions.of_all(events, since)).reading()

    def title(self, session: Session) -> str | None:
        if not session.transcript:
            return None
        return _name_in(transcripts.small_text(os.path.join(os.path.dirname(session.transcript), "workspace.yaml")))


def _turn(entry: Json) -> FileStatus | None:
    at, data, is_subagent_s = seconds(entry["timestamp"]), entry["data"], "agentId" in entry
    match entry["type"]:
        case "assistant.turn_start":
            return FileStatus(State.WORKING, at)
        case "permission.requested":
            return FileStatus(State.WORKING, at) if data.get("resolvedByHook") else FileStatus(State.WAITING, at)
        case "permission.completed" if data["result"]["kind"] != "cancelled":  # that may be written after its `abort`
            return FileStatus(State.WORKING, at)
        case "abort" if not is_subagent_s:
            return FileStatus(State.IDLE, at, interrupted=True)
        case "session.usage_checkpoint" if _follows_a_rewind(data):
            # Esc before the first token takes the whole turn out of the file, its `abort` too.
            return FileStatus(State.IDLE, at, interrupted=True)
        case "session.error" if not is_subagent_s:
            return failed(data["message"], at)
        case "session.compaction_start" if data.get("trigger") == "manual":
            return FileStatus(State.WORKING, at)
        case "session.compaction_complete" if data.get("trigger") == "manual":
            return FileStatus(State.DONE, at, detail="compacted") if data["success"] else FileStatus(State.IDLE, at)
    return None


def _request(entry: Json) -> Answer:
    usage = entry["data"].get("usage") or entry["data"]["compactionTokensUsed"]
    read, written = usage.get("cacheReadTokens") or 0, usage.get("cacheWriteTokens") or 0
    figures = {
        "input_tokens": usage["inputTokens"] - read - written,
        "output_tokens": usage["outputTokens"],
        "cache_read_tokens": read,
        "cache_write_tokens": written,
        # `cost` is the model's multiplier, which Copilot charges for a person's prompts alone.
        "premium_requests": usage.get("cost") if usage.get("initiator") == "user" else None,
    }
    return Answer(entry["id"], seconds(entry["timestamp"]), figures)


def _tool(entry: Json) -> str | None:
    """Empty in a turn that has called none yet."""
    match entry:
        case {"type": "tool.execution_start", "data": {"toolName": str(tool), **call}}:
            return wording.activity(tool, call.get("arguments"))
        case {"type": "user.message"} if "agentId" not in entry:
            return ""
    return None


def _follows_a_rewind(checkpoint: Json) -> bool:
    return any(
        "rewind" in each.get("pendingRewriteSources", ()) for each in checkpoint.get("promptCacheBreakState", ())
    )


@lru_cache(maxsize=MAX_FILES)
def _has_open_dialog(path: str, version: Version) -> bool:
    """Also if that cannot be told."""
    requests: set[str] = set()
    with suppress(*UNREADABLE):
        for line in transcripts.last_lines(path, version):
            if b'"type":"permission.' in line or b'"type":"abort"' in line or b'"type":"session.resume"' in line:
                match json.loads(line):
                    case {"type": "permission.requested", "data": data}:
                        requests.add(data["requestId"])
                    case {"type": "permission.completed", "data": data}:
                        requests.discard(data["requestId"])
                    case {"type": "abort" | "session.resume"}:
                        requests.clear()
        return bool(requests)
    return True


@lru_cache(maxsize=MAX_FILES)
def _name_in(workspace: str | None) -> str | None:
    if not workspace:
        return None
    import yaml  # slow to import, and few desks need it

    with suppress(yaml.YAMLError, *UNREADABLE):
        # This loader makes text of every value, so a session may be named 2026 or "no".
        if isinstance(name := yaml.load(workspace, yaml.BaseLoader)["name"], str):
            return name
    return None
