"""Runs git for the gateway itself. Callers keep to commands whose answer no setting of the owner's changes."""

import errno
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from host.base.errors import AndonError
from host.base.faults import PASSING, raise_if_passing

TIMEOUT_S = 300
# A sandboxed agent may have written the repository's settings and hooks, so nothing that they name is run.
OPTIONS = ("--no-replace-objects", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
# A gateway that was started from a git hook inherits these, and each would point git at another repository's files.
REDIRECTING = frozenset(
    f"GIT_{name}"
    for name in ("DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "OBJECT_DIRECTORY", "NAMESPACE", "CEILING_DIRECTORIES")
)


class GitFailed(AndonError):
    """git refused, and would do so again."""


def git(folder: str | Path, *arguments: str, extra_environment: Mapping[str, str] | None = None) -> str:
    """Raises OSError where the trouble was the machine's, and says nothing about the repository."""
    environment = {name: value for name, value in os.environ.items() if name not in REDIRECTING} | {"LC_ALL": "C"}
    try:
        ended = subprocess.run(
            ["git", *OPTIONS, "-C", str(folder), *arguments],
            env={**environment, **(extra_environment or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise_if_passing(error)
        raise GitFailed(f"cannot run git ({error})") from error
    if not ended.returncode:
        return os.fsdecode(ended.stdout)
    if ended.returncode < 0:
        raise InterruptedError(errno.EINTR, f"git {arguments[0]} was ended by signal {-ended.returncode}")
    complaint = ended.stderr.decode(errors="replace").strip()
    for number in PASSING:
        if f": {os.strerror(number)}" in complaint:
            raise OSError(number, os.strerror(number), str(folder))
    raise GitFailed(f"git {arguments[0]} failed: {complaint[-500:]}")
