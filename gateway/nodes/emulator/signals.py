"""State that firmware polls often. It lies in a file that the interpreter reads without waking the supervisor."""

import os
from pathlib import Path

from gateway.nodes.boards.hardware import GPIOS
from host.base.errors import Invalid

# One byte for each GPIO, then one for Wi-Fi. firmware/sim reads them by the same numbers.
FLOATING = 2
ASSOCIATION = 49


class PolledState:
    def __init__(self, path: Path) -> None:
        path.write_bytes(bytes([FLOATING]) * ASSOCIATION + b"\0")
        self.descriptor = os.open(path, os.O_RDWR)

    def drive(self, pin: int, level: int | None) -> None:
        if pin not in GPIOS or level not in (0, 1, None):
            raise Invalid(f"cannot drive GPIO{pin} to {level}; give a pin of the ESP32-S3, and 0, 1 or None")
        os.pwrite(self.descriptor, bytes([FLOATING if level is None else level]), pin)

    def set_association(self, number: int) -> None:
        os.pwrite(self.descriptor, bytes([number]), ASSOCIATION)

    def close(self) -> None:
        os.close(self.descriptor)
