"""What `gateway setup` would change in gateway.toml to let a CLI take jobs, or to take that back.

A table is appended as text, so every byte of the owner's stays. Its comment holds a checksum of what was written, by
which setup later tells whether the owner has made it their own.
"""

import os
import re
import shutil
import tomllib
import zlib
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomlkit

from gateway.agents.declaration import Cli, Program
from gateway.agents.setup import settings_file
from gateway.agents.setup.changes import Change
from gateway.home import Home
from host.base.errors import AndonError, Invalid


class ConfigChange(Change):
    """A missing gateway.toml starts as the commented default, which is no part of what the owner is asked about."""

    def diff(self) -> str:
        return Change.diff(replace(self, before=_or_default(self.before)))

    def apply(self) -> None:
        Home(self.path.parent).create()
        super().apply()


def concerns(program: Program, path: Path, undo: bool) -> bool:
    """Whether there can be anything to do. A CLI that is known only by its folder has no program to name."""
    if not undo:
        return isinstance(program, Cli) and bool(shutil.which(program.name))
    try:
        return _header(program.name).encode() in (settings_file.read(path) or b"")
    except AndonError:
        return True  # its step then fails with that error


def plan_agent(cli: str, path: Path, before: bytes | None) -> Change:
    content = _or_default(before)
    agents = _parse(path, content)["agents"]
    # Not resolved: an installer moves its link to each new version, and deletes the old ones.
    table = _table(cli, os.path.abspath(shutil.which(cli) or cli), like=content)
    if (own := _untouched_table(cli, agents, content)) and not os.path.exists(agents[cli]["command"][0]):
        after = content.replace(own, table)
    elif cli in agents or any(agent.get("driver") == cli for agent in agents.values()):
        return Change(path, before, before)
    else:
        after = content + table
    try:
        _parse(path, after)
    except Invalid:
        raise Invalid(f"{path} cannot take another agent; write `agents` as [agents.NAME] tables") from None
    return ConfigChange(path, before, after)


def plan_agent_undo(cli: str, path: Path, before: bytes | None) -> Change:
    config = _parse(path, before or b"")
    own = _untouched_table(cli, config.pop("agents"), before or b"")
    if not (before and own) or _mentions(config, cli):
        return Change(path, before, before)
    head, _, rest = before.partition(own)
    # The table's first line end closed the owner's last line, if that had none.
    return Change(path, before, head + (_line_end(before) if rest[:1].strip() and head[-1:].strip() else b"") + rest)


def _header(cli: str) -> str:
    return f"[agents.{cli}]  # added by `gateway setup`"


def _table(cli: str, program: str, like: bytes) -> bytes:
    settings = tomlkit.dumps({"driver": cli, "command": [program]}).encode(errors="replace")
    table = f"\n{_header(cli)} ({zlib.crc32(settings):08x})\n".encode() + settings
    return table.replace(b"\n", _line_end(like))


def _untouched_table(cli: str, agents: dict[str, Any], content: bytes) -> bytes | None:
    match agents.get(cli):
        case {"driver": _, "command": [str(program)], **more} if not more:
            # An editor may have dropped the last line end.
            found = re.search(re.escape(_table(cli, program, content).rstrip()) + rb"(?:\r?\n|\Z)", content)
            return found[0] if found else None
    return None


def _mentions(settings: object, name: str) -> bool:
    """A route or a routing rule that names the agent needs it to stay."""
    if isinstance(settings, dict):
        return name in settings or _mentions(list(settings.values()), name)
    return any(_mentions(item, name) for item in settings) if isinstance(settings, list) else settings == name


def _parse(path: Path, content: bytes) -> dict[str, Any]:
    try:
        config = tomllib.loads(content.decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise Invalid(f"{path} is not TOML in UTF-8 ({error}); correct it") from None
    agents = config.setdefault("agents", {})
    if not (isinstance(agents, dict) and all(isinstance(agent, dict) for agent in agents.values())):
        raise Invalid(f"{path}: `agents` must hold a table for each agent; write them as [agents.NAME]")
    return config


def _or_default(content: bytes | None) -> bytes:
    return files("gateway").joinpath("default.toml").read_bytes() if content is None else content


def _line_end(content: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in content else b"\n"
