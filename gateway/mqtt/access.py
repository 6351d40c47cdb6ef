"""The broker's logins and ACL, in Mosquitto's formats."""

import base64
import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass

GATEWAY_LOGIN = "gateway"
# Mosquitto's own default. The passwords are long and random, so stretching them adds nothing.
ITERATIONS = 101


def hash_password(password: str, salt: bytes | None = None) -> str:
    salt = salt or os.urandom(12)
    derived = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, ITERATIONS)
    return f"$7${ITERATIONS}${base64.b64encode(salt).decode()}${base64.b64encode(derived).decode()}"


def stable_hash(password: str) -> str:
    """The same line each time, so that an owner who installed it need not wonder whether it changed."""
    return hash_password(password, hashlib.sha256(b"salt" + password.encode()).digest()[:12])


def worker_login(name: str) -> str:
    """No token and no node can have an @ in its name."""
    return f"worker@{name}"


@dataclass(frozen=True)
class Access:
    """Logins are names with their password hashes."""

    gateway_name: str
    gateway_hash: str
    nodes: Mapping[str, str]
    clients: Mapping[str, str]
    discovery_prefix: str
    workers: Mapping[str, str]

    def password_file(self) -> str:
        logins = {self.gateway_name: self.gateway_hash, **self.nodes, **self.clients}
        logins |= {worker_login(name): hashed for name, hashed in self.workers.items()}
        return "".join(f"{name}:{hashed}\n" for name, hashed in logins.items())

    def acl_file(self) -> str:
        lines = [
            "pattern write andon/nodes/%u/up",
            "pattern read andon/nodes/%u/down",
            "",
            f"user {self.gateway_name}",
            "topic readwrite andon/#",
            f"topic readwrite {self.discovery_prefix}/#",
        ]
        for name in self.clients:
            lines += [
                "",
                f"user {name}",
                f"topic write andon/clients/{name}/routes/+",
                f"topic write andon/clients/{name}/reports",
                f"topic read andon/clients/{name}/receipts",
                "topic read andon/events/#",
                "topic read andon/desk/#",
                f"topic read {self.discovery_prefix}/#",
                f"topic write {self.discovery_prefix}/status",
            ]
        for name in self.workers:
            lines += [
                "",
                f"user {worker_login(name)}",
                f"topic write andon/workers/{name}/up",
                f"topic write andon/workers/{name}/status",
                f"topic read andon/workers/{name}/down",
            ]
        return "\n".join(lines) + "\n"
