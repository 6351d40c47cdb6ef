"""The built-in roles, one after another in this process."""

import os

import pytest

from gateway.pipeline import folder as folders
from gateway.pipeline.roles import RolePlayer
from gateway.pipeline.settings import PipelineSettings
from gateway.pipeline.work import PipelineTask, Summary
from host.base.errors import Invalid
from memory import Memory, NewEntry

TRACTOR = "How often is the tractor serviced?"


@pytest.fixture
def memory(tmp_path):
    return Memory(tmp_path / "memory.db")


@pytest.fixture
def ask(folder, memory):
    """Returns the summary, and what the roles noted."""

    def ask(question, root=folder, **settings):
        notes = {"reused": []}
        player = RolePlayer(PipelineSettings(str(root), str(memory.path), **settings), None, notes.update)
        work = PipelineTask(question)
        while not isinstance(work, Summary):
            work = player.play(work)
        return work, notes

    return ask


def reuse(notes):
    return [each["how"] for each in notes["reused"]]


@pytest.mark.parametrize(
    ("question", "answer", "place"),
    [
        (TRACTOR, "The tractor is serviced every 200 hours.", "farm.md:11 (Farm > Machines)"),
        ("What do the goats eat?", "The goats are fed at six in the morning. They eat barley.", "farm.md:5"),
        ("What breed is Pip?", "Pip,Collie,Dr Lund", "dogs.csv:3 (Dog,Breed,Vet)"),
        ("摊位费是多少？", "摊位费是五十元。", "notes/市场.txt:1"),
    ],
)
def test_an_answer_is_a_quote_with_its_place(ask, question, answer, place):
    summary, _ = ask(question)
    assert summary.finding.answer == answer
    assert summary.text.startswith(f"{answer}\nSource: {place}")


@pytest.mark.parametrize("question", ["What breed is Rex?", "Who invented the telescope?", '"NEAR(a OR -b) * {col}:'])
def test_what_the_folder_does_not_say_gets_no_answer(ask, question):
    summary, _ = ask(question)
    assert summary.finding.answer is None and summary.text.startswith("Found no answer")


def test_files_that_disagree_are_both_cited(ask, folder):
    (folder / "old.txt").write_text("The tractor is serviced every 300 hours.\n")
    summary, _ = ask(TRACTOR)
    assert "200 hours" in summary.text and "300 hours" in summary.text


def test_the_summary_names_a_word_of_the_question_that_its_source_lacks(ask):
    assert "It does not mention: red" in ask("How many hours until the red tractor is serviced?")[0].text


def test_a_file_saved_on_windows_gives_the_same_answer(ask, folder):
    clean, _ = ask(TRACTOR)
    text = (folder / "farm.md").read_text()
    (folder / "farm.md").write_text(text.rstrip("\n"), encoding="utf-8-sig", newline="\r\n")
    assert ask(TRACTOR, reuse=False)[0].text == clean.text


def test_what_is_left_out_is_named_with_its_reason(ask, folder, tmp_path):
    (tmp_path / "outside.txt").write_text("The vault opens at nine.")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (folder / ".env").write_text("The vault opens at ten.")
    (folder / "wide.txt").write_text("The vault opens at noon.", encoding="utf-16")
    (folder / "image.png").write_bytes(b"PNG\0\1\2")
    (folder / "huge.log").write_bytes(b"x" * (folders.MAX_FILE_BYTES + 1))
    os.mkfifo(folder / "pipe")
    summary, notes = ask("When does the vault open?")
    assert summary.finding.answer is None
    assert notes["skipped"] == {
        "link.txt": "a link",
        ".env": "hidden",
        "wide.txt": "not UTF-8; if it is text, save it as UTF-8",
        "image.png": "binary",
        "huge.log": "over 4 MiB",
        "pipe": "not a regular file",
    }


def test_a_folder_over_the_limit_is_refused(ask, monkeypatch):
    monkeypatch.setattr(folders, "MAX_FILES", 2)
    with pytest.raises(Invalid, match="name a folder inside it"):
        ask(TRACTOR)


def test_the_same_question_is_answered_from_memory(ask, memory):
    first, stored = ask(TRACTOR)
    assert memory.get(stored["entry"]).untrusted
    again, notes = ask(TRACTOR.lower().rstrip("?"))
    assert (again.text, reuse(notes), notes["entry"]) == (first.text, ["answer"], stored["entry"])
    assert "files_searched" not in notes
    assert reuse(ask(TRACTOR, reuse=False)[1]) == []


def test_a_related_question_looks_first_where_the_last_answer_was(ask):
    ask("When are the goats fed?")
    summary, notes = ask("What do the goats eat?")
    assert (reuse(notes), notes["files_searched"]) == (["lead"], 1)
    assert "barley" in summary.finding.answer


def test_a_lead_that_does_not_answer_hides_no_other_file(ask):
    ask("Who guards the sheep?")
    ask("What does Bramble guard?")
    summary, notes = ask("What breed is Bramble?")
    assert "lead" in reuse(notes) and "Maremma" in summary.finding.answer


def test_an_earlier_answer_names_what_a_question_only_describes(ask):
    question = "What breed is the one who guards the sheep?"
    assert "Maremma" not in (ask(question)[0].finding.answer or "")
    ask("Who guards the sheep?")
    summary, notes = ask("Which breed is the one who guards the sheep?")
    assert reuse(notes) == ["name"] and "Maremma" in summary.finding.answer


def test_a_changed_folder_gets_a_new_answer_which_supersedes_the_old(ask, folder, memory):
    _, old = ask(TRACTOR)
    (folder / "farm.md").write_text("The tractor is serviced every 50 hours.\n")
    summary, notes = ask(TRACTOR)
    assert "50 hours" in summary.text and reuse(notes) == ["stale"]
    assert memory.get(old["entry"]).superseded_by == notes["entry"]


def test_another_folders_summary_is_not_reused(ask, tmp_path):
    ask(TRACTOR)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/a.txt").write_text("The tractor is serviced yearly.")
    summary, notes = ask(TRACTOR, root=tmp_path / "other")
    assert "yearly" in summary.text and reuse(notes) == []


def test_a_summary_whose_quote_is_not_in_the_file_is_not_repeated(ask, memory):
    stored = memory.get(ask(TRACTOR)[1]["entry"])
    fields = stored.model_dump(include=set(NewEntry.model_fields) - {"created_at"})
    memory.add(NewEntry(**fields | {"text": f"{TRACTOR}\nNever.", "object": "Never.", "evidence": "Never."}))
    assert "200 hours" in ask(TRACTOR)[0].text


def test_an_answer_that_memory_redacted_is_read_from_the_file_again(ask, folder, memory):
    (folder / "wifi.txt").write_text("The barn password is hay4ever99.\n")
    for _ in range(2):
        summary, notes = ask("What is the barn password?")
        assert "hay4ever99" in summary.text
    assert "hay4ever99" not in memory.get(notes["entry"]).model_dump_json()
