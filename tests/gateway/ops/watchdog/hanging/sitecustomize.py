"""In a gateway under test: SIGUSR2 blocks its event loop for good, and a file `hold` in its home holds up its start."""

import os
import signal
import sys
import time
from pathlib import Path

HOME = Path(os.environ["GATEWAY_HOME"])


def block_the_loop(*_):
    (HOME / "blocked").touch()
    while True:
        time.sleep(3600)


if "serve" in sys.orig_argv:
    signal.signal(signal.SIGUSR2, block_the_loop)
    while (HOME / "hold").exists():
        time.sleep(0.02)
