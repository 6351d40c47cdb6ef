"""How near the router comes to the best of simulated agents of known skill: `python -m benchmarks.routing`."""

import asyncio
import random
import statistics
import sys
import tempfile
import timeit
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from host.jobs.agents import AgentSettings
from host.jobs.routing import needs, scores
from host.jobs.routing.router import Router
from host.jobs.routing.settings import RoutingSettings
from host.store.database import Store
from host.store.sql import Tx

JOBS = 200
LAST = 50
SEEDS = 40
MIN_SHARE = 0.9
TYPES = ("code", "research", "analysis", "general")
HISTORY = 100_000
MAX_SLOWDOWN = 2.0
PROMPTS = Path(__file__).with_name("routing_needs.txt")
AGENT = AgentSettings(driver="command", command=["cat"])

# Each agent's chance of success at each type of work.
Skills = Mapping[str, tuple[float, ...]]


@dataclass(frozen=True)
class World:
    skills: Skills
    # What the skills become half way through.
    later: Skills | None = None
    defaults: Mapping[str, str] = field(default_factory=dict)


def drawn(dice: random.Random) -> World:
    return World({name: tuple(dice.uniform(0.2, 0.95) for _ in range(3)) for name in "abcd"})


SPECIALISTS = {"a": (0.9, 0.5, 0.6), "b": (0.6, 0.9, 0.5), "c": (0.5, 0.6, 0.9)}
WORLDS: dict[str, Callable[[random.Random], World]] = {
    "one is best at everything": lambda _: World({"a": (0.5,) * 4, "b": (0.9,) * 4, "c": (0.65,) * 4}),
    "each has its speciality": lambda _: World(SPECIALISTS),
    "the owner's rules are right": lambda _: World(SPECIALISTS, defaults=dict(zip(TYPES, "abc", strict=False))),
    "the owner's rules are wrong": lambda _: World(SPECIALISTS, defaults=dict(zip(TYPES, "bca", strict=False))),
    "close rivals": lambda _: World({"a": (0.7, 0.8), "b": (0.8, 0.7), "c": (0.75, 0.75)}),
    "hard work": lambda _: World({"a": (0.2,), "b": (0.5,), "c": (0.3,)}),
    "one good agent in six": lambda _: World({name: (0.9, 0.9) if name == "f" else (0.55, 0.55) for name in "abcdef"}),
    "the best breaks at job 100": lambda _: World(
        {"a": (0.9, 0.9), "b": (0.7, 0.7)}, {"a": (0.2, 0.2), "b": (0.7, 0.7)}
    ),
    "skills drawn at random": drawn,
}
Policy = Callable[[Tx, str], str]


def andon(names: list[str], world: World) -> Policy:
    router = Router(RoutingSettings.model_validate({"types": world.defaults}), dict.fromkeys(names, AGENT))
    return lambda tx, work_type: router.choose(tx, "", work_type, {})["agent"]


def first_with_three(names: list[str], world: World) -> Policy:
    """The best rate among the agents with three samples, else the default."""

    def choose(tx: Tx, work_type: str) -> str:
        sampled = [score for name in names if (score := scores.of(tx, name, work_type, tx.now)).runs >= 3]
        best = max(sampled, key=lambda score: score.successes / score.runs, default=None)
        return best.agent if best else world.defaults.get(work_type, names[0])

    return choose


def three_each(names: list[str], world: World) -> Policy:
    """The same, at its best: somebody first gives every agent its three samples."""
    afterwards = first_with_three(names, world)

    def choose(tx: Tx, work_type: str) -> str:
        unsampled = [name for name in names if scores.of(tx, name, work_type, tx.now).runs < 3]
        return unsampled[0] if unsampled else afterwards(tx, work_type)

    return choose


