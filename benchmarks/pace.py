"""How well the pace foretells that a quota runs out, on simulated work: `python -m benchmarks.pace [SEED]`.

Each window is a random person's demand, minute by minute, read in whole percent. It runs out if that demand reaches
100% before the reset. No real person's use is in it.
"""

import math
import random
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

from host.desk.usage import pace
from host.desk.usage.settings import QuotaSettings

WINDOWS = 400
FIVE_HOURS, DAY, WEEK = 300, 1440, 7 * 1440
THRESHOLD = QuotaSettings().warn_percent
Shape = Callable[[random.Random], list[float]]


def turns(chance: random.Random, minutes: int, work: float = 6, rest: float = 4) -> list[float]:
    """Turns of uneven length and appetite, with pauses between them."""
    demand: list[float] = []
    while len(demand) < minutes:
        demand += [chance.lognormvariate(0, 0.6)] * math.ceil(chance.expovariate(1 / work))
        demand += [0] * int(chance.expovariate(1 / rest))
    return demand[:minutes]


def shaped(weight: Callable[[random.Random], Callable[[int], float]]) -> Shape:
    def shape(chance: random.Random) -> list[float]:
        at = weight(chance)
        return [each * at(minute) for minute, each in enumerate(turns(chance, FIVE_HOURS))]

    return shape


def during(start: float, minutes: float, inside: float, outside: float) -> Callable[[int], float]:
    return lambda minute: inside if start <= minute < start + minutes else outside


def week(day_weight: Callable[[random.Random, int], float]) -> Shape:
    def shape(chance: random.Random) -> list[float]:
        demand: list[float] = []
        for day in range(7):
            start, minutes = int(chance.gauss(540, 45)), chance.randint(240, 600)
            weight = day_weight(chance, day) * chance.lognormvariate(0, 0.3)
            demand += [0] * start + [each * weight for each in turns(chance, minutes)] + [0] * (DAY - start - minutes)
        first = chance.randrange(WEEK)  # a window begins on any day, at any hour
        return demand[first:] + demand[:first]

    return shape


SHAPES: dict[str, Shape] = {
    "5 h, steady": lambda chance: turns(chance, FIVE_HOURS),
    "5 h, long turns and pauses": lambda chance: turns(chance, FIVE_HOURS, 20, 25),
    "5 h, one burst": shaped(lambda chance: during(chance.uniform(0, 270), chance.uniform(5, 25), 25, 1)),
    "5 h, with a lunch": shaped(lambda chance: during(chance.uniform(90, 200), chance.uniform(40, 90), 0, 1)),
    "5 h, goes home": shaped(lambda chance: during(0, chance.uniform(45, 240), 1, 0)),
    "5 h, speeds up": shaped(lambda _: lambda minute: 10 + minute),
    "week, every day": week(lambda _, day: 1),
    "week, Monday to Friday": week(lambda _, day: day < 5),
    "week, one busy day": week(lambda _, day: 6 if day == 2 else day < 5),
    "week, odd days": week(lambda chance, _: chance.random() < 0.6),
}


@dataclass
class Outcome:
    """In minutes from the window's start, or None if it never came."""

    ran_out: int | None
    threshold: int | None
    foretold: int | None


def play(demand: list[float], total: float) -> Outcome:
    scale, history, foretold = total / (sum(demand) or 1), list[pace.Point](), None
    levels = [min(100, int(each * scale)) for each in accumulate(demand)]
    for minute, level in enumerate(levels, 1):
        if level < THRESHOLD and not foretold and level > (history[-1][1] if history else 0):
            history.append((minute * 60, level))
            foretold = pace.forecast(history, level, len(demand) * 60, len(demand) * 60, minute * 60) and minute
    ran_out, threshold = (
        next((m for m, level in enumerate(levels, 1) if level >= at), None) for at in (100, THRESHOLD)
    )
    return Outcome(ran_out, threshold, int(foretold) if foretold else None)


def share(part: list[bool]) -> str:
    return f"{sum(part) / len(part):4.0%}"


def row(name: str, outcomes: list[Outcome]) -> str:
    spent, lasted = ([each for each in outcomes if bool(each.ran_out) is out] for out in (True, False))
    by_threshold = [(each.ran_out or 0) - (each.threshold or 0) for each in spent]
    by_either = [(each.ran_out or 0) - (each.foretold or each.threshold or 0) for each in spent]
    return (
        f"{name:28} false {share([bool(each.foretold) for each in lasted])}"
        f"  needless {share([bool(each.foretold) for each in lasted if not each.threshold])}"
        f"  missed {share([not each.foretold for each in spent])}"
        f"  notice {statistics.median(by_either):5.0f} min, by threshold alone {statistics.median(by_threshold):5.0f}"
    )


def main() -> None:
    chance, by_length = random.Random(sys.argv[1] if len(sys.argv) > 1 else "days"), dict[str, list[Outcome]]()
    print(f"false: of the windows that lasted, it warned. needless: of those that stayed under {THRESHOLD:g}%.")
    print("missed: of those that ran out, only the threshold warned. notice: the median time left.")
    for name, shape in SHAPES.items():
        outcomes = [play(shape(chance), chance.uniform(20, 180)) for _ in range(WINDOWS)]
        by_length.setdefault(name.partition(",")[0], []).extend(outcomes)
        print(row(name, outcomes))
    for name, outcomes in by_length.items():
        print(row(f"{name}, all", outcomes))


if __name__ == "__main__":
    main()
