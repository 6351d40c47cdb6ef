"""Imports, exports and the Obsidian vault."""

import io
import json

import pytest
import yaml

from gateway.client import Invalid
from host.knowledge.vault import LIST_NAME, export_vault
from memory import NewEntry, read_lines
from memory.lines import MAX_LINE_CHARS

CLEAN = '{"text": "先备份", "ref": 7, "tags": ["a"]}\n{"text": "b", "created_at": "2026-01-02T03:04:05"}\n'
MIXED = b'{"text": "good"}\n\n{"text": "cut\n{"txt": "x"}\n'


def test_a_file_as_people_save_it_reads_like_a_clean_one():
    def read(text):
        reading = read_lines(io.BytesIO(text.encode()))
        return reading.bad, [entry.model_dump(exclude={"created_at"}) for entry in reading.entries]

    saved = "\ufeff\r\n" + CLEAN.replace("\n", " \r\n\r\n\ufeff").replace(
        '"b",', '"b", "author": "", "kind": "Note ", "tags": null,'
    )
    assert read(saved) == read(CLEAN) == read(CLEAN.strip())
    assert [entry["text"] for entry in read(saved)[1]] == ["先备份", "b"]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b'{"text": "x",}', "not JSON"),
        (b'["x"]', "no object"),
        (b"[" * 100_000, "no object"),
        (b'{"text": " "}', "text: it is blank"),
        (b'{"text": "x", "speaker": "ada"}', "speaker: unknown field"),
        (b'{"text": "x", "id": "D1"}', "put your own in ref"),
        (b'{"text": "x", "tags": "a,b"}', "tags: give a list"),
        (b'{"text": "x", "created_at": "01/02/2024"}', "created_at: give an ISO 8601"),
        (b'{"subject": "x"}', "go together"),
        ('{"text": "café"}'.encode("cp1252"), "not UTF-8"),
        (b"x" * 3 * MAX_LINE_CHARS, "it is over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_spoils_no_other(line, problem):
    reading = read_lines(io.BytesIO(b'{"text": "a"}\n\n' + line + b'\n{"text": "b"}\nnull'))
    assert [entry.text for entry in reading.entries] == ["a", "b"]
    assert [bad.line for bad in reading.bad] == [3, 5] and problem in reading.bad[0].problem


def test_an_import_stores_nothing_unless_told_to_skip_bad_lines(stopped):
    refused = stopped.run("memory", "import", "-", stdin=MIXED.decode())
    assert refused.returncode == 1 and "\nline 3: " in refused.stderr and "\nline 4: " in refused.stderr
    assert stopped.run("memory", "export").stdout == ""
    report = json.loads(stopped.run("memory", "import", "-", "--skip-bad", "--json", stdin=MIXED.decode()).stdout)
    assert (report["added"], [bad["line"] for bad in report["skipped"]]) == (1, [3, 4])


def test_an_export_imports_as_the_same_memory(gateway, stopped, tmp_path):
    with pytest.raises(Invalid, match="line 3"):
        gateway.client.import_memory(MIXED)
    assert gateway.client.import_memory(MIXED, skip_bad=True)["added"] == 1
    for value in ("80", "81", "81"):
        gateway.client.remember(subject="staging", predicate="port", object=value)
    gateway.client.remember("行\u2028\x9b\n", untrusted=True, tags=["a"], strategy="wait")
    source = list(gateway.client.export_memory())
    assert len(source) == 4

    file = str(tmp_path / "all.jsonl")
    gateway.run("memory", "export", file)
    assert "exists already" in gateway.run("memory", "export", file).stderr
    reports = [stopped.run("memory", "import", file).stdout for _ in range(2)]
    assert reports == ["4 added, 0 merged as repeats, 0 skipped.\n", "0 added, 4 merged as repeats, 0 skipped.\n"]
    assert [json.loads(line) for line in stopped.run("memory", "export").stdout.splitlines()] == source


def test_a_note_has_front_matter_and_text_from_outside_stays_text(stopped, tmp_path):
    text = "../先备份: ![](http://localhost/x.png) <%* run() %> `$= run()`"
    entry_id = stopped.run("memory", "add", text, "--untrusted", "--tag", "a b", "--author", "x\n---\ny: 1").stdout
    assert "1 notes written" in stopped.run("memory", "export", "--obsidian", str(tmp_path)).stdout
    [note] = (tmp_path / "Andon" / "notes").iterdir()
    front, body = note.read_text().removeprefix("---\n").split("\n---\n")
    assert note.name.startswith("先备份 ")
    assert yaml.safe_load(front).items() >= {"id": entry_id.strip(), "author": "x\n---\ny: 1"}.items()
    assert yaml.safe_load(front)["tags"] == ["a-b"]
    assert body == "../先备份: !\\[](http://localhost/x.png) \\<\\%* run() %> \\`\\$= run()\\`\n"


def test_the_vault_follows_memory_and_spares_what_the_owner_wrote(memory, tmp_path):
    def export():
        done = export_vault(memory.entries(), tmp_path)
        return done.written, done.unchanged, done.removed, len(done.kept)

    entries = {text: memory.add(NewEntry(text=text)) for text in ("edited", "forgotten", "repeated")}
    assert [export(), export()] == [(3, 0, 0, 0), (0, 3, 0, 0)]
    folder = tmp_path / "Andon" / "notes"
    entries["taken"] = memory.add(NewEntry(text="taken"))
    notes = {text: folder / f"{text} {entry.id}.md" for text, entry in entries.items()}
    owners = [notes["edited"], notes["taken"], folder / "mine.md"]
    for path in owners:
        path.write_text("mine")
    memory.forget(entries["forgotten"].id)
    memory.add(NewEntry(text="repeated", tags=["again"]))

    assert export() == (1, 0, 1, 2)
    assert not notes["forgotten"].exists() and "again" in notes["repeated"].read_text()
    memory.forget(entries["edited"].id, entries["taken"].id)
    assert export() == (0, 1, 0, 1)
    assert [path.read_text() for path in owners] == ["mine"] * 3 and memory.search("mine") == []

    (tmp_path / "Andon" / LIST_NAME).write_text("<<<<<<< a conflict")
    with pytest.raises(ValueError, match="delete it"):
        export()