def simulate(tx: Tx, world_name: str, seed: int, policy: Callable[[list[str], World], Policy]) -> list[float]:
    """The chosen agents' true chances as a share of the best ones': over all the jobs, and over the last."""
    tx.run("DELETE FROM scores")
    dice = random.Random(f"{world_name} {seed}")
    world = WORLDS[world_name](dice)
    names = dice.sample(sorted(world.skills), len(world.skills))  # their order in gateway.toml
    choose = policy(names, world)
    chosen, best = [], []
    for job in range(JOBS):
        skills = world.later if world.later and job >= JOBS / 2 else world.skills
        kind = dice.randrange(len(skills[names[0]]))
        agent = choose(tx, TYPES[kind])
        usage = {"cost_usd": dice.lognormvariate(-2, 0.7)}
        scores.record(tx, agent, TYPES[kind], dice.random() < skills[agent][kind], dice.lognormvariate(4, 0.7), usage)
        chosen.append(skills[agent][kind])
        best.append(max(chances[kind] for chances in skills.values()))
    return [sum(chosen[start:]) / sum(best[start:]) for start in (0, -LAST)]


def slowdowns(tx: Tx) -> dict[str, tuple[float, float]]:
    """The seconds that a choice takes at scale, each with those that it takes without."""
    router = Router(RoutingSettings(keywords={"payments": ("a",)}), dict.fromkeys("abcd", AGENT))
    line = "Say what you make of this line, which came from the service at night.\n"
    pasted = line * 20_000

    def seconds(prompt: str) -> float:
        return min(timeit.repeat(lambda: router.choose(tx, prompt, None, {}), number=1, repeat=50))

    def after(results: int) -> float:
        tx.run("DELETE FROM scores")
        for number in range(results):
            scores.record(tx, "abcd"[number % 4], TYPES[number // 4 % 4], number % 3 > 0, 60, None)
        return seconds(line)

    return {
        f"after {HISTORY:,} results, against {JOBS}": (after(HISTORY), after(JOBS)),
        "for a 1 MB prompt, against 10 kB": (seconds(pasted[: 10**6]), seconds(pasted[: 10**4])),
    }


def print_needs() -> None:
    """How the labelled prompts are judged. It has no target, which would invite fitting the rules to them."""
    counts: Counter[tuple[str, str]] = Counter()
    for line in PROMPTS.read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            label, prompt = line.split(" ", 1)
            found = needs.of(prompt)
            counts[label, "run" if found.run else "edit" if found.edit else "read"] += 1
    kinds = ("read", "edit", "run")
    for label in kinds:
        print(
            f"Prompts that need to {label}, taken for: " + ", ".join(f"{kind} {counts[label, kind]}" for kind in kinds)
        )


async def measure(store: Store) -> int:
    print(f"Share of the best possible success rate, mean of {SEEDS} seeds: all {JOBS} jobs, then the last {LAST}")
    print(f"{'':30}{'Andon':>14}{'first with 3':>14}{'3 each, best':>14}   Andon's seeds under {MIN_SHARE:.0%}")
    overall, misses = [], []
    for name in WORLDS:
        runs = [
            [await store.write(partial(simulate, world_name=name, seed=seed, policy=policy)) for seed in range(SEEDS)]
            for policy in (andon, first_with_three, three_each)
        ]
        means = [[statistics.fmean(shares) for shares in zip(*seeds, strict=True)] for seeds in runs]
        print(f"{name:30}{_columns(means)}   {sum(last < MIN_SHARE for _, last in runs[0])}", flush=True)
        overall.append(means)
        if means[0][1] < MIN_SHARE:
            misses.append(name)
    means = [
        [statistics.fmean(shares) for shares in zip(*worlds, strict=True)] for worlds in zip(*overall, strict=True)
    ]
    print(f"{'all worlds':30}{_columns(means)}", flush=True)
    if means[0][0] < MIN_SHARE:
        misses.append(f"all worlds over all {JOBS} jobs")

    for case, (at_scale_s, baseline_s) in (await store.write(slowdowns)).items():
        ratio = at_scale_s / baseline_s
        print(f"A choice {case}: {at_scale_s * 1000:.2f} ms, {ratio:.2f} times as long; at most {MAX_SLOWDOWN}")
        if ratio > MAX_SLOWDOWN:
            misses.append(f"a choice {case}")
    print_needs()
    if misses:
        print(f"Missed: {'; '.join(misses)}")
    return int(bool(misses))


def _columns(means: list[list[float]]) -> str:
    return "".join(f"{whole:8.1%}{last:6.1%}".replace("%", " ") for whole, last in means)


async def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        async with Store(Path(folder) / "state.db") as store:
            return await measure(store)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
