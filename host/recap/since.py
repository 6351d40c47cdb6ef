"""The start of a recap, as a person writes it. Commands load this, so it imports little."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta

from host.base.errors import Invalid
from host.base.escaping import brief

MAX_DAYS = 31
# A client's clock may be a little ahead.
SLACK_S = 60
UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_PART = r"(\d{1,9}(?:\.\d{1,9})?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?) ?"
FORMS = "write it as 90m, 2h, 3d, 14:00, yesterday, 2027-01-31 or '2027-01-31 14:00'"


def parse(text: str, now: float) -> float:
    """A time of day is the last such time, on this machine's clock."""
    words = " ".join(text.lower().split())
    if re.fullmatch(f"(?:{_PART})+(?:ago)?", words):
        return checked(now - sum(float(count) * UNITS[unit[0]] for count, unit in re.findall(_PART, words)), now)
    today = datetime.fromtimestamp(now).date()
    with suppress(ValueError, OverflowError, OSError):
        if words in ("today", "yesterday"):
            return datetime.combine(today - timedelta(words == "yesterday"), time.min).timestamp()
        if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", words):
            moment = datetime.combine(today, time.fromisoformat(words if words[2] == ":" else f"0{words}"))
            return (moment if moment.timestamp() <= now else moment - timedelta(1)).timestamp()
        if re.match(r"\d{4}-", words):
            return checked(datetime.fromisoformat(re.sub(r" (?=\d:)", " 0", words).upper()).timestamp(), now)
    raise Invalid(f"{brief(text, 40)!r} is no time; {FORMS}")


def checked(since: float, now: float) -> float:
    if since > now + SLACK_S:
        raise Invalid("that time has yet to come; give one in the past")
    if since < now - MAX_DAYS * 86400 - SLACK_S:
        raise Invalid(f"a recap goes back {MAX_DAYS} days at most; give a later time")
    return min(since, now)
