"""What a node's screen says of quotas: a row for each account, and for a while the latest warning."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from gateway.nodes.heading import spread
from host.base.inputs import DAY_S
from host.desk.usage import allowances, warnings, wording
from host.desk.usage.accounts import Accounts
from host.desk.usage.settings import QuotaSettings
from host.replies.usage import Allowance, Quota
from host.store.catalogue import CONFIG_RELOADED, LIMIT_CHANGED, QUOTA_CHANGED, QUOTA_WARNED
from host.store.database import Store

WARNING_S = 180
# Time alone changes them too: a window resets, a reading grows old, a warning has had its while.
READ_AGAIN_S = 10
CHANGES = (QUOTA_CHANGED, LIMIT_CHANGED, QUOTA_WARNED, CONFIG_RELOADED)


@dataclass(frozen=True)
class QuotaLines:
    rows: tuple[str, ...] = ()  # the most pressing first
    warning: tuple[str, ...] = ()


class QuotaScreen:
    """Reads them only when they may have changed, since an ask's frame waits for this."""

    def __init__(self, store: Store, accounts: Accounts, settings: Callable[[], QuotaSettings]) -> None:
        self._store, self._accounts, self._settings = store, accounts, settings
        self._lines, self._read_at = QuotaLines(), (-1, 0.0)

    def lines(self) -> QuotaLines:
        moment = self._store.newest(CHANGES), time.monotonic() // READ_AGAIN_S
        if moment != self._read_at:
            self._lines, self._read_at = self.read(), moment
        return self._lines

    def read(self) -> QuotaLines:
        now = self._store.clock()
        by_account = allowances.by_account(self._store, self._accounts, self._settings(), now)
        told = (
            _back(self._accounts.label(account), by_account.get(account))
            if window == warnings.BACK
            else _low(by_account.get(account), window, now)
            for account, window in warnings.told_since(self._store, now - WARNING_S)
        )
        rows = (_row(each, now) for each in sorted(by_account.values(), key=_pressure, reverse=True))
        return QuotaLines(tuple(filter(None, rows)), next(filter(None, told), ()))


def _fullest(account: Allowance) -> Quota | None:
    known = [each for each in account["quotas"] if each["used_percent"] is not None]
    return max(known, key=lambda each: (each["is_low"], each["used_percent"]), default=None)


def _pressure(account: Allowance) -> tuple[bool, bool, float]:
    quota = _fullest(account)
    return account["is_limited"], bool(quota and quota["is_low"]), (quota and quota["used_percent"]) or 0


def _row(account: Allowance, now: float) -> str:
    if account["is_limited"]:
        return spread(account["label"], until(account["back_at"], now) if account["back_at"] else "limited")
    return spread(account["label"], _used(quota)) if (quota := _fullest(account)) else ""


def _used(quota: Quota) -> str:
    """As in `5h 42%`. Use only grows, so an old reading has a plus."""
    window = wording.window(quota["window"]).replace("week", "wk").replace(" ", "")[:3]
    return f"{window} {wording.percent(quota['used_percent'])}" + ("+" if quota["age_s"] >= wording.OLD_S else "")


def until(moment: float, now: float) -> str:
    """A time of day would pass for today's."""
    days = (moment - now) / DAY_S
    return time.strftime("to %H:%M" if days < 1 else "to %a" if days < 6 else "to %b%d", time.localtime(moment))


def _low(account: Allowance | None, window: str, now: float) -> tuple[str, ...]:
    for quota in account["quotas"] if account else ():
        if quota["window"] == window and quota["used_percent"] is not None:
            times = ("runs out", quota["runs_out_at"]), ("resets", quota["resets_at"])
            return spread(quota["label"], _used(quota)), *(_when(what, at, now) for what, at in times if at)
    return ()


def _when(what: str, moment: float, now: float) -> str:
    """In the room of `runs out Tue 15h`."""
    form = "%H:%M" if moment - now < DAY_S / 2 else "%a %Hh" if moment - now < 6 * DAY_S else "%b %d"
    return spread(what, time.strftime(form, time.localtime(moment)))


def _back(label: str, account: Allowance | None) -> tuple[str, ...]:
    return () if account and account["is_limited"] else (spread(label, "is back"),)
