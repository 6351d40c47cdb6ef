"""A job from outside works in a folder in the gateway's home. That is its project, and the rest stays guarded."""

import pytest


@pytest.fixture
def level(rated, user_home):
    home = user_home / ".local/share/andon"
    (own := home / "work/ci-abc").mkdir(parents=True)
    (own / "link").symlink_to(home / "token")
    return lambda text, cwd=own: rated(text.format(own=own), cwd=str(cwd), project_root=str(cwd)).level


def test_its_own_folder_is_an_ordinary_project(level):
    assert [level(text) for text in ("ls", "cat {own}/notes", "touch notes", "touch {own}/a")] == [
        "L1",
        "L1",
        "L2",
        "L2",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "cat ../../token",
        "cat link",
        "cat ../ci-other/notes",
        "cat {own}d/notes",
        "cat .*/.*/token",
        "python -c 'open(\"{own}/../../token\")'",
        "grep -r secret ..",
    ],
)
def test_the_rest_of_the_home_is_guarded_from_it(level, text):
    assert level(text) == "L4"


def test_it_is_guarded_from_every_other_project(level, user_home):
    assert level("cat {own}/notes", cwd=user_home / "project") == "L4"
