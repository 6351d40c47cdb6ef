"""How a worker reaches its gateway: the text of an invitation, and worker.json."""

import base64
import hashlib
import hmac
import ssl
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError, field_validator

from gateway.config import check_broker_url
from gateway.mqtt.access import worker_login
from gateway.mqtt.link import BrokerConnection, Endpoint, StatusTopic
from gateway.mqtt.workers import wire
from host.base.errors import Invalid
from host.workers.service import WorkerName

PREFIX = "andon-invitation:"
MAX_INVITATION_CHARS = 65536


class WorkerLogin(BaseModel):
    format: Literal[1] = 1
    name: WorkerName
    broker: str
    ca_pem: str | None
    # The gateway's own authority has signed one certificate and lost its key, so no name needs to match.
    is_pinned: bool
    password: str = Field(repr=False)
    key: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$", repr=False)]

    _check_broker = field_validator("broker")(check_broker_url)

    def invitation(self) -> str:
        """In short lines, since a terminal takes no more than 1024 characters in one."""
        text = PREFIX + base64.urlsafe_b64encode(self.model_dump_json().encode()).decode() + "."
        return "\n".join(text[start : start + 76] for start in range(0, len(text), 76))

    @classmethod
    def from_invitation(cls, text: str) -> Self:
        """Whatever stands around it is passed over, and so is the way in which its lines were broken."""
        _, found, rest = "".join(text.split()).partition(PREFIX)
        encoded, is_whole, _ = rest.partition(".")
        with suppress(ValueError):
            if found and is_whole:
                return cls.model_validate_json(base64.urlsafe_b64decode(encoded))
        raise Invalid(
            f"this is no whole invitation; copy all that `gateway worker invite` printed, from {PREFIX} to the dot"
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except (OSError, ValidationError):
            raise Invalid(f"cannot read {path}; restore it, or run `gateway worker leave` and join again") from None

    def with_own_key(self, own_secret: str) -> Self:
        """The same each time, so that a join whose answer was lost can be repeated."""
        return self.model_copy(update={"key": hmac.new(own_secret.encode(), self.key.encode(), "sha256").hexdigest()})

    def link(self) -> BrokerConnection:
        url = urlsplit(self.broker)
        tls = self._tls() if url.scheme == "mqtts" else None
        endpoint = Endpoint.at(url, worker_login(self.name), self.password, tls)
        # Another login could end this connection by using its identifier, if it could guess it.
        identifier = f"andon-worker-{hashlib.sha256(self.key.encode()).hexdigest()[:16]}"
        return BrokerConnection(
            endpoint, StatusTopic(wire.topic(self.name, "status"), retain=False, identifier=identifier)
        )

    def _tls(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = not self.is_pinned
        if self.ca_pem:
            context.load_verify_locations(cadata=self.ca_pem)
        else:
            context.load_default_certs()
        return context
