"""Gemini CLI's hook events. No hook of its can answer a prompt, so it only reports."""

import os

from gateway.agents import wording
from gateway.agents.translator import EVERYTHING, Json, Report, Translator, digest, path_or_none

NO_RESPONSE = "[no response text]"


class GeminiTranslator(Translator):
    account_variable, usual_folder = "GEMINI_CLI_HOME", ""
    takes_context = True

    def transcripts(self, payload: Json) -> tuple[str | None, str | None]:
        return path_or_none(payload.get("transcript_path")), None

    def translate(self, event: str, payload: Json) -> Report | None:
        cwd = payload.get("cwd", "")
        match event:
            case "SessionStart" if payload.get("source") != "compress":
                return Report("idle", replaces=EVERYTHING)
            case "BeforeAgent":
                # A conversation that was resumed starts under its old id, and may go on under a new one.
                return Report("working", settles=EVERYTHING, replaces=EVERYTHING, prompt=_typed(payload))
            case "BeforeTool":
                tool = payload.get("tool_name", "")
                return Report("working", tool, activity=wording.activity(tool, payload.get("tool_input")))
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
                return Report("done", message=payload.get("prompt_response"))
            case "SessionEnd":
                return Report("offline")
        return None


def _typed(payload: Json) -> str | None:
    """Without what the hooks of its start have put in front."""
    prompt: str = payload.get("prompt") or ""
    return prompt.rpartition("</hook_context>")[2].lstrip() if prompt.startswith("<hook_context>") else prompt or None


def _ref(command: str | None, path: str | None, cwd: str) -> str | None:
    """A prompt does not name its tool call. Only commands and edits can be matched; any report ends another wait."""
    if command:
        return digest(command)
    return digest(os.path.realpath(os.path.join(cwd, path))) if path else None


TRANSLATOR = GeminiTranslator()
