"""The uses of a known tool that are destructive or privileged, and so L4."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from host.desk.risk import verbs
from host.desk.risk.harmless import COPIERS
from host.desk.risk.knowledge import KnownTool, known
from host.desk.risk.paths import has_wildcard
from host.desk.risk.programs import copied_to
from host.desk.risk.rating import Rating
from host.desk.risk.words import UNKNOWN, SimpleCommand, before_dashes, has_flag, operands

DELETERS = frozenset(("rm", "unlink", "remove-item", "ri", "del", "erase"))
"""They delete the files that they name, so the rating depends on those."""

_LISTS_FILES = re.compile(UNKNOWN + r"(.*(--name-only|ls-files).*)?")
_SCRATCH_FILE = re.compile(r"/tmp/\w[\w.-]*")
_PRINT_NOTHING = frozenset(("", ":", "true", "cat /dev/null", "echo", "echo -n"))


def listed(name: str, tool: KnownTool, args: Sequence[str], stdin: str) -> Iterator[Rating]:
    words = " ".join(re.sub(r"\s", "_", arg) for arg in args if arg in ("-", "--") or not arg.startswith("-"))
    text = " ".join(args) + "\n" + stdin
    for harm in tool.harms:
        if (
            (not harm.flags or has_flag(args, harm.flags))
            and (not harm.words or harm.words.search(words))
            and (not harm.text or harm.text.search(text))
            and not has_flag(before_dashes(args), harm.unless)
        ):
            yield Rating("L4", f"{name} {harm.reason}")


def is_dry_run(tool: KnownTool | None, args: Sequence[str]) -> bool:
    if tool and has_flag(before_dashes(args), tool.dry_run) and "--no-dry-run" not in args:
        return True
    return (not tool or tool.rehearses) and verbs.is_dry_run(args)


def of_deleting(name: str, args: Sequence[str]) -> Iterator[Rating]:
    # With no file of its own, it is given them by a pipe or by a program such as `fd -x`.
    is_given_files = operands(args) in ([], ["{}"]) and not has_flag(args, "--help --version")
    if is_given_files or any(UNKNOWN in arg or has_wildcard(arg) for arg in args):
        yield Rating("L4", f"{name} deletes files that are not named")
    if any(_is_precious(path) for path in operands(args)):
        yield Rating("L4", f"{name} deletes a database, a backup or secrets")


def is_scratch_file(path: str) -> bool:
    """Agents make and delete these all day. One in a folder of /tmp could belong to another project."""
    return bool(_SCRATCH_FILE.fullmatch(path))


def of_overwriting(paths: Sequence[str], exists: Callable[[str], bool]) -> Iterator[Rating]:
    """`cp .env.example .env` sets a new checkout up, and wipes the keys of an old one."""
    if any(_is_precious(path) and exists(path) for path in paths):
        yield Rating("L4", "overwrites a database, a backup or secrets")


def overwritten_by(name: str, args: Sequence[str]) -> list[str]:
    if name == "tee" and not has_flag(args, "-a --append"):
        return operands(args)
    if name not in COPIERS or len(operands(args)) < 2 or has_flag(args, "-n --no-clobber -b --backup"):
        return []
    return copied_to(args)


def of_redirect(command: SimpleCommand, path: str, exists: Callable[[str], bool]) -> Iterator[Rating]:
    yield from of_overwriting([] if command.appends else [path], exists)
    if not command.stdin and " ".join(command.words).strip() in _PRINT_NOTHING and _is_precious(path):
        yield Rating("L4", "empties a database, a backup or secrets")
    if command.words[:2] == ["git", "show"] and command.words[-1].endswith(f":{path.removeprefix('./')}"):
        yield Rating("L4", "git show over a file discards its changes")


def _is_precious(path: str) -> bool:
    """Whether it names a kind of file that git does not hold and no build makes again."""
    return bool(known().vocabulary.precious_files.fullmatch(posixpath.basename(path)[-255:]))


def of_checkout(args: Sequence[str], exists: Callable[[str], bool]) -> Iterator[Rating]:
    """Given a path, with or without a commit before it, `git checkout` overwrites the changes there."""
    if has_flag(args, "-b -B -t --orphan --track --detach"):
        return
    names = operands(args)
    is_several = len(names) > 1 or any(map(_LISTS_FILES.fullmatch, names))
    if is_several or any(
        verbs.is_file_name(name) or name.endswith("/") or has_wildcard(name.partition(UNKNOWN)[0]) or exists(name)
        for name in names
    ):
        yield Rating("L4", "git checkout of a path discards its changes")
