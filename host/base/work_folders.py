"""The empty folder that a job from outside gets, where its route names none. It is made when the job begins."""

from contextlib import suppress
from pathlib import Path

from host.base.repositories import WORK_FOLDER


def is_one(folder: str, home: Path) -> bool:
    return Path(folder).parent == home / WORK_FOLDER


def around(folder: str, home: Path) -> Path | None:
    """The one that this folder is, or lies in."""
    return next((each for each in (Path(folder), *Path(folder).parents) if each.parent == home / WORK_FOLDER), None)


def remove_if_empty(folder: str, job_id: str, home: Path) -> None:
    """What a job wrote there may be the only copy of its work."""
    if is_one(folder, home) and folder.endswith(job_id):
        with suppress(OSError):
            Path(folder).rmdir()
