"""What git has to tell of unfinished work. It runs no program that a repository names, and takes no lock."""

import os
import re
import stat
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import partial

from host.base import repositories
from host.base.escaping import visible
from host.jobs.git import git

MAX_DIFFS = 60
MAX_FILE_BYTES = 256 * 1024
MAX_COMMITS = 20
# A mask finds the secrets that have a known shape. In these files any line may be one.
SECRET_FILES = (
    ".env",
    ".env.*",
    "*.env",
    ".envrc",
    ".netrc",
    ".npmrc",
    ".pypirc",
    "*.pem",
    "*.key",
    "id_*sa",
    "id_ed*",
)
ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # for a git that is too old for the line above
}
# To tell whether a submodule's files have changed, git would run in it, under its settings.
SHALLOW = ("--no-renames", "--ignore-submodules=dirty")


@dataclass
class Unfinished:
    top: str
    # Each with its two letters from `git status --short`, and why its content is not given, if it is not.
    files: list[str] = field(default_factory=list)
    diffs: list[str] = field(default_factory=list)
    commits: str = ""


def read(folder: str, since: float | None) -> Unfinished | None:
    """None outside a repository. Raises GitFailed or OSError."""
    if not (top := repositories.checkout(os.path.realpath(folder))):
        return None
    run = partial(git, top, extra_environment=ENVIRONMENT | _settings(top))
    entries = run("status", "--porcelain", "-z", "--untracked-files=all", *SHALLOW).split("\0")[:-1]
    # A folder of generated files that nobody has ignored must not crowd out the work.
    entries.sort(key=lambda entry: (entry.startswith("??"), entry.count("/") if entry.startswith("??") else 0))
    found = Unfinished(top)
    tracked: list[str] = []
    new: list[str] = []
    for entry in entries:
        name, why_not = entry[3:], None
        if any(fnmatch(os.path.basename(name), pattern) for pattern in SECRET_FILES):
            why_not = "it may hold secrets"
        elif len(tracked) + len(new) < MAX_DIFFS:
            if not entry.startswith("??"):
                tracked.append(name)
            elif (text := _text_of(os.path.join(top, name))) is not None:
                new.append(f"new file {visible(name)}\n" + "".join(f"+{line}\n" for line in text.splitlines()))
            else:
                why_not = "binary, large or no plain file"
        found.files.append(visible(entry) + (f"  (not shown: {why_not})" if why_not else ""))

    head = run("rev-parse", "--revs-only", "HEAD").strip()
    if tracked:
        base = head or run("hash-object", "-t", "tree", os.devnull).strip()
        patch = run("diff-index", "--patch", "--no-ext-diff", "--no-textconv", *SHALLOW, base, "--", *tracked)
        found.diffs = re.split(r"(?m)^(?=diff --git )", os.fsencode(patch).decode(errors="replace"))[1:]
    found.diffs += new
    if head and since:
        listed = run("rev-list", "--oneline", f"--max-count={MAX_COMMITS}", f"--max-age={int(since)}", head, "--")
        found.commits = os.fsencode(listed).decode(errors="replace")
    return found


def _settings(top: str) -> dict[str, str]:
    """Comparing a file would run its filter. By the environment, since a filter's name may hold any character."""
    names = git(top, "config", "--list", "--name-only", "-z").split("\0")
    settings = {name: "" for name in names if name.startswith("filter.")}
    # Above the threshold, a file counts as binary and is not compared line by line.
    settings |= {"core.bigFileThreshold": str(MAX_FILE_BYTES), "core.quotePath": "false"}
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (name, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def _text_of(path: str) -> str | None:
    """A link is not followed, since it may lead to any file of the owner's."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                return None
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError:
        return None
    return None if len(content) > MAX_FILE_BYTES or b"\0" in content else content.decode(errors="replace")
