"""What a failed turn means for the light. The daemon and the rollout spell the same kinds in two ways."""

import json
from contextlib import suppress

from gateway.agents.translator import MAX_DETAIL_CHARS
from host.base.usage_limits import limit_in, reset_time
from host.desk.sessions.agent_files import FileStatus
from host.desk.sessions.states import State

LIMITS = ("usagelimitexceeded", "ratelimitexceeded", "spendlimitexceeded")
MAX_BODY_CHARS = 20_000


def status_after(message: str, kind: object, at: float) -> FileStatus:
    detail = " ".join(_in_words(message)[: 4 * MAX_DETAIL_CHARS].split())[:MAX_DETAIL_CHARS]
    if str(kind).replace("_", "").lower().endswith(LIMITS) or limit_in(detail):
        return FileStatus(State.LIMITED, at, detail=detail, resets_at=reset_time(detail, at))
    return FileStatus(State.ERROR, at, detail=detail)


def _in_words(message: str) -> str:
    """For a request that the API refuses, Codex passes on the reply's body."""
    with suppress(ValueError, RecursionError):
        match json.loads(message[:MAX_BODY_CHARS]):
            case {"error": {"message": str(words)}} if words.strip():
                return words
    return message
