"""Tables of the programs that only read or edit the files that they are given. Any other program is at least L3."""

import re
from typing import NamedTuple

from host.risk.paths import Access


class Use(NamedTuple):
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


def _each(names: str, use: Use) -> dict[str, Use]:
    return dict.fromkeys(names.split(), use)


def _git(subcommands: str, use: Use) -> dict[str, Use]:
    return {f"git {subcommand}": use for subcommand in subcommands.split()}


_GIT_RUNS = "--output --ext-diff --textconv --filters"

USES: dict[str, Use] = {
    **_each("echo true false : pwd sleep seq basename dirname tr whoami id uname nproc which type exit", Use(None)),
    **_each("cat head tail nl tac rev cut paste comm cmp join fold column od hexdump strings", Use()),
    **_each("ls stat readlink realpath df", Use()),
    **_each("md5sum sha1sum sha256sum sha512sum shasum cksum", Use(unless="-c --check")),
    **_each("wc du", Use(unless="--files0-from")),
    **_each("uniq xxd", Use(max_operands=1)),
    **_each(
        "grep egrep fgrep",
        Use(unless="-R --dereference-recursive", searches="-r -d --recursive", pattern_unless="-e -f --regexp --file"),
    ),
    **_each("mkdir touch tee rmdir", Use("write")),
    "printf": Use(None, unless="-v"),
    "date": Use(None, unless="-f -r -s --file --reference --set"),
    "test": Use(unless="-v"),
    "diff": Use(searches="-r --recursive"),
    "file": Use(unless="-C -f --compile --files-from"),
    "base64": Use(unless="-o --output"),
    "sort": Use(unless="-o -T --output --compress-program --files0-from --temporary-directory"),
    "tree": Use(unless="-o -R"),
    "jq": Use(pattern_unless="-f --from-file"),
    "rg": Use("search", "--pre --hostname-bin -L --follow", pattern_unless="-e -f --regexp --file --files"),
    "fd": Use(unless="-x -X --exec --exec-batch", pattern_unless="--search-path --base-directory"),
    "find": Use(unless="-fprint -fprint0 -fprintf -fls -files0-from -follow -L"),
    **_git("status log show diff blame shortlog describe rev-parse rev-list merge-base", Use(unless=_GIT_RUNS)),
    **_git("ls-files ls-tree cat-file show-ref check-ignore", Use(unless=_GIT_RUNS)),
    **_git(
        "branch tag remote reflog",
        Use(unless="-u --set-upstream-to --unset-upstream --edit-description", max_operands=0),
    ),
    "git grep": Use(unless=f"-O --open-files-in-pager {_GIT_RUNS}", pattern_unless="-e -f"),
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
