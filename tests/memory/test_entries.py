"""Adding, merging, superseding and forgetting, on real SQLite."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest

from memory import Filter, NewEntry, UnknownEntry, UnusableDatabase


def found(memory, query, **options):
    return [hit.entry.text for hit in memory.search(query, **options)]


def port(value, day, **fields):
    return NewEntry(subject="staging", predicate="port", object=value, created_at=f"2026-01-{day:02}", **fields)


def test_entry_comes_back_as_it_was_given_with_its_time_in_utc(memory):
    labels = {"kind": "lesson", "author": "ada", "project": "p", "thread": "t", "ref": "r", "untrusted": True}
    added = memory.add(NewEntry(text="a\0b\r\n", created_at="2026-03-01T08:00:00+08:00", tags=["flaky"], **labels))
    [hit] = memory.search("flaky")
    assert hit.entry == added and hit.score > 0
    assert (hit.entry.text, hit.entry.created_at) == ("a\0b\r\n", datetime(2026, 3, 1, tzinfo=UTC))


def test_a_key_adds_once(memory):
    first = memory.add(NewEntry(text="one outcome"), key="job:1")
    assert memory.add(NewEntry(text="another outcome"), key="job:1") == first
    assert found(memory, "outcome") == ["one outcome"]


@pytest.mark.slow
def test_eight_processes_may_create_and_write_it_at_once(memory):
    script = (
        "import os, sys; from memory import Memory, NewEntry; print(flush=True); input()\n"
        "for n in range(100): Memory(sys.argv[1]).add(NewEntry(text=f'entry {n} of {os.getpid()}'))"
    )
    command = [sys.executable, "-c", script, memory.path]
    writers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) for _ in range(8)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
    for writer in writers:
        writer.communicate()
    assert [writer.returncode for writer in writers] == [0] * 8
    assert len(found(memory, "entry", limit=1000)) == 800


def test_foreign_file_is_refused_untouched(memory):
    memory.path.write_text("my own notes, and no database")
    with pytest.raises(UnusableDatabase, match="is damaged"):
        memory.add(NewEntry(text="x"))
    assert memory.path.read_text() == "my own notes, and no database"


def test_a_repeat_is_merged_within_its_project_only(memory):
    first = memory.add(NewEntry(text="Pin the  lockfile", author="ada", tags=["ci"]))
    again = memory.add(NewEntry(text="Pin the lockfile\n", author="bob", tags=["npm"], evidence="build 7"))
    assert (again.id, again.repeats, again.repeated_by, again.tags) == (first.id, 1, ("bob",), ("ci", "npm"))
    assert found(memory, "npm") == found(memory, "build") == [first.text]
    assert memory.add(NewEntry(text="Pin the lockfile", project="shop")).id != first.id


def test_the_newest_fact_holds_in_whatever_order_they_arrive(memory):
    for value, day in [("81", 2), ("82", 3), ("80", 1), ("80", 4)]:
        last = memory.add(port(value, day))
    assert found(memory, "staging") == ["staging port 80"]
    assert [fact.object for fact in memory.history(last.id)] == ["80", "82", "81", "80"]
    assert len(memory.search("staging", Filter(superseded=True))) == 4
    memory.forget(last.id)
    assert found(memory, "staging") == ["staging port 82"]


def test_a_fact_from_outside_supersedes_none_of_the_teams(memory):
    ours = memory.add(port("80", 1))
    memory.add(port("666", 2, untrusted=True))
    assert memory.get(ours.id).superseded_by is None


def test_forgetting_leaves_no_trace_in_the_files(memory):
    memory.add_all(NewEntry(text=f"filler {number}") for number in range(300))
    doomed = memory.add(NewEntry(text="zanzibarx 龘", tags=["quokkaz"]))
    with pytest.raises(UnknownEntry):
        memory.forget(doomed.id, "000000000000")
    assert found(memory, "zanzibarx") == [doomed.text]

    def traces():
        files = b"".join(path.read_bytes() for path in memory.path.parent.glob("memory.db*"))
        return [word for word in ("anzibarx", "uokkaz", "龘") if word.encode() in files]

    assert len(traces()) == 3
    memory.forget(doomed.id)
    assert traces() == found(memory, "zanzibarx quokkaz") == []


@pytest.mark.parametrize(
    ("before", "secret"),
    [
        ("the key is ", "sk-ant-api03-" + "a1B2" * 10),
        ("", "ghp_" + "x7" * 18),
        ("", "AKIA" + "A1" * 8),
        ("Authorization: Bearer ", "abc123" * 5),
        ("export DB_PASSWORD=", "hunter2hunter2"),
        ("密码是", "hunter2hunter2"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----\n", "b3BlbnNzaC1rZXk"),
    ],
)
def test_secrets_never_reach_the_disk(memory, before, secret):
    entry = memory.add(NewEntry(text=before + secret, evidence=before + secret, tags=[before + secret]))
    assert "[redacted]" in entry.text
    assert secret.encode() not in b"".join(path.read_bytes() for path in memory.path.parent.glob("memory.db*"))


@pytest.mark.parametrize(
    "text", ["token = read_token()", "the password is rotated monthly", "API_KEY=${API_KEY2}", "commit " + "a1" * 20]
)
def test_talk_about_secrets_is_left_alone(memory, text):
    assert memory.add(NewEntry(text=text)).text == text
