"""Words a tool call so that a person can decide on it from a small screen. Nothing in it is ever cut."""

import os

from host.base import diffs, quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]
MAX_HEADING_CHARS = 120
# The arguments that say most about a call, whichever CLI makes it.
SUBJECTS = ("command", "cmd", "file_path", "filePath", "pattern", "path", "url", "query", "description")


class Request:
    def __init__(
        self, action: str, text: str, detail: str = "", paths: list[str] | None = None, detail_kind: str = "note"
    ) -> None:
        self.action = action
        self.text = text
        self.detail = detail
        self.paths = paths or []
        self.detail_kind = detail_kind
        self.folder: str | None = None  # where it acts, if not in the session's own folder
        self.kind = "permission"
        self.questions: list[Json] = []


def shell(command: str, purpose: str = "", *widened_by: object) -> Request:
    """What widens the command, in words or as arguments, goes above it. Whatever is empty is left out."""
    # As a comment, the warning is read first and the text is still the command that gets rated.
    words = [word for part in widened_by if part for word in compact(part).split()]
    return Request("shell", f"# {' '.join(words)}\n{command}" if words else command, purpose)


def shell_in(folder: str, cwd: str, command: str, purpose: str = "", widened_by: object = None) -> Request:
    """A command that brings its own folder."""
    folder = os.path.join(cwd, folder)
    place = f"in {shorten(folder, cwd)}" if os.path.normpath(folder) != os.path.normpath(cwd) else ""
    request = shell(command, purpose, place, widened_by)
    request.folder = folder or None
    return request


def read(path: str, cwd: str) -> Request:
    return Request("read", f"read {shorten(path, cwd)}", paths=[path])


def write(path: str, cwd: str, content: str) -> Request:
    size = len(content.encode(errors="replace"))
    try:
        replaced = f", replacing {os.path.getsize(os.path.join(cwd, path))} bytes"
    except (OSError, ValueError):
        replaced = ""
    return Request("edit", f"write {shorten(path, cwd)} ({size} bytes{replaced})", content, [path], "content")


def edit(path: str, cwd: str, unified_diff: str) -> Request:
    return changes([("edit", path)], cwd, diffs.without_headers(unified_diff))


def patch(body: str, cwd: str) -> Request:
    """A patch in the `*** Begin Patch` format, which may touch many files."""
    verbs = {"*** Add File": "write", "*** Update File": "edit", "*** Delete File": "delete", "*** Move to": "move to"}
    headers = (line.strip().partition(": ") for line in body.split("\n"))
    steps = [(verbs[marker], path) for marker, _, path in headers if marker in verbs]
    return changes(steps, cwd, body) if steps else other("patch", body)


def changes(steps: list[tuple[str, str]], cwd: str, diff: str, everywhere: bool = False) -> Request:
    """Each step is a verb and a path. The diff has no headers that could be taken for changed lines."""
    summary = ", ".join(f"{verb} {shorten(path, cwd)}" for verb, path in steps)
    added, removed = (sum(line.startswith(sign) for line in diff.split("\n")) for sign in "+-")
    size = f"+{added} -{removed} lines{', at every match' if everywhere else ''}"
    return Request("edit", f"{summary} ({size})", diff, [path for _, path in steps], "diff")


def questions(asked: list[Json], multiple: str = "", free_text: str = "") -> Request | None:
    """Each has a `question`, and `options` with a `label` and a `description`. None if one is written otherwise.

    The other two name the CLI's own flags, where it has them: off and on, unless a question says otherwise.
    """
    try:
        shown = [
            {
                "question": each["question"],
                "multiple": bool(each.get(multiple)),
                "free_text": each.get(free_text) is not False,
                "options": [
                    {"label": option["label"], "description": option.get("description") or ""}
                    for option in each.get("options") or []
                ],
            }
            for each in asked
        ]
        request = Request("other", "\n".join(each["question"] for each in shown))
    except (LookupError, TypeError, AttributeError):
        return None
    request.kind, request.questions = "question", shown
    return request


def activity(tool: str, arguments: object) -> str:
    """A call in a few words, for what a session is doing. Unlike a request, it decides nothing, and may be cut."""
    given = arguments if isinstance(arguments, dict) else {}
    subject = next((given[name] for name in SUBJECTS if isinstance(given.get(name), str) and given[name]), "")
    return f"{tool}: {subject}" if subject else tool


def plan(markdown: str) -> Request:
    """Its first line stands for it in lists."""
    heading = markdown.strip().partition("\n")[0].lstrip("# ")
    heading = heading if len(heading) <= MAX_HEADING_CHARS else f"{heading[:MAX_HEADING_CHARS]}…"
    request = Request("other", heading or "a plan", markdown, detail_kind="markdown")
    request.kind = "plan"
    return request


def other(tool: str, arguments: object) -> Request:
    """Which arguments of an unknown tool matter is unknown too, so all are shown."""
    return Request("other", f"{tool} {compact(arguments)}" if arguments else tool)


def compact(value: object) -> str:
    return value if isinstance(value, str) else quick_json.dumps(value, ensure_ascii=False, is_compact=True)


def shorten(path: str, cwd: str) -> str:
    """Only a prefix is dropped: resolving `..` here would hide a way out of the folder."""
    prefix = cwd.rstrip(os.sep)
    if not prefix or not path.startswith(prefix + os.sep):
        return path
    return path[len(prefix) :].lstrip(os.sep) or path
