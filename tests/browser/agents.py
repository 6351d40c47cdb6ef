"""Agents for a gateway.toml, whose work a test sets."""

import json
import sys
from pathlib import Path

import tomlkit

SCRIPTED_CLI = Path(__file__).parents[1] / "host" / "jobs" / "scripted_cli.py"


def agents(folder, **tables):
    return tomlkit.dumps({"agents": {name: {"cwd": str(folder)} | table for name, table in tables.items()}})


def command(*argv):
    return {"driver": "command", "command": argv, "context": False}


def scripted(folder, turns):
    (folder / "turns").write_text(json.dumps(turns))
    return {"driver": "claude", "command": [sys.executable, "-S", str(SCRIPTED_CLI), str(folder)]}
