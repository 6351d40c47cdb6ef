"""Time that nobody can set, and that all processes of a machine share. A hook imports this, so it keeps to basics."""

import sys
import time

# No turn of a loop comes this late unless the machine slept.
SLEEP_GAP_S = 15.0


def uptime_s() -> float:
    """Seconds since the machine started. Unlike `time.monotonic` on Linux and macOS, they go on while it sleeps."""
    if sys.platform == "win32":
        return time.monotonic()
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.clock_gettime(time.CLOCK_MONOTONIC)


def boot_id() -> str:
    """Tells whether two readings of `uptime_s` can be compared. It is empty where the system does not say."""
    try:
        with open("/proc/sys/kernel/random/boot_id", encoding="ascii") as file:
            return file.read(8)
    except FileNotFoundError:
        return ""
