"""Every skill within reach: the project's, the installed ones, and those in the owner's other folders."""

import difflib
import os
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from host.base.errors import Invalid, NotFound
from host.base.repositories import main_folder
from host.desk.sessions.place import project_root
from host.knowledge.settings import SkillSettings
from host.knowledge.skills.folder_cache import FolderCache
from host.knowledge.skills.skill import Skill, bundled_files, plain, read_text
from host.replies import skills as replies
from host.store.sql import PageRequest, page_of

PROJECT_FOLDER = ".agents/skills"
MAX_PROJECT_CACHES = 256
MAX_LISTED_FILES = 200


class SkillLibrary:
    """Needs no gateway. Where a call takes `cwd`, that project's skills count too, and hide others of their name."""

    def __init__(self, folder: Path, settings: SkillSettings) -> None:
        self.folder = folder
        self.configure(settings)
        self._project_cache = lru_cache(MAX_PROJECT_CACHES)(lambda place: FolderCache(Path(place), "project"))

    def configure(self, settings: SkillSettings) -> None:
        self.settings = settings
        others = (FolderCache(Path(other), "configured") for other in settings.folders)
        self._own = [FolderCache(self.folder, "installed"), *others]

    def relevant(self, prompt: str, cwd: str | None) -> list[Skill]:
        """The skills to name in a job's context, best first. A broken skill or folder is passed over."""
        matches: list[tuple[float, Skill]] = []
        hidden: set[str] = set()
        for cache in self._caches(cwd):
            contents = cache.current()
            matches += [match for match in contents.index.match(prompt) if match[1].name not in hidden]
            hidden.update(contents.skills)
        matches.sort(key=lambda match: (-match[0], match[1].name))
        return [skill for _, skill in matches[: self.settings.per_job]]

    def all(self, cwd: str | None = None) -> list[Skill]:
        skills: dict[str, Skill] = {}
        for cache in self._caches(cwd):
            skills = cache.current().skills | skills
        return [skills[name] for name in sorted(skills)]

    def problems(self, cwd: str | None = None) -> list[str]:
        """Why some folders are not among the skills."""
        missing = [folder for folder in self.settings.folders if not os.path.isdir(folder)]
        return [
            *(f"[skills] folders: there is no folder {folder}; create it, or take it out" for folder in missing),
            *(problem for cache in self._caches(cwd) for problem in cache.current().problems),
        ]

    def get(self, name: str, cwd: str | None = None) -> Skill:
        skills = {skill.name: skill for skill in self.all(cwd)}
        if name in skills:
            return skills[name]
        for problem in self.problems(cwd):
            if f"{os.sep}{name}{os.sep}SKILL.md" in problem:
                raise Invalid(problem)
        close = difflib.get_close_matches(name[:100], skills, n=1)
        advice = f"did you mean {close[0]}?" if close else "`gateway skill list` shows them"
        raise NotFound(f"there is no skill named {name[:64]!r}; {advice}")

    def agents_may_run(self, skill: Skill) -> bool:
        allowed = any(fnmatchcase(skill.name, pattern) for pattern in self.settings.agents_may_run)
        return allowed and skill.origin != "project" and skill.package is not None

    def summary(self, skill: Skill) -> replies.Skill:
        return {**skill.public(), "agents_may_run": self.agents_may_run(skill)}

    def listing(self, window: PageRequest, cwd: str | None = None) -> replies.SkillList:
        page = page_of(self.all(cwd), window)
        return {"items": list(map(self.summary, page.items)), "next": page.next, "problems": self.problems(cwd)}

    def detail(self, skill: Skill) -> replies.WholeSkill:
        files = [path.as_posix() for path in bundled_files(skill.folder, MAX_LISTED_FILES)]
        return {**self.summary(skill), "instructions": skill.instructions, "files": files}

    def read_file(self, skill: Skill, path: str) -> str:
        """One of its bundled text files. Hidden ones, such as `.env`, and links that lead outside are not served."""
        root = skill.folder.resolve()
        file = Path(os.path.realpath(root / path.replace("\0", "")))
        inside = file.is_relative_to(root) and not any(part.startswith(".") for part in file.relative_to(root).parts)
        if not inside or not os.path.isfile(file):
            raise NotFound(f"the skill {skill.name} has no file {path[:200]!r}; `gateway skill show` lists its files")
        return plain(read_text(file))

    def _caches(self, cwd: str | None) -> list[FolderCache]:
        if not cwd or "\0" in cwd or not self.settings.project:
            return self._own
        # A worktree lacks the skills that were never committed.
        folders = {os.path.realpath(each): each for each in (main_folder(cwd), str(project_root(cwd)), cwd)}
        places = [os.path.join(folder, PROJECT_FOLDER) for folder in reversed(folders.values())]
        named = self.settings.folders  # a job in the owner's home folder must not take those for a project's
        return [self._project_cache(p) for p in places if p not in named and os.path.isdir(p)] + self._own
