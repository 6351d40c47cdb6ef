"""A `[routes.NAME]` table. All that a route may do is fixed here, so no payload can widen it."""

import difflib
import os
import zoneinfo
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from host.auth.tokens import Caller
from host.base.errors import Invalid
from host.base.inputs import Folder, Input, Name, Seconds, Variable, checked_by
from host.desk.sessions.states import State
from host.jobs.permissions import Limit
from host.routes import events
from host.routes.cron import Cron
from host.team.records import check_names
from memory import Kind

DEFAULT_WEBHOOK_RATE = 600
Source = Literal["webhook", "mqtt", "button", "cron"]
Action = Literal["job", "remember", "notify", "report", "message"]
Signature = Literal["github", "gitlab", "standard", "hmac"]
TemplateText = Annotated[str, Field(min_length=1, max_length=65536)]

# The sources whose payloads hold other people's words.
FROM_OUTSIDE: tuple[Source, ...] = ("webhook", "mqtt")
MAY_BE_GITLAB: tuple[Signature, ...] = ("gitlab", "standard")
COMMON_KEYS = ("source", "action", "when", "template")
OWN_KEYS: dict[Source | Action, tuple[str, ...]] = {
    "webhook": ("signature", "secret", "secret_env", "events", "rate_per_minute"),
    "mqtt": ("clients", "events", "rate_per_minute"),
    "button": ("gesture", "node", "rate_per_minute"),
    "cron": ("cron", "timezone"),
    "job": ("agent", "type", "cwd", "permissions", "timeout_s"),
    "remember": ("kind", "project", "tags"),
    "notify": (),
    "report": ("agent", "session", "state", "ttl_s"),
    "message": ("team", "to"),
}


class RouteSettings(Input):
    source: Source
    action: Action
    when: TemplateText | None = None
    template: TemplateText | None = None
    rate_per_minute: Annotated[int, Field(ge=1, le=10**9)] | None = None

    signature: Signature | None = None
    secret: SecretStr | None = None
    secret_env: Variable | None = None
    events: Annotated[tuple[Name, ...], Field(min_length=1, max_length=1000)] = ()
    clients: Annotated[tuple[Name, ...], Field(max_length=1000)] | None = None
    gesture: Literal["tap", "hold"] = "tap"
    node: Name | None = None
    cron: Annotated[Name, checked_by(Cron)] | None = None
    timezone: Name | None = None

    agent: Name | None = None
    type: Name | None = None
    cwd: Folder | None = None
    permissions: Limit | None = None
    timeout_s: Seconds | None = None
    kind: Kind = "event"
    project: Name | None = None
    tags: Annotated[tuple[Name, ...], Field(max_length=50)] = ()
    session: TemplateText | None = None
    state: TemplateText | None = None
    ttl_s: Seconds | None = None
    team: Annotated[str, checked_by(check_names)] = ""
    to: Annotated[str, checked_by(check_names)] = ""

    @field_validator("state")
    @classmethod
    def _known_state(cls, state: str) -> str:
        if "{" not in state and state not in tuple(State):
            raise ValueError(f"give one of {', '.join(State)}, or a template that makes one")
        return state

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            zoneinfo.ZoneInfo(name)
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            close = difflib.get_close_matches(name, zoneinfo.available_timezones(), n=1)
            advice = f"did you mean {close[0]}?" if close else 'name one such as "Europe/Berlin"'
            raise ValueError(f"there is no such time zone; {advice}") from None
        return name

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if idle := self.model_fields_set.difference(COMMON_KEYS, OWN_KEYS[self.source], OWN_KEYS[self.action]):
            raise ValueError(f"{min(idle)} has no effect with source {self.source} and action {self.action}; remove it")
        if self.source == "webhook" and not self.signature:
            raise ValueError("a webhook needs `signature`; set it to github, gitlab, standard or hmac")
        if self.source == "webhook" and bool(self.secret) == bool(self.secret_env):
            raise ValueError("a webhook needs a secret; set either `secret` or `secret_env`")
        if self.action == "report" and not self.state:
            raise ValueError('a report needs `state`; set it, as in state = "{{ payload.state }}"')
        if self.action == "message" and not (self.team and self.to):
            raise ValueError('a message needs `team` and `to`; set them, as in team = "web" and to = "reviewer"')
        if self.source == "cron" and not self.cron:
            raise ValueError('a schedule needs `cron`; set it, as in cron = "0 9 * * MON-FRI"')
        if self.source not in FROM_OUTSIDE and self.action != "report" and not self.template:
            raise ValueError(f"a {'tick' if self.source == 'cron' else 'press'} carries no text; set `template`")
        return self

    @property
    def rate(self) -> int | None:
        return self.rate_per_minute or (DEFAULT_WEBHOOK_RATE if self.source == "webhook" else None)

    @property
    def permission_limit(self) -> Limit | None:
        """Whoever can write into a payload can try to steer the agent, so a person sees what it would do."""
        return self.permissions or ("ask" if self.source in FROM_OUTSIDE else None)

    def in_force(self) -> dict[str, Any]:
        """The keys that have an effect with its source and its action, with their defaults."""
        keys = {*COMMON_KEYS, *OWN_KEYS[self.source], *OWN_KEYS[self.action]}
        completed = self.model_copy(update={"rate_per_minute": self.rate, "permissions": self.permission_limit})
        return completed.model_dump(mode="json", include=keys)

    def event_in(self, payload: object) -> str:
        """The event of a delivery that has no header to name it. GitHub's payloads never do."""
        if self.signature == "github":
            return ""
        if self.signature in MAY_BE_GITLAB and (header := events.gitlab_header(payload)):
            return header
        return "" if self.signature == "gitlab" else events.in_payload(payload)

    def admits(self, caller: Caller) -> bool:
        """An agent's token must be named to start a job, which has its route's folder and permissions, or to send a
        message, which escapes the hop budget.
        """
        if caller.scope != "agent":
            return caller.scope == "owner"
        return self.action not in ("job", "message") if self.clients is None else caller.name in self.clients

    def read_secret(self) -> str | None:
        if self.source != "webhook":
            return None
        secret = self.secret.get_secret_value() if self.secret else os.environ.get(self.secret_env or "")
        if not secret:
            raise Invalid(f"secret_env: {self.secret_env} is not set; set it, then start `gateway serve` anew")
        if self.signature == "standard" and not is_standard_secret(secret):
            raise Invalid(f"{'secret' if self.secret else 'secret_env'}: write it as whsec_ and then base64")
        return secret


def is_standard_secret(secret: str) -> bool:
    from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

    try:
        Webhook(secret)
    except (ValueError, EmptyWebhookSecretError):
        return False
    return True
