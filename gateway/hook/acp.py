"""A job's permission request, as a tool call of the Agent Client Protocol. The drivers' plugins send it too."""

import shlex

from gateway.agents import wording
from gateway.agents.translator import Ask, Json, Report, Translator, digest
from host.base.diffs import MARKER, between

FOLDER_ARGUMENTS = ("cwd", "workdir", "dir_path", "directory")
EVERY_MATCH_ARGUMENTS = ("replace_all", "replaceAll", "allow_multiple")
# Any other argument might widen what a command may do, and is shown.
HARMLESS_ARGUMENTS = (
    *("command", "commands", "description", "reason", "timeout", "run_in_background", "is_background"),
    *("call_id", "turn_id", "started_at_ms", "parsed_cmd", "available_decisions", "proposed_execpolicy_amendment"),
)


class JobAsk(Ask):
    def unheld(self) -> Report:
        """A job has no keyboard to wait for: its agent goes on without the tool."""
        return Report("working", settles=self.ref)


class Acp(Translator):
    session_field = "sessionId"

    def event_of(self, payload: Json) -> str:
        return "session/request_permission"

    def translate(self, event: str, payload: Json) -> Ask:
        call = payload["toolCall"]
        return JobAsk(call.get("kind") or "tool", _request(call, payload["cwd"]), digest(call.get("toolCallId")))


def _request(call: Json, cwd: str) -> wording.Request:
    title, arguments = call.get("title") or call.get("kind") or "tool", call.get("rawInput")
    paths = [place["path"] for place in call.get("locations") or []]
    diffs = [part for part in call.get("content") or [] if part.get("type") == "diff"]
    # A change is worded by its diffs only if they cover every file that it names.
    changed = [diff["path"] for diff in diffs]
    diffs = diffs if set(changed) >= set(paths) else []
    paths = list(dict.fromkeys(paths + changed))
    match call.get("kind"), arguments, diffs, paths:
        case "execute", {"command": str() | list()}, _, _:
            return _command(call["rawInput"], cwd)
        case "execute", None, _, _:
            return wording.shell(title)
        case "edit", _, [{"path": path, "newText": new} as diff], _ if not diff.get("oldText"):
            return wording.write(path, cwd, new)
        case "edit", _, [_, *_], _:
            return _replacements(diffs, arguments, cwd)
        case "edit", {"diff": str(diff)}, _, [path]:
            return wording.edit(path, cwd, diff)
        case "edit", {"patchText": str(patch)}, _, _:
            return wording.patch(patch, cwd)
        case "read", _, _, [path]:
            return wording.read(path, cwd)
    request = wording.other(title, arguments or paths)
    request.paths = paths
    return request


def _command(arguments: Json, cwd: str) -> wording.Request:
    command = arguments["command"] if isinstance(arguments["command"], str) else shlex.join(arguments["command"])
    purpose = str(arguments.get("description") or arguments.get("reason") or "")
    folder = next((name for name in FOLDER_ARGUMENTS if arguments.get(name)), "")
    extras = {name: value for name, value in arguments.items() if value and name not in (*HARMLESS_ARGUMENTS, folder)}
    return wording.shell_in(arguments.get(folder) or cwd, cwd, command, purpose, extras)


def _replacements(diffs: list[Json], arguments: object, cwd: str) -> wording.Request:
    """Some agents send the whole file before and after, and others only the part that changes."""
    paths = list(dict.fromkeys(diff["path"] for diff in diffs))
    parts = []
    for diff in diffs:
        if len(paths) > 1:
            # A line break in a name would begin a line that passes for a changed one.
            parts.append(f"{MARKER} {wording.shorten(diff['path'], cwd)}".replace("\n", "<LF>"))
        parts.append(between(diff.get("oldText") or "", diff.get("newText") or ""))
    everywhere = isinstance(arguments, dict) and any(map(arguments.get, EVERY_MATCH_ARGUMENTS))
    return wording.changes([("edit", path) for path in paths], cwd, "\n".join(parts), everywhere)


TRANSLATOR = Acp()
