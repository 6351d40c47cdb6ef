"""Times and durations in words."""

import time


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def ago(epoch: float) -> str:
    return duration(time.time() - epoch)


def local_time(epoch: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(epoch))


def clock_time(epoch: float, now: float) -> str:
    """As briefly as tells it from any other time near now: 15:04, Tue 15:04 or Feb 01 15:04."""
    moment = time.localtime(epoch)
    if moment[:3] == time.localtime(now)[:3]:
        return time.strftime("%H:%M", moment)
    return time.strftime("%a %H:%M" if abs(epoch - now) < 6 * 86400 else "%b %d %H:%M", moment)
