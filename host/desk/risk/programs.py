"""What a program that only reads or edits does with its arguments."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from host.desk.risk import harmless
from host.desk.risk.paths import Access, has_wildcard
from host.desk.risk.rating import EDITS, READS, Rating
from host.desk.risk.words import UNKNOWN, attached_values, has_flag, operands

_LISTINGS = {("git stash", "list"), ("git worktree", "list"), ("command", "-v")}
_VARIABLE = re.compile(UNKNOWN + r"\$\{?[A-Za-z_!]")


class Effect(NamedTuple):
    """All that a harmless command does."""

    rating: Rating
    files: list[tuple[str, Access]]


def harmless_effect(name: str, args: Sequence[str]) -> Effect | None:
    """None unless the command is known to do nothing but read or edit files."""
    if args and (name, args[0]) in _LISTINGS and not any(arg.startswith("-") for arg in args[1:]):
        return Effect(READS, [])
    if name == "sed":
        return _sed(args)
    if name in harmless.COPIERS:
        return _copy(harmless.COPIERS[name], args)
    if name == "git add":
        return Effect(EDITS, _files("read", args))
    use = harmless.USES.get(name)
    if use is None or has_flag(args, use.unless):
        return None
    if use.max_operands is not None and len(operands(args)) > use.max_operands:
        return None
    if use.access is None:
        if any(_VARIABLE.search(arg) for arg in args):
            return Effect(Rating("L3", f"{name} shows a variable, which may hold a secret"), [])
        return Effect(READS, [(arg, "read") for arg in args if has_wildcard(arg) and "/" in arg and " " not in arg])
    if any(UNKNOWN in arg for arg in args):
        # The value could be one of the flags that the table rules out.
        return Effect(Rating("L3", f"{name} takes arguments that cannot be known"), _files(use.access, args))
    access = "search" if has_flag(args, use.searches) else use.access
    files = _files(access, args)
    if use.pattern_unless is not None and not has_flag(args, use.pattern_unless) and operands(args):
        pattern = operands(args)[0]
        # The shell turns `dir/*` into a pattern followed by files.
        if not ("/" in pattern and has_wildcard(pattern)):
            files = files[1:]
    if access != "write":
        files.append((".", "read" if files else access))
    return Effect(READS, files)


def _files(access: Access, args: Sequence[str]) -> list[tuple[str, Access]]:
    return [(path, access) for path in (*operands(args), *attached_values(args))]


def copied_to(args: Sequence[str]) -> list[str]:
    """Each path that a copy may land on. Its target may be a folder, as in `cp config .git`."""
    *sources, target = operands(args)
    return [target, *(posixpath.join(target, posixpath.basename(source)) for source in sources)]


def _copy(source_access: Access, args: Sequence[str]) -> Effect | None:
    if len(operands(args)) < 2 or has_flag(args, "-t -s -l -S --target-directory --symbolic-link --link --suffix"):
        return None
    files: list[tuple[str, Access]] = [(path, "write") for path in copied_to(args)]
    for source in operands(args)[:-1]:
        files += [(source, "search"), (source, source_access)]
    return Effect(EDITS, files)


def _sed(args: Sequence[str]) -> Effect | None:
    scripts: list[str] = []
    files: list[str] = []
    access: Access = "read"
    rest = iter(args)
    for arg in rest:
        if re.fullmatch(r"-[nEr]*e", arg):
            scripts.append(next(rest, ""))
        elif re.fullmatch(r"-[nEr]*i(\.\w+)?|--in-place", arg):
            access = "write"
        elif not arg.startswith("-"):
            # BSD sed takes an empty suffix after -i.
            files += [arg] if arg else []
        elif not re.fullmatch(r"-[nErsuz]+|--quiet", arg):
            return None
    if not scripts and files:
        scripts.append(files.pop(0))
    if not scripts or not all(UNKNOWN not in script and harmless.SED_SCRIPT.fullmatch(script) for script in scripts):
        return None
    return Effect(READS, [(path, access) for path in files])
