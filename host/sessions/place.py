"""Which working tree and branch a folder belongs to. A passing fault is raised as OSError."""

from pathlib import Path

from host import repositories


def project_root(cwd: str) -> Path:
    """The top of its working tree, or else the folder. `host.projects` says which project that is."""
    return Path(repositories.checkout(str(Path(cwd))) or cwd)


def branch(root: Path) -> str | None:
    if repositories.checkout(str(root)) != str(root):
        return None
    head = repositories.first_line(repositories.git_folder(str(root)), "HEAD")
    head = head.encode(errors="surrogateescape").decode(errors="replace")
    return (head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:7]) or None
