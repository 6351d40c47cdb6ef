"""Takes a suite through both modes. Every round of either starts with new processes and an empty memory."""

import os
import platform
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import Any

from gateway.pipeline import coordinator
from gateway.pipeline.bench.suite import Case, Suite
from gateway.pipeline.bench.tokens import TokenCounter
from gateway.pipeline.coordinator import Hop, PipelineResult, RoleFailed
from gateway.pipeline.settings import PipelineSettings
from gateway.pipeline.work import ROLES, Mode

MODES: tuple[Mode, ...] = ("text", "structured")
SUMMED = ("right", "reused", "messages", "bytes", "shared_bytes", "tokens", "agent_tokens", "files_searched", "seconds")
# Cached ones count too, or the mode that runs second would gain from the first.
TOKEN_KINDS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
Row = dict[str, Any]


@dataclass(frozen=True)
class PipelineBench:
    suite: Suite
    counter: TokenCounter
    agents: dict[str, str]
    rounds: int
    timeout_s: float
    progress: Callable[[str], None]

    def run(self) -> dict[str, Any]:
        rows: list[Row] = []
        handshakes: dict[Mode, Row] = {}
        settings = PipelineSettings(self.suite.folder, "", agents=self.agents, timeout_s=self.timeout_s)
        for number in range(1, self.rounds + 1):
            for mode in MODES if number % 2 else MODES[::-1]:  # so that neither always has the warmer caches
                self.progress(f"Round {number} of {self.rounds}, in {mode} mode ...")
                with tempfile.TemporaryDirectory(prefix="andon-bench-") as scratch:
                    fresh = replace(settings, mode=mode, memory_db=str(Path(scratch, "memory.db")))
                    with coordinator.start(fresh, self.progress) as pipeline:
                        handshakes[mode] = self._traffic(pipeline.handshake)
                        rows += ({"mode": mode, "round": number} | row for row in self._tasks(pipeline))
        return {
            "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
            "folder": Path(self.suite.folder).name,
            "roles": {role: self.agents.get(role, "built in") for role in ROLES},
            "rounds": self.rounds,
            "task_count": 2 * len(self.suite.pairs),
            "token_method": self.counter.method,
            "modes": {mode: _totals(rows, mode) | {"handshake": handshakes[mode]} for mode in MODES},
            "tasks": rows,
        }

    def _tasks(self, pipeline: coordinator.Pipeline) -> Iterator[Row]:
        for number, pair in enumerate(self.suite.pairs, 1):
            for letter, case in (("a", pair.first), ("b", pair.second)):
                yield {"task": f"{number}{letter}", "relation": pair.relation} | self._task(pipeline, case)

    def _task(self, pipeline: coordinator.Pipeline, case: Case) -> Row:
        error = None
        try:
            outcome = pipeline.ask(case.question)
        except RoleFailed as failure:
            if not self.agents:  # a built-in role fails only on what would fail every task
                raise
            outcome, error = failure.outcome, str(failure)
            self.progress(f"Counted as wrong: {error}")
        return {
            "question": case.question,
            "expect": list(case.expect),
            "answer": outcome.answer,
            "right": not error and case.accepts(outcome.answer),
            "error": error,
            "reused": sorted({each["how"] for each in outcome.reused} - {"stale"}),
            **self._traffic(outcome.hops),
            "agent_tokens": _agent_tokens(outcome),
            "files_searched": outcome.files_searched,
            "seconds": outcome.seconds,
            "hops": outcome.public()["hops"],
        }

    def _traffic(self, hops: Sequence[Hop]) -> Row:
        return {
            "messages": len(hops),
            "bytes": sum(hop.bytes for hop in hops),
            "shared_bytes": sum(hop.shared_bytes for hop in hops),
            "tokens": sum(self.counter.count(hop.text) for hop in hops),
        }


def _agent_tokens(outcome: PipelineResult) -> int | None:
    """As the agents reported them; unknown if one did not."""
    usages = [step.usage for step in outcome.steps if step.job]
    if not all(usages):
        return None
    return sum((usage or {}).get(name) or 0 for usage in usages for name in TOKEN_KINDS)


def _totals(rows: Sequence[Row], mode: Mode) -> Row:
    """Each measure is summed over a round's tasks; then come the median, the least and the most of the rounds."""
    own = [row | {"reused": bool(row["reused"])} for row in rows if row["mode"] == mode]
    totals: Row = dict.fromkeys(SUMMED)
    for name in SUMMED:
        if all(row[name] is not None for row in own):
            sums = [sum(row[name] for row in own if row["round"] == n) for n in {row["round"] for row in own}]
            totals[name] = {"median": round(median(sums), 3), "min": round(min(sums), 3), "max": round(max(sums), 3)}
    return totals
