"""Tells the owner, once, that a window is running out and that a limited agent is back."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

from host.base.inputs import DAY_S
from host.base.times import clock_time, duration
from host.desk.usage import allowances, limits, quotas, wording
from host.desk.usage.accounts import IS_ACCOUNT, Account, Accounts
from host.desk.usage.limits import Limit
from host.desk.usage.settings import QuotaSettings
from host.replies import reply_from
from host.replies.usage import Quota
from host.store.catalogue import LIMIT_CHANGED, QUOTA_CHANGED, QUOTA_WARNED
from host.store.database import Store
from host.store.payloads import QuotaWarning
from host.store.sql import Reader, Tx

# A warning is news for this long, or for this share of its window if that is longer.
FRESH_S, FRESH_SHARE = 3600, 1 / 20
# For a window that names neither its reset nor its length.
LONGEST_S = 30 * DAY_S
# In `quota_warnings`, in the place of a window.
BACK = ""
Step = Callable[[Tx], object]


async def warn_forever(store: Store, accounts: Accounts, settings: QuotaSettings) -> None:
    while not store.closing:
        last_event = store.last_event
        if any(_due(store, accounts, settings, store.clock())):
            await store.write(partial(warn, accounts=accounts, settings=settings))
        await store.wait_past(last_event, types=(QUOTA_CHANGED, LIMIT_CHANGED))


def warn(tx: Tx, accounts: Accounts, settings: QuotaSettings) -> None:
    for step in [*_due(tx, accounts, settings, tx.now)]:
        step(tx)


def _due(reader: Reader, accounts: Accounts, settings: QuotaSettings, now: float) -> Iterator[Step]:
    ended = limits.select(reader, "ending NOTNULL AND NOT is_told ORDER BY model DESC")
    if ended:
        yield lambda tx: tx.run("UPDATE limits SET is_told = 1 WHERE ending NOTNULL")
    if not settings.warnings:
        return
    for account, limit in {each.account: each for each in ended if _is_back(reader, each, now)}.items():
        yield partial(_tell_back, limit=limit, label=accounts.label(account))
    for account, allowance in allowances.by_account(reader, accounts, settings, now).items():
        if low := [each for each in allowance["quotas"] if each["is_low"] and not _was_told(reader, account, each)]:
            yield partial(_tell_low, account=account, low=low)


def _is_back(reader: Reader, limit: Limit, now: float) -> bool:
    """The end of a guess is no news of the agent, and the owner's own lift is none to the owner."""
    if limit.is_passing or now - limit.until > FRESH_S:
        return False
    if any(each.account == limit.account and each.is_whole for each in limits.holding(reader, now)):
        return False
    if limit.ending == "answered":
        return limit.is_whole  # else the answer may have been another model's
    is_spent = any(each.holds_at(now) for each in limits.spent_windows(reader, limit))
    return limit.ending == "reset" and limit.announced and not is_spent


def _was_told(reader: Reader, account: Account, quota: Quota) -> bool:
    told = reader.one(f"SELECT * FROM quota_warnings WHERE {IS_ACCOUNT} AND window = ?", *account, quota["window"])
    if not told:
        return False
    length_s = quota["length_s"] or LONGEST_S
    # A provider may begin a window early. A reset that only drifts is the same window's.
    moved_s = quota["resets_at"] - told["resets_at"] if quota["resets_at"] and told["resets_at"] else 0
    is_next = moved_s > max(quotas.SAME_RESET_S, length_s / 10)
    return not is_next and quota["read_at"] < (told["resets_at"] or told["told_at"] + length_s)


def _tell_low(tx: Tx, account: Account, low: list[Quota]) -> None:
    for quota in low:
        _note(tx, account, quota["window"], quota["resets_at"])
    text = f"{low[0]['label']} has used {'. It has also used '.join(_in_words(each, tx.now) for each in low)}."
    stale_at = max(
        min(tx.now + max(FRESH_S, (each["length_s"] or 0) * FRESH_SHARE), each["resets_at"] or tx.now + LONGEST_S)
        for each in low
    )
    _emit(tx, account, "low", [each["window"] for each in low], text, stale_at)


def _in_words(quota: Quota, now: float) -> str:
    window = "its week" if (name := wording.window(quota["window"])) == "week" else f"its {name} window"
    words = f"{wording.percent(quota['used_percent'])} of {window}"
    if quota["age_s"] >= wording.OLD_S:
        words += f" (read {duration(quota['age_s'])} ago)"
    if quota["resets_at"]:
        words += f", which resets {_at(quota['resets_at'], now)}"
    if quota["runs_out_at"]:
        words += f". At this pace it runs out {_at(quota['runs_out_at'], now)}"
    return words


def _at(moment: float, now: float) -> str:
    words = clock_time(moment, now)
    return f"at {words}" if words[0].isdigit() else f"on {words}"


def _tell_back(tx: Tx, limit: Limit, label: str) -> None:
    _note(tx, limit.account, BACK, None)
    why = "it answers again" if limit.ending == "answered" else "its limit has reset"
    text = f"{label} is back{f' on {limit.model}' if limit.model else ''}: {why}."
    _emit(tx, limit.account, "back", [], text, limit.until + FRESH_S)


def _note(tx: Tx, account: Account, window: str, resets_at: float | None) -> None:
    tx.run("INSERT OR REPLACE INTO quota_warnings VALUES (?, ?, ?, ?, ?, ?)", *account, window, resets_at, tx.now)


def _emit(
    tx: Tx, account: Account, kind: Literal["low", "back"], windows: list[str], text: str, stale_at: float
) -> None:
    warning = reply_from(QuotaWarning, account._asdict(), kind=kind, windows=windows, text=text, stale_at=stale_at)
    tx.emit(QUOTA_WARNED.about(account.agent, warning))


def told_since(reader: Reader, since: float) -> list[tuple[Account, str]]:
    """With each account its window, or `BACK`. The newest comes first."""
    rows = reader.all("SELECT * FROM quota_warnings WHERE told_at > ? ORDER BY told_at DESC, resets_at", since)
    return [(Account.from_row(row), row["window"]) for row in rows]


def prune(tx: Tx, before: float) -> int:
    """What is kept of limits, warnings and the pace, once their window is over."""
    is_over = "{0} < ?1 AND coalesce(resets_at, {0} + ?2) < ?3"
    times = before, LONGEST_S, tx.now
    return (
        tx.run("DELETE FROM limits WHERE until < ?", before)
        + tx.run(f"DELETE FROM quota_warnings WHERE {is_over.format('told_at')}", *times)
        + tx.run(f"DELETE FROM quota_history WHERE {is_over.format('read_at')}", *times)
    )
