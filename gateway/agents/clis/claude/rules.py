"""The rules that Claude Code suggests with a request: what they say, and how to have it keep them."""

from gateway.agents.translator import Json

LASTING_PLACES = {
    "localSettings": ".claude/settings.local.json",
    "projectSettings": ".claude/settings.json",
    "userSettings": "your own settings.json, for every project",
}
# No other mode is offered: it would lift more than the kind of request that was asked about.
MODES = {"acceptEdits": "the mode acceptEdits: every edit in its folders, and commands such as mv and rm there"}


def offered(payload: Json) -> dict[str, str]:
    """By scope, all that `updates` would have it keep. That can be much wider than the request."""
    wordings = {
        scope: "; ".join(filter(None, map(_in_words, updates(payload, scope)))) for scope in ("session", "always")
    }
    return {scope: words for scope, words in wordings.items() if words}


def updates(payload: Json, scope: str) -> list[Json]:
    suggestions = payload.get("permission_suggestions")
    understood = [each for each in suggestions if _in_words(each)] if isinstance(suggestions, list) else []
    # With a rule for the command itself, a change of mode would allow much that was not asked about.
    if any(each["type"] == "addRules" for each in understood):
        understood = [each for each in understood if each["type"] != "setMode"]
    if scope == "session":
        return [each | {"destination": "session"} for each in understood]
    return understood if any(each["destination"] != "session" for each in understood) else []


def _in_words(update: object) -> str | None:
    """None for one that could not be shown exactly."""
    match update:
        case {"type": "addRules", "behavior": "allow", "rules": [_, *_] as rules, "destination": str(place)}:
            named = [*map(_rule, rules)]
            what = ", ".join(named) if all(named) else None
        case {"type": "addDirectories", "directories": [_, *_] as folders, "destination": str(place)}:
            what = f"access to {', '.join(map(str, folders))}"
        case {"type": "setMode", "mode": str(mode), "destination": str(place)}:
            what = MODES.get(mode)
        case _:
            return None
    if place == "session":
        return what
    return (what and place in LASTING_PLACES and f"{what}, saved in {LASTING_PLACES[place]}") or None


def _rule(rule: object) -> str:
    match rule:
        case {"toolName": str(tool), "ruleContent": str(content)} if content:
            return f"{tool}({content})"
        case {"toolName": str(tool)}:
            return f"every call of {tool}"
    return ""
