"""Which agents are nearly spent. What is left of their quota is for the owner's own sessions."""

from host.base.times import clock_time
from host.desk.usage import pace, quotas, wording
from host.desk.usage.quotas import Quota
from host.desk.usage.readings import MODELS
from host.desk.usage.settings import QuotaSettings
from host.jobs.agent_pool import AgentPool
from host.replies.jobs import Spared
from host.store.sql import Reader

# A window that will run out within this time is nearly spent, whatever its figure.
RUNS_OUT_SOON_S = 3600
# What is left of a window this close to its reset would be lost, so jobs may have it, unless it is next to nothing.
RESETS_SOON_S = 600
NEXT_TO_NOTHING_PERCENT = 95


def nearly_spent(reader: Reader, pool: AgentPool, settings: QuotaSettings, now: float) -> dict[str, Spared]:
    """Each with the fullest of the windows that make it so."""
    low = [(quota, spared) for quota in quotas.every(reader) if (spared := _judge(reader, quota, settings, now))]
    return {
        name: spared
        for quota, spared in sorted(low, key=lambda pair: pair[0].used_percent)
        for name, agent in pool.agents.items()
        if quota.account in pool.accounts_of(name) and _counts_for(quota, agent.model)
    }


def _counts_for(quota: Quota, model: str | None) -> bool:
    """An agent that names no model works with the one that the owner does."""
    only_for = quota.window.rpartition("_")[2]
    return only_for not in MODELS or not model or only_for in model.lower()


def _judge(reader: Reader, quota: Quota, settings: QuotaSettings, now: float) -> Spared | None:
    if not quota.holds_at(now):
        return None
    used, resets_at = quota.used_percent, quota.resets_at
    runs_out_at = pace.runs_out_at(reader, quota, now) if settings.spare_percent < 100 else None
    if runs_out_at and runs_out_at - now > RUNS_OUT_SOON_S:
        runs_out_at = None
    is_about_to_reset = resets_at and resets_at - now <= RESETS_SOON_S and used < NEXT_TO_NOTHING_PERCENT
    if not runs_out_at and (used < settings.spare_percent or is_about_to_reset):
        return None
    words = [
        f"{wording.percent(used)} of its {wording.window(quota.window)} quota is used",
        runs_out_at and f"at this pace it runs out {clock_time(runs_out_at, now)}",
        resets_at and f"it resets {clock_time(resets_at, now)}",
    ]
    why = ", ".join(part for part in words if isinstance(part, str))
    return Spared(window=quota.window, used_percent=used, resets_at=resets_at, runs_out_at=runs_out_at, why=why)
