"""What saving and restoring share: the archive's layout, and a private place to work in."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import AwareDatetime, BaseModel

from gateway.home import Home
from gateway.ops.backup.contents import SCRATCH, SCRATCH_LOCK
from gateway.system.locks import lock_or_refuse

FORMAT = 1
MANIFEST = "andon-backup.json"
FOLDER = Path("home")

# Told what is being done, and which share of it is finished.
Progress = Callable[[str, float], None]


class Manifest(BaseModel):
    """The archive's first member."""

    format: int
    version: str
    created_at: AwareDatetime


@contextmanager
def scratch(home: Home) -> Iterator[Path]:
    """Inside the home, so that nothing unencrypted lies elsewhere. What a killed run left goes with the next."""
    refusal = f"another backup or restore of {home.root} is under way; wait for its end"
    with lock_or_refuse(home.root / SCRATCH_LOCK, refusal):
        folder = home.root / SCRATCH
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
