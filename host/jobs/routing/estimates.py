"""Estimates an agent's chance of success from a few results. No I/O and no clock."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from host.jobs.routing.scores import Score

# An agent starts as if it had already had a few runs, at a rate hopeful enough that one who fails gives way to it.
PRIOR_RATE = 0.75
PRIOR_RUNS = 4
# Its results at other work move that rate, by at most as much as this many runs would.
OTHER_WORK_RUNS = 4
# Differences below these are noise, and beyond this many halvings the bonus grows no more.
MIN_DURATION_S = 1.0
MIN_COST_USD = 0.001
MAX_HALVINGS = 2


@dataclass(frozen=True)
class Estimate:
    """The mean and the standard deviation of a beta distribution over the chance of success."""

    chance: float
    doubt: float


def estimate(score: Score, at_other_work: Sequence[Score]) -> Estimate:
    other_runs = sum(other.recent_runs for other in at_other_work)
    other_successes = sum(other.recent_successes for other in at_other_work)
    share = OTHER_WORK_RUNS / (OTHER_WORK_RUNS + other_runs)
    prior = (PRIOR_RATE * PRIOR_RUNS + other_successes * share) / (PRIOR_RUNS + other_runs * share)
    runs = PRIOR_RUNS + score.recent_runs
    chance = (prior * PRIOR_RUNS + score.recent_successes) / runs
    return Estimate(chance, math.sqrt(chance * (1 - chance) / (runs + 1)))


def cost_and_speed_bonus(scores: Sequence[Score], cost_weight: float, time_weight: float) -> dict[str, float]:
    """What each agent gains or loses by cost and speed. One with no figure is taken to be typical."""
    cheaper = _halvings({score.agent: score.cost_usd for score in scores}, MIN_COST_USD)
    quicker = _halvings({score.agent: score.duration_s for score in scores}, MIN_DURATION_S)
    return {
        score.agent: (cost_weight * cheaper.get(score.agent, 0) + time_weight * quicker.get(score.agent, 0))
        * (score.recent_successes / (score.recent_successes + PRIOR_RUNS))
        for score in scores
    }


def _halvings(figures: Mapping[str, float | None], floor: float) -> dict[str, float]:
    """How many times the typical figure must be halved to give each agent's."""
    logs = {agent: math.log2(max(figure, floor)) for agent, figure in figures.items() if figure is not None}
    typical = fmean(logs.values()) if logs else 0
    return {agent: max(-MAX_HALVINGS, min(MAX_HALVINGS, typical - log)) for agent, log in logs.items()}
