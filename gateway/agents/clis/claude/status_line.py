"""The figures in Claude Code's status payload: quotas, context use and cost. Its tokens are only the present context's.

Its cost is a running total of one process. A conversation that is resumed or forked begins with the total that was
saved when it was last left, and /clear and /branch begin at nothing. So only growth within one run is spending.
"""

import os
import time

from gateway.agents.status_figures import context, figure
from gateway.agents.translator import Json
from host.base import quick_json

WINDOWS = ("five_hour", "seven_day")
MAX_COST_USD = 10**6
MAX_TIME = 2**35
# A run that is older when its line is first seen was there before `gateway setup`.
NEW_RUN_S = 60


def figures(payload: Json, before: Json) -> Json:
    after = before | context(payload, "used_percentage") | _cost(payload, before)
    if quotas := _quotas(payload):
        after["quotas"] = quotas
        # Only an answer renews them. Those of a conversation's first redraw may be hours old.
        if (before and quotas != before.get("quotas")) or _spent(after) > _spent(before):
            after["at"] = time.time()
    return after


def _quotas(payload: Json) -> list[Json]:
    quotas = []
    for window in WINDOWS:
        used = figure(payload, "rate_limits", window, "used_percentage", most=100)
        resets_at = figure(payload, "rate_limits", window, "resets_at", most=MAX_TIME)
        if used is not None and resets_at:
            quotas.append({"window": window, "used_percent": used, "resets_at": resets_at})
    return quotas


def _cost(payload: Json, before: Json) -> Json:
    if (total := figure(payload, "cost", "total_cost_usd", most=MAX_COST_USD)) is None:
        return {}
    is_prompted = "prompt_id" in payload  # from a run's first prompt on
    if "totals" not in before:
        start = 0 if total and is_prompted and _inherited_nothing(payload) else total
        return {"totals": {"cost_usd": total}, "began_with": {"cost_usd": start}, "run": [is_prompted, 0]}
    was_prompted, offset = before["run"]
    if was_prompted and not is_prompted:  # /resume has come back to it, and another process may have spent meanwhile
        return {"run": [False, before["totals"]["cost_usd"] - total]}
    return {
        "totals": {"cost_usd": max(before["totals"]["cost_usd"], round(total + offset, 9))},
        "run": [is_prompted, offset],
    }


def _spent(kept: Json) -> float:
    return float(kept["totals"]["cost_usd"] - kept["began_with"]["cost_usd"]) if "totals" in kept else 0


def _inherited_nothing(payload: Json) -> bool:
    """For a run whose first answer overtook its first redraw. An inherited total comes with an inherited duration."""
    try:
        home = os.path.dirname(os.path.dirname(os.path.dirname(payload["transcript_path"])))
        with open(os.path.join(home, "sessions", f"{os.environ['CLAUDE_PID']}.json"), "rb") as file:
            age_s = time.time() - quick_json.loads(file.read(65536))["startedAt"] / 1000
        return bool(payload["cost"]["total_duration_ms"] / 1000 <= age_s + 1 <= NEW_RUN_S)
    except (OSError, ValueError, LookupError, TypeError):
        return False
