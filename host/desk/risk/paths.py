"""Where a path leads, and what it means to read or write there."""

import os
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal

from host.base import work_folders
from host.base.repositories import WORK_FOLDER
from host.desk.risk.rating import EDITS, READS, AgentPaths, Rating, RiskRules, WorkLimit, worst
from host.desk.risk.words import UNKNOWN

Access = Literal["read", "search", "write"]
"""To search is to read everything below a folder."""

MAX_PATH_CHARS = 1024

GATEWAY_HOME = Rating("L4", "touches the gateway's home")

# Runs of path components, matched at any depth.
_CREDENTIALS = """
    .gnupg .aws .netrc .git-credentials .pypirc .kube/config .docker/config.json .config/gh .config/gcloud etc/shadow"""
_CONTROLS = {
    "changes what a shell runs at start": """
        .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin
        .config/fish .envrc""",
    "changes what git runs": ".git/hooks .git/config .gitconfig .config/git .husky",
    "changes what runs at login": ".config/systemd .config/autostart library/launchagents",
}
_SYSTEM = re.compile(
    r"/(private/)?(etc|usr|bin|sbin|lib|lib64|boot|sys|proc|system|var/(lib|spool)|dev(?!/shm/))(/|\Z)"
)
_STREAMS = frozenset(("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"))
_WINDOWS_ABSOLUTE = re.compile(r"[A-Za-z]:[\\/]|\\\\|(.*[\\/])?\.\.\\")
_WILDCARD = re.compile(r"[*?\[]")
# Stands for a folder whose place is not known. No path can name it, so nothing that climbs out comes back in.
_UNPLACED = "/\0/\0"


