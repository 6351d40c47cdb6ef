"""Sees through a tool that runs another, such as `npx`, `docker exec` or `php`, to the command that it runs."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from host.desk.risk import verbs
from host.desk.risk.knowledge import CommandPosition, KnownTool, known, tool_named
from host.desk.risk.launchers import program_name
from host.desk.risk.words import before_dashes

MAX_READINGS = 3

_VERSION = re.compile(r"(?<=[^/])(@|==)[^/]*\Z")
_PACKAGING = re.compile(r"\.(cmd|bat|phar|js|mjs|cjs|ps1|com)\Z|-(cli|tools)\Z|-?[\d.]+\Z")


class InnerCommand(NamedTuple):
    start: int
    """The arguments before this one are the runner's own."""
    words: list[str]
    is_script: bool
    """The words are joined and given to a shell."""


def tool_name(word: str) -> str:
    """`supabase@latest` is `supabase`, `@railway/cli` is `railway`, and `netlify-cli` and `npm.cmd` lose their ends."""
    package = _VERSION.sub("", word[-256:].removeprefix("npm:"))
    name = program_name(re.sub(r"\A@([\w-]+)/cli\Z", r"\1", package))
    shorter = _PACKAGING.sub("", name)
    return shorter if not tool_named(name) and tool_named(shorter) else name


def inner_commands(tool: KnownTool, args: Sequence[str]) -> list[InnerCommand]:
    """More than one if the runner has a flag that is not known, which may or may not take a value.

    A reading that leads to a known tool settles the doubt.
    """
    for run in tool.runs:
        for after in sorted(run.after, key=len, reverse=True):
            if starts := list(_starts(run, after.split(), args)):
                # `yarn remove` is yarn's own command, not a script.
                if not after and tool.spares.intersection(args[starts[0] :][:1]):
                    return []
                if any(tool_named(tool_name(word)) for word in args[starts[-1] :][:1]):
                    starts = starts[-1:]
                return [*_images(run, args, starts[0]), *(_inner(run, args, at) for at in starts[:MAX_READINGS])]
    return [image for run in tool.runs for image in _images(run, args, len(args))]


def _images(run: CommandPosition, args: Sequence[str], end: int) -> Iterator[InnerCommand]:
    """An image such as `flyway/flyway:10` is the tool that it is named for."""
    for place in range(args.index("run") + 1, end) if run.program_flag and "run" in args[:end] else ():
        name = tool_name(args[place].partition(":")[0])
        if args[place - 1] not in run.valued and (tool := tool_named(name)) and tool.subject:
            yield InnerCommand(place, [name, *args[place + 1 :]], is_script=False)
            return


def _starts(run: CommandPosition, subcommands: Sequence[str], args: Sequence[str]) -> Iterator[int]:
    wanted = len(subcommands) + run.operands
    # A state is a place in the arguments, and how many of the runner's own words come before it.
    states = {(0, 0)}
    while states:
        states.remove(state := min(states))
        place, taken = state
        arg = args[place] if place < len(args) else None
        if taken == wanted and (arg is None or _program_given(run, args[:place])):
            yield from [place] if arg is not None or run.shell else []
        elif arg is None or arg in run.unless:
            continue
        elif arg in run.valued:
            states.add((place + 2, taken))
        elif arg.startswith("-") or re.match(r"\w+=", arg):
            states.add((place + 1, taken))
            if not _is_switch(run, arg):
                states.add((place + 2, taken))
        elif taken == wanted:
            yield place
            if tool_named(tool_name(arg)):
                return
        elif taken >= len(subcommands) or arg == subcommands[taken]:
            states.add((place + 1, taken + 1))


def _is_switch(run: CommandPosition, arg: str) -> bool:
    is_cluster = all(f"-{letter}" in run.switches for letter in arg[1:])
    is_general = arg in known().vocabulary.switches or arg.startswith("--no-")
    return arg == "--" or "=" in arg or arg in run.switches or is_cluster or is_general


def _program_given(run: CommandPosition, own: Sequence[str]) -> list[str]:
    """As by docker's `--entrypoint`."""
    pieces = [piece for arg in own for piece in arg.split("=", 1)] if run.program_flag else []
    return pieces[pieces.index(run.program_flag) + 1 :][:1] if run.program_flag in pieces else []


def _inner(run: CommandPosition, args: Sequence[str], start: int) -> InnerCommand:
    words = [word for word in _program_given(run, args[:start]) if word] + list(args[start:])
    if words[:1] == ["."]:
        # In `go run .` it is a folder, not the shell's own command.
        words[0] = "./"
    if run.keeps_flags:
        # `npm run db:reset --dry-run` resets the database: only what follows `--` reaches the script.
        own = before_dashes(words)
        words = [word for word in own if not verbs.is_dry_run([word])] + words[len(own) + 1 :]
    return InnerCommand(start, words, run.shell or (len(words) == 1 and " " in words[0]))
