"""A thread's quotas, context use and tokens, from its rollout and those of its subagents."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache

from gateway.agents import transcripts
from gateway.agents.clis.codex import places
from gateway.agents.tallies import Answer, Tallies
from gateway.agents.transcripts import UNREADABLE, Newest, seconds
from gateway.agents.translator import Json
from host.desk.sessions.records import Session
from host.desk.usage.readings import Reading, window_name

# Codex's terminal leaves so much out of both the window and its use, for what is there before the first prompt.
BASELINE_TOKENS = 12000
# Any other is the allowance of one model.
MAIN_LIMIT = "codex"
SUBAGENT_DAYS = 31
SETTLED_S = 2
SESSION_ID = re.compile(rb'"session_id":"([^"]+)"')
HEAD_BYTES = MAX_ROLLOUTS = 4096


class CodexFigures:
    def __init__(self) -> None:
        self._quotas = Newest(quotas_in, '"used_percent"')
        self._context = Newest(_context_percent, '"model_context_window"')
        # The totals of a `token_count` will not do: a fork inherits them, and a full window sets them to zero.
        self._tokens = Tallies(_answer, '"token_usage_record"')
        self._last_tokens = Tallies(_last_answer, '"last_token_usage"')

    def of(self, session: Session, since: float) -> Reading:
        rollouts = [session.transcript, *_subagents(session, since)]
        tally = self._tokens.of_all(rollouts, since)
        spent = (tally if tally.figures else self._last_tokens.of_all(rollouts, since)).reading()
        quotas = max(filter(None, map(self._quotas.of, rollouts)), key=lambda each: each.at or 0, default=Reading())
        return Reading(
            quotas=quotas.quotas,
            at=quotas.at,
            context_percent=self._context.of(session.transcript),
            totals=spent.totals,
            spent_at=spent.spent_at,
        )


def quotas_in(entry: Json) -> Reading | None:
    """The account's windows, if this line of a rollout has news of them."""
    match entry:
        case {"payload": {"info": {"last_token_usage": {"input_tokens": 0}}}}:
            return None  # no answer came, so it repeats what the last one said, however long ago
        case {"payload": {"type": "token_count", "rate_limits": dict(limits)}}:
            if (limits.get("limit_id") or MAIN_LIMIT) == MAIN_LIMIT:
                windows = [_window(name, limits[name]) for name in ("primary", "secondary") if limits.get(name)]
                return Reading.model_validate({"quotas": windows, "at": seconds(entry["timestamp"])})
    return None


def _window(name: str, said: Json) -> Json:
    length_s = minutes * 60 if (minutes := said.get("window_minutes")) else None
    figures = {"used_percent": said.get("used_percent"), "resets_at": said.get("resets_at"), "length_s": length_s}
    return {"window": window_name(length_s) if length_s else name, **figures}


def _context_percent(entry: Json) -> float | None:
    match entry:
        case {"payload": {"type": "token_count", "info": {"model_context_window": int(size)} as info}}:
            if size <= BASELINE_TOKENS or (used := info["last_token_usage"]["total_tokens"]) < 0:
                return None
            match info.get("total_token_usage"):
                case {"input_tokens": 0, "total_tokens": total} if total == size:
                    return 100  # the model refused the conversation as too long
            return round(min(100.0, max(0.0, 100 * float(used - BASELINE_TOKENS) / (size - BASELINE_TOKENS))), 1)
    return None


def _answer(entry: Json) -> Answer | None:
    if entry["type"] != "token_usage_record":
        return None
    key = f"{entry['timestamp']} {entry.get('ordinal')}"
    return Answer(key, seconds(entry["timestamp"]), _tokens(entry["payload"]["usage"]))


def _last_answer(entry: Json) -> Answer:
    """For a Codex that writes no records. A line that only repeats the last answer has the same totals."""
    info = entry["payload"]["info"]
    return Answer(str(info["total_token_usage"]), seconds(entry["timestamp"]), _tokens(info["last_token_usage"]))


def _tokens(used: Json) -> Json:
    read, written = used.get("cached_input_tokens", 0), used.get("cache_write_input_tokens", 0)
    return {
        "input_tokens": used["input_tokens"] - read - written,
        "output_tokens": used["output_tokens"],
        "cache_read_tokens": read,
        "cache_write_tokens": written,
    }


def _subagents(session: Session, since: float) -> Iterator[str]:
    """Each has a rollout in the folder of the day on which it began."""
    if not (home := places.home_of(session.transcript)):
        return
    today = date.today()
    for ago in range(min(SUBAGENT_DAYS, (today - date.fromtimestamp(since)).days) + 1):
        folder = os.path.join(home, "sessions", *str(today - timedelta(ago)).split("-"))
        with suppress(OSError):
            changed_at = os.stat(folder).st_mtime
            # A rollout is made a moment before its first line is written.
            scan = _subagents_in if time.time() - changed_at > SETTLED_S else _subagents_in.__wrapped__
            yield from scan(folder, changed_at).get(session.own_id, ())


@lru_cache(maxsize=4 * SUBAGENT_DAYS)
def _subagents_in(folder: str, _changed_at: float) -> dict[str, list[str]]:
    """By the session that they work for."""
    found: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        with suppress(*UNREADABLE):
            session = _session_of(path := os.path.join(folder, name))
            if session not in name:  # else it is that session's own
                found.setdefault(session, []).append(path)
    return found


@lru_cache(maxsize=MAX_ROLLOUTS)
def _session_of(rollout: str) -> str:
    """Its first line begins with that, and goes on with all of Codex's instructions."""
    with transcripts.open_file(rollout) as file:
        return str(SESSION_ID.findall(file.read(HEAD_BYTES))[0].decode())
