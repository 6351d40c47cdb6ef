"""The events that Andon's Pi extension passes on. Pi asks for no permission, so it only reports."""

from gateway.agents.translator import Json, Report, Translator, failure

DIALOG = "dialog"  # Pi tells of all that its extensions have open as of one


class PiTranslator(Translator):
    has_plugin = True

    def translate(self, event: str, payload: Json) -> Report | None:
        if payload.get("reason") == "reload":
            return None
        match event:
            case "session_start":
                return Report("idle")
            case "agent_start" | "tool_execution_start":
                return Report("working", payload.get("tool_name", ""))
            case "ui_prompt_start":
                return Report("waiting", payload.get("title") or "an extension has a question", ref=DIALOG)
            case "ui_prompt_end":
                return Report("working", settles=DIALOG)
            case "agent_settled" | "agent_end":  # the second is from an extension that setup has yet to renew
                return _outcome(payload)
            case "session_shutdown":
                return Report("offline")
        return None


def _outcome(payload: Json) -> Report:
    match payload.get("stop_reason"):
        case "stop" | "toolUse":  # a tool may end the run with its result
            return Report("done")
        case "error":
            return failure(payload.get("error", ""))
        case "length":
            return Report("error", "the answer was cut off at the token limit")
    return Report("idle", "interrupted")


TRANSLATOR = PiTranslator()
