"""Tells a spent quota from a passing rate limit, and finds when either ends. CLIs give both only in prose.

Hooks import this, so it keeps to the standard library and compiles no pattern before it is needed.
"""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

# Providers call their per-minute limits quotas too, and some CLIs add advice about quotas to every 429.
PASSING = r"per.?min|per.?second"
SPENT = (
    r"usage.?limit|(?:hit|reached) your (?!rate)[\w -]{0,30}limit|(?:daily|weekly|monthly|spending|billing).{0,6}limit"
    r"|(?:exceeded|exhausted) your [\w ]{0,20}(?:quota|capacity)|(?:insufficient|no|out of).quota"
    r"|(?<!disk )quota.(?:exceeded|exhausted)|credit balance|insufficient.(?:credit|balance|fund)"
    r"|out of (?:\w+ )?(?:credits|usage)|payment required|余额不足|额度(?:不足|已用)"
)
THROTTLED = r"rate.?limit|too many requests|resource.{1,10}exhausted|(?<!disk )quota"

DELAY = r"(?:try again|retry|resets?) (?:in|after) ~?((?:\d{1,6}(?:\.\d+)? ?[a-z]+[, ]*){1,4})"
DELAY_PART = r"([\d.]+) ?(d|h|m(?!s|illi|o)|s)"
UNIT_S = {"d": 86400, "h": 3600, "m": 60, "s": 1}
# "resets 7:04pm (UTC)", "resets Jan 2, 2027 at 3pm (Asia/Shanghai)", "try again at Dec 28th, 2026 3:00 PM"
CLOCK = (
    r"(?:resets|try again at) (?:(?P<month>[a-z]{3}) (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:\d{4},? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))?\s?(?P<half>[ap])m(?: \((?P<zone>[\w/+-]+)\))?"
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def limit_in(message: str) -> str | None:
    """`quota`, `rate_limit`, or None if the message tells of neither."""
    text = message.lower()
    if re.search(SPENT, text) or names_status(text, 402):
        return "rate_limit" if re.search(PASSING, text) else "quota"
    return "rate_limit" if re.search(THROTTLED, text) or names_status(text, 429) else None


def names_status(message: str, status: int) -> bool:
    """Whether the number stands alone, and not as part of an id, an address or a stack trace."""
    return bool(re.search(rf"(?<![\w./-])(?<!\w:)(?<!line ){status}\b(?![:.-]\d)", message))


def reset_time(message: str, now: float) -> float | None:
    """A clock time that names no zone is this machine's."""
    delay = re.search(DELAY, message.lower())
    clock = re.search(CLOCK, message, re.IGNORECASE)
    try:
        if delay and (parts := re.findall(DELAY_PART, delay[1])):
            return now + sum(float(count) * UNIT_S[unit] for count, unit in parts)
        return _next_occurrence(clock, now) if clock else None
    except (ValueError, OSError, ZoneInfoNotFoundError):
        return None


def _next_occurrence(clock: re.Match[str], now: float) -> float:
    # The message drops the seconds, so the minute that has just begun is not tomorrow's.
    earliest = datetime.fromtimestamp(now - 60, ZoneInfo(clock["zone"]) if clock["zone"] else None)
    hour = int(clock["hour"]) % 12 + (12 if clock["half"].lower() == "p" else 0)
    reset = earliest.replace(hour=hour, minute=int(clock["minute"] or 0), second=0, microsecond=0)
    if not clock["month"]:
        return (reset if reset >= earliest else reset + timedelta(days=1)).timestamp()
    reset = reset.replace(month=MONTHS.index(clock["month"].lower()) + 1, day=int(clock["day"]))
    return (reset if reset >= earliest else reset.replace(year=reset.year + 1)).timestamp()
