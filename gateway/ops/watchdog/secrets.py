"""Keeps the secrets that a home has out of its incidents, and out of the environment of what the watchdog runs."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from gateway.chat.wechat.credentials import read_credentials
from gateway.config import Config
from gateway.home import Home, read_secret
from gateway.mqtt.workers.login import WorkerLogin
from gateway.system.log_file import known_secrets
from host.base.errors import AndonError
from host.jobs.executor import owner_environment
from memory.redaction import MARK, redact

# A shorter one could be part of any innocent word.
MIN_CHARS = 6


@dataclass(frozen=True)
class SecretScrubber:
    home: Home
    config: Config

    def scrub(self, text: str) -> str:
        """Read each time, since a login or a first start may have brought new ones."""
        for secret in sorted({*self._values(), *known_secrets(self.home)}, key=len, reverse=True):
            if len(secret) >= MIN_CHARS:
                text = text.replace(secret, MARK)
        return redact(text.encode(errors="replace").decode())

    def environment(self) -> Mapping[str, str]:
        return owner_environment(self._variables(), list(self._values())) | {"GATEWAY_HOME": str(self.home.root)}

    def _variables(self) -> list[str]:
        names = [self.config.chat.telegram.token_env, *(route.secret_env for route in self.config.routes.values())]
        return [name for name in names if name]

    def _values(self) -> Iterator[str]:
        home, config = self.home, self.config
        for path in (home.owner_token, home.agent_token, home.callback_secret, home.broker / "gateway-password"):
            with suppress(AndonError):
                yield read_secret(path)
        with suppress(AndonError):
            yield read_credentials(home.wechat_login).token
        with suppress(AndonError):
            login = WorkerLogin.read(home.worker_login)
            yield from (login.password, login.key)
        written = [config.chat.telegram.token, *(route.secret for route in config.routes.values())]
        yield from (secret.get_secret_value().strip() for secret in written if secret)
        yield from (os.environ.get(name, "").strip() for name in self._variables())
        yield unquote(urlsplit(config.mqtt.url or "").password or "")
