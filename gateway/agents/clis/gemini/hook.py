"""Gemini CLI's hook events. No hook of its can answer a prompt, so it only reports."""

import os

from gateway.agents.translator import EVERYTHING, Json, Report, Translator, digest

NO_RESPONSE = "[no response text]"


class GeminiTranslator(Translator):
    takes_context = True

    def translate(self, event: str, payload: Json) -> Report | None:
        cwd = payload.get("cwd", "")
        match event:
            case "SessionStart" if payload.get("source") != "compress":
                return Report("idle")
            case "BeforeAgent":
                return Report("working", settles=EVERYTHING)
            case "BeforeTool":
                return Report("working", payload.get("tool_name", ""))
            case "Notification" if payload.get("notification_type") == "ToolPermission":
                details = payload.get("details", {})
                ref = _ref(details.get("command"), details.get("filePath"), cwd)
                return Report("waiting", details.get("command") or details.get("title", ""), ref=ref)
            case "AfterTool":
                arguments = payload["tool_input"]
                return Report("working", settles=_ref(arguments.get("command"), arguments.get("file_path"), cwd))
            case "AfterAgent" if payload.get("prompt_response") == NO_RESPONSE:
                return Report("idle", "ended with no answer")
            case "AfterAgent":
                return Report("done")
            case "SessionEnd":
                return Report("offline")
        return None


def _ref(command: str | None, path: str | None, cwd: str) -> str | None:
    """A prompt does not name its tool call. Only commands and edits can be matched; any report ends another wait."""
    if command:
        return digest(command)
    return digest(os.path.realpath(os.path.join(cwd, path))) if path else None


TRANSLATOR = GeminiTranslator()
