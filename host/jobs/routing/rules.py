"""What gateway.toml says about who may take a job, and who should."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from host.base.errors import Invalid
from host.jobs.agents import AgentSettings
from host.jobs.offers import unqualified, worker_of
from host.jobs.routing import words
from host.jobs.routing.settings import RoutingSettings
from host.jobs.routing.work import GENERAL, MECHANICAL


@dataclass(frozen=True)
class Preference:
    """`basis` is a word for scripts, and `why` a clause for people."""

    basis: str
    why: str
    # The rule is about this very prompt or type, and is not borrowed from another type.
    specific: bool = True


class RoutingRules:
    def __init__(self, settings: RoutingSettings, agents: Mapping[str, AgentSettings]) -> None:
        for key, agent in settings.mentions():
            if agent not in agents and not worker_of(agent):  # a worker may have yet to join
                fix = f"name one of {', '.join(agents)}" if agents else f"add an [agents.{agent}] table"
                raise Invalid(f"gateway.toml: routing.{key}: there is no agent named {agent!r}; {fix}")
        self._settings, self._agents = settings, agents
        self._types = {name.casefold(): self._meant(named) for name, named in settings.types.items()}
        self._phrases = [
            (basis, phrase, words.fold(phrase), self._meant(named))
            for basis, table in (("keyword", settings.keywords), ("domain", settings.domains))
            for phrase, named in table.items()
        ]
        self._run_code = {name for name, agent in agents.items() if _runs_its_prompt(agent)}
        # Among equals, a cheap agent is the last to be asked for work that is not mechanical.
        by_price = sorted(agents, key=lambda name: agents[name].cheap)
        self.order = list(dict.fromkeys([*self._meant(settings.order), *by_price]))

    def preferences(self, prompt: str, work_type: str) -> dict[str, Preference]:
        """The agents that some rule names for this job, the most preferred first."""
        preferred: dict[str, Preference] = {}
        for agent, preference in self._matches(words.gist(prompt), work_type):
            preferred.setdefault(agent, preference)
        return preferred

    def left_out(self, preferred: Mapping[str, Preference]) -> dict[str, str]:
        """The agents that may not take this job, each with the reason."""
        excluded = dict.fromkeys(self._meant(self._settings.exclude), "[routing] exclude names it")
        if self._run_code.issuperset(self._agents):
            return excluded
        invited = {agent for agent, preference in preferred.items() if preference.specific}
        return dict.fromkeys(sorted(self._run_code - invited), "it runs its prompt as code") | excluded

    def _meant(self, names: Sequence[str]) -> list[str]:
        """A rule for `AGENT` holds for `AGENT@laptop` too."""
        return [agent for name in names for agent in self._agents if name in (agent, unqualified(agent))]

    def _matches(self, text: str, work_type: str) -> Iterator[tuple[str, Preference]]:
        for basis, phrase, folded, named in self._phrases:
            if words.has_phrase(text, folded):
                yield from ((agent, Preference(basis, f'the {basis} "{phrase}" names it')) for agent in named)
        work_type = work_type.casefold()
        yield from self._defaults(work_type, specific=work_type != GENERAL)
        if work_type == MECHANICAL:
            cheap = Preference("cheap", "the work is mechanical, and it is marked cheap", specific=False)
            yield from ((agent, cheap) for agent in self.order if self._agents[agent].cheap)
            yield from self._defaults("code", specific=False)
        if work_type not in self._types:
            yield from self._defaults(GENERAL, specific=False)

    def _defaults(self, work_type: str, specific: bool) -> Iterator[tuple[str, Preference]]:
        for place, agent in enumerate(self._types.get(work_type, ())):
            role = "a fallback" if place else "the default"
            yield agent, Preference("type", f"it is {role} for {work_type} work", specific)


def _runs_its_prompt(agent: AgentSettings) -> bool:
    """`context` alone does not tell: an owner may turn it off for a model, or on for a shell."""
    return agent.executes_prompt or (agent.driver == "command" and not agent.takes_context)
