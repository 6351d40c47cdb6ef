"""What every process of one pipeline is told."""

from dataclasses import dataclass, field
from pathlib import Path

from gateway.pipeline.work import Mode
from host.team.budget import MAX_HOP_BUDGET, HopBudget
from host.team.local_mail import LocalMail


@dataclass(frozen=True)
class PipelineSettings:
    """`agents` maps a role to the agent that plays it; the other roles are built in."""

    folder: str
    memory_db: str
    mode: Mode = "structured"
    agents: dict[str, str] = field(default_factory=dict)
    reuse: bool = True
    timeout_s: float = 1800


def open_mail(scratch: Path) -> LocalMail:
    """A pipeline has a team database of its own, so runs never meet and no file's text stays in the team's history.

    Work only moves forward through the roles, so there is no loop for a hop budget to stop.
    """
    return LocalMail(scratch / "team.db", HopBudget(hop_budget=MAX_HOP_BUDGET))
