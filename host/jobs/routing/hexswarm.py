"""Reading hexswarm's agent-skills.json as `[routing]` rules. No I/O."""

import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from host.base.errors import Invalid
from host.base.inputs import Name, describe
from host.jobs.agents import AgentSettings
from host.jobs.routing.settings import Agents, Phrase

T = TypeVar("T")


def _without_comments(table: Any) -> Any:
    return {key: value for key, value in table.items() if not key.startswith("_")} if isinstance(table, dict) else table


Commented = Annotated[T, BeforeValidator(_without_comments)]


class _Rule(BaseModel):
    preferred: Agents
    fallback: Agents | None = None
    reason: str | None = None


class _Capabilities(BaseModel):
    model_config = ConfigDict(extra="allow")
    cli: str | None = None


class _Skills(BaseModel):
    model_config = ConfigDict(extra="allow")
    task_types: Commented[dict[Name, _Rule]] = Field(default_factory=dict)
    domains: Commented[dict[Phrase, _Rule]] = Field(default_factory=dict)
    keywords: Commented[dict[Phrase, Agents]] = Field(default_factory=dict)
    agent_capabilities: Commented[dict[Name, _Capabilities]] = Field(default_factory=dict)
    routing_priority: Agents = ()


@dataclass(frozen=True)
class Rule:
    """`path` is its key under `[routing]`."""

    path: tuple[str, ...]
    agents: list[str]
    reason: str | None = None


@dataclass
class Translation:
    rules: list[Rule] = field(default_factory=list)
    # hexswarm's name for each agent that was found, and ours.
    names: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def translate(text: str, agents: Mapping[str, AgentSettings], given: Mapping[str, str]) -> Translation:
    """`given` maps hexswarm's names onto ours, where the owner has said which is which."""
    skills = _parse(text)
    wanted = [
        *(Rule(("keywords", word), list(named)) for word, named in skills.keywords.items()),
        *(
            Rule((table, key), [*rule.preferred, *(rule.fallback or ())], rule.reason)
            for table, rules in (("domains", skills.domains), ("types", skills.task_types))
            for key, rule in rules.items()
        ),
        Rule(("order",), list(skills.routing_priority)),
    ]
    mentioned = dict.fromkeys(name for rule in wanted for name in rule.agents)
    if not mentioned:
        raise Invalid("it has no task_types, domains, keywords or routing_priority; give hexswarm's agent-skills.json")
    _check_given(given, [*mentioned], agents)

    translation = Translation()
    for name in mentioned:
        cli = skills.agent_capabilities.get(name, _Capabilities()).cli
        matches = [given[name]] if name in given else _matches(name, cli, agents)
        if len(matches) == 1:
            translation.names[name] = matches[0]
        else:
            problem = f"it could be {' or '.join(matches)}" if matches else "no configured agent matches it"
            translation.left_out.append(f"the agent {name}: {problem}; add --map {name}=AGENT")
    for rule in wanted:
        if ours := list(dict.fromkeys(translation.names[name] for name in rule.agents if name in translation.names)):
            translation.rules.append(Rule(rule.path, ours, rule.reason))
        elif rule.agents:
            translation.left_out.append(f"{'.'.join(rule.path)}: it names only {', '.join(rule.agents)}")
    if skills.agent_capabilities:
        translation.left_out.append("agent_capabilities: strengths are measured here, so only `cli` is read")
    translation.left_out += [f"{key}: it is no part of hexswarm's routing" for key in skills.model_extra or ()]
    return translation


def _parse(text: str) -> _Skills:
    if not text.strip():
        raise Invalid("it is empty; give hexswarm's agent-skills.json")
    try:
        document = json.loads(text)
        if not isinstance(document, dict):
            raise Invalid("it holds no JSON object; give hexswarm's agent-skills.json")
        return _Skills.model_validate(_without_comments(document))
    except json.JSONDecodeError as error:
        raise Invalid(f"it is not valid JSON ({_fault(error)}); correct line {error.lineno}") from None
    except RecursionError:
        raise Invalid("it is nested too deeply; give hexswarm's agent-skills.json") from None
    except ValidationError as error:
        problems = [
            item | {"msg": 'write it as an object, such as {"preferred": "codex"}'}
            if item["type"] == "model_type"
            else item
            for item in map(dict, error.errors())
        ]
        raise Invalid(describe(problems)) from None


def _fault(error: json.JSONDecodeError) -> str:
    """The parser says what it expected, which for the commonest slips does not tell what is wrong."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith("\0"):
        return "it holds NUL bytes, as UTF-16 does; save it as UTF-8"
    if rest.startswith(("//", "/*", "#")):
        return "it cannot hold a comment"
    if rest.startswith("```"):
        return "a Markdown code fence was copied with it"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "a comma follows the last item"
    return f"{error.msg}: {rest[:20]!r}" if rest else "it ends too soon"


def _check_given(given: Mapping[str, str], mentioned: list[str], agents: Mapping[str, AgentSettings]) -> None:
    for theirs, ours in given.items():
        if theirs not in mentioned:
            raise Invalid(f"it routes nothing to {theirs!r}; --map one of {', '.join(mentioned)}")
        if ours not in agents:
            raise Invalid(f"there is no agent named {ours!r}; --map {theirs} to one of {', '.join(agents)}")


def _matches(name: str, cli: str | None, agents: Mapping[str, AgentSettings]) -> list[str]:
    """By name, else by the CLI that it runs."""
    name = unicodedata.normalize("NFKC", name).strip().casefold()
    programs = {name, name.removesuffix("-code").removesuffix("-cli"), cli and cli.casefold()}
    return (
        [ours for ours in agents if ours.casefold() == name]
        or [ours for ours in agents if ours.casefold() in programs]
        or [ours for ours, agent in agents.items() if agent.driver in programs]
    )
