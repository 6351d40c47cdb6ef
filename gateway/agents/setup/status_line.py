"""Puts Andon in front of a CLI's status line, and takes it away again.

The CLI's own shell still runs the owner's command, word for word, as the end of a pipeline. So that command keeps its
environment, its output and its exit code, and `cat` feeds it if Andon has been deleted.
"""

import os
import re
import shlex
from pathlib import Path

from gateway.agents.command import HookCommand
from gateway.agents.declaration import StatusLine
from gateway.agents.setup import dialects
from gateway.agents.setup.changes import Change, is_worth_a_backup, original, removal
from gateway.agents.setup.document import ABSENT, Document
from host.base.errors import Conflict

KEY = "statusLine"
LAUNCH = ["-EP", "-m", "gateway", "status-line"]
MARK = f" {shlex.join(LAUNCH)} "
# `:` keeps a command valid that is only a comment, and the line's end closes any comment.
WRAPPED = re.compile(
    r"\{ (?P<ours>.+?) \|\| cat; \} (?:>/dev/null 2>&1|2>/dev/null \| \{ :; (?P<own>.*)\n\})", re.DOTALL
)
QUOTED_PATH = re.compile(r'(~/)?"(.*)" # a path')


def wrap(command: HookCommand, own: str) -> str:
    ours = f"{{ {shlex.join([command.python, *LAUNCH, command.agent, '--home', command.home])} || cat; }}"
    return f"{ours} 2>/dev/null | {{ :; {own}\n}}" if own.strip() else f"{ours} >/dev/null 2>&1"


def unwrap(line: object) -> tuple[HookCommand, str] | None:
    """Andon's command and the owner's, if this is a line that `wrap` made."""
    try:
        found = WRAPPED.fullmatch(line) if isinstance(line, str) else None
        match shlex.split(found["ours"]) if found else None:
            case [python, *launch, agent, "--home", home] if found and launch == LAUNCH:
                return HookCommand(python, agent, home), found["own"] or ""
    except ValueError:
        pass
    return None


def plan_status_line(line: StatusLine, command: HookCommand, path: Path, before: bytes | None) -> Change:
    document = Document(path, before)
    dialects.fit(document, line.dialect)
    document.require([KEY], dict, "an object")
    document.require([KEY, "command"], str, "a text")
    own = _own_command(document)
    if line.runs_paths:
        own = _quote_path(own)
    if document.get(KEY, "type") is ABSENT and not own.strip():
        document.put([KEY, "type"], "command")
    document.put([KEY, "command"], wrap(command, own))
    return Change(path, before, document.content, saves_backup=is_worth_a_backup(before))


def plan_status_line_undo(path: Path, before: bytes | None) -> Change:
    document = Document(path, before)
    if MARK not in str(document.get(KEY, "command")):
        return Change(path, before, before)
    own, saved = _own_command(document), original(path)
    earlier = saved.get(KEY) if saved else ABSENT
    if own:
        document.put([KEY, "command"], own)
    elif saved and earlier is not ABSENT and not _own_command(saved).strip():
        document.put([KEY], earlier)
    else:
        document.drop([KEY])
    return removal(before, document, saved, "hooks")


def _own_command(document: Document) -> str:
    line = document.get(KEY, "command")
    if parts := unwrap(line):
        path = QUOTED_PATH.fullmatch(parts[1])
        return f"{path[1] or ''}{path[2]}" if path else parts[1]
    if MARK in str(line):
        raise Conflict(f"Andon's part of the {KEY} in {document.path} was edited; leave only your own command there")
    return line if isinstance(line, str) else ""


def _quote_path(own: str) -> str:
    """A file that the CLI ran without a shell may have a space in its name. Its variables are filled in as before."""
    if not (re.search(r"[\s'()&;#]", own) and os.path.isfile(os.path.expanduser(os.path.expandvars(own)))):
        return own
    return f'{"~/" * own.startswith("~/")}"{own.removeprefix("~/")}" # a path'
