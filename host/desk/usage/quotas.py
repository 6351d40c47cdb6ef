"""The latest reading of each window of each account."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from host.desk.usage.accounts import IS_ACCOUNT, Account
from host.desk.usage.readings import LENGTHS_S, MAX_WINDOW_S, MAX_WINDOWS, WindowReading
from host.replies import reply_from
from host.store.catalogue import QUOTA_CHANGED
from host.store.payloads import QuotaReading
from host.store.sql import Reader, Tx

# A provider may work out the reset anew for each answer, so two that are this close are the same.
SAME_RESET_S = 300
# How far a provider's clock and this machine's may differ.
SKEW_S = 3600
# How long one answer of a model may take, and how much of a window the others may use meanwhile.
LONGEST_ANSWER_S, OVERTAKEN_PERCENT = 600, 5


@dataclass(frozen=True)
class Quota:
    account: Account
    window: str
    used_percent: float
    resets_at: float | None
    length_s: float | None
    read_at: float

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Quota":
        return cls(Account.from_row(row), **{name: row[name] for name in row.keys() - Account._fields})

    def holds_at(self, now: float) -> bool:
        """Once its window has reset, nothing is known of the next."""
        return now < (self.resets_at or self.read_at + (self.length_s or MAX_WINDOW_S))

    def is_same_window(self, other: "Quota") -> bool:
        return not (self.resets_at and other.resets_at) or abs(self.resets_at - other.resets_at) <= SAME_RESET_S


def every(reader: Reader) -> list[Quota]:
    """Each account's shortest window first. Those that no longer hold are among them."""
    query = "SELECT * FROM quotas ORDER BY host, agent, folder, length_s NULLS LAST, window"
    return [*map(Quota.from_row, reader.all(query))]


def of(reader: Reader, account: Account) -> list[Quota]:
    query = f"SELECT * FROM quotas WHERE {IS_ACCOUNT} ORDER BY length_s NULLS LAST, window"
    return [*map(Quota.from_row, reader.all(query, *account))]


def record(
    tx: Tx, account: Account, windows: Iterable[WindowReading], read_at: float | None, *, may_be_old: bool = False
) -> None:
    """With `may_be_old`, or without `read_at`, they are what a terminal still shows of some earlier answer."""
    known = {quota.window: quota for quota in of(tx, account)}
    for each in windows:
        length_s = each.length_s or LENGTHS_S.get(each.window)
        new = Quota(account, each.window, each.used_percent, each.resets_at, length_s, min(read_at or tx.now, tx.now))
        old = known.get(new.window)
        if not _is_possible(new) or (not old and len(known) >= MAX_WINDOWS):
            continue
        if old and not (_is_further if may_be_old or not read_at else _is_later)(new, old):
            continue
        if old and old.holds_at(new.read_at) and not new.resets_at and new.used_percent >= old.used_percent:
            new = replace(new, resets_at=old.resets_at)
        known[new.window] = new
        row = account._asdict() | {name: value for name, value in vars(new).items() if name != "account"}
        tx.run(f"DELETE FROM quotas WHERE {IS_ACCOUNT} AND window = ?", *account, new.window)
        tx.insert("quotas", row)
        if not old or old.used_percent != new.used_percent or not old.is_same_window(new):
            tx.emit(QUOTA_CHANGED.about(account.agent, reply_from(QuotaReading, row)))


def _is_possible(quota: Quota) -> bool:
    """Its reset lies after the reading, and within one window of it."""
    left_s = quota.resets_at - quota.read_at if quota.resets_at else None
    return left_s is None or 0 < left_s <= (quota.length_s or MAX_WINDOW_S) + SKEW_S


def _is_later(new: Quota, old: Quota) -> bool:
    """A figure is sent as an answer begins, and told as it ends. A quicker answer may have told a higher one."""
    is_just_below = new.is_same_window(old) and 0 < old.used_percent - new.used_percent <= OVERTAKEN_PERCENT
    return new != old and new.read_at >= old.read_at + (LONGEST_ANSWER_S if is_just_below else 0)


def _is_further(new: Quota, old: Quota) -> bool:
    """Within a window use only grows, so a reading of unknown age is news if it says more, or is of a later window."""
    if not old.holds_at(new.read_at):
        return True
    if new.is_same_window(old):
        return new.used_percent > old.used_percent
    return (new.resets_at or 0) > (old.resets_at or 0)
