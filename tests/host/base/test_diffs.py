"""In an ask's diff, a line that begins with + or - is a changed line, and every change has one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.agents.clis.opencode.hook import TRANSLATOR as OPENCODE
from gateway.hook.acp import TRANSLATOR as ACP
from host.base import diffs
from host.desk.asks.display import detail_lines, where
from tests.repositories import git, repository

TEXTS = st.text("ab-+@ \n\r\x0c\u2028", max_size=30)


def changed(diff):
    return [line for line in diff.split("\n") if line.startswith(("+", "-"))]


@pytest.mark.slow
@given(TEXTS, TEXTS)
def test_texts_that_differ_in_any_way_have_a_changed_line(old, new):
    assert bool(changed(diffs.between(old, new))) == (old != new)


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("a\nb\n", "", ["-a", "-b"]),
        ("", "a\n", ["+a"]),
        ("a\n", "a\r\n", ["-a", "+a\r"]),
        ("a\nb", "a\u2028b", ["-a", "-b", "+a\u2028b"]),
        ("a\n", "a", ["-"]),
    ],
)
def test_changed_lines(old, new, lines):
    assert changed(diffs.between(old, new)) == lines


@pytest.fixture
def git_diff(tmp_path):
    """Of two files. One's changed lines look like a header, and are the last of their hunk."""
    folder = repository(tmp_path / "shop")
    middle = "".join(f"{number}\n" for number in range(9))
    (folder / "a.sql").write_text(f"-- old\n{middle}x\n")
    (folder / "gone.txt").write_text("bye")
    git(folder, "add", ".")
    (folder / "a.sql").write_text(f"++ new\n{middle}y\n")
    (folder / "gone.txt").unlink()
    return lambda *arguments: git(folder, "diff", *arguments)


@pytest.mark.parametrize("context", ["-U0", "-U3"])
def test_headers_are_no_changes_and_changes_are_no_headers(git_diff, context):
    diff = diffs.without_headers(git_diff(context))
    assert changed(diff) == ["--- old", "+++ new", "-x", "+y", "-bye"]
    assert [line for line in diff.split("\n") if line.startswith("@@ ") and line[3] != "-"] == [
        "@@ b/a.sql",
        "@@ a/gone.txt",
    ]
    assert "deleted file mode 100644" in diff


def test_a_patch_of_several_files_counts_no_header(git_diff):
    files = [{"type": "update", "filePath": "/p/a.sql"}, {"type": "delete", "filePath": "/p/gone.txt"}]
    payload = {"id": "1", "permission": "edit", "cwd": "/p", "metadata": {"files": files, "diff": git_diff()}}
    request = OPENCODE.translate("permission.asked", payload).request
    assert request.text == "edit a.sql, delete gone.txt (+2 -3 lines)"


def acp_edit(paths, **raw_input):
    content = [{"type": "diff", "path": f"/p/{path}", "oldText": "a", "newText": "b"} for path in paths]
    call = {"kind": "edit", "content": content, "rawInput": raw_input}
    return ACP.translate("", {"cwd": "/p", "toolCall": call}).request


def test_a_jobs_edit_of_several_files_says_which_lines_are_whose():
    assert acp_edit(["one", "two"]).detail == "@@ one\n@@\n-a\n+b\n@@ two\n@@\n-a\n+b"


@pytest.mark.parametrize("argument", ["replace_all", "replaceAll", "allow_multiple"])
def test_a_jobs_edit_of_every_match_says_so(argument):
    assert acp_edit(["one"], **{argument: True}).text == "edit one (+1 -1 lines, at every match)"
    assert acp_edit(["one"], **{argument: False}).text == "edit one (+1 -1 lines)"


def test_only_a_diff_has_added_and_removed_lines_and_tabs_stay_tabs():
    detail = "@@\n-\tgo\u202e\n+\tstop\n"
    texts = ["@@", "-\tgo<U+202E>", "+\tstop"]
    kinds = ["marker", "removed", "added"]
    assert detail_lines({"detail": detail, "detail_kind": "diff"}) == list(zip(kinds, texts, strict=True))
    assert detail_lines({"detail": detail, "detail_kind": "content"}) == [("plain", text) for text in texts]


def test_a_place_is_one_line_whatever_its_folders_are_called(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    ask = {"slot": 0, "project": "api", "branch": "v2", "folder": "/home/me/a\npi", "began_in": "/home/meg/shop"}
    assert where(ask) == "slot 0, api on v2, in ~/a<LF>pi (the session began in /home/meg/shop)"
    assert where(dict.fromkeys(ask)) == ""
