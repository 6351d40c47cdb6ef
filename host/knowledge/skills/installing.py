"""Copies a skill into the gateway's own folder, where no sandboxed agent can change it, and takes it out again."""

import re
import shutil
import sys
import tempfile
from importlib import metadata
from itertools import islice
from pathlib import Path

from host.base.errors import Conflict, Invalid, Unavailable
from host.base.user_files import read_toml
from host.knowledge.skills.library import SkillLibrary
from host.knowledge.skills.skill import FILE_NAME, MAX_FILE_BYTES, Skill, load, walk

MAX_FILES = 5000
MAX_BYTES = 100 * 1024 * 1024
_PLAIN_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*)[^;]*")


def inspect(source: Path) -> Skill:
    """The skill at a path that a person gave: its folder, or its SKILL.md."""
    source = source.expanduser().resolve()
    return load(source.parent if source.name == FILE_NAME else source)


def install(library: SkillLibrary, source: Path, *, replace: bool = False) -> Skill:
    skill = inspect(source)
    target = library.folder / skill.name
    if (target.exists() or target.is_symlink()) and not replace:
        raise Conflict(f"a skill named {skill.name} is installed; add --replace to put this one in its place")
    try:
        paths = _checked_files(skill.folder)
        library.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".adding-", dir=library.folder) as work:
            draft = Path(work, "new")
            for path in paths:
                (draft / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(skill.folder / path, draft / path)
            if target.exists() or target.is_symlink():
                target.rename(Path(work, "old"))
            draft.rename(target)
    except OSError as error:
        raise Unavailable(f"cannot copy the skill ({error}); check permissions and free space") from error
    return load(target)


def remove(library: SkillLibrary, name: str) -> None:
    folder = library.folder / name
    # A skill whose SKILL.md is broken has only its folder's name.
    if folder not in library.folder.glob("[!.]*"):
        skill = library.get(name)
        if skill.origin != "installed":
            raise Conflict(f"{name} is not installed but lies in {skill.folder}; delete it there")
        folder = skill.folder
    with tempfile.TemporaryDirectory(prefix=".removing-", dir=library.folder) as work:
        folder.rename(Path(work, "old"))


def advice(skill: Skill) -> list[str]:
    """What its author or its user should still see to."""
    notes = list(skill.warnings)
    if missing := _missing_dependencies(skill):
        notes.append(f"it needs {', '.join(missing)}; install that for {sys.executable}")
    return notes


def _checked_files(folder: Path) -> list[Path]:
    paths = list(islice(walk(folder), MAX_FILES + 1))
    for path in paths:
        file = (folder / path).resolve()
        if not (file.is_file() and file.is_relative_to(folder)):
            raise Invalid(f"{folder / path} is neither a file nor a link to one of the skill's; put a copy there")
    if len(paths) > MAX_FILES or sum((folder / path).stat().st_size for path in paths) > MAX_BYTES:
        raise Invalid(
            f"{folder} holds over {MAX_FILES} files or {MAX_BYTES >> 20} MiB;"
            " leave it where it is, and name its parent in [skills] folders"
        )
    return paths


def _missing_dependencies(skill: Skill) -> list[str]:
    file = skill.folder / "pyproject.toml"
    if not (skill.package and file.is_file()):
        return []
    try:
        wanted = read_toml(file, MAX_FILE_BYTES).get("project", {}).get("dependencies", [])
        matches = [match for match in map(_PLAIN_REQUIREMENT.fullmatch, wanted) if match]
    except (Invalid, AttributeError, TypeError):
        return [f"whatever {file} lists, which cannot be read"]
    return [match[0] for match in matches if not any(metadata.distributions(name=match[1]))]
