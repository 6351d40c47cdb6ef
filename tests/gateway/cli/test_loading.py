"""A command loads only what it uses. benchmarks/commands.py measures what that saves."""

import subprocess
import sys

import pytest
import typer

from gateway.cli.app import build_app

HEAVY = {"pydantic", "httpx", "asyncio", "sqlite3", "tomlkit", "memory", "gateway.agents", "gateway.cli.memory.entries"}


def commands_of(app):
    return typer.main.get_command(app).commands


def test_each_command_is_found_without_the_others():
    every = commands_of(build_app())
    for name, command in every.items():
        found = commands_of(build_app(name))
        assert found[name].help == command.help
        assert len(found) < len(every) / 2, name


@pytest.mark.heavy
@pytest.mark.parametrize("command", ["status", "asks", "allow", "deny", "session"])
def test_a_daily_command_loads_no_heavy_library(gateway, command):
    ask = gateway.client.ask("script", "one", "Bash", "make")
    gateway.client.report("script", "two", "done", title="Build", message="Shall I go on?")
    arguments = [command, *{"allow": [], "deny": [ask["id"]], "session": ["1"]}.get(command, [])]
    run = [sys.executable, "-X", "importtime", "-m", "gateway", *arguments]
    ended = subprocess.run(run, env=gateway.environment, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "gateway.client" in loaded
    assert not loaded & HEAVY


def test_no_later_module_adds_to_a_group():
    """A command's own module is the last that is loaded for it. This process has them all already."""
    script = """
import typer.main
from importlib import import_module
from gateway.cli.app import SEVERAL

def tree(command):
    return {name: tree(each) for name, each in getattr(command, "commands", {}).items()}

def offered(module):
    return tree(typer.main.get_group(import_module(f"gateway.cli.{module}").commands))

at_first = {module: offered(module) for module in SEVERAL}
print(*(module for module in SEVERAL if offered(module) != at_first[module]))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"
