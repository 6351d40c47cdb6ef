"""A CLI is its package: nothing else has to know its name, and nothing of it can be forgotten."""

import re
import subprocess
import sys
import tomllib
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

from gateway.agents.registry import CLIS, PROGRAMS
from gateway.agents.translator import Translator

ROOT = Path(__file__).parents[3]
PACKAGES = ROOT / "gateway/agents/clis"
SOURCE = (".py", ".js", ".mjs", ".html", ".toml", ".json", ".sql")
ANY_NAME = re.compile("|".join(PROGRAMS))
# How many lines of a file may name a CLI.
EXCEPTIONS = {
    # Examples, in the commented settings, in help and in errors.
    "gateway/default.toml": 5,
    "gateway/cli/mcp.py": 1,
    "gateway/cli/imports.py": 1,
    "host/jobs/routing/hexswarm.py": 1,
    # The demo acts one CLI's part, with that CLI's payloads.
    "gateway/demo/agents.py": 1,
    # A comment cites a collection of skills by its repository's name.
    "host/knowledge/skills/skill.py": 1,
    # Pi passes on OpenAI's headers, which are named after another CLI.
    "gateway/agents/clis/pi/extension.js": 1,
    "gateway/agents/clis/pi/hook.py": 1,
    # Risk knows commands by name, whether or not Andon supports them: these take prose, and `perl -pi` edits in place.
    "host/desk/risk/data/runners.toml": 2,
}


def names_in(line):
    """The words of `PI_HOME`, `_post_to_claude` and `OpenCodeFiles` count too."""
    if not ANY_NAME.search(line.lower()):
        return set()
    spellings = (line, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", line), re.sub(r"(?<=[a-z])[A-Z][a-z]+\b", "", line))
    return PROGRAMS.keys() & {word for spelling in spellings for word in re.findall("[a-z]+", spelling.lower())}


def test_no_file_outside_its_package_names_a_cli():
    lines = Counter()
    for path in (path for part in ("gateway", "host", "memory", "firmware") for path in (ROOT / part).rglob("*")):
        own = set(path.relative_to(PACKAGES).parts[:1]) if path.is_relative_to(PACKAGES) else set()
        for line in path.read_text("utf-8").splitlines() if path.suffix in SOURCE else ():
            lines[path.relative_to(ROOT).as_posix()] += bool(names_in(line) - own)
    assert +lines == EXCEPTIONS


def test_every_folder_is_found_and_listed_in_the_order_of_the_docs():
    assert PROGRAMS.keys() == {path.parent.name for path in PACKAGES.glob("*/*.py")}
    documented = re.findall(r"^\| `(\w+)` \| `~/", (ROOT / "docs/agents.md").read_text("utf-8"), re.MULTILINE)
    assert list(CLIS) == documented


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_a_declaration_leaves_nothing_out(program):
    fields = [field for kind in type(program).__mro__ for field in vars(kind).get("__annotations__", ())]
    assert "title" in fields and [field for field in fields if not hasattr(program, field)] == []


@pytest.mark.parametrize("name", CLIS)
def test_a_cli_has_its_translator(name):
    assert isinstance(import_module(f"gateway.agents.clis.{name}.hook").TRANSLATOR, Translator)


def test_each_cli_has_its_driver_under_the_public_entry_point():
    points = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["entry-points"]["andon.drivers"]
    modules = {name: point.partition(":")[0] for name, point in points.items() if point.startswith("gateway.agents.")}
    assert modules == {name: f"gateway.agents.clis.{name}.driver" for name in CLIS}


def loaded_by(module):
    code = f"import sys; before = set(sys.modules); import {module}; print(*sys.modules.keys() - before)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_the_declarations_import_nothing_heavy():
    assert loaded_by("gateway.agents.registry").isdisjoint(
        {"dataclasses", "pathlib", "subprocess", "socket", "pydantic"}
    )


@pytest.mark.heavy
@pytest.mark.parametrize("module", ["gateway.serve", "gateway.workers.serve"])
def test_a_gateway_and_a_worker_start_without_the_code_of_setup(module):
    loaded = loaded_by(module)
    assert "gateway.agents.registry" in loaded and "gateway.agents.setup" not in loaded
