"""The agents' private keys: a PEM file each, made at first need and never replaced."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from host.auth.identity.proofs import did_of
from host.base.errors import Invalid, Unavailable
from host.base.files import drafted

MAX_KEY_BYTES = 16 * 1024
MAX_STEM_CHARS = 240


def read_key(file: Path) -> Ed25519PrivateKey:
    try:
        with file.open("rb") as stream:
            key = serialization.load_pem_private_key(stream.read(MAX_KEY_BYTES), password=None)
    except OSError as error:
        raise Invalid(f"cannot read the key {file} ({error.strerror}); check its path and its owner") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise Invalid(
            f"{file} holds no unencrypted Ed25519 key in PEM; restore it,"
            " or make a new identity there with `openssl genpkey -algorithm ed25519`"
        )
    return key


class Keys:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[str, Ed25519PrivateKey] = {}

    def file(self, agent: str) -> Path:
        """A peer is named TEAM/NAME, and chooses both itself."""
        stem = quote(agent, safe="")
        if len(stem) > MAX_STEM_CHARS:
            stem = f"{stem[: MAX_STEM_CHARS - 33]}~{hashlib.sha256(agent.encode()).hexdigest()[:32]}"
        return self._folder / f"{stem}.pem"

    def of(self, agent: str) -> Ed25519PrivateKey:
        if agent not in self._read:
            file = self.file(agent)
            if not os.path.lexists(file):
                _create(file)
            self._read[agent] = read_key(file)
        return self._read[agent]

    def did(self, agent: str) -> str:
        return did_of(self.of(agent))

    def listed(self) -> list[dict[str, str]]:
        """Also the keys of peers and of agents that are configured no more, whose receipts may still be about."""
        return [
            {"agent": unquote(file.stem), "did": did_of(read_key(file)), "key": str(file)}
            for file in sorted(self._folder.glob("*.pem"))
        ]


def _create(file: Path) -> None:
    """The file appears whole and with mode 0600, and of two processes that make it at once, one wins."""
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    try:
        file.parent.mkdir(mode=0o700, exist_ok=True)
        with suppress(FileExistsError), drafted(file, publish=os.link) as draft:
            draft.write_bytes(pem)
    except OSError as error:
        raise Unavailable(f"cannot create the key {file} ({error.strerror}); make its folder writable") from None
