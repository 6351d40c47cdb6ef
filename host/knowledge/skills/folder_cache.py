"""One folder of skills, read again only where it has changed."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from host.base.errors import Invalid
from host.knowledge.skills.relevance import SkillIndex
from host.knowledge.skills.skill import FILE_NAME, Skill, load
from host.replies.skills import Origin

MAX_SKILLS = 1000

Stamp = tuple[int, int, int]


@dataclass(frozen=True)
class FolderContents:
    skills: dict[str, Skill] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    index: SkillIndex = field(default_factory=lambda: SkillIndex(()))


class FolderCache:
    """Safe to read from any thread: what it knows is replaced whole, never changed in place."""

    def __init__(self, folder: Path, origin: Origin) -> None:
        self._folder, self._origin = folder, origin
        self._read: tuple[dict[str, tuple[Stamp, Skill | str]], FolderContents] = ({}, FolderContents())

    def current(self) -> FolderContents:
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
        self._read = (found, contents)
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


def _arrange(found: list[Skill | str]) -> FolderContents:
    problems = [item for item in found if isinstance(item, str)]
    skills: dict[str, Skill] = {}
    # Of two with one name, the one in the folder of that name wins, and not a copy beside it.
    for skill in sorted((item for item in found if isinstance(item, Skill)), key=lambda s: s.folder.name != s.name):
        if (first := skills.setdefault(skill.name, skill)) is not skill:
            problems.append(f"{skill.file}: {first.folder} has the name {skill.name} too; rename one")
    return FolderContents(skills, problems, SkillIndex(skills.values()))


def _stamp(path: str) -> Stamp | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size
