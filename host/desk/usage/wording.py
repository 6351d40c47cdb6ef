"""Quotas and spending in words, the same on every surface. Commands load this, so it imports little."""

from host.base.times import clock_time, duration
from host.replies.desk import SessionFigures
from host.replies.usage import Allowance, Quota, Spent

WINDOWS = {"five_hour": "5 h", "seven_day": "week"}
UNKNOWN = "unknown"
# From here on a reading's age is said even where there is little room.
OLD_S = 15 * 60


def window(name: str) -> str:
    """As in `5 h`, `week` and `week opus`."""
    count, _, unit = name.partition("_")
    if unit == "minute" and count.isdecimal():
        return duration(int(count) * 60)
    for known, words in WINDOWS.items():
        name = name.replace(known, words)
    return name.replace("_", " ")


def percent(used: float | None) -> str:
    """Never 100% before all is used."""
    return UNKNOWN if used is None else f"{round(used) if used <= 99 else int(used)}%"


def quota(one: Quota, now: float) -> str:
    if one["used_percent"] is None:
        return f"{window(one['window'])} {UNKNOWN} since its reset"
    times = [
        f"{what} {clock_time(at, now)}"
        for what, at in (("runs out", one["runs_out_at"]), ("resets", one["resets_at"]))
        if at
    ]
    return f"{window(one['window'])} {percent(one['used_percent'])}" + (f" ({', '.join(times)})" if times else "")


def limit(account: Allowance, now: float) -> str:
    if not account["is_limited"]:
        return ""
    return f"limited until {clock_time(account['back_at'], now)}" if account["back_at"] else "limited"


def allowance(account: Allowance, now: float) -> str:
    """One line, without the account's label."""
    parts = [limit(account, now), *(quota(each, now) for each in account["quotas"])]
    age_s = max((each["age_s"] for each in account["quotas"] if each["used_percent"] is not None), default=0)
    if age_s >= OLD_S:
        parts.append(f"read {duration(age_s)} ago")
    return ", ".join(filter(None, parts)) or f"quota {UNKNOWN}"


def brief(account: Allowance, now: float) -> str:
    """The same in the least room: only a window that is low gives a time, when it runs out or else resets."""
    windows = [
        each if each["is_low"] and not each["runs_out_at"] else each | {"resets_at": None} for each in account["quotas"]
    ]
    return limit(account, now) or allowance(account | {"quotas": windows}, now)


def count(number: float | None) -> str:
    if number is None:
        return UNKNOWN
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= 0.9995 * size:
            return f"{number / size:.3g}{unit}" if number < 999.5 * size else f"{number / size:,.0f}{unit}"
    return f"{number:.0f}"


def tokens(spent: Spent) -> float | None:
    """Of every kind together."""
    kinds = spent["input_tokens"], spent["output_tokens"], spent["cache_read_tokens"], spent["cache_write_tokens"]
    return sum(filter(None, kinds)) if any(kind is not None for kind in kinds) else None


def cost(usd: float | None, is_part: bool = False) -> str:
    if usd is None:
        return UNKNOWN
    return ("<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}") + "+" * is_part


def spent(figures: Spent, is_part: bool = False) -> str:
    """As in `$1.20, 340k tokens`. Empty if nothing is known."""
    parts = [
        figures["cost_usd"] is not None and cost(figures["cost_usd"], is_part),
        tokens(figures) is not None and f"{count(tokens(figures))} tokens",
        figures["premium_requests"] and f"{figures['premium_requests']:g} premium requests",
    ]
    return ", ".join(part for part in parts if isinstance(part, str))


def session(figures: SessionFigures, *, with_tokens: bool = True) -> str:
    """As in `context 42%, $1.20, 340k tokens`. Empty if nothing is known."""
    context, usd = figures["context_percent"], figures["cost_usd"]
    used = spent(figures) if with_tokens else "" if usd is None else cost(usd)
    return ", ".join(filter(None, ("" if context is None else f"context {percent(context)}", used)))
