"""Accounts that have hit their limit. A limit outlasts the session or the job that met it.

Only a refusal makes one. A window at 100% does not, since paid extra usage goes on from there.
"""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from host.base.inputs import DAY_S, MAX_DURATION_S
from host.base.usage_limits import limit_in
from host.desk.usage import known_clis, quotas
from host.desk.usage.accounts import IS_ACCOUNT, Account
from host.desk.usage.quotas import Quota
from host.desk.usage.readings import LENGTHS_S, MODELS
from host.store.catalogue import LIMIT_CHANGED
from host.store.sql import Reader, Tx, from_row

RETRY_S = 1800
# A rate limit that names no end is tried again after the first. One that names an end beyond the second is a quota.
PASSING_S, MAX_PASSING_S = 60, 300
# The times of a worker whose clock is off move a little with each snapshot.
SAME_REFUSAL_S = 1
# As in "You've hit your Opus limit".
ONE_MODEL = re.compile(rf"\b({'|'.join(MODELS)})\b[\w .-]{{0,12}} limit", re.IGNORECASE)
FLAGS = ("announced", "is_passing", "is_per_model", "holds_default", "is_told")
Ending = Literal["reset", "lifted", "answered"]


@dataclass(frozen=True)
class Limit:
    account: Account
    since: float
    until: float
    # Whether `until` is the provider's word, or only when it is worth another try.
    announced: bool
    detail: str = ""
    # The one model that it is known to be about.
    model: str = ""
    met_by: str = ""  # a session's id, or empty for a job
    is_passing: bool = False
    # Its CLI has an allowance for each model or provider, and none for all.
    is_per_model: bool = False
    # Whether it was met with the model that the CLI takes when it is given none.
    holds_default: bool = True
    ending: Ending | None = None
    is_told: bool = False  # of its end

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "Limit":
        fields = from_row(row, (), FLAGS)
        return cls(Account.from_row(row), **{name: fields[name] for name in fields.keys() - Account._fields})

    @property
    def is_whole(self) -> bool:
        """It holds whatever the model."""
        return not (self.model or self.is_per_model)

    def holds_at(self, now: float) -> bool:
        return not self.ending and now < self.until

    def covers(self, model: str | None) -> bool:
        """Whether it holds for an agent of its account that has this `model`."""
        if self.is_whole or not model:
            return self.is_whole or self.holds_default
        if self.model:
            return self.model.lower() in (model.lower(), *re.split(r"[\W_]", model.lower()))
        return bool(re.search(rf"(?<![\w-]){re.escape(model)}(?![\w-])", self.detail))


def select(reader: Reader, where: str, *parameters: object) -> list[Limit]:
    return [*map(Limit.from_row, reader.all(f"SELECT * FROM limits WHERE {where}", *parameters))]


def holding(reader: Reader, now: float) -> list[Limit]:
    """The one that lasts longest comes last."""
    return select(reader, "ending ISNULL AND until > ? ORDER BY until", now)


def current(reader: Reader, now: float) -> dict[Account, Limit]:
    """What keeps each account's CLI from working as it does in a terminal, with no model named."""
    return {limit.account: limit for limit in holding(reader, now) if limit.covers(None)}


def refusal(
    reader: Reader,
    account: Account,
    at: float,
    detail: str,
    resets_at: float | None,
    retry_s: float = RETRY_S,
    model: str = "",
) -> Limit:
    """The limit that a refusal tells of. `model` is the one that was asked for, if not the CLI's default."""
    if resets_at and resets_at > at + MAX_DURATION_S + DAY_S:
        resets_at = None
    is_passing = limit_in(detail) == "rate_limit" and (resets_at or at) <= at + MAX_PASSING_S
    until = resets_at or at + (PASSING_S if is_passing else retry_s)
    named = ONE_MODEL.search(detail)
    is_per_model = known_clis.limits_per_model(reader, account.agent)
    about = model if is_per_model else named[1].lower() if named else ""
    return Limit(
        account,
        at,
        until,
        bool(resets_at),
        detail,
        about,
        is_passing=is_passing,
        is_per_model=is_per_model,
        holds_default=not model,
    )


