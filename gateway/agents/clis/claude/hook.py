"""Claude Code's hook events."""

import os

from gateway.agents import wording
from gateway.agents.translator import EVERYTHING, Ask, Json, Report, WrappedReply, digest, failure
from host.base import diffs

# These arrive as permission requests, but want a choice or a text that two buttons cannot give.
KEYBOARD_TOOLS = {"AskUserQuestion": "has a question", "ExitPlanMode": "has a plan to review"}
HOLD_S = 590  # just under the default timeout of a hook
SHELL_TOOLS = ("Bash", "PowerShell")
HARMLESS_ARGUMENTS = ("command", "description", "timeout", "run_in_background")
MAX_TRANSCRIPT_PATH_CHARS = 2000
LIMIT_ERRORS = ("rate_limit", "billing_error")


class ClaudeTranslator(WrappedReply):
    max_continuations = 8
    takes_context = True
    automatic_prompts = ("<task-notification>", "<cross-session-message", "<teammate-message")

    def hold_setting(self, agent: str, payload: Json) -> tuple[str, float]:
        # The dialog stays usable while the hook waits, except a background subagent's, which appears only afterwards.
        return (f"{agent}_subagent", 0) if payload.get("agent_id") else (agent, HOLD_S)

    def transcripts(self, payload: Json) -> tuple[str | None, str | None]:
        main, subagent = payload.get("transcript_path"), payload.get("agent_id")
        if not isinstance(main, str) or not 0 < len(main) <= MAX_TRANSCRIPT_PATH_CHARS:
            return None, None
        if not subagent:
            return main, main
        return main, os.path.join(main.removesuffix(".jsonl"), "subagents", f"agent-{subagent}.jsonl")

    def translate(self, event: str, payload: Json) -> Report | Ask | None:
        tool = payload.get("tool_name", "")
        match event:
            case "SessionStart" | "SessionEnd" if _is_spare(payload):
                return None
            case "SessionStart" if payload.get("source") != "compact":
                return Report("idle")
            case "UserPromptSubmit" if payload.get("prompt", "").startswith("<task-notification>"):
                return Report("working")  # no person wrote this, so another task's request may still be open
            case "UserPromptSubmit":
                return Report("working", settles=EVERYTHING)
            case "PreToolUse":
                return Report("working", tool)
            case "PermissionRequest" if tool in KEYBOARD_TOOLS:
                return Report("waiting", KEYBOARD_TOOLS[tool], ref=_ref(payload))
            case "PermissionRequest":
                return Ask(tool, _request(tool, payload["tool_input"], payload.get("cwd", "")), _ref(payload))
            case "PostToolUseFailure" if payload.get("is_interrupt"):
                return Report("idle", "interrupted")
            case "PostToolUse" | "PostToolUseFailure":
                return Report("working", settles=_ref(payload))
            case "Elicitation":
                return Report("waiting", "an MCP server has a question", ref=digest(payload.get("mcp_server_name")))
            case "ElicitationResult":
                return Report("working", settles=digest(payload.get("mcp_server_name")))
            case "Stop" if tasks := payload.get("background_tasks"):
                return Report("working", f"{len(tasks)} in the background", background=True)
            case "Stop":
                return Report("done")
            case "StopFailure" if payload.get("error") in LIMIT_ERRORS:
                return failure(payload.get("last_assistant_message") or payload["error"], is_limit=True)
            case "StopFailure":
                return Report("error", payload.get("error", "unknown"))
            case "SessionEnd":
                return Report("offline")
        return None


def _is_spare(payload: Json) -> bool:
    """`claude agents` starts a background session ahead of its task. It counts from its first prompt."""
    if "CLAUDE_JOB_DIR" not in os.environ:
        return False
    if "source" in payload:
        return bool(payload["source"] == "startup")
    return not os.path.exists(payload.get("transcript_path") or "")


def call_ref(subagent: str | None, tool: str, arguments: Json, cwd: str) -> str:
    """A permission request has no tool_use_id, so a call is known by what a keyboard answer leaves unchanged."""
    if isinstance(path := arguments.get("file_path"), str):
        # A hook is given the whole path, and the transcript has it as the model wrote it.
        path = os.path.normpath(os.path.join(cwd, os.path.expanduser(path)))
    return digest(subagent, tool, None if tool in KEYBOARD_TOOLS else arguments.get("command") or path or arguments)


def _ref(payload: Json) -> str:
    return call_ref(payload.get("agent_id"), payload["tool_name"], payload["tool_input"], payload.get("cwd") or "")


def _request(tool: str, arguments: Json, cwd: str) -> wording.Request:
    match tool, arguments:
        case _, {"command": str(command)} if tool in SHELL_TOOLS:
            extras = {name: value for name, value in arguments.items() if value and name not in HARMLESS_ARGUMENTS}
            sandbox = "NO SANDBOX" if extras.pop("dangerouslyDisableSandbox", False) else ""
            return wording.shell(command, arguments.get("description") or "", sandbox, extras)
        case "Read", {"file_path": str(path)}:
            return wording.read(path, cwd)
        case "Write", {"file_path": str(path), "content": str(content)}:
            return wording.write(path, cwd, content)
        case "Edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new)}:
            return wording.changes([("edit", path)], cwd, diffs.between(old, new), bool(arguments.get("replace_all")))
        case "WebFetch", {"url": str(url)}:
            return wording.Request("other", f"fetch {url}", arguments.get("prompt") or "")
    return wording.other(tool, arguments)


TRANSLATOR = ClaudeTranslator()
