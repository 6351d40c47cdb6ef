"""A checkout and a branch of a job's own.

A checkout is made and taken apart under a draft's name, so whatever is killed, the one under its real name is whole.
"""

import errno
import os
import secrets
import shutil
import threading
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import psutil

from host.base.errors import Invalid
from host.base.faults import raise_if_passing
from host.base.files import write_whole
from host.desk.sessions import place
from host.jobs import changes
from host.jobs.git import GitFailed, git
from host.jobs.records import Job
from host.replies.jobs import Worktree
from host.store.sql import Reader

# Inside the repository, because every edit under the gateway's home is rated L4.
FOLDER = Path(".andon", "worktrees")
# In git's own folder for the checkout, and so gone with it: a digest of the checkout as it was made.
AS_MADE = "andon-digest"
# git often says only that it could not write. With less room than this, the disk is taken to be the cause.
MIN_FREE_BYTES = 1024 * 1024
# git fails, rather than waits, where two commands want the same lock.
_one_at_a_time = threading.Lock()
# How much each checkout had written when the disk ran out. Trying again with less would only fill the disk again.
_needed_bytes: dict[Path, int] = {}


def plan(cwd: str, name: str) -> Worktree:
    root = place.project_root(cwd)
    if not place.branch(root):
        raise Invalid(f"worktree: {cwd} is in no git repository; run it from one, or leave the worktree out")
    return Worktree(repository=str(root), path=str(root / FOLDER / name), branch=f"andon/{name}", kept=False)


def remote_plan(cwd: str, name: str) -> Worktree:
    """Stands in for the plan, where the folder is on another machine."""
    return Worktree(repository=cwd, path=str(cwd / FOLDER / name), branch=f"andon/{name}", kept=False)


def folder_in(worktree: Worktree, cwd: str) -> Path:
    return Path(worktree["path"], Path(cwd).relative_to(worktree["repository"]))


def is_needed_by_others(reader: Reader, job: Job) -> bool:
    """Whether a job that has more to do works in this one's checkout, as one that it delegated does."""
    name = job.goal or job.id
    return bool(
        reader.one(
            "SELECT 1 FROM jobs WHERE state IN ('pending', 'running', 'needs_input') AND id != ?"
            " AND (instr(cwd, ?) OR (goal = ? AND state = 'running')) LIMIT 1",
            *(job.id, str(FOLDER / name), name),
        )
    )


def ensure(worktree: Worktree, cwd: str) -> None:
    """Check out the repository's HEAD, unless an earlier attempt's checkout or branch is still there."""
    path = Path(worktree["path"])
    with _one_at_a_time:
        if not (path / ".git").exists():
            _make(worktree, folder_in(worktree, cwd).relative_to(path))
        elif not (_git_folder(path) / "index").exists():
            raise GitFailed(f"{path} is only half checked out; `git worktree remove -f -f` it, then retry the job")
    folder_in(worktree, cwd).mkdir(parents=True, exist_ok=True)


def remove_if_untouched(worktree: Worktree) -> None:
    """One stays that holds any file or commit of its own, that a process is in, or of which either is unsure."""
    repository, path = worktree["repository"], Path(worktree["path"])
    with _one_at_a_time:
        try:
            if os.path.lexists(path):
                if not _is_untouched(worktree) or _has_process_in(path):
                    return
                path.rename(_new_draft(path))
        except (GitFailed, OSError) as error:
            raise_if_passing(error)
            return
        with suppress(GitFailed, OSError):  # what is left holds no work
            _clear_drafts(repository, path)
            if not _has_own_commits(worktree, f"refs/heads/{worktree['branch']}"):
                git(repository, "branch", "--delete", "--force", worktree["branch"])


