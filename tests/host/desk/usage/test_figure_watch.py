"""The watch counts what transcripts say. Their lines are shaped as the real Codex and Gemini CLI write them."""

import json
import math
from datetime import UTC, datetime

import pytest

from host.desk.figure_watch import AFTER_END_S, EVERY_S
from host.desk.sessions import figures, records
from host.desk.sessions.reports import Report
from host.desk.usage import quotas, report


class Conversation:
    def __init__(self, desk, agent, name="s"):
        self.desk, self.agent, self.name, self.answers = desk, agent, name, 0
        self.path = desk.folder / f"{name}.jsonl"

    async def report(self, state, **fields):
        said = Report(agent=self.agent, session=self.name, state=state, transcript=str(self.path), **fields)
        await self.desk.sessions.report(said)

    def write(self, entry, ago_s=0):
        stamp = datetime.fromtimestamp(self.desk.clock() - ago_s, UTC).isoformat()
        with self.path.open("a") as file:
            print(json.dumps({"timestamp": stamp, **entry}, separators=(",", ":")), file=file)

    def answer(self, output, ago_s=0):
        self.answers += 1
        tokens = {"input": 14, "cached": 4, "output": output - 1, "thoughts": 1, "tool": 0}
        self.write({"id": f"answer {self.answers}", "type": "gemini", "tokens": tokens}, ago_s)

    def token_count(self, used, last, total=None):
        window = {"used_percent": used, "window_minutes": 300, "resets_at": int(self.desk.clock()) + 7200}
        info = {"total_token_usage": total or last, "last_token_usage": last, "model_context_window": 112000}
        event = {"type": "token_count", "info": info, "rate_limits": {"limit_id": "codex", "primary": window}}
        self.write({"type": "event_msg", "payload": event})

    def shown(self, figure):
        return figures.of(self.desk.store, records.by_name(self.desk.store, "desk", self.agent, self.name))[figure]


@pytest.fixture
def gemini(desk):
    return Conversation(desk, "gemini")


def spent(desk, end=math.inf):
    return report.total(report.between(desk.store, 0, end))["output_tokens"]


async def test_a_turn_is_counted_at_the_first_look_after_its_end_and_not_again_after_a_restart(desk, gemini):
    await gemini.report("working")
    await desk.look()
    gemini.answer(5)
    await gemini.report("done")
    await desk.look()
    assert spent(desk) == gemini.shown("output_tokens") == 5
    assert gemini.shown("input_tokens") == 10

    last_event = desk.store.last_event
    desk.restart()
    await desk.advance(2 * EVERY_S)
    assert (spent(desk), desk.store.last_event) == (5, last_event)


async def test_what_was_spent_before_it_was_seen_or_between_two_runs_is_not_counted(desk, gemini):
    gemini.answer(1000, ago_s=86400)
    await gemini.report("working")
    gemini.answer(5)
    await gemini.report("offline")
    await desk.advance(AFTER_END_S + EVERY_S)
    assert desk.store.all(figures.FOLLOWED) == []

    gemini.answer(2000)  # in a job
    await gemini.report("idle")
    gemini.answer(7)
    await desk.look()
    assert spent(desk) == gemini.shown("output_tokens") == 12


async def test_a_session_that_came_and_went_while_the_gateway_was_down_is_counted_on_its_own_day(desk, gemini):
    yesterday = desk.clock() - 86400
    gemini.answer(5, ago_s=86400 - 10)
    await gemini.report("idle", at=yesterday)
    await gemini.report("offline", at=yesterday + 20)
    await desk.look()
    assert desk.lights() == {}
    assert spent(desk, end=yesterday + 20) == 5


async def test_two_terminals_on_one_transcript_count_it_once(desk, gemini):
    left, right = desk.launch("gemini"), desk.launch("gemini")
    for terminal in (left, right):
        await gemini.report("idle", reporter_pid=terminal.start("sleep 600"))
    assert len(desk.lights()) == 2
    gemini.answer(5)
    left.close()
    await desk.advance(AFTER_END_S + 2 * EVERY_S)
    gemini.answer(7)
    await desk.advance(EVERY_S)
    assert spent(desk) == 12
    right.close()
    await desk.advance(AFTER_END_S + 2 * EVERY_S)
    assert (spent(desk), desk.store.all(figures.FOLLOWED)) == (12, [])


async def test_a_transcript_that_is_lost_and_comes_back_is_not_counted_again(desk, gemini):
    await gemini.report("idle")
    gemini.answer(5)
    gemini.answer(7)
    whole = gemini.path.read_text()
    for text in (whole, whole.splitlines(keepends=True)[0], "", whole):
        gemini.path.write_text(text)
        await desk.advance(EVERY_S)
    assert spent(desk) == 12


async def test_a_codex_whose_window_overflows_is_full_and_has_no_news_of_its_quota(desk):
    idle, busy = Conversation(desk, "codex"), Conversation(desk, "codex", "busy")
    for each, used in ((idle, 10), (busy, 80)):
        await each.report("idle")
        each.token_count(used, {"input_tokens": 61000, "total_tokens": 62000})
    await desk.look()
    assert idle.shown("context_percent") == 50

    idle.token_count(10, {"input_tokens": 0, "total_tokens": 0}, {"input_tokens": 0, "total_tokens": 112000})
    await desk.advance(EVERY_S)
    assert idle.shown("context_percent") == 100
    assert [quota.used_percent for quota in quotas.every(desk.store)] == [80]
