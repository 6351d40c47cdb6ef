"""What `gateway setup` would change to give a program the MCP server and the skill, or to take them away."""

import os
import sys
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from gateway.agents.declaration import Program
from gateway.agents.setup import dialects, settings_file
from gateway.agents.setup.changes import Change, is_worth_a_backup, original, removal
from gateway.agents.setup.document import ABSENT, Document
from host.base.errors import AndonError, Conflict

SERVER_NAME = "andon"
# The server runs in the agent's folder, like a hook, and must load nothing from there.
LAUNCH = ["-EP", "-m", "gateway", "mcp"]
SKILL_MARK = b"Written by `gateway setup`"


def servers_path(program: Program, user_home: Path) -> Path:
    """Of the files that the CLI reads: the one that names the server, else the first that exists, else the first."""
    usual = (program.servers.folder or program.home).locate(user_home) / program.servers.file
    paths = [usual, *(usual.with_name(name) for name in program.servers.other_files)]
    for path in paths if program.servers.other_files else ():
        with suppress(AndonError):
            if Document(path, settings_file.read(path)).get(program.servers.key, SERVER_NAME) is not ABSENT:
                return path
    return next(filter(os.path.exists, paths), usual)


def plan_server(program: Program, gateway_home: Path, path: Path, before: bytes | None) -> Change:
    key = program.servers.key
    document = Document(path, before)
    dialects.fit(document, program.servers.dialect)
    document.require([key], dict, "a table of servers by name")
    python = Path(sys.executable).as_posix()
    arguments = [*LAUNCH, "--cli", program.name, "--home", gateway_home.as_posix()]
    launch: dict[str, Any] = {"command": python, "args": arguments}
    if program.servers.command_has_arguments:
        launch = {"command": [python, *arguments]}

    entry = document.get(key, SERVER_NAME)
    if entry in (ABSENT, None):
        document.put([key, SERVER_NAME], launch | dict(program.servers.defaults))
    elif _is_ours(entry):
        for name, value in launch.items():
            document.put([key, SERVER_NAME, name], value)
    else:
        raise Conflict(f"{path} has an MCP server {SERVER_NAME!r} that `gateway setup` did not write; rename that one")
    return Change(path, before, document.content, saves_backup=is_worth_a_backup(before))


def plan_server_undo(program: Program, path: Path, before: bytes | None) -> Change:
    key, document = program.servers.key, Document(path, before)
    if not _is_ours(document.get(key, SERVER_NAME)):
        return Change(path, before, before)
    saved = original(path)
    document.drop([key, SERVER_NAME])
    document.drop_if_bare([key], saved)
    return removal(before, document, saved, key)


def plan_skill(path: Path, before: bytes | None) -> Change:
    if before and SKILL_MARK not in before:
        raise Conflict(f"{path} was not written by `gateway setup`; move it away")
    return Change(path, before, files(__package__).joinpath("skill", "SKILL.md").read_bytes())


def plan_skill_undo(path: Path, before: bytes | None) -> Change:
    return Change(path, before, None if before and SKILL_MARK in before else before, owns_folder=True)


def _is_ours(entry: object) -> bool:
    match entry:
        case {"command": [_, *arguments]} | {"args": [*arguments]}:
            return arguments[: len(LAUNCH)] == LAUNCH
    return False
