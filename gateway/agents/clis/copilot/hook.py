"""Copilot CLI's hook events."""

import os

from gateway.agents import wording
from gateway.agents.translator import EVERYTHING, Ask, Json, Report, Translator, digest, failure, path_or_none

# Most payloads do not name their event. The first of these fields that one holds gives it away.
TELLTALE_FIELDS = {
    "toolInput": "permissionRequest",
    "notification_type": "notification",
    "errorContext": "errorOccurred",
    "error": "postToolUseFailure",
    "toolResult": "postToolUse",
    "toolArgs": "preToolUse",
    "agentName": "subagentStop",
    "stopReason": "agentStop",
    "source": "sessionStart",
    "prompt": "userPromptSubmitted",
    "reason": "sessionEnd",
}
PROMPTS = ("permission_prompt", "elicitation_dialog")


class CopilotTranslator(Translator):
    account_variable, usual_folder = "COPILOT_HOME", ".copilot"
    session_field = "sessionId"
    max_continuations = 8
    automatic_prompts = ("<system_notification>",)

    def event_of(self, payload: Json) -> str:
        return next((event for field, event in TELLTALE_FIELDS.items() if field in payload), "")

    def transcripts(self, payload: Json) -> tuple[str | None, str | None]:
        home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
        usual = os.path.join(os.path.abspath(home), "session-state", payload["sessionId"], "events.jsonl")
        return path_or_none(payload.get("transcriptPath") or usual), None  # few of its events name the file

    def status_figures(self, payload: Json, before: Json) -> Json:
        """Its events.jsonl has the tokens and the premium requests, with or without a terminal."""
        from gateway.agents.status_figures import context

        # The first is what /context shows. The second counts only the last request.
        shown = "current_context_used_percentage"
        return before | context(payload, shown if shown in payload["context_window"] else "used_percentage")

    def translate(self, event: str, payload: Json) -> Report | Ask | None:
        if "parentAgentId" in payload and payload.get("agentId") == payload["sessionId"]:
            return None  # a subagent's own events are no session's. Its requests come under the session's id
        match event:
            case "sessionStart":
                return Report("working" if payload.get("initialPrompt") else "idle", replaces=EVERYTHING)
            case "userPromptSubmitted":
                return Report("working", settles=EVERYTHING, replaces=EVERYTHING, prompt=payload.get("prompt"))
            case "preToolUse":
                return Report("working", payload["toolName"])
            case "permissionRequest":
                tool, arguments = payload["toolName"], payload["toolInput"]
                return Ask(tool, _request(tool, arguments, payload.get("cwd", "")), _ref(arguments), before_rules=True)
            case "notification" if payload.get("notification_type") in PROMPTS:
                return Report("waiting", payload.get("message", ""))
            case "postToolUse" | "postToolUseFailure":
                return Report("working", settles=_ref(payload["toolArgs"]))
            case "errorOccurred" if payload.get("errorContext") == "model_call" or not payload.get("recoverable"):
                # The last failed try is marked recoverable like the others. One that succeeds changes the light again.
                return failure(payload["error"]["message"])
            case "agentStop":
                from gateway.agents.clis.copilot.last_message import last_message

                said = last_message(payload.get("transcriptPath") or "", payload.get("timestamp") or 0)
                return Report("done", message=said)
            case "sessionEnd":
                return Report("offline")
        return None


def _ref(arguments: object) -> str:
    """A request and its tool call differ in the tool's name and in all arguments but the command or the path."""
    match arguments:
        case {"command": subject} | {"file_path": subject} | {"path": subject} | {"url": subject} | subject:
            return digest(subject)


def _request(tool: str, arguments: object, cwd: str) -> wording.Request:
    match tool, arguments:
        case "bash" | "powershell", {"command": str(command), **rest}:
            return wording.shell(command, "", rest)
        case "edit", {"file_path": str(path), "diff": str(diff), **rest} if not rest:
            return wording.edit(path, cwd, diff)
    return wording.other(tool, arguments)


TRANSLATOR = CopilotTranslator()
