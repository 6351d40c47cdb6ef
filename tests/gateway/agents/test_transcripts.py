import json
import os

import pytest

from gateway.agents import transcripts
from gateway.agents.transcripts import MAX_ENTRIES, TAIL_BYTES, Newest


class Transcript:
    def __init__(self, path):
        self.path, self.parsed = path, 0
        self.reader = Newest(self.tell, '"state"', '"phase"')

    def tell(self, entry):
        self.parsed += 1
        return entry.get("phase") or entry["state"]

    def add(self, *entries, mode="ab"):
        with self.path.open(mode) as file:
            file.writelines(each if isinstance(each, bytes) else json.dumps(each).encode() + b"\n" for each in entries)
        return self.reader.of(str(self.path))


@pytest.fixture
def transcript(tmp_path):
    return Transcript(tmp_path / "t.jsonl")


def test_the_newest_telling_line_counts_and_each_is_parsed_once(transcript):
    assert transcript.add({"state": "old"}, {"phase": "new"}, {"state": None}, b"\n", {"text": "hi"}) == "new"
    assert transcript.add() == transcript.add({"text": "more"}) == "new"
    assert transcript.parsed == 2
    assert transcript.add({"phase": "newer"}, {"state": "newest"}) == "newest"


def test_a_line_that_is_cut_off_gives_nothing_until_it_is_whole(transcript):
    assert transcript.add({"state": "old"}, b'{"sta') is None
    assert transcript.add(b'te": "new"}\n') == "new"
    assert transcript.add(b'{"text"') is None
    assert transcript.add(b": 1}\n") == "new"


@pytest.mark.parametrize("line", [b'{"state": \n', b'["state"]\n', b'\xff"state"\n', b'{"v2": {"state": 1}}\n'])
def test_a_line_that_is_not_understood_hides_what_came_before(transcript, line):
    assert transcript.add({"state": "old"}) == "old"
    assert transcript.add(line) is transcript.add({"text": "more"}) is None
    assert transcript.add({"state": "new"}) == "new"


@pytest.mark.parametrize("rest", [[], [{"text": "x" * 999}]], ids=["shorter", "longer"])
def test_a_file_that_was_written_anew_is_read_anew(transcript, rest):
    assert transcript.add({"state": "first"}, {"state": "second"}) == "second"
    assert transcript.add({"state": "first"}, *rest, mode="wb") == "first"
    transcript.path.unlink()
    assert transcript.add({"text": "another file"}) is None


def test_only_the_tail_of_a_huge_file_is_read(transcript):
    assert transcript.add({"state": "old"}) == "old"
    os.truncate(transcript.path, 2**40)
    assert transcript.add() is transcript.add(b'{"state": "the end of a long line"}\n') is None
    assert transcript.add({"state": "new"}) == "new"
    assert transcript.add({"state": "missed"}, {"text": "x" * TAIL_BYTES}) is None


def test_the_search_gives_up_after_so_many_entries(transcript):
    assert transcript.add({"state": "old"}) == "old"
    assert transcript.add({"state": "missed"}, *[{"state": None}] * MAX_ENTRIES) is None
    assert transcript.parsed == 1 + MAX_ENTRIES


def test_without_marks_every_line_is_parsed(transcript):
    transcript.reader = Newest(lambda entry: entry.get("a"))
    assert transcript.add({"a": 1}, {"a": 2}, b"\n", {"b": 3}) == 2


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink("/dev/zero", path), lambda path: None])
def test_what_is_no_file_gives_nothing(transcript, make):
    make(transcript.path)
    assert transcript.reader.of(str(transcript.path)) is transcripts.document(str(transcript.path)) is None


@pytest.mark.parametrize("text", ["", '{"a": ', "[1]", "[" * 60000, json.dumps({"a": "x" * 70000})], ids=len)
def test_a_document_is_one_small_whole_object(tmp_path, text):
    path = tmp_path / "status.json"
    path.write_text('{"a": 1}')
    assert transcripts.document(str(path)) == {"a": 1}
    path.write_text(text)
    assert transcripts.document(str(path)) is None
