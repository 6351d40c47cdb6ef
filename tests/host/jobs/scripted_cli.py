"""Stands in for Claude Code and its model: takes its turns from a file, and prints them as that CLI's events."""

import fcntl
import json
import os
import sys


def emit(**event):
    sys.stdout.write(json.dumps(event) + "\n")
    sys.stdout.flush()


def note_call(folder, call):
    """Return how many calls came before."""
    with open(f"{folder}/calls", "a+") as calls:
        fcntl.flock(calls, fcntl.LOCK_EX)
        calls.seek(0)
        earlier = len(calls.readlines())
        calls.write(json.dumps(call) + "\n")
    return earlier


def main(folder, arguments):
    resumed = arguments[arguments.index("--resume") + 1] if "--resume" in arguments else None
    call = {"prompt": sys.stdin.buffer.read().decode(), "resumed": resumed, "cwd": os.getcwd(), "arguments": arguments}
    earlier = note_call(folder, call)
    with open(f"{folder}/turns") as script:
        turns = json.load(script)
    turn = turns[min(earlier, len(turns) - 1)]
    if "crash" in turn:
        sys.exit(turn["crash"])

    session = resumed or f"session-{earlier + 1}"
    emit(type="system", subtype="init", session_id=session)
    if "sh" in turn:
        import subprocess  # a third of this program's start, which most turns are spared

        emit(type="assistant", message={"content": [{"type": "tool_use", "name": "Bash", "input": turn["sh"]}]})
        subprocess.run(turn["sh"], shell=True, stdin=subprocess.DEVNULL)
        emit(type="user", message={"content": [{"type": "tool_result", "content": ""}]})
    if "refused" in turn:
        emit(type="system", subtype="permission_denied", tool_use_id="call", tool_name=turn["refused"])
    if turn.get("no_result"):
        return

    usage = {"outputTokens": turn.get("tokens", 10), "inputTokens": 0, "costUSD": turn.get("cost", 0.01)}
    result = {"type": "result", "subtype": "success", "session_id": session, "num_turns": 1}
    if "quota" in turn:
        emit(type="rate_limit_event", rate_limit_info={"status": "rejected", "resetsAt": turn["quota"]})
        emit(**result, is_error=True, api_error_status=429, result="You've hit your limit")
        sys.exit(1)
    if "error" in turn:
        emit(**result, is_error=True, api_error_status=500, result=turn["error"])
        sys.exit(1)
    said = turn.get("say", "Done.")
    emit(type="assistant", message={"content": [{"type": "text", "text": said}]})
    emit(**result, result=said, stop_reason=turn.get("stop", "end_turn"), model_usage_since_last_result={"m": usage})


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
