"""The events that Andon's OpenCode plugin passes on. The plugin hands a reply to OpenCode's own API."""

from gateway.agents import wording
from gateway.agents.translator import Ask, Decision, Json, Report, Translator, failure
from host.base import diffs


class OpenCodeTranslator(Translator):
    has_plugin = True

    def translate(self, event: str, payload: Json) -> Report | Ask | None:
        match event, payload.get("status", {}).get("type"):
            case "session.created", _:
                return Report("idle")
            case "session.status", "busy":
                return Report("working")
            case "session.status", "retry":
                return Report("working", f"retrying: {payload['status'].get('message', '')}")
            case "session.status", "idle":
                return Report("idle", "stopped by a refusal") if payload.get("refused") else Report("done")
            case "session.error", _:
                return _failure(payload.get("error", {}))
            case "permission.asked", _:
                return Ask(payload["permission"], _request(payload), payload["id"])
            case "question.asked", _:
                return Report("waiting", "has a question", ref=payload["id"])
            case "permission.replied" | "question.replied" | "question.rejected", _:
                return Report("working", settles=payload["requestID"])
            case "session.deleted" | "dispose", _:
                return Report("offline")
        return None

    def reply(self, decision: Decision, payload: Json) -> Json:
        return {"response": "once" if decision.allowed else "reject"}


def _request(payload: Json) -> wording.Request:
    cwd = payload.get("cwd", "")
    match payload["permission"], payload.get("metadata", {}):
        case "bash", {"command": str(command)}:
            return wording.shell_in(payload.get("workdir") or cwd, cwd, command)
        case "edit", {"filepath": str(path), "diff": str(diff), **rest} if not rest:
            return wording.edit(path, cwd, diff)
        case "edit", {"files": list(files), "diff": str(diff)}:
            return wording.changes([step for file in files for step in _steps(file)], cwd, diffs.without_headers(diff))
    return wording.other(payload["permission"], {"patterns": payload.get("patterns"), **payload.get("metadata", {})})


def _steps(file: Json) -> list[tuple[str, str]]:
    verb = {"add": "write", "delete": "delete"}.get(file["type"], "edit")
    return [(verb, file["filePath"])] + ([("move to", file["movePath"])] if file.get("movePath") else [])


def _failure(error: Json) -> Report:
    if error.get("name") == "MessageAbortedError":
        return Report("idle", "interrupted")
    facts = error.get("data", {})
    return failure(f"{facts.get('statusCode', '')} {facts.get('message') or error.get('name', '')}")


TRANSLATOR = OpenCodeTranslator()
