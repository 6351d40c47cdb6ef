"""Codex's hook events. It shows no dialog while a hook waits, so holding is the owner's choice.

In its daemon nothing is held: the gateway gets each request there, while the dialog is up.
"""

import os

from gateway.agents import wording
from gateway.agents.translator import AT_THE_KEYBOARD, EVERYTHING, Ask, Json, Report, WrappedReply, digest
from host.base import quick_json

MAX_FIELD_BYTES = 32768
PLAN_TAIL_BYTES = 2 * 1024 * 1024


class CodexTranslator(WrappedReply):
    account_variable, usual_folder = "CODEX_HOME", ".codex"
    takes_context = True

    def runs_in_its_terminal(self) -> bool:
        # Its daemon runs the hooks of every session, in the environment of whichever terminal came first.
        return "app-server-daemon" not in os.environ.get("PATH", "")

    def is_asked_elsewhere(self, gateway_home: str, payload: Json) -> bool:
        from gateway.agents.clis.codex import places

        home = places.home_of(payload.get("transcript_path"))
        # A Codex that a session's command started has the daemon's PATH, but runs by itself.
        if not home or self.runs_in_its_terminal() or "CODEX_THREAD_ID" in os.environ:
            return False
        try:
            with open(places.link_status(gateway_home), "rb") as file:
                return not quick_json.loads(file.read())[home]["problem"]
        except (OSError, ValueError, LookupError):
            return True  # the gateway is about to join it

    def transcripts(self, payload: Json) -> tuple[str | None, str | None]:
        # A subagent's events name its parent's session, but its own rollout.
        return None if payload.get("agent_id") else payload.get("transcript_path"), None

    def translate(self, event: str, payload: Json) -> Report | Ask | None:
        tool = payload.get("tool_name", "")
        match event:
            case "SessionStart" if payload.get("source") != "compact":
                # An editor runs many threads in one process. In the daemon, only the link can tell the terminal.
                is_alone = self.runs_in_its_terminal() and _recorded(payload, "originator", latest=False) == "codex-tui"
                return Report("idle", replaces=EVERYTHING if is_alone else None)
            case "UserPromptSubmit" if payload.get("agent_id"):
                return Report("working")  # its parent's words to a subagent
            case "UserPromptSubmit":
                return Report("working", settles=EVERYTHING, prompt=payload.get("prompt"))
            case "PreToolUse" if tool == "request_user_input":
                # No guess: putting a question to the person is all that this tool does.
                return Report("waiting", AT_THE_KEYBOARD["question"], ref=_ref(payload))
            case "PreToolUse":
                return Report("working", tool, activity=_activity(payload))
            case "PermissionRequest" if _reviewer(payload) != "user":
                return Report("working", "auto-review")
            case "PermissionRequest":
                return Ask(tool, _request(payload), _ref(payload))
            case "PostToolUse":
                return Report("working", settles=_ref(payload))
            case "Stop" if plan := _plan(payload):
                return Report("waiting", AT_THE_KEYBOARD["plan"], message=plan)
            case "Stop":
                return Report("done", message=payload.get("last_assistant_message"))
            case "Interrupt":
                return Report("idle", "interrupted")
            case "SessionEnd":
                return Report("offline")
        return None


def _ref(payload: Json) -> str:
    # Only the permission request carries a description, so a command is known by its text alone.
    match payload["tool_input"]:
        case {"command": subject} | subject:
            return digest(payload.get("agent_id"), payload["tool_name"], subject)


def _activity(payload: Json) -> str:
    tool, arguments = payload.get("tool_name", ""), payload.get("tool_input")
    match tool, arguments:
        case "apply_patch", {"command": str(body)}:
            return wording.patch(body, payload.get("cwd", "")).text
    return wording.activity(tool, arguments)


def _plan(payload: Json) -> str | None:
    """The one that this turn proposed. The event leaves it out of the last message."""
    # Inside a JSON string these quotes would be escaped, so nothing that was said in the session can match.
    mark = f'"turn_id":"{payload.get("turn_id")}","item":{{"type":"Plan"'.encode()
    try:
        with open(payload.get("transcript_path") or "", "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - PLAN_TAIL_BYTES))
            tail = file.read(PLAN_TAIL_BYTES)
        if (at := tail.rfind(mark)) < 0:
            return None
        return str(
            quick_json.loads(tail[tail.rfind(b"\n", 0, at) + 1 : tail.index(b"\n", at)])["payload"]["item"]["text"]
        )
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _request(payload: Json) -> wording.Request:
    # A command may run in any folder. The payload's is the command's, and the session's is the one a person assumes.
    cwd = payload.get("cwd", "")
    assumed = _recorded(payload, "cwd", latest=False) or cwd
    place = f"in {wording.shorten(cwd, assumed)}" if cwd != assumed else ""
    match payload["tool_name"], payload["tool_input"]:
        case "apply_patch", {"command": str(body)}:
            request = wording.patch(body, cwd)
            request.text = f"{place}: {request.text}" if place else request.text
            return request
        case "Bash", {"command": str(command), **rest}:
            purpose = str(rest.pop("description", None) or "")
            # A request to reach a host has the command that tried, and names the host only here.
            host = purpose if purpose.startswith("network-access") else ""
            return wording.shell(command, purpose, place, host, rest)
    return wording.other(payload["tool_name"], payload["tool_input"])


def _recorded(payload: Json, field: str, latest: bool) -> str | None:
    """A setting from the thread's transcript, which may be far too long to parse. An ephemeral thread has none."""
    import json
    import mmap

    # Inside a JSON string these quotes would be escaped, so nothing that was said in the session can match.
    key = f'"{field}":"'.encode()
    try:
        with (
            open(payload.get("transcript_path") or "", "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as transcript,
        ):
            start = transcript.rfind(key) if latest else transcript.find(key)
            if start < 0:
                return None
            text = transcript[start + len(key) - 1 : start + MAX_FIELD_BYTES].decode(errors="replace")
        return str(json.JSONDecoder().raw_decode(text)[0])
    except (OSError, ValueError):
        return None


def _reviewer(payload: Json) -> str:
    """Who reviews requests. The payload does not say; the transcript knows, even if a flag or a menu chose."""
    if recorded := _recorded(payload, "approvals_reviewer", latest=True):
        return recorded
    import tomlkit  # slow to load, but Codex takes TOML 1.1, which tomllib does not

    folder = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    try:
        with open(os.path.join(folder, "config.toml"), encoding="utf-8-sig") as file:
            return str(tomlkit.parse(file.read()).get("approvals_reviewer", "user"))
    except FileNotFoundError:
        return "user"


TRANSLATOR = CodexTranslator()
