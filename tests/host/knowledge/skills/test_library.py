import json

import pytest

from gateway.client import NotFound
from host.base.errors import Invalid
from host.knowledge.settings import SkillSettings
from host.knowledge.skills import installing
from host.knowledge.skills.library import SkillLibrary
from host.knowledge.skills.skill import parse

CLEAN = "---\nname: pdf\ndescription: 填写 PDF forms.\nmetadata:\n  version: 1.10\n---\n\nOpen it.\nFill it.\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("---\n", "--- \n").rstrip(),
    ],
)
def test_a_skill_reads_the_same_however_it_was_saved(text, tmp_path):
    skill = parse(text, tmp_path / "pdf")
    assert skill == parse(CLEAN, tmp_path / "pdf")
    assert (skill.description, skill.metadata, skill.warnings) == ("填写 PDF forms.", {"version": "1.10"}, ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# PDF", "no front matter"),
        (CLEAN.replace("pdf", "PDF Forms"), "name: give up to 64 lowercase"),
        (CLEAN.replace("description", "about"), "description: it is missing"),
        (CLEAN.replace("  version", "\tversion"), "line 5 is not valid YAML"),
    ],
)
def test_a_broken_skill_is_told_of_and_hides_no_other(text, cause, write_skill, tmp_path):
    write_skill(tmp_path, "sound")
    (write_skill(tmp_path, "pdf") / "SKILL.md").write_text(text)
    library = SkillLibrary(tmp_path, SkillSettings())
    assert [skill.name for skill in library.all()] == ["sound"] and cause in library.problems()[0]
    with pytest.raises(Invalid, match=cause):
        library.get("pdf")


def test_a_link_that_leads_outside_is_not_installed(write_skill, tmp_path):
    library, source = SkillLibrary(tmp_path / "skills", SkillSettings()), write_skill(tmp_path, "pdf")
    (tmp_path / "secret").touch()
    (source / "notes").symlink_to(tmp_path / "secret")
    with pytest.raises(Invalid, match="put a copy there"):
        installing.install(library, source)
    assert library.all() == []


def test_a_skill_is_added_shown_replaced_and_removed(gateway, write_skill, tmp_path):
    source = write_skill(tmp_path, "pdf")
    (source / "forms.md").write_text("On forms\n")
    (source / ".env").write_text("KEY=1")
    assert gateway.run("skill", "add", str(source)).returncode == 0
    write_skill(tmp_path, "pdf", body="Do it better.")
    assert "add --replace" in gateway.run("skill", "add", str(source)).stderr
    assert gateway.client.get_skill("pdf")["instructions"] == "Do it well."
    gateway.run("skill", "add", str(source / "SKILL.md"), "--replace")
    assert gateway.run("skill", "show", "pdf").stdout.endswith("Files: SKILL.md, forms.md\n\nDo it better.\n")
    assert gateway.client.skill_file("pdf", "forms.md") == "On forms\n"
    for path in (".env", "../../token", str(gateway.home.owner_token)):
        with pytest.raises(NotFound):
            gateway.client.skill_file("pdf", path)

    write_skill(tmp_path / "project/.agents/skills", "pdf")
    listed = json.loads(gateway.run("skill", "list", "--json", cwd=tmp_path / "project").stdout)
    assert [(skill["name"], skill["origin"]) for skill in listed["items"]] == [("pdf", "project")]
    assert gateway.run("skill", "remove", "pdf").returncode == 0 and gateway.client.skills() == []
