"""What `gateway setup` would do to one CLI's file, worked out before anything is written."""

import difflib
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gateway.agents import settings_file
from gateway.agents.catalog import Agent
from gateway.agents.command import HookCommand
from gateway.agents.document import readable
from host.errors import Conflict

# The start of a hook's or the MCP server's command, in any of the formats.
OUR_COMMAND = re.compile(r"-EP\W+m\W+gateway\W+(?:hook|mcp)\W")


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None
    after: bytes | None
    saves_backup: bool = False
    restores_backup: bool = False
    owns_folder: bool = False

    @property
    def needed(self) -> bool:
        return self.before != self.after

    def diff(self) -> str:
        """Settings may hold keys, so it has no context lines, and an owner's line that gains a comma is masked."""
        from memory.redaction import redact  # slow to import

        before, after = (readable(content).splitlines() for content in (self.before, self.after))
        return redact("\n".join(difflib.unified_diff(before, after, str(self.path), str(self.path), n=0, lineterm="")))

    def apply(self) -> None:
        # It is `after` already where two CLIs share the file through a link.
        if settings_file.read(self.path) not in (self.before, self.after):
            raise Conflict(f"{self.path} changed in the meantime; run the command again")
        if self.saves_backup:
            settings_file.write(backup_path(self.path), self.before)
        settings_file.write(self.path, self.after)
        if self.restores_backup:
            settings_file.write(backup_path(self.path), None)
        if self.owns_folder and self.after is None:
            with suppress(OSError):  # the owner has put something else there
                self.path.parent.rmdir()


def backup_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.andon-backup")


def is_worth_a_backup(content: bytes | None) -> bool:
    """The backup is the file without any entry of ours, so neither an update nor a second kind of entry replaces it."""
    return content is not None and not OUR_COMMAND.search(readable(content))


def plan_install(agent: Agent, user_home: Path, gateway_home: Path) -> Change:
    path, installer = agent.hooks_path(user_home), agent.installer
    before = settings_file.read(path)
    after = installer.add(path, before, HookCommand.here(agent.name, gateway_home))
    return Change(path, before, after, saves_backup=installer.shared and is_worth_a_backup(before))


def plan_undo(agent: Agent, user_home: Path) -> Change:
    path = agent.hooks_path(user_home)
    before, backup = settings_file.read(path), settings_file.read(backup_path(path))
    after = agent.installer.remove(path, before, backup)
    return Change(path, before, after, restores_backup=backup is not None and after == backup)