def _make(worktree: Worktree, inner: Path) -> None:
    repository, path, branch = worktree["repository"], Path(worktree["path"]), f"refs/heads/{worktree['branch']}"
    earlier = git(repository, "for-each-ref", "--format=%(objectname)", branch).strip()
    if not (commit := earlier or git(repository, "rev-parse", "--revs-only", "HEAD").strip()):
        raise GitFailed("the repository needs a first commit")
    _clear_drafts(repository, path)
    if shutil.disk_usage(repository).free < _needed_bytes.get(path, 0) + MIN_FREE_BYTES:
        raise _no_room(repository)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path.parent / ".gitignore", "*\n")
    draft = _new_draft(path)
    try:
        # In two steps, since a failed `worktree add` tidies up, and so hides that it had filled the disk.
        git(repository, "worktree", "add", "--detach", "--no-checkout", str(draft), commit)
        git(draft, "reset", "--hard", "--no-recurse-submodules")
        (draft / inner).mkdir(parents=True, exist_ok=True)
        write_whole(_git_folder(draft) / AS_MADE, _digest(draft))
        if not earlier:
            git(repository, "update-ref", branch, commit, "")
        git(draft, "symbolic-ref", "HEAD", branch)
        # `git worktree move` renames first, and a kill then would leave git taking the real checkout for lost.
        write_whole(_git_folder(draft) / "gitdir", f"{os.path.realpath(path)}/.git\n")
        draft.rename(path)
    except (GitFailed, OSError) as error:
        if is_full := shutil.disk_usage(repository).free < MIN_FREE_BYTES:
            _needed_bytes[path] = sum(file.lstat().st_size for file in draft.rglob("*")) * 5 // 4
        _clear_drafts(repository, path)
        if is_full:
            raise _no_room(repository) from error
        raise
    _needed_bytes.pop(path, None)


def _new_draft(path: Path) -> Path:
    """Never the same twice: the git of a gateway that was killed may still be writing into the last one."""
    return path.with_name(f"{path.name}.draft-{secrets.token_hex(4)}")


def _clear_drafts(repository: str, path: Path) -> None:
    """Also makes git forget the checkout itself, if its folder is gone."""
    drafts = f"{path.name}.draft-*"
    for draft in path.parent.glob(drafts):
        shutil.rmtree(draft, ignore_errors=True)
    for line in git(repository, "worktree", "list", "--porcelain").splitlines():
        listed = Path(line.removeprefix("worktree "))
        if line.startswith("worktree ") and (listed.match(drafts) or listed.name == path.name) and not listed.exists():
            git(repository, "worktree", "remove", "--force", "--force", str(listed))


def _is_untouched(worktree: Worktree) -> bool:
    """By our own digest, since what `git status` shows depends on a dozen settings."""
    path = Path(worktree["path"])
    own = _git_folder(path)
    if (own / "locked").exists() or (own / AS_MADE).read_text() != _digest(path):
        return False
    # A commit that the job left behind as it moved on is known only to the checkout's own log.
    visited = git(path, "rev-list", "--walk-reflogs", "HEAD", "--").split()
    return not _has_own_commits(worktree, git(path, "rev-parse", "HEAD").strip(), *visited)


def _has_own_commits(worktree: Worktree, *commits: str) -> bool:
    elsewhere = ("--not", "HEAD", f"--exclude={worktree['branch']}", "--branches")
    return bool(git(worktree["repository"], "rev-list", "--max-count=1", *commits, *elsewhere, "--"))


def _has_process_in(path: Path) -> bool:
    folders = (process.info["cwd"] for process in psutil.process_iter(["cwd"]))
    real = path.resolve()
    return any(folder and Path(folder).is_relative_to(real) for folder in folders)


def _digest(checkout: Path) -> str:
    def unsure(error: OSError) -> NoReturn:
        raise error

    files = changes.walk(checkout, (checkout / ".git").__eq__, unsure)
    return changes.digest(checkout, files, git(checkout, "ls-files", "-z", "--stage"))


def _git_folder(checkout: Path) -> Path:
    return Path(git(checkout, "rev-parse", "--absolute-git-dir").removesuffix("\n"))


def _no_room(repository: str) -> OSError:
    return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), repository)
