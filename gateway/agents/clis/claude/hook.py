"""Claude Code's hook events."""

import os

from gateway.agents import wording
from gateway.agents.translator import (
    AT_THE_KEYBOARD,
    EVERYTHING,
    Ask,
    Decision,
    Json,
    Report,
    WrappedReply,
    digest,
    failure,
    path_or_none,
)
from host.base import diffs
from host.base.limits import WHILE_IT_WAITS_S

# These arrive as permission requests, and an answer changes their input.
QUESTION_TOOL, PLAN_TOOL = "AskUserQuestion", "ExitPlanMode"
HEADLESS_HOLD_S = 590  # a script that runs it must not wait for days
SHELL_TOOLS = ("Bash", "PowerShell")
HARMLESS_ARGUMENTS = ("command", "description", "timeout", "run_in_background")
# Background tasks that are processes of its own. The others are subagents and the like.
COMMAND_TASKS = ("shell", "monitor")
INTERRUPTED = "The user interrupted this turn."
LIMIT_ERRORS = ("rate_limit", "billing_error")


class ClaudeTranslator(WrappedReply):
    account_variable, usual_folder = "CLAUDE_CONFIG_DIR", ".claude"
    max_continuations = 8
    takes_context = True
    own_resume = "Your claude.ai usage limit has reset"
    unasked_prompts = (own_resume, "<task-notification>")
    automatic_prompts = (*unasked_prompts, "<cross-session-message", "<teammate-message")
    pid_variable = "CLAUDE_PID"
    status_event = "SessionStart"

    def hold_setting(self, agent: str, payload: Json) -> tuple[str, float]:
        # The dialog stays usable while the hook waits, except a background subagent's, which appears only afterwards.
        if payload.get("agent_id"):
            return f"{agent}_subagent", 0
        is_headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
        return agent, HEADLESS_HOLD_S if is_headless else WHILE_IT_WAITS_S

    def with_allow(self, decision: Decision, payload: Json) -> Json:
        tool, arguments = payload["tool_name"], payload["tool_input"]
        if tool == QUESTION_TOOL:
            pairs = zip(arguments["questions"], decision.answers, strict=True)
            answers = {asked["question"]: ", ".join(chosen) for asked, chosen in pairs}
            return {"updatedInput": arguments | {"answers": answers}}
        if tool == PLAN_TOOL:
            return {"updatedInput": arguments}  # without its input, an allow is ignored
        from gateway.agents.clis.claude import rules

        return {"updatedPermissions": rules.updates(payload, decision.remember)} if decision.remember else {}

    def stop_reply(self, event: str, payload: Json) -> Json | None:
        if event == "PermissionRequest":
            decision = {"behavior": "deny", "message": INTERRUPTED, "interrupt": True}
            return {"hookSpecificOutput": {"hookEventName": event, "decision": decision}}
        if event == "PreToolUse":  # without the refusal, this call would still run
            refusal = {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": INTERRUPTED}
            return {"continue": False, "stopReason": INTERRUPTED, "hookSpecificOutput": refusal}
        return None

    def transcripts(self, payload: Json) -> tuple[str | None, str | None]:
        main, subagent = path_or_none(payload.get("transcript_path")), payload.get("agent_id")
        if not (main and subagent):
            return main, main
        return main, os.path.join(main.removesuffix(".jsonl"), "subagents", f"agent-{subagent}.jsonl")

    def status_figures(self, payload: Json, before: Json) -> Json:
        from gateway.agents.clis.claude.status_line import figures

        return figures(payload, before)

    def translate(self, event: str, payload: Json) -> Report | Ask | None:
        tool = payload.get("tool_name", "")
        match event:
            case "SessionStart" | "SessionEnd" if _is_spare(payload):
                return None
            case "SessionStart" if payload.get("source") != "compact":
                return Report("idle", replaces=EVERYTHING, title=payload.get("session_title"))
            case "UserPromptSubmit" if payload.get("prompt", "").startswith("<task-notification>"):
                return Report("working")  # no person wrote this, so another task's request may still be open
            case "UserPromptSubmit":
                return Report("working", settles=EVERYTHING, prompt=payload.get("prompt"))
            case "PreToolUse":
                return Report("working", tool, activity=wording.activity(tool, payload.get("tool_input")))
            case "PermissionRequest" if tool in (QUESTION_TOOL, PLAN_TOOL):
                return _question_or_plan(payload)
            case "PermissionRequest":
                from gateway.agents.clis.claude import rules  # a status hook has no time for it

                request = _request(tool, payload["tool_input"], payload.get("cwd", ""))
                return Ask(tool, request, _ref(payload), rules=rules.offered(payload))
            case "PostToolUseFailure" if payload.get("is_interrupt"):
                return Report("idle", "interrupted")
            case "PostToolUse" | "PostToolUseFailure":
                return Report("working", settles=_ref(payload))
            case "Elicitation":
                return Report("waiting", "an MCP server has a question", ref=digest(payload.get("mcp_server_name")))
            case "ElicitationResult":
                return Report("working", settles=digest(payload.get("mcp_server_name")))
            case "Stop" if tasks := payload.get("background_tasks"):
                return Report(
                    "working",
                    f"{len(tasks)} in the background",
                    background=True,
                    only_commands=all(isinstance(task, dict) and task.get("type") in COMMAND_TASKS for task in tasks),
                    message=payload.get("last_assistant_message"),
                )
            case "Stop":
                return Report("done", message=payload.get("last_assistant_message"))
            case "StopFailure" if payload.get("error") in LIMIT_ERRORS:
                return failure(payload.get("last_assistant_message") or payload["error"], is_limit=True)
            case "StopFailure" if payload.get("error", "unknown") == "unknown":
                return Report("error", payload.get("last_assistant_message") or "unknown")  # here the API's words
            case "StopFailure":
                return Report("error", payload["error"])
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
    subject = None if tool in (QUESTION_TOOL, PLAN_TOOL) else arguments.get("command") or path or arguments
    return digest(subagent, tool, subject)


def _ref(payload: Json) -> str:
    return call_ref(payload.get("agent_id"), payload["tool_name"], payload["tool_input"], payload.get("cwd") or "")


def _question_or_plan(payload: Json) -> Ask | Report:
    """One that is not understood is left to the keyboard."""
    tool, ref = payload["tool_name"], _ref(payload)
    match payload["tool_input"]:
        case {"plan": str(plan)} if tool == PLAN_TOOL and plan.strip():
            return Ask(tool, wording.plan(plan), ref)
        case {"questions": [_, *_] as asked} if tool == QUESTION_TOOL:
            if request := wording.questions(asked, multiple="multiSelect"):
                return Ask(tool, request, ref)
    return Report("waiting", AT_THE_KEYBOARD["plan" if tool == PLAN_TOOL else "question"], ref=ref)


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
