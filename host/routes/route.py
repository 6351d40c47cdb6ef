"""One route, checked and ready for use: what it lets through, and the texts that it makes of that. No I/O."""

from dataclasses import dataclass

from host.routes import events
from host.routes.rate import RateLimit
from host.routes.settings import MAY_BE_GITLAB, RouteSettings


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
        from host.routes.templates import Template, TemplateCondition

        self.name, self.settings = name, settings
        self.secret = settings.read_secret()
        self.limit = RateLimit(settings.rate) if settings.rate else None
        self._when = TemplateCondition("when", settings.when) if settings.when else None
        text = settings.template or (None if settings.action == "report" else "{{ payload }}")
        sources = {"template": text, "session": settings.session, "state": settings.state}
        self._templates = {key: Template(key, source) for key, source in sources.items() if source}
        literals = (part.literals for part in (self._when, *self._templates.values()) if part)
        self._wants_ping = any("ping" in names for names in (settings.events, *literals))

    def render(self, delivery: Delivery) -> dict[str, str]:
        """The text of each template, by its key."""
        self._check_event(delivery)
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

    def _check_event(self, delivery: Delivery) -> None:
        event, wanted, signature = delivery.event, self.settings.events, self.settings.signature
        second_name = events.in_gitlab_payload(delivery.payload) if signature in MAY_BE_GITLAB else ""
        if wanted and event not in wanted and second_name not in wanted:
            raise Filtered(f"the event {event!r} is not in `events`")
        if signature != "github":
            return
        if event == "ping" and not self._wants_ping:
            raise Filtered("a ping only tests the webhook; to act on it, name it in `events`")
        if events.is_test_push(event, delivery.payload) and delivery.replay_of is None:
            raise Filtered("it is a test delivery, in which nothing was pushed; `gateway routes replay` acts on it")
