"""Tables of the programs that only read or edit the files that they are given. Any other program is at least L3."""

import re
from typing import NamedTuple

from host.desk.risk.paths import Access


class HarmlessUse(NamedTuple):
    access: Access | None = "read"
    """What it does to its operands; None if they are not files."""
    unless: str = ""
    """Flags that make it write, run something or follow links."""
    searches: str = ""
    """Flags that make it read whole folders."""
    pattern_unless: str | None = None
    """Its first operand is a pattern, not a file, unless one of these flags is given."""
    max_operands: int | None = None
    """One operand more is something to write or create."""


def _each(names: str, use: HarmlessUse) -> dict[str, HarmlessUse]:
    return dict.fromkeys(names.split(), use)


def _git(subcommands: str, use: HarmlessUse) -> dict[str, HarmlessUse]:
    return {f"git {subcommand}": use for subcommand in subcommands.split()}


_GIT_RUNS = "--output --ext-diff --textconv --filters"

USES: dict[str, HarmlessUse] = {
    **_each(
        "echo true false : pwd sleep seq basename dirname tr whoami id uname nproc which type exit", HarmlessUse(None)
    ),
    **_each("cat head tail nl tac rev cut paste comm cmp join fold column od hexdump strings", HarmlessUse()),
    **_each("ls stat readlink realpath df", HarmlessUse()),
    **_each("md5sum sha1sum sha256sum sha512sum shasum cksum", HarmlessUse(unless="-c --check")),
    **_each("wc du", HarmlessUse(unless="--files0-from")),
    **_each("uniq xxd", HarmlessUse(max_operands=1)),
    **_each(
        "grep egrep fgrep",
        HarmlessUse(
            unless="-R --dereference-recursive", searches="-r -d --recursive", pattern_unless="-e -f --regexp --file"
        ),
    ),
    **_each("mkdir touch tee rmdir", HarmlessUse("write")),
    "printf": HarmlessUse(None, unless="-v"),
    "date": HarmlessUse(None, unless="-f -r -s --file --reference --set"),
    "test": HarmlessUse(unless="-v"),
    "diff": HarmlessUse(searches="-r --recursive"),
    "file": HarmlessUse(unless="-C -f --compile --files-from"),
    "base64": HarmlessUse(unless="-o --output"),
    "sort": HarmlessUse(unless="-o -T --output --compress-program --files0-from --temporary-directory"),
    "tree": HarmlessUse(unless="-o -R"),
    "jq": HarmlessUse(pattern_unless="-f --from-file"),
    "rg": HarmlessUse("search", "--pre --hostname-bin -L --follow", pattern_unless="-e -f --regexp --file --files"),
    "fd": HarmlessUse(unless="-x -X --exec --exec-batch", pattern_unless="--search-path --base-directory"),
    "find": HarmlessUse(unless="-fprint -fprint0 -fprintf -fls -files0-from -follow -L"),
    **_git("status log show diff blame shortlog describe rev-parse rev-list merge-base", HarmlessUse(unless=_GIT_RUNS)),
    **_git("ls-files ls-tree cat-file show-ref check-ignore", HarmlessUse(unless=_GIT_RUNS)),
    **_git(
        "branch tag remote reflog",
        HarmlessUse(unless="-u --set-upstream-to --unset-upstream --edit-description", max_operands=0),
    ),
    "git grep": HarmlessUse(unless=f"-O --open-files-in-pager {_GIT_RUNS}", pattern_unless="-e -f"),
}

COPIERS: dict[str, Access] = {"cp": "search", "mv": "write", "git mv": "write"}
"""They write their last operand, and do this to the others."""

SYSTEM_FOLDERS = frozenset(("", "/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"))
"""A program from anywhere else is not the one that its name suggests."""

VARIABLES = re.compile(r"(LANG|LC_[A-Z]+|TZ|TERM|COLUMNS|NO_COLOR|CI)=")
"""Any other variable might change what a program loads or runs."""

_ADDRESS = r"(?:\d+|\$|/(?:[^/\\\[\n]|\\.|\[[^\]/\n]+\])*+/)"
_FIELD = r"(?:(?!(?P=mark))(?:[^\\\[\n]|\\.|\[(?:(?!(?P=mark))[^\]\n])+\]))*+(?P=mark)"
_SUBSTITUTE = rf"s(?P<mark>[/|#,@:]){_FIELD}{_FIELD}[gpiI\d]*+"
SED_SCRIPT = re.compile(rf"(?:\s*+(?:{_ADDRESS}(?:,\+?{_ADDRESS})?)?!?(?:[pdq=]|{_SUBSTITUTE}) *+(?:;|\Z))+")
"""Scripts that only print, delete and substitute. The rest of sed's language can write files and run commands."""
