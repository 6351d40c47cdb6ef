"""Leaves a report on disk for a gateway that did not take it. A file's name says when it was made, and by whom."""

import os

from gateway.agents.translator import Json, digest
from host.base.uptime import boot_id

MAX_FILES = 2000
REPORT = ".json"
DRAFT = ".draft"
# Stands for reports that there was no room for. Its name alone counts, which a full disk mostly still takes.
LOST = ".lost"
SHELLS = (b"sh", b"dash", b"bash", b"zsh", b"fish")
MAX_SHELLS = 2
# What the agent said lies beside its report, so that it can go earlier, and stay out of backups.
TEXTS = ".texts"
TEXT_FIELDS = ("title", "activity", "prompt", "message")


class Name:
    """Raises ValueError for any other file's."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.stem, self.suffix = os.path.splitext(file)
        at, self.boot, uptime, self.session, parent = self.stem.split("_")
        self.at, self.uptime_s, self.parent_pid = float(at), float(uptime), abs(int(parent))
        if self.suffix not in (REPORT, LOST, TEXTS) or not (0 <= self.at < 2**35 and 0 <= self.uptime_s < 2**35):
            raise ValueError(file)


def parse(file: str) -> Name | None:
    try:
        return Name(file)
    except ValueError:
        return None


def leave(home: str, report: Json, content: bytes, at: float, uptime_s: float, texts: bytes = b"") -> None:
    """Raises OSError if there is no home."""
    folder, boot = os.path.join(home, "spool"), boot_id()
    try:  # noqa: SIM105 - contextlib is slow to import
        os.mkdir(folder, 0o700)
    except FileExistsError:
        pass
    session = digest(report["agent"], report["session"])
    path = os.path.join(folder, f"{at:.6f}_{boot}_{uptime_s!r}_{session}_{report.get('agent_pid') or _starter()}")
    is_whole = _write(path + DRAFT, content)
    if texts and is_whole:  # the light has first claim to any room
        _leave_texts(path + TEXTS, texts)
    os.replace(path + DRAFT, path + (REPORT if is_whole else LOST))
    if len(files := os.listdir(folder)) > MAX_FILES:
        _trim(folder, files, boot)


def _write(path: str, content: bytes) -> bool:
    with open(path, "wb", buffering=0) as file:
        try:
            return file.write(content) == len(content)
        except OSError:
            return False


def _leave_texts(path: str, texts: bytes) -> None:
    try:
        if not _write(path, texts):
            os.unlink(path)
    except OSError:
        pass


def _starter() -> int:
    """The nearest ancestor that is no shell, since the shell that a CLI runs its hook in ends with the hook."""
    pid = os.getppid()
    try:
        for _ in range(MAX_SHELLS):
            with open(f"/proc/{pid}/cmdline", "rb") as file:
                if os.path.basename(file.read(4096).partition(b"\0")[0]) not in SHELLS:
                    break
            with open(f"/proc/{pid}/stat", "rb") as file:
                pid = int(file.read().rpartition(b")")[2].split()[1])
    except OSError:  # only Linux tells
        pass
    return pid


def _trim(folder: str, files: list[str], boot: str) -> None:
    """The session that has the most loses its oldest reports, and a mark stands for them."""
    sessions: dict[str, list[Name]] = {}
    names = [name for name in map(parse, files) if name and name.suffix != TEXTS]
    for name in sorted(names, key=lambda n: (True, n.uptime_s) if boot and n.boot == boot else (False, n.at)):
        sessions.setdefault(name.session, []).append(name)
    for _ in range(sum(map(len, sessions.values())) - MAX_FILES):
        busiest = max(sessions.values(), key=len)
        os.unlink(os.path.join(folder, busiest.pop(0).file))
        if busiest:
            marked = Name(busiest[0].stem + LOST)
            os.replace(os.path.join(folder, busiest[0].file), os.path.join(folder, marked.file))
            busiest[0] = marked
