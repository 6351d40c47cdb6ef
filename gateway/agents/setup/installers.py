"""The ways in which a CLI takes hooks. Each works out a file's new content, and writes nothing."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from gateway.agents.command import HookCommand
from gateway.agents.declaration import Cli, HookFile, Script, SettingsHooks
from gateway.agents.setup import dialects
from gateway.agents.setup.changes import Change, is_worth_a_backup, original, removal
from gateway.agents.setup.document import Document
from gateway.agents.setup.formats.text import Keys
from host.base.errors import Conflict


def commands(cli: Cli, path: Path, content: bytes | None) -> list[HookCommand]:
    """Andon's commands in the file."""
    match cli.hooks:
        case SettingsHooks():
            return list(_our_entries(Document(path, content)).values())
        case HookFile():
            lines = (re.sub(r" --event \w+$", "", text) for text in _texts(Document(path, content).settings))
            return [command for line in lines if (command := HookCommand.from_line(line))]
        case Script():
            found = re.search(rb"^const HOOK = (\[.*\]);", content or b"", re.MULTILINE)
            with suppress(ValueError):
                if found and (command := HookCommand.from_argv(json.loads(found[1]))):
                    return [command]
            return []


def add(cli: Cli, path: Path, content: bytes | None, command: HookCommand) -> bytes:
    """Refuses a file that the CLI would not load."""
    if isinstance(hooks := cli.hooks, SettingsHooks):
        return _merge(hooks, Document(path, content), command)
    if content and not commands(cli, path, content):
        raise Conflict(f"{path} was not written by `gateway setup`; move it away")
    if isinstance(hooks, HookFile):
        text = json.dumps(hooks.settings(command.line, command.argv), indent=2, ensure_ascii=False) + "\n"
        return text.encode(errors="backslashreplace")
    head = f"// Written by `gateway setup`, which overwrites changes.\nconst HOOK = {json.dumps(command.argv)};\n"
    sources = ("scripts/run_hook.js", "scripts/inbox.js", *(f"clis/{cli.name}/{name}" for name in hooks.sources))
    return "\n".join([head, *((files("gateway.agents") / name).read_text("utf-8") for name in sources)]).encode()


def plan_hooks(cli: Cli, gateway_home: Path, path: Path, before: bytes | None) -> Change:
    after = add(cli, path, before, HookCommand.here(cli.name, gateway_home))
    return Change(path, before, after, saves_backup=isinstance(cli.hooks, SettingsHooks) and is_worth_a_backup(before))


def plan_hooks_undo(cli: Cli, path: Path, before: bytes | None) -> Change:
    if not commands(cli, path, before):
        return Change(path, before, before)
    if not isinstance(cli.hooks, SettingsHooks):
        return Change(path, before, None)
    document, saved = Document(path, before), original(path)
    _strip(document, sparing={}, before=saved)
    return removal(before, document, saved, "hooks")


def _merge(hooks: SettingsHooks, document: Document, command: HookCommand) -> bytes:
    dialects.fit(document, hooks.dialect)
    document.require(["hooks"], dict, "an object")
    _strip(document, sparing=hooks.timeouts)
    # Entries are updated in place or appended, because a CLI may remember its trust in each by position.
    kept = {keys[1]: keys for keys in _our_entries(document)}
    for event, timeout in hooks.timeouts.items():
        wanted = {"type": "command", "command": command.line, "timeout": timeout}
        if event in kept:
            for name, value in wanted.items():
                document.put([*kept[event], name], value)
        else:
            document.require(["hooks", event], list, "a list")
            document.put(["hooks", event, len(_listed(document.get("hooks", event)))], {"hooks": [wanted]})
    return document.content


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


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, dict) else _listed(value):
        yield from _texts(item)
