"""The ways in which a CLI takes hooks. Each maps a file's content to its new content, and does no I/O on that file."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Protocol

from gateway.agents.command import HookCommand
from gateway.agents.dialects import Dialect
from gateway.agents.document import Document, original
from gateway.agents.formats.text import Keys
from host.errors import Conflict


class Installer(Protocol):
    @property
    def file(self) -> str:
        """Relative to the CLI's folder."""

    @property
    def shared(self) -> bool:
        """Whether the file is the owner's, and so worth a backup."""

    def commands(self, path: Path, content: bytes | None) -> list[HookCommand]:
        """Andon's commands in the file."""

    def add(self, path: Path, content: bytes | None, command: HookCommand) -> bytes | None:
        """Refuses a file that the CLI would not load."""

    def remove(self, path: Path, content: bytes | None, backup: bytes | None) -> bytes | None: ...


@dataclass(frozen=True)
class SettingsHooks:
    """Entries merged into `{"hooks": {EVENT: [{"hooks": [ENTRY]}]}}`."""

    file: str
    timeouts: Mapping[str, int]  # by event, in the CLI's own unit
    dialect: Dialect
    shared: bool = True

    def commands(self, path: Path, content: bytes | None) -> list[HookCommand]:
        return list(_our_entries(Document(path, content)).values())

    def add(self, path: Path, content: bytes | None, command: HookCommand) -> bytes | None:
        document = Document(path, content)
        self.dialect.fit(document)
        document.require(["hooks"], dict, "an object")
        _strip(document, sparing=self.timeouts)
        # Entries are updated in place or appended, because Codex remembers its trust in each by position.
        kept = {keys[1]: keys for keys in _our_entries(document)}
        for event, timeout in self.timeouts.items():
            wanted = {"type": "command", "command": command.line, "timeout": timeout}
            if event in kept:
                for name, value in wanted.items():
                    document.put([*kept[event], name], value)
            else:
                document.require(["hooks", event], list, "a list")
                document.put(["hooks", event, len(_listed(document.get("hooks", event)))], {"hooks": [wanted]})
        return document.content

    def remove(self, path: Path, content: bytes | None, backup: bytes | None) -> bytes | None:
        document, before = Document(path, content), original(path, backup)
        if not _our_entries(document):
            return content
        _strip(document, sparing={}, before=before)
        return document.undone(before, "hooks")


def _our_entries(document: Document) -> dict[Keys, HookCommand]:
    hooks = document.get("hooks")
    return {
        ("hooks", event, group_index, "hooks", index): command
        for event, groups in (hooks.items() if isinstance(hooks, dict) else ())
        for group_index, group in enumerate(_listed(groups))
        for index, entry in enumerate(_listed(_field(group, "hooks")))
        if (command := HookCommand.from_line(_field(entry, "command")))
    }


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _strip(document: Document, sparing: Mapping[str, int], before: Document | None = None) -> None:
    """Take out our entries but the first under each spared event, and whatever held nothing else."""
    last_first = list(reversed(_our_entries(document)))
    spared = {keys[1]: keys for keys in last_first if keys[1] in sparing}
    for keys in last_first:
        if keys not in spared.values():
            document.drop(keys if len(document.get(*keys[:-1])) > 1 else keys[:3])
            document.drop_if_bare(keys[:2], before)
            document.drop_if_bare(keys[:1], before)


@dataclass(frozen=True)
class OwnFile:
    """A file of Andon's own, in a folder where the CLI loads whatever it finds."""

    file: str
    shared = False

    def commands(self, path: Path, content: bytes | None) -> list[HookCommand]:
        raise NotImplementedError

    def content(self, command: HookCommand) -> bytes:
        raise NotImplementedError

    def add(self, path: Path, content: bytes | None, command: HookCommand) -> bytes | None:
        if content and not self.commands(path, content):
            raise Conflict(f"{path} was not written by `gateway setup`; move it away")
        return self.content(command)

    def remove(self, path: Path, content: bytes | None, backup: bytes | None) -> bytes | None:
        return None if self.commands(path, content) else content


@dataclass(frozen=True)
class HookFile(OwnFile):
    """Copilot's format."""

    timeouts_s: Mapping[str, int]

    def commands(self, path: Path, content: bytes | None) -> list[HookCommand]:
        hooks = Document(path, content).get("hooks")
        entries = [entry for group in (hooks.values() if isinstance(hooks, dict) else ()) for entry in _listed(group)]
        lines = [str(_field(entry, "bash")).rpartition(" --event ")[0] for entry in entries]
        return [command for line in lines if (command := HookCommand.from_line(line))]

    def content(self, command: HookCommand) -> bytes:
        powershell = "& " + " ".join("'" + word.replace("'", "''") + "'" for word in command.argv)
        hooks = {
            event: [
                {
                    "type": "command",
                    "bash": f"{command.line} --event {event}",
                    "powershell": f"{powershell} --event {event}",
                    "timeoutSec": timeout_s,
                }
            ]
            for event, timeout_s in self.timeouts_s.items()
        }
        text = json.dumps({"version": 1, "hooks": hooks}, indent=2, ensure_ascii=False) + "\n"
        return text.encode(errors="backslashreplace")


@dataclass(frozen=True)
class Script(OwnFile):
    """An extension or a plugin: the command, the code that runs it, and the code that knows the CLI's events."""

    source: str

    def commands(self, path: Path, content: bytes | None) -> list[HookCommand]:
        found = re.search(rb"^const HOOK = (\[.*\]);", content or b"", re.MULTILINE)
        try:
            command = found and HookCommand.from_argv(json.loads(found[1]))
        except ValueError:
            return []
        return [command] if command else []

    def content(self, command: HookCommand) -> bytes:
        head = f"// Written by `gateway setup`, which overwrites changes.\nconst HOOK = {json.dumps(command.argv)};\n"
        parts = [(files(__package__) / "scripts" / name).read_text("utf-8") for name in ("run_hook.js", self.source)]
        return "\n".join([head, *parts]).encode()
