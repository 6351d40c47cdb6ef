"""Copilot CLI's hook events."""

from gateway.agents import wording
from gateway.agents.translator import EVERYTHING, Ask, Json, Report, Translator, digest, failure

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
    session_field = "sessionId"
    max_continuations = 8

    def event_of(self, payload: Json) -> str:
        return next((event for field, event in TELLTALE_FIELDS.items() if field in payload), "")

    def translate(self, event: str, payload: Json) -> Report | Ask | None:
        match event:
            case "sessionStart":
                return Report("working" if payload.get("initialPrompt") else "idle")
            case "userPromptSubmitted":
                return Report("working", settles=EVERYTHING)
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
                return Report("done")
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
