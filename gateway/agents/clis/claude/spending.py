"""What Claude Code's transcripts say was spent: tokens, and the cost of the runs that have no status line."""

import json
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from gateway.agents import transcripts
from gateway.agents.tallies import Answer, Tallies, Tally
from gateway.agents.transcripts import UNREADABLE, Newest
from gateway.agents.translator import Json
from host.desk.usage.readings import Reading

ANSWER, SAVED_COST = '"type":"assistant"', '"type":"cost-state"'
TOKENS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_tokens": "cache_read_input_tokens",
    "cache_write_tokens": "cache_creation_input_tokens",
}
MAX_SUBAGENTS = 500


class Spending:
    def __init__(self) -> None:
        self._tokens = Tallies(_answer, ANSWER)
        self._saved_cost = Newest(lambda entry: entry.get("totalCostUSD"), SAVED_COST)

    def since(self, transcript: str, since: float) -> Reading:
        subagents: list[str] = []
        with suppress(OSError, ValueError):
            files = Path(transcript.removesuffix(".jsonl"), "subagents").rglob("agent-*.jsonl")
            subagents = [*islice((str(file) for file in files if file.stat().st_mtime > since), MAX_SUBAGENTS)]
        tally = self._tokens.of_all([transcript, *subagents], since)
        if (saved := self._saved_cost.of(transcript)) and isinstance(saved, float):
            tally += _unshown_cost(transcript, since, saved)
        return tally.reading()


def _answer(entry: Json) -> Answer | None:
    """Each block of an answer has a line of its own, with the whole answer's tokens."""
    if entry["type"] != "assistant" or (message := entry["message"]).get("model") == "<synthetic>":
        return None
    tokens = {name: message["usage"].get(field) for name, field in TOKENS.items()}
    return Answer(message["id"], transcripts.seconds(entry["timestamp"]), tokens)


@lru_cache(maxsize=transcripts.MAX_FILES)
def _unshown_cost(transcript: str, since: float, _last_saved: float) -> Tally:
    """Of `claude -p` and of an editor's extension. A run saves its total as it ends, with what it began with in it."""
    version = transcripts.version_of(transcript)
    lines = transcripts.last_lines(transcript, version) if version else []
    # What the run began with, where that can be told.
    start = 0.0 if version and sum(len(line) + 1 for line in lines) == version.size else None
    tally, answered_at = Tally(), None
    for line in lines:
        if ANSWER.encode() not in line and SAVED_COST.encode() not in line:
            continue
        with suppress(*UNREADABLE):
            match json.loads(line):
                case {"type": "assistant", "timestamp": timestamp} as entry:
                    at = transcripts.seconds(timestamp)
                    is_counted = at > since and entry.get("entrypoint", "cli") != "cli"
                    start, answered_at = (start, at) if is_counted else (None, None)
                case {"type": "cost-state", "totalCostUSD": float(total)}:
                    if answered_at and start is not None and total > start:
                        tally += Tally({"cost_usd": total - start}, answered_at)
                    start, answered_at = total, None
    return tally
