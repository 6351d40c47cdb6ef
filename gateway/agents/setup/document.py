"""One settings file of the owner's, read and edited in memory. What is not edited keeps its bytes.

It reads what any of the CLIs would, so that Andon's entries can always be taken out. A `Dialect` is what one takes.
"""

import codecs
import json
from pathlib import Path
from typing import Any

from gateway.agents.setup.formats import json_text
from gateway.agents.setup.formats.text import Format, Keys, Malformed
from host.base.errors import Invalid

# By byte order mark. Each error handler writes back what it could not read, such as a Latin-1 name.
CODECS = {
    codecs.BOM_UTF8: ("utf-8", "surrogateescape"),
    codecs.BOM_UTF16_LE: ("utf-16-le", "surrogatepass"),
    codecs.BOM_UTF16_BE: ("utf-16-be", "surrogatepass"),
    b"": ("utf-8", "surrogateescape"),
}
ABSENT: Any = object()


class Document:
    def __init__(self, path: Path, content: bytes | None) -> None:
        self.path, self._format = path, _format_of(path)
        self.exists, self.mark = content is not None, _mark(content or b"")
        try:
            self.text = (content or b"").removeprefix(self.mark).decode(*CODECS[self.mark])
            self.settings: dict[str, Any] = self._format.parse(self.text)
        except UnicodeError:
            raise Invalid(f"{path} is not UTF-8; save it as UTF-8") from None
        except Malformed as error:
            raise self.fault(error.line, str(error)) from None
        except (ValueError, RecursionError):
            raise Invalid(f"{path} is nested too deeply or has a value out of range; correct it") from None
        if not isinstance(self.settings, dict):
            raise self.fault(1, "the file must hold settings by name, not a list or one value")

    @property
    def content(self) -> bytes:
        return self.mark + self.text.encode(*CODECS[self.mark])

    @property
    def comments(self) -> list[str]:
        return self._format.comments(self.text)

    def use_plain_utf8(self) -> None:
        if self.mark != codecs.BOM_UTF8:  # half a pair from UTF-16 can only be written as an escape
            self.text = self.text.encode(errors="backslashreplace").decode()
        self.mark = b""

    def get(self, *keys: str | int) -> Any:
        """The value, or ABSENT."""
        value: Any = self.settings
        for key in keys:
            if not (key in value if isinstance(value, dict) else isinstance(value, list) and key in range(len(value))):
                return ABSENT
            value = value[key]
        return value

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, with any tables above it that are absent or null. A list's length as the last key appends."""
        if self.get(*keys[:-1]) in (ABSENT, None):
            self.put(keys[:-1], {keys[-1]: value} if isinstance(keys[-1], str) else [value])
        elif self.get(*keys) != value:
            self._edit(keys, value, self._format.put(self.text, keys, value))

    def drop(self, keys: Keys) -> None:
        self._edit(keys, ABSENT, self._format.drop(self.text, keys))

    def drop_if_bare(self, keys: Keys, original: "Document | None" = None) -> None:
        """Drop a table or a list that is left empty, unless it has comments or was in the file before Andon came."""
        if self.get(*keys) not in ({}, [], None):
            return
        text = self._format.drop(self.text, keys)
        if self._format.comments(text) != self.comments:
            return
        before = original.get(*keys) if original else ABSENT
        if before is None:
            self.put(keys, None)
        elif before is ABSENT and self._format.parse(text) == _changed(self.settings, keys, ABSENT):
            self.drop(keys)

    def require(self, keys: Keys, kind: type, wording: str) -> None:
        if self.get(*keys) not in (ABSENT, None) and not isinstance(self.get(*keys), kind):
            name = json.dumps(".".join(map(str, keys)))
            raise self.fault(self.line_of(keys), f"{name} must be {wording}")

    def line_of(self, keys: Keys) -> int:
        return self._format.line_of(self.text, keys)

    def fault(self, line: int, cause: str, fix: str = "correct it") -> Invalid:
        return Invalid(f"{self.path}, line {line}: {cause}; {fix}")

    def said(self, section: str) -> tuple[str, list[str]]:
        """As text, since the order of keys can matter. An empty section says the same as none."""
        return repr({key: value for key, value in self.settings.items() if value or key != section}), self.comments

    def _edit(self, keys: Keys, value: Any, text: str) -> None:
        """The new text is read back, since a layout such as a YAML alias may tie other settings to this one."""
        try:
            settings = self._format.parse(text)
        except Malformed:
            settings = None
        expected = _changed(self.settings, keys, value)
        # TOML has no table without a header or a key, and YAML no block without an entry.
        emptied = [_changed(expected, keys[:-1], left) for left in (ABSENT, None) if len(keys) > 1 and value is ABSENT]
        if settings != expected and not (settings in emptied and len(self.get(*keys[:-1])) == 1):
            cause = f"{keys[0]} cannot be changed without altering other settings"
            raise self.fault(self.line_of(keys[:1]), cause, "write each of its entries out once, on lines of its own")
        self.text, self.settings = text, settings


def readable(content: bytes | None) -> str:
    mark = _mark(content or b"")
    return (content or b"").removeprefix(mark).decode(CODECS[mark][0], "replace")


def _format_of(path: Path) -> Format:
    """Most settings are JSON, and the libraries for the others are slow to import."""
    if path.suffix == ".toml":
        from gateway.agents.setup.formats import toml_text

        return toml_text
    if path.suffix == ".yaml":
        from gateway.agents.setup.formats import yaml_text

        return yaml_text
    return json_text


def _mark(content: bytes) -> bytes:
    return next(mark for mark in CODECS if content.startswith(mark))


def _changed(parent: Any, keys: Keys, value: Any) -> Any:
    """A copy with the value at `keys` set, or dropped if it is ABSENT."""
    key, copy = keys[0], parent.copy()
    if keys[1:]:
        copy[key] = _changed(parent[key], keys[1:], value)
    elif value is ABSENT:
        del copy[key]
    elif isinstance(copy, list):
        copy[int(key) : int(key) + 1] = [value]
    else:
        copy[key] = value
    return copy
