"""The events that Andon's Pi extension passes on. Pi asks for no permission, so it only reports."""

from gateway.agents import wording
from gateway.agents.translator import Json, Report, Translator, failure

DIALOG = "dialog"  # Pi tells of all that its extensions have open as of one
ANTHROPIC = "anthropic-ratelimit-unified"
ANTHROPIC_WINDOWS = {"5h": 300, "7d": 10080}
WINDOW_NAMES = {300: "five_hour", 10080: "seven_day"}


class PiTranslator(Translator):
    account_variable, usual_folder = "PI_CODING_AGENT_DIR", ".pi/agent"
    has_plugin = True

    def translate(self, event: str, payload: Json) -> Report | None:
        if payload.get("reason") == "reload":
            return None
        report = _meaning(event, payload)
        return report and report.adding(
            title=payload.get("name"), message=payload.get("message"), usage=_usage(payload)
        )


def _meaning(event: str, payload: Json) -> Report | None:
    match event:
        case "session_start":
            return Report("idle")
        case "agent_start" | "user_message":
            return Report("working", prompt=payload.get("text"))
        case "tool_execution_start":
            tool = payload.get("tool_name", "")
            return Report("working", tool, activity=wording.activity(tool, payload.get("args")))
        case "session_before_compact":
            return Report("working", "compacting", activity="compacting")
        case "session_compact":
            return Report("working") if payload.get("goes_on") else Report("idle", "compacted")
        case "ui_prompt_start":
            return Report("waiting", payload.get("title") or "an extension has a question", ref=DIALOG)
        case "ui_prompt_end":
            return Report("working", settles=DIALOG)
        # The last is from an extension that setup has yet to renew.
        case "agent_settled" | "session_compact_failed" | "agent_end":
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


def _usage(payload: Json) -> Json | None:
    match payload:
        case {"usage": dict(usage), "quotas": {"headers": dict(headers), "at": at}}:
            return usage | {"quotas": _windows(headers), "at": at}
    return payload.get("usage")


def _windows(headers: Json) -> list[Json]:
    """A subscription's. Pi may draw on several, so each window has its provider's name."""

    def number(header: str) -> float | None:
        text = str(headers.get(header))
        return float(text) if text.isascii() and text.replace(".", "", 1).isdecimal() and len(text) < 30 else None

    found: list[tuple[str, float | None, float | None, float | None]] = []
    for name, length in ANTHROPIC_WINDOWS.items():
        if (used := number(f"{ANTHROPIC}-{name}-utilization")) is not None:
            found.append(("anthropic", round(100 * used, 1), length, number(f"{ANTHROPIC}-{name}-reset")))
    for name in ("x-codex-primary", "x-codex-secondary"):
        used, minutes = number(f"{name}-used-percent"), number(f"{name}-window-minutes")
        found.append(("openai", used, minutes, number(f"{name}-reset-at")))
    return [
        {
            "window": f"{provider}_{WINDOW_NAMES.get(int(minutes), f'{minutes:.0f}_minute')}",
            "used_percent": percent,
            "resets_at": resets_at,
            "length_s": minutes * 60,
        }
        for provider, percent, minutes, resets_at in found
        if minutes
    ]


TRANSLATOR = PiTranslator()
