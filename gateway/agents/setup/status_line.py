"""Puts Andon in front of a CLI's status line, and takes it away again.

The CLI's own shell still runs the owner's command, word for word, as the end of a pipeline. So that command keeps its
environment, its output and its exit code, and `cat` feeds it if Andon has been deleted.
"""

import os
import re
import shlex
import shutil
import sys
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
WRAPPED = re.compile(
    r"\{ (?P<ours>.+?) \|\| cat; \} (?:>/dev/null 2>&1|2>/dev/null \| \{ :; (?P<own>.*)\n\})", re.DOTALL
)
QUOTED_PATH = re.compile(r'(~/)?"(.*)" # a path')
AS_WRITTEN = " # as written"
WITH_DEFAULT = re.compile(r"\$\{(\w+):-([^}]*)\}")


def has_posix_shell() -> bool:
    """On Windows that is Git's. Any other shell would fail on the pipeline, and show no line at all."""
    return sys.platform != "win32" or bool(shutil.which("git"))


def wrap(line: StatusLine, command: HookCommand, own: str) -> str:
    ours = f"{{ {shlex.join([command.python, *LAUNCH, command.agent, '--home', command.home])} || cat; }}"
    if not own.strip():
        return f"{ours} >/dev/null 2>&1"
    own = _quote_path(own) if line.runs_paths else own
    # A last backslash or an open here-document would swallow the brace, and in braces all lines are parsed at once.
    if "\n" in own or own.endswith(("\\", AS_WRITTEN)):
        own = f"eval {shlex.quote(own)}{AS_WRITTEN}"
    # `:` keeps a command valid that is only a comment, and the line's end closes any comment.
    return f"{ours} 2>/dev/null | {{ :; {own}\n}}"


def our_command(document: Document, line: StatusLine) -> HookCommand | None:
    parts = _unwrap(document.get(_key(document, line), "command"))
    return parts[0] if parts else None


def plan_status_line(line: StatusLine, command: HookCommand, path: Path, before: bytes | None) -> Change:
    document = Document(path, before)
    dialects.fit(document, line.dialect)
    key = _key(document, line)
    document.require([key], dict, "an object")
    document.require([key, "command"], str, "a text")
    own = _own_command(document, key)
    if document.get(key, "type") is ABSENT and not own.strip():
        document.put([key, "type"], "command")
    document.put([key, "command"], wrap(line, command, own))
    return Change(path, before, document.content, saves_backup=is_worth_a_backup(before))


def plan_status_line_undo(line: StatusLine, path: Path, before: bytes | None) -> Change:
    document = Document(path, before)
    key = _key(document, line)
    if MARK not in str(document.get(key, "command")):
        return Change(path, before, before)
    saved = original(path)
    if own := _own_command(document, key):
        document.put([key, "command"], own)
    elif saved and saved.get(key) is not ABSENT and not _own_command(saved, key).strip():
        document.put([key], saved.get(key))
    else:
        document.drop([key])
    return removal(before, document, saved, "hooks")


def _key(document: Document, line: StatusLine) -> str:
    return line.old_key if line.old_key and document.get(KEY) is ABSENT and line.old_key in document.settings else KEY


def _unwrap(text: object) -> tuple[HookCommand, str] | None:
    """Andon's command and the owner's, if `wrap` made this."""
    if not (isinstance(text, str) and (found := WRAPPED.fullmatch(text))):
        return None
    try:
        python, *launch, agent, flag, home = shlex.split(found["ours"])
        if (own := found["own"] or "").endswith(AS_WRITTEN):
            _, own = shlex.split(own.removesuffix(AS_WRITTEN))
    except ValueError:
        return None
    if path := QUOTED_PATH.fullmatch(own):
        own = f"{path[1] or ''}{path[2]}"
    return (HookCommand(python, agent, home), own) if (launch, flag) == (LAUNCH, "--home") else None


def _own_command(document: Document, key: str) -> str:
    text = document.get(key, "command")
    if parts := _unwrap(text):
        return parts[1]
    if MARK in str(text):
        raise Conflict(f"Andon's part of the {key} in {document.path} was edited; leave only your own command there")
    return text if isinstance(text, str) else ""


def _quote_path(own: str) -> str:
    """A file that the CLI ran without a shell may have a space in its name. Its variables are filled in as before."""
    filled = os.path.expandvars(WITH_DEFAULT.sub(lambda found: os.environ.get(found[1]) or found[2], own))
    if not (re.search(r"[^\w@%+=:,./-]", path := os.path.expanduser(filled)) and os.path.isfile(path)):
        return own
    return f'{"~/" * own.startswith("~/")}"{own.removeprefix("~/")}" # a path'
