"""A project is a repository, shared by all its worktrees and by no other repository of the same name; else a folder."""

import os
from contextlib import suppress
from pathlib import PurePath

from host.base import repositories
from host.base.escaping import visible
from host.base.limits import MAX_NAME_CHARS
from memory import Project


def of(folder: str, worker: str | None = None) -> Project:
    """`worker` is this machine's name, if it is one. Raises OSError on a passing fault, and never guesses."""
    folder = os.path.abspath(folder.replace("\0", ""))
    main = repositories.main_folder(folder)
    name = label(_name(folder, main))
    if worker:
        return Project(id_of(main, worker), name)
    # git writes this file once. Moving the repository keeps its inode and its time, and no copy has both.
    made = repositories.status(repositories.git_folder(main), "description") if _is_repository(main) else None
    return Project(id_of(main), name, f"{made.st_ino}:{made.st_mtime_ns}" if made else "")


def noted(folder: str, worker: str | None = None) -> dict[str, str] | None:
    """For a job's row, since its worktree may be gone by its end. After a fault it is looked up then."""
    with suppress(OSError):
        return vars(of(folder, worker))
    return None


def unidentified(folder: str, worker: str) -> Project:
    """For a folder on a worker that has not said which repository it is in."""
    return Project(id_of(folder, worker), label(PurePath(folder).name or folder))


def with_id(project_id: str, name: str) -> Project:
    """A project that another process has named. Only its folder can say how to tell it again after a move."""
    local = of(project_id) if os.path.isabs(project_id) else None
    return Project(project_id, name, local.mark if local and local.id == project_id else "")


def id_of(folder: str, worker: str | None = None) -> str:
    return f"{worker}:{visible(folder)}" if worker else visible(folder)


def label(name: str) -> str:
    return visible(name)[:MAX_NAME_CHARS]


def _is_repository(main: str) -> bool:
    return bool(repositories.status(repositories.git_folder(main), "HEAD"))


def _name(folder: str, main: str) -> str:
    """What its owner calls it, which may be the name of a link to it."""
    top = repositories.checkout(os.path.realpath(folder))
    if top and repositories.is_linked_worktree(top):
        return os.path.basename(main).removesuffix(".git") or main
    named = next((each for each in repositories.upwards(folder) if os.path.realpath(each) == (top or main)), top)
    name = os.path.basename(named or main)
    return (name.removesuffix(".git") if not top and _is_repository(main) else name) or main
