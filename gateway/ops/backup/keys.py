"""What a backup is encrypted with: a passphrase, or age keys."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import pyrage  # type: ignore[import-untyped]

from host.base.errors import Invalid, Unavailable
from host.base.user_files import decode, read_bytes, read_start, read_text

MAX_KEY_FILE_BYTES = 64 * 1024
MIN_PASSPHRASE_CHARS = 8
# pyrage streams with keys, but takes a passphrase only for what is in memory.
MAX_PASSPHRASE_BYTES = 1024**3
AGE_HEADER = b"age-encryption.org/v1\n"
PASSPHRASE_STANZA = b"-> scrypt "


@dataclass(frozen=True)
class Passphrase:
    text: str = field(repr=False)

    @classmethod
    def read(cls, file: Path) -> "Passphrase":
        text = decode(read_bytes(file, MAX_KEY_FILE_BYTES), file)  # a lone carriage return is part of a passphrase
        return cls(text.partition("\n")[0].removesuffix("\r"))

    def checked(self) -> "Passphrase":
        if len(self.text) < MIN_PASSPHRASE_CHARS:
            raise Invalid(f"the passphrase has under {MIN_PASSPHRASE_CHARS} characters; take a few random words")
        return self

    def encrypt(self, plain: IO[bytes], sealed: IO[bytes]) -> None:
        if _size(plain) > MAX_PASSPHRASE_BYTES:
            raise Invalid("this backup is over 1 GiB, which is the limit for a passphrase; use --recipient")
        sealed.write(pyrage.passphrase.encrypt(plain.read(), self.text))

    def decrypt(self, sealed: IO[bytes], plain: IO[bytes]) -> None:
        if _size(sealed) > 1.01 * MAX_PASSPHRASE_BYTES:
            raise Invalid("it is over 1 GiB, which is the limit for a passphrase; encrypt it to a key with `age`")
        try:
            plain.write(pyrage.passphrase.decrypt(sealed.read(), self.text))
        except pyrage.DecryptError as error:
            raise Invalid(f"the passphrase is wrong, or the file is damaged ({error}); check both") from None


@dataclass(frozen=True)
class Recipients:
    keys: Sequence[Any]

    @classmethod
    def parse(cls, given: Sequence[str]) -> "Recipients":
        """Each is a public key, or a file of them."""
        parse, keys = pyrage.x25519.Recipient.from_str, []
        wanted = "public key (age1...); `age-keygen -y KEY_FILE` prints one"
        for item in given:
            if os.path.exists(item):
                keys += _keys(read_text(Path(item), MAX_KEY_FILE_BYTES), parse, item, wanted)
            else:
                keys += _keys(item, parse, "--recipient is no file, and", wanted)
        return cls(keys)

    def encrypt(self, plain: IO[bytes], sealed: IO[bytes]) -> None:
        try:
            pyrage.encrypt_io(plain, sealed, self.keys)
        except pyrage.EncryptError as error:
            raise Unavailable(f"cannot write the backup ({error}); check that its disk has room") from None


@dataclass(frozen=True)
class Identities:
    keys: Sequence[Any] = field(repr=False)

    @classmethod
    def read(cls, file: Path) -> "Identities":
        wanted = "secret key (AGE-SECRET-KEY-1...); give the file that `age-keygen` wrote"
        return cls(_keys(read_text(file, MAX_KEY_FILE_BYTES), pyrage.x25519.Identity.from_str, str(file), wanted))

    def decrypt(self, sealed: IO[bytes], plain: IO[bytes]) -> None:
        try:
            pyrage.decrypt_io(sealed, plain, self.keys)
        except pyrage.DecryptError as error:
            raise Invalid(f"it was encrypted to another key, or is damaged ({error}); check both") from None
        except OSError as error:  # how pyrage tells of a chunk that fails its check, and of a full disk
            raise Invalid(f"it is damaged or cut short, or the disk is full ({error}); check both") from None


def takes_passphrase(backup: Path) -> bool:
    start = read_start(backup, len(AGE_HEADER + PASSPHRASE_STANZA))
    if not start.startswith(AGE_HEADER):
        raise Invalid(f"{backup} is not encrypted with age; name a file that `gateway backup` wrote")
    return start.endswith(PASSPHRASE_STANZA)


def _keys(text: str, parse: Callable[[str], Any], source: str, wanted: str) -> list[Any]:
    """An error never repeats a line, which may be a secret key in the wrong place."""
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    try:
        if keys := [parse(line) for line in lines]:
            return keys
    except (pyrage.RecipientError, pyrage.IdentityError, UnicodeError):
        raise Invalid(f"{source} holds something that is no {wanted}") from None
    raise Invalid(f"{source} holds no {wanted}")


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
