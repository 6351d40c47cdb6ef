"""Quotas and spending."""

from typing_extensions import TypedDict


class AccountNames(TypedDict):
    """`agent` takes jobs on the account, or else is its CLI. `account` is the CLI's folder, or empty for the usual."""

    agent: str
    label: str
    host: str
    account: str


class Quota(AccountNames):
    """Once the window has reset, `used_percent` and `resets_at` are null until the next reading."""

    window: str
    length_s: float | None
    used_percent: float | None
    resets_at: float | None
    read_at: float
    age_s: float
    # When it will be spent at the present pace, if that is before its reset.
    runs_out_at: float | None
    # It has passed `warn_percent`, or will run out.
    is_low: bool


class Allowance(AccountNames):
    """One account. With no `quotas`, its CLI has reported none. `back_at` is null unless the provider named it."""

    agents: list[str]
    is_limited: bool
    back_at: float | None
    quotas: list[Quota]


class Spent(TypedDict):
    """Each is null where it was not reported. The input is without the cached tokens."""

    input_tokens: float | None
    output_tokens: float | None
    cache_read_tokens: float | None
    cache_write_tokens: float | None
    cost_usd: float | None
    premium_requests: float | None


class Sum(Spent):
    # Some of its tokens came with no cost, so `cost_usd` is only a part.
    has_unpriced: bool


class AgentSum(Sum):
    agent: str


class ProjectSum(Sum):
    """`project` is null for work in no known folder. Two of one name differ in `project_id`."""

    project: str | None
    project_id: str | None


class DaySum(Sum):
    """`day` is a date on the gateway's clock, such as 2027-01-31."""

    day: str
    agents: list[AgentSum]


class Usage(TypedDict):
    """`days` has every day, oldest first, and the other lists the dearest first. `note` says what a cost is."""

    start: float
    end: float
    total: Sum
    days: list[DaySum]
    projects: list[ProjectSum]
    agents: list[AgentSum]
    note: str
