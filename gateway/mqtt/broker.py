"""The broker in use, be it the gateway's child or the owner's own: where it is, and who may log in."""

import ssl
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gateway import replies
from gateway.config import LOOPBACK, Config
from gateway.home import Home
from gateway.mqtt.access import GATEWAY_LOGIN, Access, stable_hash
from gateway.mqtt.link import Endpoint
from gateway.mqtt.mosquitto import Mosquitto, end_orphan
from host.auth.tokens import Tokens
from host.base.errors import Invalid
from host.desk.nodes import Nodes
from host.workers.service import Workers


class Broker:
    def __init__(self, home: Home, config: Config, nodes: Nodes, tokens: Tokens, workers: Workers) -> None:
        self._workers = workers
        self._home, self._config, self._nodes, self._tokens = home, config, nodes, tokens
        password = home.secret(home.broker / "gateway-password")
        self._owner_hash = stable_hash(home.secret(home.owner_token))
        self.child: Mosquitto | None = None
        end_orphan(home.broker)
        if config.mqtt.url:
            url = urlsplit(config.mqtt.url)
            tls = _tls_context(config.mqtt.ca_file) if url.scheme == "mqtts" else None
            username = unquote(url.username or GATEWAY_LOGIN)
            self.endpoint = Endpoint.at(url, username, unquote(url.password or password), tls)
        else:
            self.child = Mosquitto(home.broker, config.mqtt)
            self.endpoint = Endpoint(str(LOOPBACK), self.child.port, GATEWAY_LOGIN, password)

    def access(self) -> Access:
        return Access(
            self.endpoint.username,
            stable_hash(self.endpoint.password),
            {node.id: node.mqtt_hash for node in self._nodes.all()},
            {"owner": self._owner_hash} | self._tokens.mqtt_logins(),
            self._config.home_assistant.prefix,
            {worker.name: worker.mqtt_hash for worker in self._workers.all()},
        )

    def apply_logins(self) -> None:
        access = self.access()
        if self.child:
            self.child.grant(access)
        else:
            print(f"The broker at {self.endpoint} is yours. Andon needs this there:", file=sys.stderr)
            print(f"# Add to the broker's password_file:\n{access.password_file()}", file=sys.stderr)
            print(f"# Add to its acl_file:\n{access.acl_file()}", file=sys.stderr)

    def reach(self) -> replies.Broker:
        child, endpoint = self.child, self.endpoint
        found: replies.Broker = {
            "managed": child is not None,
            "bind": str(child.bind) if child else None,
            "host": None if child else endpoint.host,
            "port": None if endpoint.tls else endpoint.port,
            "tls_port": None,
            "tls_name": None,
            "ca_pem": None,
            "tls_bind": None,
        }
        if endpoint.tls:
            found["tls_port"], found["tls_name"] = endpoint.port, endpoint.host
            if ca_file := self._config.mqtt.ca_file:
                found["ca_pem"] = ca_file.expanduser().read_text()
        elif child and child.tls_port:
            from gateway.mqtt.certificates import SERVER_NAME

            found["tls_port"], found["tls_name"] = child.tls_port, SERVER_NAME
            found["tls_bind"] = str(child.tls_bind or child.bind)
            found["ca_pem"] = (self._home.broker / "ca.pem").read_text()
        return found


def _tls_context(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file and ca_file.expanduser())
    except OSError as error:
        raise Invalid(f"mqtt.ca_file: cannot load {ca_file} ({error.strerror}); give a PEM certificate") from None
