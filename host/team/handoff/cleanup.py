"""Frees one segment when its sender dies or its time is up. It is a process of its own, so that kill -9 spares it.

Run as `cleanup.py PATH DESCRIPTOR SECONDS tied|detached`. Holding the descriptor holds the segment's lock.
"""

import os
import select
import sys
import time

POLL_S = 0.2


def keep(path: str, descriptor: int, ttl_s: float, tied: bool) -> None:
    deadline = time.monotonic() + ttl_s
    # The sender never writes, so standard input turns readable only when the sender has gone.
    lifelines = [sys.stdin] if tied else []
    while os.fstat(descriptor).st_nlink:
        if select.select(lifelines, [], [], POLL_S)[0] or time.monotonic() > deadline:
            try:
                os.unlink(path)
            finally:
                sys.exit()


if __name__ == "__main__":
    keep(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]), sys.argv[4] == "tied")
