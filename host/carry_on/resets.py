"""When a limited session can go on."""

from host.desk.sessions import figures
from host.desk.sessions.records import Session
from host.desk.usage import limits, quotas
from host.desk.usage.accounts import IS_ACCOUNT, Accounts
from host.desk.usage.readings import LENGTHS_S
from host.store.sql import Reader

# A provider's clock is not this machine's, and a prompt that comes too early is spent.
MARGIN_S = 2


def resumes_at(reader: Reader, session: Session, accounts: Accounts, now: float) -> float | None:
    """After the last reset that is known to stand in its way. A guess at a limit's end does not count."""
    account = figures.account_of(session, accounts)
    limit = limits.current(reader, now).get(account)
    spent = [each for each in quotas.of(reader, account) if each.used_percent >= 100 and each.window in LENGTHS_S]
    resets = [session.resets_at, limit.until if limit and limit.announced else None, *(q.resets_at for q in spent)]
    # A CLI that says "resets 4:53am" has dropped the seconds.
    latest = max((at + (MARGIN_S if at % 60 else 60) for at in resets if at), default=0)
    return latest if latest > now else None


def was_lifted(reader: Reader, session: Session, accounts: Accounts, since: float) -> bool:
    """Whether its account's limit has ended before its time: the owner said so, or another turn was answered."""
    account = figures.account_of(session, accounts)
    ended = limits.select(reader, f"{IS_ACCOUNT} AND ending IN ('lifted', 'answered') AND until >= ?", *account, since)
    return any(limit.is_whole or limit.met_by == session.id for limit in ended)
