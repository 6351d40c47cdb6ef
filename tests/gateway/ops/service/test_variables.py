import pytest

from gateway.home import Home
from gateway.ops.service import variables
from host.base.errors import Invalid


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def test_a_file_is_read_as_people_write_it(home):
    lines = ["\ufeff# keys", "", "A=p#ss$word\\n ", "export B = 'two words'  # note", 'C="密 \\"码\\""', "D=", "E=a=b"]
    variables.path(home).write_bytes("\r\n".join(lines).encode())
    assert variables.read(home) == {"A": "p#ss$word\\n", "B": "two words", "C": '密 "码"', "D": "", "E": "a=b"}


def test_saving_is_private_exact_and_keeps_the_owners_lines(home):
    variables.path(home).write_text("# mine\nKEPT=1\nexport KEY=old")
    variables.save(home, {"KEY": """ '"#$x\\ 密"""})
    assert variables.read(home) == {"KEPT": "1", "KEY": """ '"#$x\\ 密"""}
    text = variables.path(home).read_text()
    assert (text.startswith("# mine\n"), "old" in text) == (True, False)
    assert variables.path(home).stat().st_mode & 0o777 == 0o600
    for unfit in ({"KEY": "two\nlines"}, {"A B": "x"}):
        with pytest.raises(Invalid, match="one line"):
            variables.save(home, unfit)
    assert variables.path(home).read_text() == text


def test_a_link_to_a_file_that_is_yet_to_be_made_is_written_through(home, tmp_path):
    target = tmp_path / "dotfiles.env"
    variables.path(home).symlink_to(target)
    assert variables.read(home) == {}
    variables.save(home, {"KEY": "new"})
    assert variables.path(home).is_symlink()
    assert target.read_text().endswith("\nKEY=new\n")


@pytest.mark.parametrize("line", ["hunter2", "KEY='hunter2", "KEY='hunter2' more", "KEY=hunter2\0"])
def test_a_wrong_line_is_named_and_not_repeated(home, line):
    variables.path(home).write_text(f"A=1\n{line}\n")
    with pytest.raises(Invalid, match="line 2") as refusal:
        variables.read(home)
    assert "hunter2" not in str(refusal.value)
