"""The manual says what the code does: its reference, its commands and its links."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.core import TyperGroup

from gateway.cli.app import build_app
from gateway.cli.examples import every_command, examples_by_command, with_examples
from tests.reference.pages import FOLDER, PAGES

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = dict(every_command(with_examples(build_app())))


@pytest.mark.parametrize("name", PAGES)
def test_a_reference_page_is_what_the_code_gives(name):
    assert (FOLDER / name).read_text(encoding="utf-8") == PAGES[name](), "run `make docs`"


def test_every_command_has_an_example_that_it_accepts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("payload.json", "agent-skills.json", "job.json", "request.json", "ci.pem", "andon.tar.gz.age"):
        Path(name).touch()
    for path, examples in examples_by_command(COMMANDS[()]).items():
        command = COMMANDS[path]
        does_nothing_itself = not path or (isinstance(command, TyperGroup) and not command.invoke_without_command)
        assert bool(examples) != does_nothing_itself, path
        for example in examples:
            words = shlex.split(example.partition(" < ")[0].replace("$$", "1"))
            command.make_context(" ".join(path), words[1 + len(path) :])


def test_help_shows_the_examples():
    shown = subprocess.check_output([sys.executable, "-m", "gateway", "worker", "invite", "--help"], text=True)
    assert shown.rstrip().endswith("gateway worker invite laptop --owner")


@pytest.mark.slow
def test_bash_completes_commands_and_options():
    script = """
        eval "$(gateway --show-completion)"
        COMP_WORDS=(gateway "$@") COMP_CWORD=$#
        $(complete -p gateway | grep -o '_[a-z_]*completion') gateway
        echo "${COMPREPLY[@]}"
    """
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for typed, offered in ((["wor"], "worker"), (["worker", "inv"], "invite"), (["run", "--wor"], "--worktree")):
        assert subprocess.check_output(["bash", "-c", script, "bash", *typed], env=env, text=True).strip() == offered


def mentions(text):
    """Each `gateway ...` in a code block or between backticks."""
    blocks = re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    lines = [line for block in blocks for line in block.splitlines()]
    spans = re.findall(r"`(gateway [^`]+)`", re.sub(r"^```.*?^```", "", text, flags=re.DOTALL | re.MULTILINE))
    return [found[1] for line in [*lines, *spans] if (found := re.match(r"(?:[^#]*[ (/])??gateway ([^#)]+)", line))]


def test_the_manual_names_only_commands_and_options_that_exist():
    wrong, checked = [], 0
    for file in MANUAL:
        for mention in mentions(file.read_text(encoding="utf-8")):
            words = re.split(r" -- | \| | && ", re.sub(r'"[^"]*"|\'[^\']*\'', "TEXT", " ".join(mention.split())))[
                0
            ].split()
            path = ()
            while words and isinstance(COMMANDS[path], TyperGroup) and re.fullmatch(r"[a-z][a-z|\\-]*", words[0]):
                choices = [(*path, name) for name in re.split(r"\\?\|", words.pop(0))]
                if missing := [each for each in choices if each not in COMMANDS]:
                    wrong.append((file.name, mention, missing))
                    break
                path = choices[0]
            known = {name for each in COMMANDS[path].params for name in (*each.opts, *each.secondary_opts)}
            if unknown := set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", " ".join(words))) - known - {"--help"}:
                wrong.append((file.name, mention, unknown))
            checked += 1
    assert not wrong and checked > 300


def anchors(file):
    headings = re.findall(
        r"^#+ (.+)", re.sub(r"^```.*?^```", "", file.read_text(encoding="utf-8"), flags=re.S | re.M), re.M
    )
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_every_page_is_in_the_readme():
    broken = []
    for file in MANUAL:
        for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", file.read_text(encoding="utf-8")):
            name, _, anchor = link.partition("#")
            target = file.parent / name if name else file
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((file.name, link))
    readme = MANUAL[0].read_text(encoding="utf-8")
    assert broken == [file for file in MANUAL[1:] if f"({file.relative_to(ROOT)})" not in readme] == []
