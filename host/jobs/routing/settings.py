"""The `[routing]` table."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from host.base.inputs import Input, Name

MAX_RULES = 1000


def _has_a_word(phrase: str) -> str:
    if not any(character.isalnum() for character in phrase):
        raise ValueError("it has no letter or digit; give a word or a phrase")
    return phrase


Phrase = Annotated[Name, AfterValidator(_has_a_word)]
Agents = Annotated[
    tuple[Name, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names), Field(max_length=100)
]
Weight = Annotated[float, Field(ge=0, le=1)]


class RoutingSettings(Input):
    exclude: Agents = ()
    order: Agents = ()
    learn: bool = True
    explore: bool = True
    # The chance of success that is worth giving up to halve the cost, or the time.
    cost_weight: Weight = 0.02
    time_weight: Weight = 0.01
    keywords: dict[Phrase, Agents] = Field(default_factory=dict, max_length=MAX_RULES)
    domains: dict[Phrase, Agents] = Field(default_factory=dict, max_length=MAX_RULES)
    types: dict[Name, Agents] = Field(default_factory=dict, max_length=MAX_RULES)

    def mentions(self) -> Iterator[tuple[str, str]]:
        """Each agent that is named, after the key that names it."""
        lists = {"exclude": self.exclude, "order": self.order}
        for table, rules in (("keywords", self.keywords), ("domains", self.domains), ("types", self.types)):
            lists |= {f"{table}.{key}": agents for key, agents in rules.items()}
        return ((key, agent) for key, agents in lists.items() for agent in agents)
