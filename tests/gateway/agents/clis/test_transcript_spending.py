"""What Claude Code's and Copilot's transcripts say was spent, on lines as tests/real_agents has them written."""

import json
from datetime import UTC, datetime

import pytest

from gateway.agents.for_desk import SessionFiles
from host.desk.sessions.records import Session

SINCE = 100


def at(second):
    return {"timestamp": datetime.fromtimestamp(second, UTC).isoformat()}


def answer(name, second, entrypoint="cli", model="opus"):
    message = {"id": name, "model": model, "usage": {"input_tokens": 10, "output_tokens": 5}}
    return {"type": "assistant", "message": message, "entrypoint": entrypoint} | at(second)


def saved(total):
    return {"type": "cost-state", "totalCostUSD": total}


def write(path, *entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries))
    return path


def totals(agent, path):
    return SessionFiles().usage(Session("id", "desk", agent, "s", 0, 0, transcript=str(path)), SINCE).totals.known()


def test_claude_counts_each_new_answer_once_with_its_subagents(tmp_path):
    lines = answer("old", 99), answer("a", 101), answer("a", 102), answer("error", 103, model="<synthetic>")
    write(tmp_path / "s/subagents/agent-1.jsonl", answer("b", 102))
    assert totals("claude", write(tmp_path / "s.jsonl", *lines)) == {"input_tokens": 20, "output_tokens": 10}


@pytest.mark.parametrize(
    ("lines", "cost"),
    [
        ([answer("a", 101, "sdk-cli"), saved(2.0)], 2),
        ([answer("a", 99, "sdk-cli"), saved(2.0), answer("b", 101, "sdk-cli"), saved(3.0), saved(3.0)], 1),
        ([answer("a", 101), saved(2.0), answer("b", 102, "sdk-cli"), saved(3.0), answer("c", 103), saved(9.0)], 1),
        ([answer("a", 101), saved(2.0)], None),
        ([answer("forked", 99), answer("a", 101, "sdk-cli"), saved(2.0)], None),
    ],
    ids=["new", "resumed", "between terminals", "its status line tells", "its start is unknown"],
)
def test_claude_s_cost_is_taken_only_for_runs_without_a_status_line(tmp_path, lines, cost):
    assert totals("claude", write(tmp_path / "s.jsonl", *lines)).get("cost_usd") == cost


def test_copilot_charges_only_a_person_s_prompts_and_counts_cached_tokens_apart(tmp_path):
    tokens = {"inputTokens": 14, "outputTokens": 5, "cacheReadTokens": 4, "cacheWriteTokens": 1}
    lines = [
        {"type": "session.usage_record", "id": str(second), "data": {"usage": tokens | {"cost": 3.0, "initiator": who}}}
        | at(second)
        for second, who in ((99, "user"), (101, "user"), (102, "agent"))
    ]
    lines.append({"type": "session.compaction_complete", "id": "c", "data": {"compactionTokensUsed": tokens}} | at(103))
    assert totals("copilot", write(tmp_path / "events.jsonl", *lines)) == {
        "input_tokens": 27,
        "output_tokens": 15,
        "cache_read_tokens": 12,
        "cache_write_tokens": 3,
        "premium_requests": 3,
    }
