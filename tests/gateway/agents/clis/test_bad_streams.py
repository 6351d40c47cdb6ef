"""Whatever a program prints, its driver gives a verdict that can be stored, and never a false `done`."""

import json
import random
import tracemalloc
from dataclasses import asdict

import pytest

from host.jobs import drivers
from host.jobs.drivers import Run
from host.jobs.drivers.interface import MAX_RESULT_BYTES
from host.jobs.drivers.stream import MAX_LINE_BYTES
from tests.gateway.agents.clis.runs import CLIS, STREAMS, as_lines, events, outcome, stream

NONSENSE = [None, True, -1, 1e999, 10**400, "", "\ud800", "--flag", "a\0b", [], [[]], [None], {}, {"type": []}]
NOISE = b'Update available!\n\n[1, 2]\n"text"\n{"type": "from_the_future"}\n{}\n\xff\xfe\n'


@pytest.mark.parametrize("cli", CLIS)
def test_noise_between_events_changes_nothing(judge, cli):
    clean = stream(f"{cli}/tool_write")
    assert judge(cli, b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n" + NOISE)) == judge(cli, clean)


@pytest.mark.parametrize("cli", CLIS)
def test_chinese_and_invalid_bytes_in_an_answer_survive(judge, cli):
    verdict = judge(cli, stream(f"{cli}/success").replace(b"All done.", "完成".encode() + b"\xff\\ud800."))
    assert (verdict.state, verdict.result) == ("done", "完成\ufffd?.")


def spoil(value, chance):
    if chance.random() < 0.06:
        return chance.choice(NONSENSE)
    if isinstance(value, dict):
        return {name: spoil(part, chance) for name, part in value.items() if chance.random() > 0.02}
    return [spoil(part, chance) for part in value] if isinstance(value, list) else value


@pytest.mark.heavy
@pytest.mark.parametrize("cli", CLIS)
def test_events_of_any_shape_give_a_verdict_that_can_be_stored(judge, cli):
    chance = random.Random(cli)
    for name in (name for name in STREAMS if name.startswith(f"{cli}/")):
        recorded = events(name)
        for _ in range(15):
            lines = as_lines(spoil(event, chance) for event in recorded)
            verdict = judge(cli, lines)
            json.dumps(
                [asdict(verdict), drivers.load(cli).narrate(lines)], ensure_ascii=False, allow_nan=False
            ).encode()
            assert not verdict.memo or verdict.memo["session"][0].isalnum()


@pytest.mark.parametrize("cli", [*CLIS, "acp"])
def test_no_events_are_no_success(judge, cli, tmp_path):
    assert outcome(judge(cli, b"")) == ("failed", "no_result")
    assert outcome(judge(cli, b"Task completed successfully!\n")) == ("failed", "no_result")
    assert outcome(judge(cli, b'{"a":' * 100_000)) == ("failed", "no_result")
    lost = drivers.load(cli).judge(Run(tmp_path, tmp_path / "none", tmp_path / "none", None))
    assert (lost.state, lost.may_have_acted) == ("failed", True)


@pytest.mark.parametrize("cli", CLIS)
@pytest.mark.parametrize("empty", [b"", b" \\n"])
def test_an_empty_answer_is_no_result(judge, cli, empty):
    assert outcome(judge(cli, stream(f"{cli}/tool_write").replace(b"All done.", empty))) == ("failed", "no_result")


@pytest.mark.parametrize("cli", CLIS)
def test_a_run_that_stops_short_of_its_final_event_is_not_done(judge, cli):
    lines = stream(f"{cli}/tool_write").splitlines(keepends=True)
    # Pi repeats its final message as its turn and its run end.
    for count in range(len(lines) - (2 if cli == "pi" else 0)):
        assert judge(cli, b"".join(lines[:count])).state == "failed"
    assert outcome(judge(cli, b"".join(lines), exit_code=-9)) == ("failed", "exit_code")


@pytest.mark.parametrize(
    ("stderr", "reason"),
    [
        ("Segmentation fault", "crashed"),
        ("TypeError: x is undefined\n    at main (cli.js:401:12)\n    at run (cli.js:429)", "crashed"),
        ("cannot write: Disk quota exceeded", "crashed"),
        ("Invalid API key · Please run /login", "auth"),
        ("error: unknown option '--plugin-dir'", "bad_arguments"),
        ("No session found matching '0199'", "unknown_session"),
    ],
)
def test_only_a_death_with_no_event_and_no_known_cause_is_a_crash(judge, stderr, reason):
    verdict = judge("claude", b"", stderr, 1)
    assert (verdict.reason, verdict.may_have_acted) == (reason, False)
    assert stderr.split()[-1] in verdict.detail
    assert judge("claude", events("claude/success")[:1], stderr, 1).reason == "no_result"


@pytest.mark.parametrize("cli", CLIS)
def test_a_10_mb_answer_keeps_its_end(judge, cli):
    verdict = judge(cli, stream(f"{cli}/success").replace(b"All done.", "长".encode() * 3_400_000 + b"END"))
    assert (verdict.state, verdict.result_truncated) == ("done", True)
    assert verdict.result.endswith("长END") and len(verdict.result.encode()) <= MAX_RESULT_BYTES


def test_an_endless_line_is_passed_over_in_bounded_memory(tmp_path):
    with (tmp_path / "stdout").open("wb") as stdout:
        stdout.seek(100_000_000)
        stdout.write(b"\n" + stream("claude/success"))
    tracemalloc.start()
    try:
        verdict = drivers.load("claude").judge(Run(tmp_path, tmp_path / "stdout", tmp_path / "stderr", 0))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (verdict.state, verdict.may_have_acted) == ("done", True)
    assert peak < 3 * MAX_LINE_BYTES


def cut(name, kept_at_end):
    lines = stream(name).splitlines(keepends=True)
    return b"".join([lines[0], lines[1][:20], b"\n[99999 bytes left out]\n", b'lf a line"}\n', *lines[-kept_at_end:]])


def test_a_stream_without_its_middle_gives_no_figure_that_it_cannot_know(judge):
    for cli, kept in {"claude": 1, "codex": 2, "gemini": 2, "pi": 3}.items():
        assert judge(cli, cut(f"{cli}/tool_write", kept)) == judge.recording(f"{cli}/tool_write"), cli
    verdict = judge("opencode", cut("opencode/tool_write", 2))
    assert (verdict.state, verdict.usage, verdict.may_have_acted) == ("done", None, True)
    assert judge("pi", cut("pi/gate_print_mode", 3)).reason == "permission"


@pytest.mark.slow
def test_a_flood_through_the_runner_still_ends_in_its_verdict(start_gateway, tmp_path):
    (tmp_path / "run").write_bytes(stream("claude/success"))
    flood = f"head -c 100000000 /dev/zero; echo; cat {tmp_path / 'run'}"
    gateway = start_gateway(f'[agents.a]\ndriver = "claude"\ncommand = ["sh", "-c", "{flood}"]')
    job = gateway.client.run("go", agent="a")
    assert (job["state"], job["result"]) == ("done", "All done.")


def test_an_error_without_a_message_still_has_a_detail(judge):
    verdict = judge("codex", [{"type": "turn.failed", "error": {"message": ""}}], exit_code=1)
    assert outcome(verdict) == ("failed", "agent_error") and "reported an error" in verdict.detail
