"""A worker's quotas, and its sessions' limits and spending, on their way to the desk. A job's come with its result."""

from host.desk.sessions import records as sessions
from host.desk.usage import limits, quotas, spending
from host.desk.usage.accounts import IS_ACCOUNT, Account
from host.desk.usage.quotas import Quota
from host.desk.usage.readings import FIGURES, Reading
from host.desk.usage.spending import Spender
from host.store.sql import Reader, Tx
from host.workers.messages import (
    MAX_LINE_CHARS,
    MAX_UNCORRECTED_S,
    MAX_USAGE_AT_ONCE,
    Counted,
    LimitCopy,
    QuotaCopy,
    Snapshot,
    SpendingCopy,
)

UNCOUNTED = (
    f"SELECT number, at, agent, session, project, substr(project_id, 1, {MAX_LINE_CHARS}) AS project_id,"
    f" {', '.join(FIGURES)} FROM spending WHERE number > ? AND host = ? AND job ISNULL AND NOT is_daily"
    f" ORDER BY number LIMIT {MAX_USAGE_AT_ONCE}"
)

MET_IN_TERMINALS = (
    "host = ? AND met_by != '' AND holds_default AND NOT is_passing AND (ending ISNULL OR ending = 'answered')"
    f" ORDER BY since DESC LIMIT {MAX_USAGE_AT_ONCE}"
)


class UsageTold:
    """The worker's side: what one talk has told of them."""

    def __init__(self, reader: Reader, host: str) -> None:
        self._reader, self._host = reader, host
        self._quotas: set[Quota] = set()
        self._limits: list[limits.Limit] = []
        self.store_name: str = reader.value("SELECT name FROM store_name")

    def quotas(self) -> list[QuotaCopy]:
        now = [quota for quota in quotas.every(self._reader) if quota.account.host == self._host]
        untold = [quota for quota in now if quota not in self._quotas][:MAX_USAGE_AT_ONCE]
        self._quotas = self._quotas.intersection(now).union(untold)
        return [QuotaCopy(**quota.account._asdict(), **vars(quota)) for quota in untold]

    def limits(self) -> list[LimitCopy]:
        told, self._limits = self._limits, limits.select(self._reader, MET_IN_TERMINALS, self._host)
        return [
            LimitCopy(
                **each.account._asdict(),
                **vars(each),
                resets_at=each.until if each.announced else None,
                is_answered=bool(each.ending),
            )
            for each in self._limits
            if each not in told
        ]

    def spending(self, counted: Counted | None) -> list[SpendingCopy]:
        """The gateway says how far it has counted, so one that was restored from a backup gets the rest again."""
        if not counted:
            return []
        after = counted.number if counted.store == self.store_name else 0
        rows = self._reader.all(UNCOUNTED, after, self._host)
        return [SpendingCopy(**row, spent={name: row[name] for name in FIGURES}) for row in rows]


def counted(reader: Reader, host: str) -> Counted:
    return Counted(**reader.one("SELECT store, number FROM counted_spending WHERE worker = ?", host) or {})


def update(tx: Tx, host: str, snapshot: Snapshot) -> None:
    """The desk's side. A reset is the provider's date, so no clock's lag moves it."""
    lag_s = snapshot.lag_s(tx.now)
    for quota in snapshot.quotas:
        windows = Reading.model_validate({"quotas": [quota.model_dump(exclude={"agent", "folder", "read_at"})]}).quotas
        quotas.record(tx, Account(host, quota.agent, quota.folder), windows, quota.read_at + lag_s)

    known = counted(tx, host)
    last = known.number if known.store == snapshot.store else 0
    if not (fresh := [row for row in snapshot.spending if row.number > last]):
        return
    for row in fresh:
        project, project_id = (name and f"{host}:{name}" for name in (row.project, row.project_id))
        spender = Spender(host, row.agent, row.session, project, project_id)
        spending.add(tx, spender, row.spent, min(row.at + lag_s, tx.now))
    tx.run("REPLACE INTO counted_spending VALUES (?, ?, ?)", host, snapshot.store, max(row.number for row in fresh))


def update_limits(tx: Tx, host: str, snapshot: Snapshot) -> None:
    """After the sessions' copies, which tell of all but those that began or ended while the worker was out of reach."""
    for copy in snapshot.limits:
        account, since = Account(host, copy.agent, copy.folder), min(copy.since + snapshot.lag_s(tx.now), tx.now)
        met = limits.refusal(tx, account, since, copy.detail, copy.resets_at)
        is_known = f"{IS_ACCOUNT} AND model = ? AND since > ?"
        if copy.is_answered:
            for limit in limits.answered(tx, account, since + MAX_UNCORRECTED_S, model=met.model):
                sessions.end_limit(tx, limit)
        elif not limits.select(tx, is_known, *account, met.model, since - MAX_UNCORRECTED_S):
            limits.record(tx, met)
