"""The figures in Claude Code's status payload: quotas, context use and cost. Its tokens are only the present context's.

Its cost is a running total of one process. A conversation that is resumed or forked begins with the total that was
saved when it was last left, and /clear and /branch begin at nothing. So only growth within one run is spending.
"""

import os
import time

from gateway.agents.status_figures import context, figure
from gateway.agents.translator import Json

WINDOWS = ("five_hour", "seven_day")
MAX_COST_USD = 10**5
MAX_STEP_USD = 5000  # between two redraws
MAX_TIME = 2**35


def figures(payload: Json, before: Json) -> Json:
    if source := payload.get("source"):  # its hook's payload, as an answer may overtake the first redraw
        is_new = source in ("startup", "clear")
        return before or ({"began_with": {"cost_usd": 0}, "first_usd": 0} if is_new else {"is_resumed": True})
    after = before | _context(payload) | _cost(payload, before)
    if _spent(after) > _spent(before):
        after["spent_at"] = time.time()
    if quotas := _quotas(payload):
        after["quotas"] = quotas
        # Only an answer renews them. Those of a conversation's first redraw may be hours old.
        if quotas != before.get("quotas", quotas) or _spent(after) > _spent(before):
            after["at"] = time.time()
    return after


def _context(payload: Json) -> Json:
    match payload.get("context_window"):
        # From a compaction until the next answer it says 0%, though the summary is in the context.
        case {"current_usage": {"input_tokens": 0, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}}:
            return {"context_percent": None, "context_cleared": True}
    return context(payload, "used_percentage")


def _quotas(payload: Json) -> list[Json]:
    quotas = []
    for window in WINDOWS:
        used = figure(payload, "rate_limits", window, "used_percentage", most=100)
        resets_at = figure(payload, "rate_limits", window, "resets_at", most=MAX_TIME)
        if used is not None and resets_at:
            quotas.append({"window": window, "used_percent": used, "resets_at": resets_at})
    return quotas


def _cost(payload: Json, before: Json) -> Json:
    """`totals` never fall. With `offset`, they go on from where they stood when /resume comes back here."""
    if (shown := figure(payload, "cost", "total_cost_usd", most=MAX_COST_USD)) is None:
        return {}
    if os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") != "cli":  # spending.py counts these runs
        return {}
    is_prompted = "prompt_id" in payload  # from a run's first prompt on
    first_usd = before.get("first_usd", shown)
    known, offset = before["totals"]["cost_usd"] if "totals" in before else first_usd, before.get("offset", 0)
    total = round(shown + offset, 9)
    if not is_prompted and (before.get("is_prompted") or total < known):
        total, offset = known, known - shown
    if total - known > MAX_STEP_USD:
        return {}
    cost = {"totals": {"cost_usd": max(known, total)}, "first_usd": first_usd}
    if "first_usd" not in before and (before.get("is_resumed") or not _has_run_only_today(payload)):
        cost["began_with"] = {"cost_usd": shown}
    return cost | {"offset": offset, "is_prompted": is_prompted}


def _has_run_only_today(payload: Json) -> bool:
    """Of a session that was at work before its line was wrapped. Its cost is today's, unless it is counted already."""
    began_at = time.time() - (figure(payload, "cost", "total_duration_ms", most=MAX_TIME * 1000) or 0) / 1000
    is_at_work = "prompt_id" in payload or "rate_limits" in payload
    is_possible = (figure(payload, "cost", "total_cost_usd", most=MAX_STEP_USD)) is not None
    return is_at_work and is_possible and time.localtime(max(0, began_at))[:3] == time.localtime()[:3]


def _spent(kept: Json) -> float:
    return float(kept["totals"]["cost_usd"] - kept["first_usd"]) if "totals" in kept else 0
