"""Accounts that have hit their limit. A limit outlasts the session or the job that met it."""

from dataclasses import dataclass

from host.desk.usage.accounts import Account
from host.store.sql import Reader


@dataclass(frozen=True)
class Limit:
    account: Account
    since: float
    until: float
    # Whether `until` is the provider's word, or only when it is worth another try.
    announced: bool


def current(reader: Reader, now: float) -> dict[Account, Limit]:
    rows = reader.all("SELECT * FROM limits WHERE until > ?", now)
    found = [Limit(Account.from_row(row), row["since"], row["until"], bool(row["announced"])) for row in rows]
    return {limit.account: limit for limit in found}
