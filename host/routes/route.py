"""One route, checked and ready for use: what it lets through, and the texts that it makes of that. No I/O."""

from dataclasses import dataclass

from host.routes.rate import RateLimit
from host.routes.settings import RouteSettings


@dataclass(frozen=True)
class Delivery:
    """A repeat is told by `id`, which is the sender's own, or by a `signature` that does not cover that id."""

    payload: object
    id: str | None = None
    sender: str = ""
    event: str = ""
    replay_of: int | None = None
    signature: bytes | None = None


class Filtered(Exception):
    """The route does not want this delivery. Its argument says why."""


class Route:
    def __init__(self, name: str, settings: RouteSettings) -> None:
        # Jinja costs memory that a gateway without routes can keep.
        from host.routes.templates import Condition, Template

        self.name, self.settings = name, settings
        self.secret = settings.read_secret()
        self.limit = RateLimit(settings.rate) if settings.rate else None
        self._when = Condition("when", settings.when) if settings.when else None
        text = settings.template or (None if settings.action == "report" else "{{ payload }}")
        sources = {"template": text, "session": settings.session, "state": settings.state}
        self._templates = {key: Template(key, source) for key, source in sources.items() if source}

    def render(self, delivery: Delivery) -> dict[str, str]:
        """The text of each template, by its key."""
        events = self.settings.events
        if events and delivery.event not in events:
            raise Filtered(f"the event {delivery.event!r} is not in `events`")
        variables = {
            "payload": delivery.payload,
            "event": delivery.event,
            "route": self.name,
            "sender": delivery.sender,
        }
        if self._when and not self._when.holds(variables):
            raise Filtered("`when` is false")
        texts = {key: template.render(variables) for key, template in self._templates.items()}
        needed = "state" if self.settings.action == "report" else "template"
        if not texts[needed].strip():
            raise Filtered(f"`{needed}` came out blank")
        return texts
