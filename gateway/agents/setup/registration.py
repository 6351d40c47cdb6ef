"""What `gateway setup` would change to give a program the MCP server and the skill, or to take them away."""

import os
import sys
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from gateway.agents import settings_file
from gateway.agents.changes import Change, backup_path, is_worth_a_backup
from gateway.agents.document import ABSENT, Document, original
from gateway.agents.mcp_clients import McpClient
from host.errors import AndonError, Conflict

SERVER_NAME = "andon"
# The server runs in the agent's folder, like a hook, and must load nothing from there.
LAUNCH = ["-EP", "-m", "gateway", "mcp"]
SKILL_MARK = b"Written by `gateway setup`"


def servers_path(client: McpClient, user_home: Path) -> Path:
    """Of the files that the CLI reads: the one that names the server, else the first that exists, else the first."""
    usual = client.servers_path(user_home)
    paths = [usual, *(usual.with_name(name) for name in client.servers.other_files)]
    for path in paths if client.servers.other_files else ():
        with suppress(AndonError):
            if Document(path, settings_file.read(path)).get(client.servers.key, SERVER_NAME) is not ABSENT:
                return path
    return next(filter(os.path.exists, paths), usual)


def plan_server(client: McpClient, user_home: Path, gateway_home: Path, earlier: Change | None) -> Change:
    """`earlier` is a change to the same file that will have been made by then."""
    path, key = servers_path(client, user_home), client.servers.key
    before = earlier.after if earlier else settings_file.read(path)
    document = Document(path, before)
    client.servers.dialect.fit(document)
    document.require([key], dict, "a table of servers by name")
    python = Path(sys.executable).as_posix()
    arguments = [*LAUNCH, "--cli", client.name, "--home", gateway_home.as_posix()]
    launch: dict[str, Any] = {"command": python, "args": arguments}
    if client.servers.command_has_arguments:
        launch = {"command": [python, *arguments]}

    entry = document.get(key, SERVER_NAME)
    if entry in (ABSENT, None):
        document.put([key, SERVER_NAME], launch | dict(client.servers.defaults))
    elif _is_ours(entry):
        for name, value in launch.items():
            document.put([key, SERVER_NAME, name], value)
    else:
        raise Conflict(f"{path} has an MCP server {SERVER_NAME!r} that `gateway setup` did not write; rename that one")
    return Change(path, before, document.content, saves_backup=is_worth_a_backup(before))


def plan_server_undo(client: McpClient, user_home: Path, earlier: Change | None) -> Change:
    path, key = servers_path(client, user_home), client.servers.key
    before = earlier.after if earlier else settings_file.read(path)
    document, backup = Document(path, before), settings_file.read(backup_path(path))
    if not _is_ours(document.get(key, SERVER_NAME)):
        return Change(path, before, before)
    saved = original(path, backup)
    document.drop([key, SERVER_NAME])
    document.drop_if_bare([key], saved)
    after = document.undone(saved, key)
    return Change(path, before, after, restores_backup=backup is not None and after == backup)


def plan_skill(client: McpClient, user_home: Path) -> Change:
    path = client.skill_path(user_home)
    before = settings_file.read(path)
    if before and SKILL_MARK not in before:
        raise Conflict(f"{path} was not written by `gateway setup`; move it away")
    return Change(path, before, files(__package__).joinpath("skill", "SKILL.md").read_bytes())


def plan_skill_undo(client: McpClient, user_home: Path) -> Change:
    path = client.skill_path(user_home)
    before = settings_file.read(path)
    return Change(path, before, None if before and SKILL_MARK in before else before, owns_folder=True)


def _is_ours(entry: object) -> bool:
    match entry:
        case {"command": [_, *arguments]} | {"args": [*arguments]}:
            return arguments[: len(LAUNCH)] == LAUNCH
    return False
