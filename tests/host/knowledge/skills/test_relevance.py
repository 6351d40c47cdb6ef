import os

import pytest

from hil.bench.waiting import until
from host.knowledge.settings import SkillSettings
from host.knowledge.skills.library import SkillLibrary

SKILLS = {
    "pdf-processing": "Extracts text and tables from PDF files, fills forms and merges documents.",
    "db-migrations": "Write and review Alembic schema migrations. Use when a table, column or index changes.",
    "release-notes": "Drafts a changelog from the commits since the last tag. Use before publishing a version.",
    "flaky-tests": "Tracks down tests that fail intermittently: races, ordering and timeouts.",
    "invoice": "从发票中提取金额和税号，生成报销单。当用户需要处理发票或报销时使用。",
    "周报": "根据本周的提交记录整理周报，并发送给团队。",
}


@pytest.fixture
def library(tmp_path, write_skill):
    for name, description in SKILLS.items():
        write_skill(tmp_path / "skills", name, description)
    return SkillLibrary(tmp_path / "skills", SkillSettings())


def names(library, prompt, cwd=None):
    return [skill.name for skill in library.relevant(prompt, cwd and str(cwd))]


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("Merge these two PDFs", "pdf-processing"),
        ("Add a migration for the new email column", "db-migrations"),
        ("Draft the changelog for version 2.1", "release-notes"),
        ("test_login fails intermittently on CI", "flaky-tests"),
        ("把这几张发票整理成报销单", "invoice"),
        ("帮我写周报", "周报"),
        ("请合并这两个ＰＤＦ", "pdf-processing"),
        ("Follow release-notes here", "release-notes"),
        ("/invoice", "invoice"),
        ("Merge the PDFs below.\n" + " ".join(f"word{n}x" for n in range(9000)), "pdf-processing"),
    ],
    ids=lambda value: value[:30],
)
def test_a_prompt_gets_the_skill_that_it_calls_for(library, prompt, name):
    assert names(library, prompt) == [name]


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "Rename the variable and update the docs",
        "Use the tool when the user asks for a file",
        "Merge the branch into main",
        "Make the table header sticky",
        "Add a test for the parser",
        "当用户需要时，请使用工具处理这个文件",
        "修复登录页面的样式",
        '\0 "*( \ud800',
    ],
    ids=ascii,
)
def test_an_unrelated_prompt_gets_nothing(library, prompt):
    assert names(library, prompt) == []


def test_the_best_come_first_up_to_the_limit(library):
    prompt = "Draft release notes and a changelog from the commits, then attach the PDF and merge its forms"
    assert names(library, prompt) == ["release-notes", "pdf-processing"]
    assert names(SkillLibrary(library.folder, SkillSettings(per_job=1)), prompt) == ["release-notes"]


def test_a_skill_for_requests_only_must_be_named(library, write_skill):
    write_skill(library.folder, "deploy", "Ships to production.", extra="disable-model-invocation: true\n")
    assert names(library, "deploy and ship to production") == []
    assert names(library, "use the deploy skill") == names(library, "run $deploy") == ["deploy"]


def test_a_projects_skill_counts_only_there_and_hides_its_namesake(library, write_skill, tmp_path):
    project = tmp_path / "project"
    folder = write_skill(project / ".agents/skills", "pdf-processing", "Our own way with PDF.")
    (project / ".git").mkdir()
    (project / ".git/HEAD").write_text("ref: refs/heads/main")
    assert [skill.folder for skill in library.relevant("a PDF", str(project / "src"))] == [folder]
    assert [skill.origin for skill in library.relevant("a PDF", str(tmp_path))] == ["installed"]
    without = SkillLibrary(library.folder, SkillSettings(project=False))
    assert [skill.origin for skill in without.relevant("a PDF", str(project))] == ["installed"]


def test_changes_show_without_a_restart(library, write_skill):
    assert names(library, "resize and crop the photo") == []
    write_skill(library.folder, "pictures", "Resize and crop a photo.")
    until(lambda: names(library, "resize and crop the photo") == ["pictures"], "the new skill")
    write_skill(library.folder, "pictures", "Something else.")
    until(lambda: names(library, "resize and crop the photo") == [], "the edit")


@pytest.mark.slow
def test_nothing_on_disk_makes_it_fail(library, tmp_path):
    for name, content in {"binary": b"\xff\xfe", "deep": b"---\na: " + b"[" * 5000 + b"\n---\n", "pipe": None}.items():
        (library.folder / name).mkdir()
        file = library.folder / name / "SKILL.md"
        file.write_bytes(content) if content else os.mkfifo(file)
    (tmp_path / ".git").write_bytes(b"gitdir: \0")
    for cwd in (None, tmp_path, "/no/such", "a\0b", "/" + "x" * 5000):
        assert names(library, "Merge the PDFs", cwd) == ["pdf-processing"]
    assert len(library.problems()) == 3
    assert names(SkillLibrary(tmp_path / "missing", SkillSettings()), "Merge the PDFs") == []
