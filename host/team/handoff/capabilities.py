"""The actions that a member takes, and their aliases."""

from collections.abc import Iterable, Mapping, Sequence

from host.base.errors import Invalid
from host.team.handoff.envelope import Refusal

Capabilities = Mapping[str, Sequence[str]]


def parse_capabilities(offers: Iterable[str]) -> Capabilities:
    """Each offer is `ACTION` or `ACTION=ALIAS,ALIAS`."""
    capabilities: dict[str, list[str]] = {}
    taken: set[str] = set()
    for offer in offers:
        action, _, listed = offer.partition("=")
        aliases = [alias.strip() for alias in listed.split(",") if alias.strip()]
        for name in (action, *aliases):
            if name.casefold() in taken:
                raise Invalid(f"{name!r} is offered twice; give each action and alias once")
            taken.add(name.casefold())
        capabilities[action] = aliases
    return capabilities


def resolve(capabilities: Capabilities, name: str, member: str) -> str:
    """The action that a name or an alias stands for, in any case."""
    for action, aliases in capabilities.items():
        if name.casefold() in map(str.casefold, (action, *aliases)):
            return action
    advice = f"ask for one of: {listing(capabilities)}" if capabilities else "it takes none, so ask another member"
    raise Refusal("unknown_action", f"{member} does not take the action {name!r}; {advice}")


def listing(capabilities: Capabilities) -> str:
    return ", ".join(
        f"{action} ({', '.join(aliases)})" if aliases else action for action, aliases in capabilities.items()
    )
