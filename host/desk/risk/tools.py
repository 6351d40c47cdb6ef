"""What the agent CLIs' tools and MCP tools do, for an ask that gives only a tool's name and a text."""

import json
import re
import shlex
from collections.abc import Iterator

from host.desk.risk import phrases, verbs
from host.desk.risk.knowledge import KnownTool, known
from host.desk.risk.paths import Access
from host.desk.risk.rating import Rating, WorkLimit

_NAMES = {
    "shell": """bash sh shell exec execute command exec_command shell_command local_shell run_shell_command
        run_command run_terminal_cmd run_in_terminal execute_command terminal command_execution container.exec
        powershell pwsh""",
    "read": """read view cat read_file read_many_files notebook_read view_image glob grep find ls list list_dir
        list_directory search_file_content grep_search grep_files rg""",
    "edit": """write edit create replace patch multi_edit notebook_edit write_file edit_file create_file apply_patch
        str_replace str_replace_editor file_change""",
}
_ACTIONS = {name.replace("_", ""): action for action, names in _NAMES.items() for name in names.split()}

_SEARCHING_NAME = re.compile(r"grep|search|many|^rg$", re.IGNORECASE)
_COMMAND_KEYS = frozenset(("command", "cmd", "script", "commandline", "clicommand", "args", "argv"))
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_SIZE = re.compile(r" \(\d[^()]{0,40}\)$")


def action_of(tool: str) -> str:
    return _ACTIONS.get(re.sub(r"[-_ ]", "", tool.lower()), "other")


def replaces_whole_files(tool: str, text: str) -> bool:
    """For an edit. A hook begins the text with what is done to the file."""
    return tool.lower().startswith("write") or text.startswith(("write ", "delete "))


def access_of(tool: str, action: str) -> Access:
    if action != "read":
        return "write"
    return "search" if _SEARCHING_NAME.search(tool) else "read"


def arguments_in(tool: str, text: str, budget: WorkLimit) -> list[tuple[str, object]]:
    """Each value in the JSON after the tool's name, with its key. A list of strings is also given as one line."""
    try:
        pending: list[tuple[str, object]] = [("", json.loads(text.removeprefix(tool)))]
    except (ValueError, RecursionError):
        return []
    for key, value in pending:
        if isinstance(value, dict):
            budget.spend(1)
            pending += value.items()
        elif isinstance(value, list) and all(isinstance(item, str) for item in value):
            pending.append((key, shlex.join(value) if _plain(key) in _COMMAND_KEYS else ";\n".join(value)))
        elif isinstance(value, list):
            pending += [(key, item) for item in value]
    return [(key, value) for key, value in pending if isinstance(value, str | bool)]


def harms(tool: str, arguments: list[tuple[str, object]]) -> Iterator[Rating]:
    """By the verb in the tool's name, and by arguments that are what flags and queries are to a command."""
    # The server's name, in `mcp__search__delete_index`, is no verb.
    name = tool.rpartition("__")[2]
    yield from verbs.harm_in_name(name, KnownTool(nouns_first=True, subject="data"), is_subcommand=True)
    flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in arguments if _is_flag(key, value)]
    yield from verbs.read_command(name, flags, None).harms(name.lower())
    yield from phrases.in_text(";\n".join(value for _, value in arguments if isinstance(value, str)))


def commands_in(arguments: list[tuple[str, object]]) -> list[str]:
    return [value for key, value in arguments if isinstance(value, str) and _plain(key) in _COMMAND_KEYS]


def _is_flag(key: str, value: object) -> bool:
    return value is True or f"--{key.lower()}" in known().vocabulary.verb_flags


def _plain(key: str) -> str:
    return re.sub("[-_]", "", key.lower())


def paths_in(text: str) -> list[str]:
    """Each line could be one path with spaces in it or a list of several, so it is taken both ways."""
    lines = [_SIZE.sub("", line.strip()) for line in _PATCHED_FILE.findall(text) or text.splitlines()]
    pieces = [piece for line in lines for piece in re.split(r"[\s,'\"]+", line)]
    return [re.sub(r"^(\$HOME|\$\{HOME\})(?=/)", "~", path) for path in dict.fromkeys(lines + pieces) if path]
