"""Which working tree and branch a folder belongs to. A passing fault is raised as OSError."""

import os
from dataclasses import dataclass
from pathlib import Path

from host.base import projects, repositories


@dataclass(frozen=True)
class WorkingTree:
    """Where a request acts. `began_in` is its session's own folder, if that is another."""

    project: str | None
    folder: str | None
    branch: str | None
    began_in: str | None = None


def project_root(cwd: str) -> Path:
    """The top of its working tree, or else the folder. `host.base.projects` says which project that is."""
    return Path(repositories.checkout(str(Path(cwd))) or cwd)


def branch(root: Path) -> str | None:
    if repositories.checkout(str(root)) != str(root):
        return None
    head = repositories.first_line(repositories.git_folder(str(root)), "HEAD")
    head = head.encode(errors="surrogateescape").decode(errors="replace")
    return (head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:7]) or None


def session_branch(root: str, cwd: str) -> str | None:
    """It follows a session into another worktree of its project, but not into another project."""
    top = root if cwd == root else repositories.checkout(cwd) or root
    is_same_project = top == root or repositories.main_folder(top) == repositories.main_folder(root)
    return branch(Path(top if is_same_project else root))


def of_request(folder: str, session_root: str | None, session_project: str | None) -> WorkingTree:
    """Links are followed, since a command that is run in one acts where it leads."""
    if not os.path.isabs(folder):
        return WorkingTree(session_project, folder, None)
    real = _storable(os.path.realpath(folder))
    top = repositories.checkout(real)
    began = os.path.realpath(session_root or top or real)
    is_at_home = top == began or (top == repositories.checkout(began) and Path(real).is_relative_to(began))
    project = session_project if is_at_home and session_project else projects.of(folder).name
    return WorkingTree(project, real, branch(Path(top)) if top else None, None if is_at_home else _storable(began))


def _storable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
