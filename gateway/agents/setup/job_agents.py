"""What `gateway setup` would change in gateway.toml to let a CLI take jobs, or to take that back.

A table is appended as text, so every byte of the owner's stays. Its comment holds a checksum of what was written, by
which setup later tells whether the owner has made it their own.
"""

import os
import re
import shlex
import shutil
import tomllib
import zlib
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from gateway.agents.accounts import translator_of
from gateway.agents.declaration import Cli, Program
from gateway.agents.setup import installers, settings_file
from gateway.agents.setup.changes import Change
from gateway.home import Home
from host.base.errors import AndonError, Invalid
from host.desk.usage.accounts import Account


class ConfigChange(Change):
    """A missing gateway.toml starts as the commented default, which is no part of what the owner is asked about."""

    def diff(self) -> str:
        return Change.diff(replace(self, before=_or_default(self.before)))

    def apply(self) -> None:
        Home(self.path.parent).create()
        super().apply()


class JobAgent(NamedTuple):
    name: str
    cli: str
    env: dict[str, str]


def agent_for(program: Program, user_home: Path, path: Path, undo: bool) -> JobAgent | None:
    """The agent that there can be anything to do about. A CLI that is known only by its folder has no program."""
    if not isinstance(program, Cli) or not (undo or shutil.which(program.name)):
        return None
    agent, translator = JobAgent(program.name, program.name, {}), translator_of(program.name)
    with suppress(AndonError):  # its step then fails with that error
        content = settings_file.read(path) or b""
        if folder := translator.account(os.environ):
            second = JobAgent(
                Account("", program.name, folder).nickname, program.name, {translator.account_variable: folder}
            )
            # A folder that has been moved for good is no second account.
            if _header(second.name).encode() in content or _is_set_up_in_usual_folder(program, user_home):
                agent = second
        if undo and _header(agent.name).encode() not in content:
            return None
    return agent


def _is_set_up_in_usual_folder(cli: Cli, user_home: Path) -> bool:
    hooks = user_home / cli.home.default / cli.home.below / cli.hooks.file
    return bool(installers.commands(cli, hooks, settings_file.read(hooks)))


def other_accounts(cli: str, path: Path) -> list[str]:
    """Of those that setup has given an agent, each as the assignment that selects it in a shell."""
    variable = translator_of(cli).account_variable
    with suppress(AndonError):
        content = settings_file.read(path) or b""
        ours = [table for name, table in _parse(path, content)["agents"].items() if _header(name).encode() in content]
        return [f"{variable}={shlex.quote(folder)}" for table in ours if (folder := _folder(table, cli))]
    return []


def plan_agent(agent: JobAgent, path: Path, before: bytes | None) -> Change:
    content = _or_default(before)
    agents = _parse(path, content)["agents"]
    # Not resolved: an installer moves its link to each new version, and deletes the old ones.
    table = _table(agent, os.path.abspath(shutil.which(agent.cli) or agent.cli), like=content)
    # The folder in force counts too, where it has been moved for good.
    folders = [*agent.env.values()] if agent.env else (None, translator_of(agent.cli).account(os.environ))
    alike = [
        each for each in agents.values() if each.get("driver") == agent.cli and _folder(each, agent.cli) in folders
    ]
    if (own := _untouched_table(agent, agents, content)) and not os.path.exists(agents[agent.name]["command"][0]):
        after = content.replace(own, table)
    elif agent.name in agents or alike:
        return Change(path, before, before)
    else:
        after = content + table
    try:
        _parse(path, after)
    except Invalid:
        raise Invalid(f"{path} cannot take another agent; write `agents` as [agents.NAME] tables") from None
    return ConfigChange(path, before, after)


def plan_agent_undo(agent: JobAgent, path: Path, before: bytes | None) -> Change:
    config = _parse(path, before or b"")
    own = _untouched_table(agent, config.pop("agents"), before or b"")
    if not (before and own) or _mentions(config, agent.name):
        return Change(path, before, before)
    head, _, rest = before.partition(own)
    # The table's first line end closed the owner's last line, if that had none.
    return Change(path, before, head + (_line_end(before) if rest[:1].strip() and head[-1:].strip() else b"") + rest)


def _folder(table: dict[str, Any], cli: str) -> str | None:
    """Of the account that an agent's own `env` gives it."""
    translator, env = translator_of(cli), table.get("env")
    given = env.get(translator.account_variable) if isinstance(env, dict) else None
    return (
        translator.account({translator.account_variable: os.path.expanduser(given)}) if isinstance(given, str) else None
    )


def _header(name: str) -> str:
    return f"[agents.{name}]  # added by `gateway setup`"


def _table(agent: JobAgent, program: str, like: bytes) -> bytes:
    env = tomlkit.inline_table()
    env.update(agent.env)
    keys = {"driver": agent.cli, "command": [program], **({"env": env} if env else {})}
    settings = tomlkit.dumps(keys).encode(errors="replace")
    table = f"\n{_header(agent.name)} ({zlib.crc32(settings):08x})\n".encode() + settings
    return table.replace(b"\n", _line_end(like))


def _untouched_table(agent: JobAgent, agents: dict[str, Any], content: bytes) -> bytes | None:
    match agents.get(agent.name):
        case {"driver": _, "command": [str(program)], **more} if more == ({"env": agent.env} if agent.env else {}):
            # An editor may have dropped the last line end.
            found = re.search(re.escape(_table(agent, program, content).rstrip()) + rb"(?:\r?\n|\Z)", content)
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
