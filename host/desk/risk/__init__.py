"""Rates how much care the answer to an ask takes, from L1 to L4. A rating never approves anything."""

from collections.abc import Iterator, Sequence

from host.base.escaping import visible
from host.desk.risk import harms, phrases, tools, windows
from host.desk.risk.paths import GATEWAY_HOME, Access, PathJudge
from host.desk.risk.rating import AgentPaths, Rating, RiskRules, TooLarge, WorkLimit, worst
from host.desk.risk.shell import ShellJudge
from host.desk.risk.words import UNKNOWN, expand_braces

__all__ = ["AgentPaths", "Rating", "RiskRules", "rate"]

MAX_TEXT_CHARS = 2**20
MAX_REASON_CHARS = 80

_TOO_LARGE = Rating("L4", "too large or too deeply nested to judge")


def rate(
    *,
    tool: str,
    text: str,
    action: str | None,
    paths: Sequence[str],
    cwd: str | None,
    project_root: str | None,
    rules: RiskRules,
) -> Rating:
    """`action` is "shell" (`text` is the command), "read", "edit", "other", or None to go by the tool's name."""
    action = action or tools.action_of(tool)
    on_files = action in ("read", "edit")
    if len(text) > MAX_TEXT_CHARS and not (on_files and paths):
        return _TOO_LARGE
    budget = WorkLimit()
    places = PathJudge(cwd, project_root, rules, budget)
    try:
        if on_files:
            paths = paths or tools.paths_in(text)
            found = list(_files(paths, tools.access_of(tool, action), places))
            if action == "edit" and tools.replaces_whole_files(tool, text):
                found += harms.of_overwriting(paths, lambda path: places.exists(path, places.start))
        else:
            shell = ShellJudge(places, rules, budget)
            if action == "shell":
                found = [shell.judge(text, is_windows=tool.lower() in windows.SHELLS)]
            else:
                found = list(_other_tool(tool, text, shell, budget))
            found += _files(paths, "write", places) if paths else []
            found += [GATEWAY_HOME] if places.names_gateway_home(text) else []
    except TooLarge:
        return _TOO_LARGE
    level, reason = worst((*found, *rules.matching(tool)))
    return Rating(level, visible(reason.replace(UNKNOWN, "")[:MAX_REASON_CHARS])[:MAX_REASON_CHARS])


def _files(paths: Sequence[str], access: Access, places: PathJudge) -> Iterator[Rating]:
    if not paths:
        yield Rating("L3", "names no file")
    for path in paths:
        # Tools that search take globs.
        for choice in expand_braces(path) if access != "write" and len(path) < 256 else [path]:
            yield from places.judge(choice, places.start, access)


def _other_tool(tool: str, text: str, shell: ShellJudge, budget: WorkLimit) -> Iterator[Rating]:
    yield Rating("L3", f"{tool} is not known to only read or edit")
    arguments = tools.arguments_in(tool, text, budget)
    yield from tools.harms(tool, arguments)
    yield from phrases.in_text(text)
    yield from map(shell.judge, tools.commands_in(arguments))
    yield shell.judge(text, guessing=True)
