"""Quotas and spending as Home Assistant's entities. Each function gives entities, and the state that they read."""

import re
from datetime import UTC, datetime
from hashlib import blake2s
from typing import Any

from host.desk.usage import wording
from host.replies.usage import Allowance, Sum

Json = dict[str, Any]
PERCENT = {"unit_of_measurement": "%", "state_class": "measurement", "suggested_display_precision": 0}
TIMESTAMP = {"device_class": "timestamp"}
# Home Assistant sums such a figure over days, and takes a new `last_reset` for a start from zero.
DAILY = {"state_class": "total", "last_reset_value_template": "{{ value_json.day }}"}


def flag(field: str) -> str:
    """A missing value renders as None, which Home Assistant shows as unknown."""
    return f"{{{{ none if value_json.{field} is none else 'ON' if value_json.{field} else 'OFF' }}}}"


def of_desk(today: Sum, midnight: float, contexts: list[float]) -> tuple[dict[str, Json], Json]:
    is_idle = not wording.spent(today)
    figures: dict[str, tuple[str, Json]] = {
        "cost_today": ("Cost today", DAILY | {"device_class": "monetary", "unit_of_measurement": "USD"}),
        "tokens_today": ("Tokens today", DAILY | {"unit_of_measurement": "tokens"}),
        "fullest_context": ("Fullest context", PERCENT),
    }
    state = {
        "cost_today": 0 if is_idle else today["cost_usd"],
        "tokens_today": 0 if is_idle else wording.tokens(today),
        "fullest_context": max(contexts, default=None),
        "day": _moment(midnight),
    }
    return {key: _sensor(key, *each) for key, each in figures.items()}, state


def of_account(account: Allowance) -> tuple[dict[str, Json], Json]:
    entities = {
        "limited": {"platform": "binary_sensor", "name": "Limited", "value_template": flag("limited")},
        "back_at": _sensor("back_at", "Back at", TIMESTAMP),
    }
    state: Json = {"limited": account["is_limited"], "back_at": _moment(account["back_at"])}
    for quota in account["quotas"]:
        key, name = plain_id(quota["window"]), wording.window(quota["window"])
        entities[f"{key}_used"] = _sensor(f"{key}_used", f"{name} used", PERCENT)
        entities[f"{key}_resets"] = _sensor(f"{key}_resets", f"{name} resets", TIMESTAMP)
        state |= {f"{key}_used": quota["used_percent"], f"{key}_resets": _moment(quota["resets_at"])}
    return entities, state


def plain_id(name: str) -> str:
    """Fit for a topic and a template. Names that differ only in other signs still get ids of their own."""
    plain = re.sub(r"[^A-Za-z0-9_]", "_", name)[:64]
    return plain if plain == name else f"{plain}_{blake2s(name.encode(), digest_size=3).hexdigest()}"


def _sensor(key: str, name: str, kind: Json) -> Json:
    return {"platform": "sensor", "name": name, "value_template": f"{{{{ value_json['{key}'] }}}}", **kind}


def _moment(epoch: float | None) -> str | None:
    return datetime.fromtimestamp(epoch, UTC).isoformat(timespec="seconds") if epoch else None
