import json
import os
from datetime import UTC, datetime

import pytest

from gateway.agents import tallies
from gateway.agents.tallies import Answer, Tallies
from gateway.agents.transcripts import seconds

TAIL_BYTES = 4096


@pytest.fixture(autouse=True)
def short_reads(monkeypatch):
    monkeypatch.setattr(tallies, "TAIL_BYTES", TAIL_BYTES)
    monkeypatch.setattr(tallies, "SAMPLE_BYTES", 512)


def line(key, at, used):
    return json.dumps({"id": key, "timestamp": datetime.fromtimestamp(at, UTC).isoformat(), "used": used}) + "\n"


class Transcript:
    def __init__(self, path):
        self.path, self.parsed = path, 0
        self.restart()

    def restart(self):
        self.tallies = Tallies(self._tell, '"used"')

    def _tell(self, entry):
        self.parsed += 1
        return Answer(entry["id"], seconds(entry["timestamp"]), {"output_tokens": entry["used"]})

    def add(self, *lines):
        with self.path.open("a") as file:
            file.writelines(lines)

    def sum(self, since=0):
        calls = (self.tallies.of(str(self.path), since) for _ in range(100))
        return next(filter(None, calls)).figures.get("output_tokens")


@pytest.fixture
def transcript(tmp_path):
    return Transcript(tmp_path / "session.jsonl")


def test_a_repeat_adds_only_what_it_says_more_also_of_an_answer_that_is_too_old(transcript):
    transcript.add(line("old", 5, 100), line("a", 11, 1), line("a", 12, 7), line("old", 13, 100), line("b", 14, 2))
    assert transcript.sum(since=10) == 9
    transcript.add(line("a", 15, 7))
    assert transcript.sum(since=10) == 9
    assert transcript.tallies.of(str(transcript.path), 10).at == 14


def test_each_line_is_parsed_once_and_one_that_is_cut_off_waits_for_its_end(transcript):
    last = line("b", 2, 20)
    transcript.add(line("a", 1, 1), last[:-3])
    assert transcript.sum() == transcript.sum() == 1
    transcript.add(last[-3:])
    assert (transcript.sum(), transcript.parsed) == (21, 2)


def test_a_long_file_takes_several_calls_and_gives_the_same_sum_after_a_restart(transcript):
    for number in range(1, 1001):
        transcript.add(line(number, number, 1))
        grown = transcript.sum(since=300)
    transcript.restart()
    assert transcript.tallies.of(str(transcript.path), 300) is None
    assert transcript.sum(since=300) == grown == 700


def test_the_past_of_a_resumed_conversation_is_not_read(transcript):
    transcript.add(*(line(number, number, 1) for number in range(10_000)))
    assert transcript.sum(since=9996) == 3
    assert transcript.parsed < 200
    unmarked = Tallies(None, '"a mark that it lacks"')
    assert any(unmarked.of(str(transcript.path), 9996) for _ in range(3))


def test_what_is_not_understood_or_absurd_or_too_long_costs_only_itself(transcript):
    bad = [line(number, 1, used) for number, used in enumerate((None, -5, float("nan"), "7", 10**11, [1]))]
    bad += ['{"used": 1}\n', '"used" and no JSON\n', '["used"]\n', line("x" * 3 * TAIL_BYTES, 1, 1000)]
    transcript.add(line("a", 1, 1), *bad, line("b", 2, 2))
    assert transcript.sum() == 3


def test_what_a_rewind_cuts_out_stays_spent_and_a_pipe_is_not_opened(transcript):
    transcript.add(line("a", 1, 1), line("b", 2, 2))
    assert transcript.sum() == 3
    transcript.path.write_text(line("a", 1, 1) + line("c", 3, 40))
    assert transcript.sum() == 43
    transcript.path.unlink()
    os.mkfifo(transcript.path)
    assert transcript.tallies.of(str(transcript.path), 0) is None
