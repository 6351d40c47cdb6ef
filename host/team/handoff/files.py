"""Attachments from and to files, for a command, which cannot keep a mapping for its caller."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from host.base.errors import Invalid, Unavailable
from host.base.user_files import read_start
from host.team.handoff.envelope import MAX_SEGMENT_BYTES
from host.team.handoff.exchange import Handoff
from host.team.handoff.segments import Bulk


def read_attachments(options: Iterable[str]) -> dict[str, Bulk]:
    """Each option is `NAME=FILE`."""
    attachments: dict[str, Bulk] = {}
    for option in options:
        name, _, path = option.partition("=")
        if not path or name in attachments:
            raise Invalid(f"cannot attach {option!r}; write NAME=FILE, with another name for each")
        attachments[name] = _read(Path(path).expanduser())
    return attachments


def _read(path: Path) -> Bulk:
    if path.suffix.lower() != ".npy":
        return read_start(path, MAX_SEGMENT_BYTES + 1)
    try:
        array = np.lib.format.open_memmap(path, "r")
    except OSError as error:
        raise Invalid(f"cannot read {path} ({error.strerror}); check the path") from None
    except ValueError as error:
        raise Invalid(f"{path} is no array of numbers ({error}); save it with numpy.save") from None
    return array


def save_attachments(handoff: Handoff, folder: Path) -> dict[str, str]:
    """Return each one's path. The message's number leads its name, so that a sender cannot choose a file to replace."""
    paths = {}
    try:
        for name, content in handoff.attachments.items():
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"handoff-{handoff.message.id}-{name}.{'npy' if isinstance(content, np.ndarray) else 'bin'}"
            if isinstance(content, np.ndarray):
                np.save(path, content)
            else:
                path.write_bytes(content)
            paths[name] = str(path.absolute())
    except OSError as error:
        raise Unavailable(
            f"cannot write to {folder} ({error.strerror}); the hand-off is kept, so receive it with another --save"
        ) from None
    return paths
