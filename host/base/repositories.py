"""Which repository a folder is in, read from git's own files: running git costs too much, and heeds the owner's
settings. The hook imports this, so it keeps to the basics.

A fault that says nothing about a file, such as EMFILE, is raised. Taking it for "no repository" would put the folder
into another project.
"""

import errno
import os
import stat

MAX_LINE_CHARS = 4096
# In the gateway's home, it holds the empty folders of jobs from outside.
WORK_FOLDER = "work"
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG, errno.EACCES, errno.EPERM, errno.EINVAL)


def checkout(folder: str) -> str | None:
    """The top of the working tree that the folder is in. It opens no file."""
    return next((each for each in _enclosing(folder) if _is_checkout(each)), None)


def main_folder(folder: str) -> str:
    """The real path that all worktrees of the folder's repository share, or else that of the folder.

    It is the main checkout, or git's own folder where that lies apart, as for a bare repository or a submodule.
    """
    folder = os.path.realpath(folder)
    top = next((each for each in _enclosing(folder) if _is_checkout(each) or _is_bare(each)), None)
    if not top:
        return folder
    own = git_folder(top)
    if not _is_file(own, "HEAD"):  # a worktree that has lost its repository
        return top
    shared = os.path.realpath(os.path.join(own, first_line(own, "commondir")))
    if own != top and "worktrees" in shared:
        import re  # too slow an import for every hook

        # Each worktree has copies of its own of the submodules.
        shared = re.sub(r"[/\\]worktrees[/\\][^/\\]+(?=[/\\]modules[/\\])", "", shared)
    parent = os.path.dirname(shared)
    return parent if _is_checkout(parent) and git_folder(parent) == shared else shared


def is_linked_worktree(top: str) -> bool:
    return _is_file(git_folder(top), "commondir")


def git_folder(top: str) -> str:
    """In a worktree or a submodule, .git is a file that points to it."""
    if not _is_checkout(top):
        return top
    pointer = first_line(top, ".git").removeprefix("gitdir: ").replace("\0", "")
    return os.path.realpath(os.path.join(top, pointer or ".git"))


def first_line(folder: str, name: str) -> str:
    if not _is_file(folder, name):
        return ""
    try:
        with open(os.path.join(folder, name), encoding="utf-8", errors="surrogateescape") as file:
            return file.readline(MAX_LINE_CHARS).strip()
    except OSError as error:
        if error.errno in _ABSENT:
            return ""
        raise


def status(folder: str, name: str) -> os.stat_result | None:
    try:
        return os.stat(os.path.join(folder, name))
    except ValueError:  # no possible path
        return None
    except OSError as error:
        if error.errno in _ABSENT:
            return None
        raise


def upwards(folder: str) -> list[str]:
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) not in (folders[-1], ""):
        folders.append(parent)
    return folders


def _enclosing(folder: str) -> list[str]:
    """The empty folder of a job from outside is in no repository, even where the owner's home folder is one."""
    folders = upwards(folder)
    for depth, each in enumerate(folders):
        home, name = os.path.split(each)
        if depth and name == WORK_FOLDER and _is_file(home, "state.db") and _is_file(home, "gateway.toml"):
            return folders[:depth]
    return folders


def _is_checkout(folder: str) -> bool:
    return _is_file(folder, ".git/HEAD") or _is_file(folder, ".git")


def _is_bare(folder: str) -> bool:
    return _is_file(folder, "HEAD") and all(status(folder, name) for name in ("objects", "refs"))


def _is_file(folder: str, name: str) -> bool:
    found = status(folder, name)
    return bool(found and stat.S_ISREG(found.st_mode))
