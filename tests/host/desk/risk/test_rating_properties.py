"""Any request gets a rating, and no way of combining or wrapping commands lowers it. Nothing here is ever run."""

import shlex
from functools import reduce

import pytest
from hypothesis import strategies as st

from host.base.escaping import visible
from tests.properties import TEXT, for_all

pytestmark = pytest.mark.heavy

HARMLESS = ["ls", "git diff", "cat src/a.py", "echo hi > a.txt", "sed -i s/a/b/ a.py", "npm test", "git push", "pwd"]
DESTRUCTIVE = ["rm -rf src", "sudo ls", "git reset --hard", "cat ~/.ssh/id_rsa", "gateway allow k3", "git clean -fdx"]
JOINTS = [" && ", " || ", "; ", " | ", "\n", " & ", " |& "]
SHELLS = [
    *("( {} )", "{{ {}; }}", "echo $( {} )", 'echo "$( {} )"', "cat <( {} )", "X=$( {} )", "{} # note", "! {}"),
    *("if true; then {}; fi", "for f in a b; do {}; done", "while true; do {}; done", "case a in a) {};; esac"),
    *("ls && {}", "{} | head", "time {}", "{} 2>&1", "f() {{ {}; }}; f", "echo ${{X:-$( {} )}}", "[[ $( {} ) ]]"),
]
LAUNCHERS = ["bash -c", "sh -lc", "eval", "env X=1 bash -c", "timeout 5 sh -c", "xargs sh -c", "nohup bash -c"]
PIECES = [
    *" \t\n;&|<>(){}[]$`'\"\\*?~#=!,-/.\0",
    *("$(", "${", "$((", "<<", "<<<", "$'", "\\x", "\\u", "..", "EOF", "~/", "$HOME", "out/", "state/", "loop/"),
    *("rm ", "cd ", "git ", "sed ", "find ", "env ", "xargs ", "bash ", "-c ", "-i ", "-exec ", "-C ", "cp ", "tee "),
]
SOUP = st.lists(st.sampled_from(PIECES) | st.sampled_from(HARMLESS) | TEXT, max_size=14).map("".join)
FOLDERS = st.none() | st.sampled_from(["/", "/nowhere", "relative"]) | SOUP
WRAPPINGS = st.lists(st.sampled_from(SHELLS + LAUNCHERS), max_size=3)


def wrap(command, wrapping):
    if wrapping in LAUNCHERS:
        return f"{wrapping} {shlex.quote(command)}"
    return wrapping.format(f"{command}\n:" if "#" in command else command)


@pytest.mark.slow
@for_all(
    300,
    text=SOUP,
    tool=st.sampled_from(["Bash", "Read", "Edit", "Grep", "apply_patch"]) | TEXT,
    action=st.sampled_from([None, "shell", "read", "edit", "other"]),
    paths=st.lists(SOUP, max_size=2),
    place=st.fixed_dictionaries({}, optional={"cwd": FOLDERS, "project_root": FOLDERS}),
)
def test_any_request_gets_a_level_and_a_reason_fit_to_show(rated, text, tool, action, paths, place):
    level, reason = rated(text, tool=tool, action=action, paths=paths, **place)
    assert level in ("L1", "L2", "L3", "L4")
    assert 0 < len(reason) <= 80 and visible(reason) == reason


@for_all(
    parts=st.lists(st.tuples(st.sampled_from(JOINTS), st.sampled_from(HARMLESS + DESTRUCTIVE)), min_size=2, max_size=5)
)
def test_a_chain_takes_the_level_of_its_worst_part(rated, parts):
    chain = "pwd" + "".join(joint + command for joint, command in parts)
    assert rated(chain).level == max(rated(command).level for _, command in parts)


@pytest.mark.slow
@for_all(300, command=st.sampled_from(HARMLESS + DESTRUCTIVE), wrappings=WRAPPINGS)
def test_no_wrapping_lowers_a_level(rated, command, wrappings):
    assert rated(reduce(wrap, wrappings, command)).level >= rated(command).level


@pytest.mark.slow
@for_all(200, command=st.sampled_from(DESTRUCTIVE), rest=SOUP)
def test_nothing_on_later_lines_hides_a_destructive_command(rated, command, rest):
    assert rated(f"{command}\n{rest}").level == "L4"


@for_all(
    folder=st.sampled_from(["state", "~/.local/share/andon", "$HOME/.local/share/andon", "../.local/share/andon"]),
    detours=st.lists(st.sampled_from(["/.", "/", "/commons/.."]), max_size=3),
    wrappings=WRAPPINGS,
)
def test_no_path_and_no_pattern_lowers_a_touch_of_the_gateways_home(rated, folder, detours, wrappings):
    command = reduce(wrap, wrappings, f"cat {folder}{''.join(detours)}/token")
    assert rated(command, patterns={"L1": ["*"]}).level == "L4"