def record(tx: Tx, new: Limit) -> Limit:
    """Return the limit as it now stands, which may be over."""
    known = next(iter(select(tx, f"{IS_ACCOUNT} AND model = ?", *new.account, new.model)), None)
    if known and _is_old_news(new, known):
        return known
    new = with_known_reset(tx, new)
    if known and known.holds_at(tx.now):
        is_surer = known.announced and not (known.is_passing or new.announced)
        if is_surer or not new.holds_at(tx.now) or (new.is_passing and known.until > new.until):
            return known
        new = replace(new, holds_default=new.holds_default or known.holds_default)
    if new.holds_at(tx.now) and new != known:
        save(tx, new)
    return new


def _is_old_news(new: Limit, known: Limit) -> bool:
    if known.ending in ("lifted", "answered"):
        return new.since <= known.until
    is_same = bool(new.met_by) and (new.met_by, new.detail) == (known.met_by, known.detail)
    if is_same and abs(new.since - known.since) < SAME_REFUSAL_S:
        return not new.announced or new.until == known.until
    return new.since < known.since


def with_known_reset(reader: Reader, limit: Limit) -> Limit:
    """It lasts until the last of the spent windows resets, whatever the refusal named or left out."""
    if limit.is_passing and limit.announced:
        return limit
    resets_at = max((each.resets_at or 0 for each in spent_windows(reader, limit)), default=0)
    if resets_at <= (limit.until if limit.announced else limit.since):
        return limit
    return replace(limit, until=resets_at, announced=True, is_passing=False)


def spent_windows(reader: Reader, limit: Limit) -> list[Quota]:
    return [each for each in quotas.of(reader, limit.account) if each.used_percent >= 100 and _bears_on(each, limit)]


def _bears_on(quota: Quota, limit: Limit) -> bool:
    if limit.model:
        return limit.model in quota.window
    return quota.window in LENGTHS_S or quota.window.endswith("_minute")


def next_change(reader: Reader) -> float | None:
    """When one ends. The reading that tells a limit's reset often comes after the refusal, and is due at once."""
    live = select(reader, "ending ISNULL")
    return min((each.until if with_known_reset(reader, each) == each else each.since for each in live), default=None)


def advance(tx: Tx) -> list[Limit]:
    """End those whose time has come. Return those of which a later reading has told the reset."""
    dated = []
    for limit in select(tx, "ending ISNULL"):
        known = with_known_reset(tx, limit)
        if known.until <= tx.now:
            end(tx, known, "reset")
        elif known != limit:
            save(tx, known)
            dated.append(known)
    return dated


def end(tx: Tx, limit: Limit, ending: Ending) -> None:
    save(tx, replace(limit, ending=ending, until=min(limit.until, tx.now)))


def save(tx: Tx, limit: Limit) -> None:
    tx.run(f"DELETE FROM limits WHERE {IS_ACCOUNT} AND model = ?", *limit.account, limit.model)
    tx.insert("limits", limit.account._asdict() | {name: v for name, v in vars(limit).items() if name != "account"})
    host, agent, folder = limit.account
    tx.emit(
        LIMIT_CHANGED.about(
            agent,
            {
                "host": host,
                "agent": agent,
                "folder": folder,
                "model": limit.model or None,
                "until": limit.until,
                "announced": limit.announced,
                "ending": limit.ending,
            },
        )
    )


def answered(tx: Tx, account: Account, began_at: float, *, by: str = "", model: str = "") -> list[Limit]:
    """A turn that began at this time was answered. Return the limits that this ends.

    `by` is its session, whose model is not known. Without one it was a job's, with this `model`.
    """
    ended = []
    for limit in select(tx, f"{IS_ACCOUNT} AND ending ISNULL AND until > ? AND since < ?", *account, tx.now, began_at):
        if limit.is_whole or (limit.covers(model) if not by else by == limit.met_by and not limit.model):
            end(tx, limit, "answered")
            ended.append(limit)
        elif by and by == limit.met_by and limit.holds_default:  # its owner has changed to another model
            save(tx, replace(limit, holds_default=False))
    return ended
