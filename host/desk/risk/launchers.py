"""Programs that run other programs, and how to find the command inside their arguments."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from host.desk.risk.words import UNKNOWN


class Wrapper(NamedTuple):
    """Runs the rest of its arguments and adds no risk of its own, given only the options listed."""

    switches: str = ""
    valued: str = ""
    own_operands: int = 0


WRAPPERS = {
    "env": Wrapper("-i --ignore-environment", "-u --unset"),
    "timeout": Wrapper("--foreground --preserve-status", "-k -s --kill-after --signal", own_operands=1),
    "xargs": Wrapper("-0 -r -t --null --no-run-if-empty", "-n -I -P -L -d --max-args --max-procs"),
    "nice": Wrapper(valued="-n --adjustment"),
    "stdbuf": Wrapper(valued="-i -o -e"),
    "time": Wrapper("-p -v"),
    "command": Wrapper("-p"),
    **dict.fromkeys(("builtin", "exec", "nohup", "busybox"), Wrapper()),
}

SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "ash", "fish"))
EVALUATORS = frozenset(("eval", "source", "."))
INTERPRETERS = frozenset(("python", "node", "perl", "ruby", "php", "deno", "bun", "pwsh", "powershell", "iex"))

CARRIERS = frozenset(
    {
        *WRAPPERS,
        *INTERPRETERS,
        *("sudo", "doas", "su", "ssh", "docker", "podman", "kubectl", "tmux", "screen", "script", "cmd", "wsl"),
        *("uv", "uvx", "pipx", "poetry", "pipenv", "conda", "npx", "bunx", "npm", "pnpm", "yarn", "bundle"),
        *("watch", "parallel", "setsid", "flock", "ionice", "taskset", "strace", "coproc", "trap", "alias", "fd"),
        *("awk", "gawk", "git rebase", "git submodule", "git bisect"),
    }
)
"""They may run a command from anywhere among their arguments, unless their table in `data/` says where."""

_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_GIT_SWITCHES = ("--no-pager", "-P", "--no-optional-locks")
_GIT_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")


def program_name(word: str) -> str:
    """`/usr/bin/python3.11` is `python`, `mkfs.ext4` is `mkfs`."""
    name = word.rpartition("/")[2].lower().removesuffix(".exe")
    family = re.fullmatch(r"(python|mkfs|esptool)[\d.]\S*", name)
    return family[1] if family else name


def unwrap(name: str, args: Sequence[str]) -> list[str] | None:
    """The command that a wrapper runs, or None if the wrapper's options are not understood."""
    wrapper = WRAPPERS[name]
    valued = wrapper.valued.split()
    index = 0
    while index < len(args) and (option := args[index]).startswith("-"):
        index += 2 if option in valued else 1
        if option == "--":
            break
        if option not in wrapper.switches.split() and option[:2] not in valued and option.split("=")[0] not in valued:
            return None
    start = index + wrapper.own_operands
    if start >= len(args) or any(UNKNOWN in arg for arg in args[:start]):
        return None
    return [*args[start:], UNKNOWN] if name == "xargs" else list(args[start:])


def shell_operands(args: Sequence[str]) -> tuple[list[str], list[str]]:
    """A shell's own options, and what follows them."""
    index = 0
    while index < len(args) and args[index].startswith(("-", "+")):
        index += 2 if re.fullmatch(r"[-+][a-z]*[oO]|--rcfile|--init-file", args[index]) else 1
    return list(args[:index]), list(args[index:])


def commands_of_find(args: Sequence[str]) -> Iterator[list[str]]:
    rest = iter(args)
    for arg in rest:
        if arg in _FIND_RUNS:
            yield [word.replace("{}", UNKNOWN) for word in takewhile(lambda word: word not in (";", "+"), rest)]


class Git(NamedTuple):
    name: str
    """With its subcommand: `git push`."""
    args: list[str]
    folders: list[str]
    """From `-C`."""
    settings: list[str]
    """Other options before the subcommand, any of which can make it run or read something else."""


def split_git(args: Sequence[str]) -> Git:
    folders: list[str] = []
    settings: list[str] = []
    rest = iter(args)
    for arg in rest:
        if not arg.startswith("-"):
            return Git(f"git {arg}", list(rest), folders, settings)
        if arg not in _GIT_SWITCHES:
            (folders if arg == "-C" else settings).append(next(rest, "") if arg in _GIT_VALUED else arg)
    return Git("git", [], folders, settings)
