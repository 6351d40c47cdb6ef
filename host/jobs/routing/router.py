"""Which agent gets a job, and why. Nothing here is random, so a preview tells what the next job will do."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from host.base.errors import Invalid
from host.jobs.agents import AgentSettings
from host.jobs.routing import scores, work
from host.jobs.routing.estimates import Estimate, cost_and_speed_bonus, estimate
from host.jobs.routing.rules import Preference, RoutingRules
from host.jobs.routing.scores import Score
from host.jobs.routing.settings import RoutingSettings
from host.replies import jobs as replies
from host.replies import reply_from
from host.store.sql import Reader

# The chance of success that the owner's first choice is credited with; the other agents that rules name get a third.
HEAD_START = 0.15
# A rule is a belief, so it yields to evidence: this many recent runs of its agent halve the credit.
RULE_WORTH_RUNS = 10
# This many runs overrule no rule, and are never called a measurement.
FEW_RUNS = 3
# One job in this many goes to whoever would be best if each were this many standard deviations better than it seems.
TRIAL_EVERY = 5
OPTIMISM = 2.0
# An agent gets no trial while one of this many latest jobs is its own and has brought no result.
TRIAL_PATIENCE_JOBS = 20
# A reason names this many of the agents that were spared.
MAX_NAMED = 3


@dataclass(frozen=True)
class Candidate:
    agent: str
    score: Score
    estimate: Estimate
    # The estimated chance, with what rules, cost and speed add to it or take from it.
    merit: float
    preference: Preference | None
    unavailable: str | None
    spared: replies.Spared | None

    @property
    def standing(self) -> tuple[bool, float]:
        """Lower goes first, whatever the merit: those with room, the nearly spent by what is left, the unavailable."""
        return bool(self.unavailable), self.spared["used_percent"] + 1 if self.spared else 0

    def public(self) -> replies.Candidate:
        figures = vars(self.score) | vars(self.estimate)
        return reply_from(replies.Candidate, figures | vars(self), rule=self.preference and self.preference.why)


class Router:
    def __init__(
        self, settings: RoutingSettings, agents: Mapping[str, AgentSettings], clock: Callable[[], float] = time.time
    ) -> None:
        self._clock = clock
        self._remote: Mapping[str, AgentSettings] = {}
        self.configure(settings, agents)

    def configure(self, settings: RoutingSettings, agents: Mapping[str, AgentSettings]) -> None:
        self._settings, self._own, self._rules = settings, agents, RoutingRules(settings, {**agents, **self._remote})

    def set_remote_agents(self, remote: Mapping[str, AgentSettings]) -> None:
        self._remote = remote
        self.configure(self._settings, self._own)

    def choose(
        self,
        reader: Reader,
        prompt: str,
        work_type: str | None,
        unavailable: Mapping[str, str],
        among: Collection[str] | None = None,
        *,
        unable: Mapping[str, str] | None = None,
        spared: Mapping[str, replies.Spared] | None = None,
    ) -> replies.Choice:
        """An agent that is `unable` to do this job is left out. One that is `unavailable` is chosen only if all are."""
        work_type = work_type or work.classify(prompt)
        preferred = self._rules.preferences(prompt, work_type)
        left_out = self._left_out(preferred, among, unable or {})
        names = [name for name in dict.fromkeys([*preferred, *self._rules.order]) if name not in left_out]
        everyone = self._weigh(reader, names, work_type, preferred, unavailable, spared or {})
        best_standing = min(candidate.standing for candidate in everyone)
        ready = [candidate for candidate in everyone if candidate.standing == best_standing]
        chosen, basis, why = self._decide(reader, ready, work_type)
        basis, why = _in_the_circumstances(chosen, ready, everyone, basis, why)
        rest = sorted(
            (candidate for candidate in everyone if candidate is not chosen),
            key=lambda candidate: (candidate.standing, -candidate.merit),
        )
        return replies.Choice(
            agent=chosen.agent,
            fallbacks=[each.agent for each in rest],
            type=work_type,
            why=why,
            basis=basis,
            candidates=[each.public() for each in (chosen, *rest)],
            left_out=left_out,
        )

    def _left_out(
        self, preferred: Mapping[str, Preference], among: Collection[str] | None, unable: Mapping[str, str]
    ) -> dict[str, str]:
        known = self._rules.order
        if not known:
            raise Invalid("agent: none is configured; add an [agents.NAME] table to gateway.toml")
        left_out = {name: unable[name] for name in known if name in unable} | self._rules.left_out(preferred)
        if among is not None:
            if unknown := set(among).difference(known):
                raise Invalid(f"agents: there is none named {min(unknown)!r}; choose among {', '.join(known)}")
            left_out |= {name: "it is not among those asked about" for name in known if name not in among}
        if len(left_out) == len(known):
            reasons = "; ".join(f"{name}: {reason}" for name, reason in left_out.items())
            if any(unable.get(name) == reason for name, reason in left_out.items()):
                raise Invalid(f"agent: none can do this job ({reasons})")
            raise Invalid(f"agent: none may take a routed job ({reasons}); name the agent")
        return left_out

    def _weigh(
        self,
        reader: Reader,
        names: Sequence[str],
        work_type: str,
        preferred: Mapping[str, Preference],
        unavailable: Mapping[str, str],
        spared: Mapping[str, replies.Spared],
    ) -> list[Candidate]:
        now, settings = self._clock(), self._settings
        measured = [scores.of(reader, name, work_type, now) for name in names]
        savings = cost_and_speed_bonus(measured, settings.cost_weight, settings.time_weight)
        first = next((name for name in names if name not in unavailable and name not in spared), names[0])
        candidates = []
        for name, score in zip(names, measured, strict=True):
            guess = estimate(score, scores.at_other_work(reader, name, work_type, now))
            merit = guess.chance + savings[name] if settings.learn else 0
            if name in preferred:
                credit = HEAD_START if name == first else HEAD_START / 3
                merit += credit / (1 + score.recent_runs / RULE_WORTH_RUNS) if settings.learn else credit
            absence = unavailable.get(name)
            low = None if absence else spared.get(name)
            candidates.append(Candidate(name, score, guess, merit, preferred.get(name), absence, low))
        return candidates

    def _decide(self, reader: Reader, ready: Sequence[Candidate], work_type: str) -> tuple[Candidate, str, str]:
        """`ready` is in the order of the rules, which also settles ties."""
        first = ready[0]
        leader = max(ready, key=lambda candidate: candidate.merit)
        if first.preference and max(first.score.runs, leader.score.runs) <= FEW_RUNS:
            leader = first
        if self._settings.learn and self._settings.explore and (rival := _due_a_trial(reader, ready, leader)):
            why = f"it may prove better than {leader.agent}, and gets a trial ({_record(rival, work_type)})"
            return rival, "trial", why
        if leader is first and first.preference:
            return first, first.preference.basis, first.preference.why
        if self._settings.learn and any(candidate.merit != leader.merit for candidate in ready):
            return leader, *_by_results(leader, ready, work_type)
        return leader, "order", "no rule or result sets the agents apart, and it is first in order"


def _in_the_circumstances(
    chosen: Candidate, ready: Sequence[Candidate], everyone: Sequence[Candidate], basis: str, why: str
) -> tuple[str, str]:
    """The basis and the reason of a choice among the `ready`, with what kept the others from it."""
    spared = [(each.agent, each.spared["why"]) for each in everyone if each.spared and each is not chosen]
    if len(everyone) == 1:
        basis, why = "only", "it is the only agent that may take the job"
    elif chosen.unavailable:
        why = "it is first among those that wait" if basis == "trial" else why
        return basis, f"no agent can work now ({chosen.unavailable}), and {why}"
    elif chosen.spared and spared:
        basis, why = "quota", "all that can work are nearly spent, and none has more left"
    elif len(ready) == 1 and spared:
        basis, why = "quota", "it is the only agent that can work and is not nearly spent"
    elif len(ready) == 1:
        basis, why = "only", "it is the only agent that can work now"
    if chosen.spared:
        why += f" ({chosen.spared['why']})"
    if not chosen.unavailable and everyone[0].unavailable:
        why += f"; {everyone[0].agent} is unavailable ({everyone[0].unavailable})"
    return basis, why + "".join(f"; {name} is spared for your own work ({low})" for name, low in spared[:MAX_NAMED])


def _due_a_trial(reader: Reader, ready: Sequence[Candidate], leader: Candidate) -> Candidate | None:
    if (sum(candidate.score.runs for candidate in ready) + 1) % TRIAL_EVERY:
        return None
    # Without this, a whole batch would go on trial before its first result, and an agent whose jobs are always
    # cancelled or left waiting would be on trial for ever.
    latest = reader.all("SELECT agent, created_at FROM jobs ORDER BY number DESC LIMIT ?", TRIAL_PATIENCE_JOBS)
    last_given = {row["agent"]: row["created_at"] for row in reversed(latest)}
    rivals = [rival for rival in ready if last_given.get(rival.agent, 0) <= rival.score.updated_at]
    best = max([leader, *rivals], key=lambda candidate: candidate.merit + OPTIMISM * candidate.estimate.doubt)
    return None if best is leader else best


def _by_results(leader: Candidate, ready: Sequence[Candidate], work_type: str) -> tuple[str, str]:
    """Sets the leader against the agent that a rule wanted, or else against the next best."""
    others = [candidate for candidate in ready if candidate is not leader]
    rival = ready[0] if ready[0].preference else max(others, key=lambda candidate: candidate.merit)
    chances = f"{leader.estimate.chance:.0%} against {rival.estimate.chance:.0%} for {rival.agent}"
    if leader.estimate.chance > rival.estimate.chance:
        reason = f"its estimated chance of success is {chances}"
    elif leader.merit > rival.merit:
        also = "its cost, its speed and the rules" if leader.preference else "cost and speed"
        reason = f"it leads once {also} are counted, with an estimated chance of {chances}"
    else:
        reason = f"it is level with {rival.agent} and earlier in order"
    if leader.score.runs > FEW_RUNS:
        return "measured", f"{reason} ({_record(leader, work_type)})"
    return "trial", f"it gets a trial, as {reason} ({_record(leader, work_type)})"


def _record(candidate: Candidate, work_type: str) -> str:
    score = candidate.score
    if not score.runs:
        return f"it has no results at {work_type} work yet"
    return f"it succeeded in {score.successes} of {score.runs} at {work_type} work"
