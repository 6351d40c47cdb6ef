"""Finds what Copilot said last, which its stop hook is not told. That hook imports this, so it loads nothing slow."""

import json
import os
import time

TAIL_BYTES = 1024 * 1024
# It writes its events in batches, a tenth of a second apart. A short first turn ends before the first batch.
PATIENCE_S = 1.5
PAUSE_S = 0.02


def last_message(transcript: str, hook_timestamp: int) -> str | None:
    """Until the file tells of this very hook, its last message may be an older one."""
    deadline, mark = time.monotonic() + PATIENCE_S, f'"timestamp":{hook_timestamp}'.encode()
    try:
        while mark not in (tail := _tail(transcript)):
            if not transcript or time.monotonic() > deadline:
                return None
            time.sleep(PAUSE_S)
        for line in reversed(tail[: tail.rindex(mark)].split(b"\n")[:-1]):
            if b'"assistant.message"' in line or b'"user.message"' in line:
                match json.loads(line):
                    case {"agentId": _}:
                        continue
                    case {"type": "user.message"}:
                        break
                    case {"type": "assistant.message", "data": {"content": str(text)}} if text.strip():
                        return text
    except (OSError, ValueError, RecursionError):
        pass
    return None


def _tail(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - TAIL_BYTES))
        return file.read(TAIL_BYTES)
