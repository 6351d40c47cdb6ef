"""The events that Andon's OpenCode plugin passes on. The plugin hands a reply to OpenCode's own API."""

import os

from gateway.agents import wording
from gateway.agents.context import job_session
from gateway.agents.translator import AT_THE_KEYBOARD, DENIED, Ask, Decision, Json, Report, Translator, failure
from host.base import diffs
from host.base.limits import MAX_ASK_DETAIL_CHARS, WHILE_IT_WAITS_S

PASSED_ON = ("title", "prompt", "message", "replaces", "usage")
PLAN_TOOL = "plan_exit"
# That tool asks a question, which alone names the plan's file. Any answer but its "No" would approve the plan.
BEFORE_PLAN_PATH, AFTER_PLAN_PATH, APPROVAL = "Plan at ", " is complete.", "Yes"
# OpenCode keeps what it calls "always" in memory, for one folder, and puts it above every rule of its settings.
REACH = "in every conversation and mode of this OpenCode until it exits, even where a rule of its own denies it"


class OpenCodeTranslator(Translator):
    has_plugin = True

    def hold_setting(self, agent: str, payload: Json) -> tuple[str, float]:
        return agent, 0 if job_session() else WHILE_IT_WAITS_S

    def translate(self, event: str, payload: Json) -> Report | Ask | None:
        meaning = _meaning(event, payload)
        if isinstance(meaning, Report):
            return meaning.adding(**{name: payload.get(name) for name in PASSED_ON})
        return meaning

    def reply(self, decision: Decision, payload: Json) -> Json:
        """A refusal without words ends the turn, as at the keyboard. With words, the model goes on."""
        reason = None if decision.reason == DENIED else decision.reason
        if "questions" in payload:
            return {"answers": decision.answers or [[APPROVAL]]} if decision.allowed else {"follow_up": reason}
        if decision.allowed:
            return {"response": "always" if decision.remember else "once"}
        return {"response": "reject"} | ({"message": reason} if reason else {})


def _meaning(event: str, payload: Json) -> Report | Ask | None:
    match event, payload.get("status", {}).get("type"):
        case "start" | "session.created", _:
            return Report("idle")
        case "session.status", "busy":
            return (
                Report("working", "compacting", activity="compacting")
                if payload.get("compacting")
                else Report("working")
            )
        case "session.status", "retry":
            return Report("working", f"retrying: {payload['status'].get('message', '')}")
        case "session.status", "idle":
            return _ending(payload)
        case "session.error", _:
            return _failure(payload.get("error") or {})
        case "tool.execute.before", _:
            tool = payload["tool_name"]
            return Report("working", tool, activity=wording.activity(tool, payload.get("args")))
        case "permission.asked", _:
            ask = Ask(payload["permission"], _request(payload), payload["id"], rules=_rules(payload))
            return ask if payload.get("answerable", True) else ask.unheld()
        case "question.asked", _:
            return _question(payload)
        case "permission.replied" | "question.replied" | "question.rejected", _:
            return Report("working", settles=payload["requestID"])
        case "session.deleted" | "left" | "dispose", _:
            return Report("offline")
    return None


def _ending(payload: Json) -> Report:
    if payload.get("refused"):
        return Report("idle", "stopped by a refusal")
    match payload.get("finish"):
        case "none" | "tool-calls" | "unknown":  # Esc between two steps, or before a retry, raises no error
            return Report("idle", "interrupted")
        case "compacted":
            return Report("idle", "compacted")
        case "shell":
            return Report("idle")
        case "length":
            return Report("error", "the answer was cut off at the token limit")
    return Report("done")


def _failure(error: Json) -> Report:
    if error.get("name") == "MessageAbortedError":
        return Report("idle", "interrupted")
    facts = error.get("data", {})
    return failure(f"{facts.get('statusCode', '')} {facts.get('message') or error.get('name', '')}")


def _question(payload: Json) -> Ask | Report:
    """One that is not understood, or that the plugin could not answer, is left to the keyboard."""
    request = wording.questions(payload.get("questions") or [], multiple="multiple", free_text="custom")
    if not (request and request.questions):
        return Report("waiting", AT_THE_KEYBOARD["question"], ref=payload["id"])
    if payload.get("tool_name") == PLAN_TOOL and (plan := _plan(request, payload.get("worktree") or "")):
        request = wording.plan(plan)
    if not payload.get("answerable"):
        return Report("waiting", AT_THE_KEYBOARD[request.kind], ref=payload["id"])
    return Ask(payload.get("tool_name") or "question", request, payload["id"])


def _plan(question: wording.Request, worktree: str) -> str:
    """Empty if it cannot be shown whole. OpenCode's own question is then asked as it is."""
    path = os.path.join(worktree, question.text.removeprefix(BEFORE_PLAN_PATH).rpartition(AFTER_PLAN_PATH)[0])
    if APPROVAL not in [option["label"] for option in question.questions[0]["options"]] or not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_ASK_DETAIL_CHARS + 1)
        return content.decode().strip() if len(content) <= MAX_ASK_DETAIL_CHARS else ""
    except (OSError, ValueError):
        return ""


def _rules(payload: Json) -> dict[str, str]:
    permission, patterns = payload["permission"], payload.get("always")
    if not (patterns and isinstance(patterns, list) and all(isinstance(each, str) for each in patterns)):
        return {}
    what = f"every use of {permission}" if "*" in patterns else ", ".join(f"{permission}({each})" for each in patterns)
    return {"session": f"{what}, {REACH}"}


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


TRANSLATOR = OpenCodeTranslator()
