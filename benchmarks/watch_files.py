"""The files of the sessions in benchmarks/watch.py. As a program, it keeps adding to the given transcripts."""

import json
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

AGENTS = ("claude", "codex", "gemini", "copilot")
TRANSCRIPT_BYTES = 100_000_000
# Before this much the file is a hole, which spares the disk and would cost a reader of whole files as much.
WRITTEN_BYTES = 6_000_000
OUTPUT = "PASSED tests/test_cart.py::test_rounding\n" * 250
TOKENS = {"input_tokens": 900, "output_tokens": 80}
STEP_S = 1.0


def _lines(*entries: dict[str, object]) -> str:
    now = {"timestamp": datetime.now(UTC).isoformat()}
    return "".join(json.dumps(entry | now, separators=(",", ":")) + "\n" for entry in entries)


def step(agent: str) -> str:
    """A tool call and its 10 kB of output, with the tokens that it took, in that CLI's form."""
    call, name = {"command": "make test"}, f"call_{time.time_ns()}"
    if agent == "claude":
        use = {"type": "tool_use", "id": name, "name": "Bash", "input": call}
        result = {"type": "tool_result", "tool_use_id": name, "content": OUTPUT}
        answer = {"id": name, "content": [use], "usage": TOKENS}
        return _lines({"type": "assistant", "message": answer}, {"type": "user", "message": {"content": [result]}})
    if agent == "codex":
        info = {"last_token_usage": TOKENS | {"total_tokens": 50_000}, "model_context_window": 258_400}
        limits = {"primary": {"used_percent": 42, "window_minutes": 300, "resets_at": int(time.time()) + 3600}}
        return _lines(
            {"type": "token_usage_record", "payload": {"usage": TOKENS}},
            {"type": "response_item", "payload": {"type": "function_call_output", "call_id": name, "output": OUTPUT}},
            {"type": "event_msg", "payload": {"type": "token_count", "info": info, "rate_limits": limits}},
        )
    if agent == "gemini":
        tokens = {"input": 900, "cached": 0, "output": 80}
        return _lines(
            {"id": name, "type": "gemini", "tokens": tokens, "toolCalls": [{"id": name, "args": call}]},
            {"type": "user", "content": [{"functionResponse": {"id": name, "response": {"output": OUTPUT}}}]},
        )
    return _lines(
        {"type": "assistant.turn_start", "data": {}},
        {"id": name, "type": "session.usage_record", "data": {"usage": {"inputTokens": 900, "outputTokens": 80}}},
        {"type": "tool.execution_start", "data": {"toolName": "bash", "arguments": call}},
        {"type": "tool.execution_complete", "data": {"result": {"content": OUTPUT}}},
    )


def create(folder: Path, agent: str, pid: int) -> Path:
    path = folder / agent / "projects" / str(pid) / "events.jsonl"
    if agent == "codex":
        path = folder / agent / "sessions" / time.strftime("%Y/%m/%d") / f"rollout-{pid}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.write(_lines({"type": "session_meta", "payload": {"session_id": str(pid)}}) if agent == "codex" else "")
        file.seek(TRANSCRIPT_BYTES - WRITTEN_BYTES)
        file.write("\n" + step(agent) * (WRITTEN_BYTES // len(step(agent)) + 1))
    return path


def set_status(transcript: Path, pid: int, status: str) -> None:
    """Only Claude Code has such a file."""
    said = {"sessionId": str(pid), "status": status, "statusUpdatedAt": time.time() * 1000}
    path = transcript.parents[2] / "sessions" / f"{pid}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(said | ({"waitingFor": "permission prompt"} if status == "waiting" else {})))


def interrupt(transcript: Path, agent: str, pid: int) -> None:
    set_status(transcript, pid, "idle")
    with transcript.open("a") as file:
        if agent == "gemini":
            file.write(_lines({"type": "info", "content": "Request cancelled."}))
        elif agent == "codex":
            aborted = {"type": "turn_aborted", "reason": "interrupted", "turn_id": "turn"}
            file.write(_lines({"type": "event_msg", "payload": aborted}))
        elif agent == "copilot":
            file.write(_lines({"type": "abort", "data": {}}))


if __name__ == "__main__":
    while True:
        for grown in map(Path, sys.argv[1:]):
            with grown.open("a") as end:
                end.write(step(next(part for part in reversed(grown.parts) if part in AGENTS)))
        time.sleep(STEP_S)
