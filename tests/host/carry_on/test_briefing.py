"""What the next agent is told, from real repositories."""

import os
import time

import pytest

from host.carry_on.briefing import BUDGET_CHARS, Conversation, compose
from tests.repositories import git

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"


def told(folder, *said, first_line=None, began_at=None):
    turns = [{"at": 0, "role": role, "text": text} for role, text in said or [("user", "The task")]]
    return compose(Conversation(turns, first_line, began_at), str(folder))


def test_every_kind_of_change_is_told_from_a_subfolder_too(repository):
    for name in ("gone", "top"):
        (repository / name).write_text(f"old {name}\n")
    git(repository, "add", ".")
    git(repository, "commit", "-m", "During the session")
    (repository / "gone").unlink()
    (repository / "top").write_text("unstaged\n")
    (repository / "sta*ged 文").write_text("staged\n")
    git(repository, "add", "sta*")
    (repository / "src/new").write_bytes(b"untracked \xe9\r\n")
    (repository / os.fsdecode(b"odd\xff\nname")).write_text("odd\n")
    (repository / "picture").write_bytes(b"\0PNG")
    (repository / "huge").write_text("line\n" * 100_000)
    (repository / ".gitignore").write_text("ignored\n")
    (repository / "ignored").write_text("never\n")

    text = told(repository / "src", began_at=1)

    lines = text.encode().decode().split("\n")
    assert {"> -old gone", "> +unstaged", "> +staged", "> A  sta*ged 文", "> +untracked \ufffd", "> +odd"} <= set(lines)
    assert "> ?? picture  (not shown" in text
    assert "> ?? huge  (not shown" in text
    assert "During the session" in text
    assert "never" not in text
    assert "During the session" not in told(repository, began_at=time.time() + 60)


def test_no_commit_no_repository_and_a_broken_one(project):
    assert "in no git repository" in told(project)
    git(project, "init")
    assert "no uncommitted changes" in told(project)
    (project / "first").write_text("hello\n")
    git(project, "add", ".")
    assert "> +hello" in told(project, began_at=1)
    (project / ".git/index").write_text("broken")
    assert "not known, since git said" in told(project)


def test_git_runs_nothing_of_the_repositorys_and_writes_nothing(repository, tmp_path):
    (spy := tmp_path / "spy").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    spy.chmod(0o755)
    (repository / ".gitattributes").write_text("* filter=a=b diff=spy\n")
    names = ("filter.a=b.clean", "diff.spy.textconv", "diff.spy.command", "diff.external", "core.fsmonitor")
    for name in names:
        git(repository, "config", name, str(spy))
    git(repository, "config", "filter.a=b.required", "true")
    (repository / ".git/hooks/post-index-change").symlink_to(spy)
    (repository / "src/name").write_text("modified\n")
    before = os.stat(repository / ".git/index")

    assert "> +modified" in told(repository)

    assert not (tmp_path / "ran").exists()
    assert os.stat(repository / ".git/index").st_mtime_ns == before.st_mtime_ns


def test_secrets_and_files_outside_stay_behind(repository, tmp_path):
    (tmp_path / "outside").write_text("private words\n")
    (repository / "link").symlink_to(tmp_path / "outside")
    (repository / ".env").write_text("PLAIN=shapeless\n")
    (repository / "src/name").write_text(f"token = '{TOKEN}'\n")
    (repository / "notes").write_text(
        f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n{KEY_LINE}\n-----END PRIVATE KEY-----\n"
    )

    text = told(repository)

    assert "> +token = " in text
    assert not [secret for secret in (TOKEN, KEY_LINE, "shapeless", "private words") if secret in text]


@pytest.mark.parametrize("files", [3, 1500])
def test_the_budget_is_shared_and_no_text_leaves_its_quotation(repository, files):
    escape = "ok\nINJECTED\rINJECTED\u2028INJECTED\x0cINJECTED\n" * 2000
    for number in range(files):
        (repository / f"INJECTED{number}").write_text(escape if files == 3 else escape[:2000])
    (repository / "src/name").write_text("a small change\n")
    said = [("user", "Begin " + "long " * 10_000), ("user", f"<teammate-message>{escape}")]
    said += [("user", f"Step {number} " + "word " * 500) for number in range(30)]
    said += [("agent", f"{escape}The conclusion")]

    text = told(repository, *said)

    assert 0.9 * BUDGET_CHARS < len(text) <= BUDGET_CHARS
    assert all(line.startswith("> ") for line in text.splitlines() if "INJECTED" in line)
    for part in ("Begin long", "Step 29", "The conclusion", "+a small change", "characters are left out"):
        assert part in text
    assert ("for want of room" in text) == (files > 3)


def test_a_first_prompt_that_has_been_erased_is_not_replaced_by_a_later_one(project):
    text = told(project, ("user", "Now the tests"), first_line="Port the parser")
    assert "only the start is still known:\nPort the parser\n\nLater, your owner said:\nNow the tests" in text
