"""One attempt's folder: all that passes between the gateway and a runner, so that either can outlive the other.

The runner imports this on every job, so it keeps to the quick parts of the standard library.
"""

import json
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from host.base.faults import is_passing
from host.base.files import sync, write_whole

SESSION_VARIABLE = "ANDON_JOB_SESSION"
# Set by a driver whose CLI can wait for the desk: a job has no keyboard that holding a request would lock.
HOLD_VARIABLE = "ANDON_JOB_HOLD_S"
# Marks a spool's folder as cancelled when no file can be made. Not every file system keeps it, so a file comes first.
CANCELLED_BIT = stat.S_ISVTX
Cause = Literal[
    "exit",
    "timeout",
    "cancel",
    "interrupt",
    "no_program",
    "no_folder",
    "no_start",
    "no_plan",
    "no_worktree",
    "no_room",
    "refused",
    "vanished",
    "broken",
]


class Launch(NamedTuple):
    """`env` is laid over the runner's own environment."""

    command: list[str]
    cwd: str
    env: dict[str, str]
    timeout_s: float
    # Set if the program is an agent's CLI whose background tasks the runner is to see to.
    driver: str = ""
    task_pattern: str = ""
    # Whether the prompt's file goes as soon as it is open.
    is_private: bool = False


class Ending(NamedTuple):
    """A negative `exit_code` is the signal that ended the program. One that was stopped after its answer has none."""

    cause: Cause
    at: float
    exit_code: int | None = None
    error: str = ""


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.prompt = folder / "prompt"
        self.stdout = folder / "stdout"
        self.stderr = folder / "stderr"
        self.runner_log = folder / "runner.log"
        # A digest of the working folder from before the attempt.
        self.fingerprint = folder / "fingerprint"
        self._launch = folder / "launch.json"
        self._begun = folder / "begun"
        self._cancel = folder / "cancel"
        self._ending = folder / "ending.json"

    def create(self) -> None:
        """Comes before the attempt's commit, so that a missing spool is one that was lost, and is not run again."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A runner holds this for its whole life, and the system frees it however that life ends."""
        import fcntl  # Windows lacks it, and a worker there still reports its sessions

        with (self.folder / "lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def prepare(self, launch: Launch, prompt: str) -> None:
        """Needs no sync: until the attempt has begun, a restart prepares it again."""
        # The launch comes last and whole, so that a runner never finds it beside half a prompt.
        self._launch.unlink(missing_ok=True)
        self.prompt.write_bytes(prompt.encode())
        write_whole(self._launch, json.dumps(launch._asdict()), synced=False)

    def is_prepared(self) -> bool:
        return self._launch.exists()

    def has_begun(self) -> bool:
        return self._begun.exists()

    def begin(self) -> Launch:
        """From here on the program may have run, so the mark must survive even a power cut."""
        launch = Launch(**json.loads(self._launch.read_bytes()))
        self._begun.write_text(str(os.getpid()))
        sync(self.folder)
        self._launch.unlink()  # an agent's `env` may hold keys
        return launch

    def undo_begin(self) -> None:
        """For a runner that knows that the program never started. The attempt must be prepared again."""
        self._begun.unlink(missing_ok=True)
        self._launch.unlink(missing_ok=True)

    def gate(self, number: int) -> "Spool":
        """A gate runs as its attempt did, so that it too outlives the gateway."""
        return Spool(self.folder / f"gate-{number}")

    def cancel(self) -> None:
        """Works with no room on the disk and no descriptor to spare."""
        with suppress(FileNotFoundError):  # with its spool gone, the attempt ends as vanished
            try:
                self._cancel.touch()
            except OSError as error:
                if not is_passing(error):
                    raise
                self.folder.chmod(self.folder.stat().st_mode | CANCELLED_BIT)
        for gate in takewhile(lambda gate: gate.folder.is_dir(), map(self.gate, count(1))):
            gate.cancel()

    def is_cancelled(self) -> bool:
        return self._cancel.exists() or (self.folder.is_dir() and bool(self.folder.stat().st_mode & CANCELLED_BIT))

    def end(self, ending: Ending) -> None:
        write_whole(self._ending, json.dumps(ending._asdict()))

    def ending(self) -> Ending | None:
        return Ending(**json.loads(self._ending.read_bytes())) if self._ending.exists() else None

    def vanished(self) -> Ending:
        """It is dated by its last sign of life, since the machine may have been off for days before anybody looked."""
        signs = []
        for file in (self._begun, self.stdout, self.stderr):
            with suppress(OSError):
                signs.append(file.stat().st_mtime)
        return Ending("vanished", max(signs, default=time.time()))


def running_job(folder: Path) -> str | None:
    """The id of one whose runner lives, among the spools in a home's `jobs/`."""
    for path in folder.rglob("lock"):
        import fcntl

        with path.open("rb") as runners_lock:
            try:
                fcntl.flock(runners_lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return path.relative_to(folder).parts[0]
    return None


def tail(path: Path, max_bytes: int) -> tuple[str, bool]:
    """The end of a file as text, and whether there was more before it."""
    if not path.is_file():
        return "", False
    with path.open("rb") as file:
        start = file.seek(max(0, path.stat().st_size - max_bytes))
        return file.read(max_bytes).decode(errors="replace"), start > 0
