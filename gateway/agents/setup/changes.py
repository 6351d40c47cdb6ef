"""What `gateway setup` would do to one CLI's file, worked out before anything is written."""

import difflib
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gateway.agents.setup import settings_file
from gateway.agents.setup.document import Document, readable
from host.base.errors import Conflict, Invalid

# The start of a hook's, a status line's or the MCP server's command, in any of the formats.
OUR_COMMAND = re.compile(r"-EP\W+m\W+gateway\W+(?:hook|mcp|status-line)\W")


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None
    after: bytes | None
    saves_backup: bool = False
    restores_backup: bool = False
    owns_folder: bool = False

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


def original(path: Path) -> Document | None:
    """The file as it was before Andon came, if its backup tells."""
    backup = settings_file.read(backup_path(path))
    try:
        return None if backup is None else Document(path, backup)
    except Invalid:
        return None


def removal(before: bytes | None, edited: Document, saved: Document | None, section: str) -> Change:
    """Once Andon's entries are out of `section`: the file as it was saved, if the owner has changed nothing since."""
    if saved and saved.said(section) == edited.said(section):
        return Change(edited.path, before, saved.content, restores_backup=True)
    is_kept = saved or edited.settings or edited.comments or edited.path.is_symlink()
    return Change(edited.path, before, edited.content if is_kept else None)
