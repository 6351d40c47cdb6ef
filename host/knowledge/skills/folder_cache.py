"""One folder of skills, read again only where it has changed."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from host.errors import Invalid
from host.skills.relevance import Index
from host.skills.skill import FILE_NAME, Origin, Skill, load

MAX_SKILLS = 1000
# Adding or removing a skill shows at once, in the folder's own time. An edit inside one shows within this.
RECHECK_S = 2.0

Stamp = tuple[int, int, int]


@dataclass(frozen=True)
class Contents:
    skills: dict[str, Skill] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    index: Index = field(default_factory=lambda: Index(()))


class Shelf:
    """Safe to read from any thread: what it knows is replaced whole, never changed in place."""

    def __init__(self, folder: Path, origin: Origin) -> None:
        self._folder, self._origin = folder, origin
        self._read: tuple[dict[str, tuple[Stamp, Skill | str]], Contents] = ({}, Contents())
        self._checked: tuple[Stamp | None, float] = (None, 0.0)

    def recent(self) -> Contents:
        stamp, at = self._checked
        if stamp != _stamp(self._folder) or time.monotonic() - at > RECHECK_S:
            return self.current()
        return self._read[1]

    def current(self) -> Contents:
        checked = (_stamp(self._folder), time.monotonic())
        known, contents = self._read
        found = {}
        for name in self._subfolders():
            if stamp := _stamp(f"{self._folder}/{name}/{FILE_NAME}"):
                found[name] = known[name] if name in known and known[name][0] == stamp else (stamp, self._load(name))
            if len(found) > MAX_SKILLS:
                found[name] = ((0, 0, 0), f"{self._folder} holds over {MAX_SKILLS} skills; the rest are ignored")
                break
        if found != known:
            contents = _arrange([skill for _, skill in found.values()])
        self._read, self._checked = (found, contents), checked
        return contents

    def _subfolders(self) -> list[str]:
        try:
            return sorted(name for name in os.listdir(self._folder) if not name.startswith("."))
        except (OSError, ValueError):
            return []

    def _load(self, name: str) -> Skill | str:
        try:
            return load(self._folder / name, self._origin)
        except Invalid as error:
            return str(error)


def _arrange(found: list[Skill | str]) -> Contents:
    problems = [item for item in found if isinstance(item, str)]
    skills: dict[str, Skill] = {}
    # Of two with one name, the one in the folder of that name wins, and not a copy beside it.
    for skill in sorted((item for item in found if isinstance(item, Skill)), key=lambda s: s.folder.name != s.name):
        if (first := skills.setdefault(skill.name, skill)) is not skill:
            problems.append(f"{skill.file}: {first.folder} has the name {skill.name} too; rename one")
    return Contents(skills, problems, Index(skills.values()))


def _stamp(path: Path | str) -> Stamp | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size
