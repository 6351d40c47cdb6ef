"""How each account stands, as every surface shows it."""

from collections import Counter

from host.base.escaping import visible
from host.desk.usage import limits, pace, quotas
from host.desk.usage.accounts import Account, Accounts
from host.desk.usage.quotas import Quota
from host.desk.usage.settings import QuotaSettings
from host.replies import usage as replies
from host.store.sql import Reader

IN_TERMINALS = (
    "SELECT DISTINCT host, agent, coalesce(account, '') AS folder FROM sessions"
    " WHERE slot NOTNULL AND job ISNULL AND state != 'offline'"
)


def read(
    reader: Reader, accounts: Accounts, settings: QuotaSettings, now: float, clis: frozenset[str] = frozenset()
) -> list[replies.Allowance]:
    """Every account of which something is known, and those in use that belong to one of `clis`."""
    return [*by_account(reader, accounts, settings, now, clis).values()]


def by_account(
    reader: Reader, accounts: Accounts, settings: QuotaSettings, now: float, clis: frozenset[str] = frozenset()
) -> dict[Account, replies.Allowance]:
    limited, windows = limits.current(reader, now), quotas.every(reader)
    in_use = [*accounts.by_agent.values(), *map(Account.from_row, reader.all(IN_TERMINALS))]
    shown = {*(quota.account for quota in windows), *limited, *(each for each in in_use if each.agent in clis)}
    labels = Counter(map(accounts.label, shown))
    allowances = {}
    for account in sorted(shown, key=lambda each: (each.host != accounts.host, each)):
        label = accounts.label(account)
        if labels[label] > 1 and account.folder:
            label += f" ({visible(account.folder)})"
        names = replies.AccountNames(
            agent=accounts.name(account), label=label, host=account.host, account=account.folder
        )
        limit = limited.get(account)
        allowances[account] = replies.Allowance(
            **names,
            agents=accounts.agents_of(account),
            is_limited=bool(limit),
            back_at=limit.until if limit and limit.announced else None,
            quotas=[_public(reader, each, names, settings, now) for each in windows if each.account == account],
        )
    return allowances


def _public(
    reader: Reader, quota: Quota, names: replies.AccountNames, settings: QuotaSettings, now: float
) -> replies.Quota:
    holds = quota.holds_at(now)
    runs_out_at = pace.runs_out_at(reader, quota, now) if holds else None
    return replies.Quota(
        **names,
        window=quota.window,
        length_s=quota.length_s,
        used_percent=quota.used_percent if holds else None,
        resets_at=quota.resets_at if holds else None,
        read_at=quota.read_at,
        age_s=round(max(0, now - quota.read_at), 1),
        runs_out_at=runs_out_at,
        is_low=holds and (quota.used_percent >= settings.warn_percent or runs_out_at is not None),
    )
