"""The `[team]` settings, for the processes that send without a gateway and cannot afford to load its configuration."""

import os
from typing import NamedTuple

from host.base.errors import Invalid

HOP_BUDGET = 30
CHAIN_IDLE_S = 1800
MAX_HOP_BUDGET = 100_000


class HopBudget(NamedTuple):
    hop_budget: int = HOP_BUDGET
    chain_idle_s: float = CHAIN_IDLE_S


def read_budget(team_db: str) -> HopBudget:
    """From the gateway.toml beside commons/, which a sandboxed agent cannot change."""
    import tomllib

    path = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(team_db))), "gateway.toml")
    try:
        with open(path, encoding="utf-8-sig") as file:
            table = tomllib.loads(file.read()).get("team", {})
        budget = HopBudget(table.get("hop_budget", HOP_BUDGET), table.get("chain_idle_s", CHAIN_IDLE_S))
        if not (1 <= budget.hop_budget <= MAX_HOP_BUDGET and budget.chain_idle_s > 0):
            raise ValueError(f"hop_budget must be from 1 to {MAX_HOP_BUDGET}, and chain_idle_s above 0")
    except (FileNotFoundError, PermissionError):  # a sandbox may hide it
        return HopBudget()
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise Invalid(f"cannot read [team] in {path} ({error}); `gateway doctor` says what to correct") from None
    return budget