class PathJudge:
    def __init__(self, cwd: str | None, project_root: str | None, rules: RiskRules, budget: WorkLimit) -> None:
        self._rules = rules
        self._budget = budget
        known = [folder for folder in (cwd, project_root) if folder and folder.startswith("/")]
        self.start = known[0] if known else _UNPLACED
        self._user_home = str(rules.user_home)
        root = _resolved(known[-1]) if known else _UNPLACED
        # A "project" that holds the user's home is no boundary.
        self._root = None if _within(_resolved(self._user_home), root) else root
        gateway_home = str(rules.gateway_home)
        homes = (gateway_home, _resolved(gateway_home))
        self._gateway_homes = [_parts(home) for home in homes]
        # A job's own empty folder is its project, and the only part of the gateway's home that is not guarded from it.
        self._own_folders: list[str] = []
        if own := work_folders.around(_resolved(self.start), Path(homes[1])):
            self._root = str(own)
            self._own_folders = [f"{home}/{WORK_FOLDER}/{own.name}" for home in homes]

    def locate(self, path: str, cwd: str) -> tuple[str, str]:
        """The absolute path as written and with links followed. `cd link/..` goes by the first, `cat` by the second."""
        first, slash, rest = path[:MAX_PATH_CHARS].partition("/")
        if first.startswith("~"):
            others_home = posixpath.join(posixpath.dirname(self._user_home), first[1:])
            first = {"~": self._user_home, "~+": cwd}.get(first, others_home)
        absolute = posixpath.join(cwd, first + slash + rest)
        self._budget.spend(1 + absolute.count("/") // 2 + len(_WILDCARD.findall(absolute)))
        return posixpath.normpath(absolute), _resolved(absolute)

    def exists(self, path: str, cwd: str) -> bool:
        return os.path.lexists(self.locate(path, cwd)[0])

    def judge(self, path: str, cwd: str, access: Access) -> tuple[Rating, Rating]:
        """Two ratings: by the side of the project's edge, and by what is guarded there, which no pattern lowers."""
        if path in _STREAMS:
            return READS, READS
        written, real = self.locate(path, cwd)
        inside = self._root is not None and _within(real, self._root)
        guards = [rating for form in dict.fromkeys((written, real)) for rating in self._guards(form, access, inside)]
        relative = real.removeprefix(f"{self._root}/")
        from_home = re.sub(f"^{re.escape(self._user_home)}/", "~/", written)
        guards += self._rules.matching(path, written, real, relative, from_home)
        if UNKNOWN in path or len(path) > MAX_PATH_CHARS or any(map(_may_be_parent, path.split("/"))):
            side = Rating("L3", "uses a path that cannot be known beforehand")
        elif not inside or _WINDOWS_ABSOLUTE.match(path):
            side = self._outside(written, real, access)
        elif access == "write" and {".git", *self._rules.agents.folders}.intersection(_parts(relative)):
            side = Rating("L3", "edits git's or an agent's own files")
        else:
            side = EDITS if access == "write" else READS
        return side, worst(guards)

    def _outside(self, written: str, real: str, access: Access) -> Rating:
        is_system = _SYSTEM.match(written.lower()) or _SYSTEM.match(real.lower())
        if access == "write" and is_system and not _within(written, self._user_home):
            return Rating("L4", "writes to the system's files or devices")
        verb = "writes" if access == "write" else "reads"
        where = "outside the project" if self._root else "where no project sets a boundary"
        return Rating("L3", f"{verb} {where}")

    def _guards(self, path: str, access: Access, inside: bool) -> Iterator[Rating]:
        parts = _parts(path)
        wild = has_wildcard(path)
        is_own = any(_within(path, folder) for folder in self._own_folders) and not any(map(_may_be_parent, parts))
        for home in () if is_own else self._gateway_homes:
            if (len(parts) >= len(home) or access == "search") and all(map(_could_be, parts, home)):
                yield GATEWAY_HOME
        for reason, runs in _guarded(self._rules.agents, access == "write").items():
            if any(_holds(parts, run, by_wildcard=not inside) for run in runs if run[0] in parts or wild):
                yield Rating("L4", reason)

    def names_gateway_home(self, text: str) -> bool:
        """For a path inside something that is not taken apart, such as a line of Python."""
        for folder in self._own_folders if ".." not in text else ():
            text = re.sub(f"{re.escape(folder)}(?![\\w.-])", "", text)
        home = str(self._rules.gateway_home)
        spellings = [home, "$GATEWAY_HOME", "${GATEWAY_HOME"]
        if home.startswith(self._user_home + "/"):
            spellings += [start + home.removeprefix(self._user_home) for start in ("~", "$HOME", "${HOME}")]
        return bool(re.search(f"(?:{'|'.join(map(re.escape, spellings))})(?![\\w.-])", text))


@cache
def _guarded(agents: AgentPaths, writing: bool) -> dict[str, list[list[str]]]:
    """The runs of path components that are guarded, by the reason."""
    paths = {"touches ssh keys": [".ssh"], "touches stored credentials": [*_CREDENTIALS.split(), *agents.credentials]}
    if writing:
        paths["changes an agent's hooks or permissions"] = list(agents.settings)
        paths |= {reason: runs.split() for reason, runs in _CONTROLS.items()}
    return {reason: [run for run in map(_parts, each) if run] for reason, each in paths.items()}


def has_wildcard(path: str) -> bool:
    return bool(_WILDCARD.search(path))


def _resolved(path: str) -> str:
    try:
        return os.path.realpath(path) if UNKNOWN not in path and len(path) < 4096 else posixpath.normpath(path)
    except (OSError, ValueError, RecursionError):
        # A name that the file system cannot hold is no link.
        return posixpath.normpath(path)


def _within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def _parts(path: str) -> list[str]:
    """In lower case, because macOS finds `.SSH` too."""
    return [part for part in path.lower().split("/") if part]


def _could_be(part: str, name: str) -> bool:
    if not has_wildcard(part):
        return part == name
    return part.startswith(".") == name.startswith(".") and fnmatchcase(name, part[:255])


def _may_be_parent(part: str) -> bool:
    return has_wildcard(part) and _could_be(part, "..")


def _holds(parts: list[str], run: list[str], *, by_wildcard: bool) -> bool:
    """`~/.s*` may well be `.ssh`, but `.*` in a project is unlikely to be, and `*/*` is not `etc/shadow`."""
    for start, part in enumerate(parts[: max(0, len(parts) - len(run) + 1)]):
        begins = part == run[0] or (by_wildcard and part[0] == "." and _could_be(part, run[0]))
        if begins and all(map(_could_be, parts[start:], run)):
            return True
    return False
