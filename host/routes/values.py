"""A payload's values as a template sees them: what is missing or null, and how everything is written as text."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from jinja2 import ChainableUndefined, Undefined
from jinja2.exceptions import SecurityError

PRINTF_FIELD = re.compile(r"%(?:\((?P<name>[^)]*)\))?[-#0 +]*\d*(?:\.\d*)?(?P<kind>.?)")


class Missing(ChainableUndefined):
    """Senders leave fields out freely, and a delivery should not be lost for that."""

    def _is_false(self, _: object) -> bool:
        return False

    def _is_missing_too(self, *_: object, **__: object) -> Self:
        """As in `payload.ref.startswith("v")`. What the sandbox forbids is not merely missing."""
        if self._undefined_exception is SecurityError:
            self._fail_with_undefined_error()
        return self

    __lt__ = __le__ = __gt__ = __ge__ = _is_false  # type: ignore[assignment]
    __call__ = __neg__ = __pos__ = __sub__ = __rsub__ = _is_missing_too  # type: ignore[assignment]
    __mul__ = __rmul__ = __pow__ = __rpow__ = __mod__ = __rmod__ = _is_missing_too  # type: ignore[assignment]
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = _is_missing_too  # type: ignore[assignment]


class _WithoutFields(Missing):
    """A field of it is plainly missing, where Jinja would give the same object again."""

    def __getattr__(self, name: str) -> Any:
        return getattr(Missing(), name)

    def __getitem__(self, _: object) -> Any:
        return Missing()


class Null(_WithoutFields):
    """Takes the place of None. It does as a missing field does, but is defined, and equals `none` and empty text."""

    def __eq__(self, other: object) -> bool:
        return other is None or other is self or other == ""

    def __hash__(self) -> int:
        return hash(None)


class Method(_WithoutFields):
    """Until it is called, `payload.items` is a field that was not sent."""

    def __init__(self, call: Callable[..., object]) -> None:
        super().__init__()
        self._call = call

    def __call__(self, *args: object, **kwargs: object) -> Any:
        return self._call(*args, **kwargs)


NULL = Null()


def nullable(value: object) -> object:
    return NULL if value is None else value


def is_blank(value: object) -> bool:
    return value is None or isinstance(value, Undefined)


def for_json(value: Any) -> object:
    """What `json` cannot write by itself: a blank, or the lazy sequence that a filter such as `map` gives."""
    return None if is_blank(value) else list(value)


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if is_blank(value):
        return ""
    if isinstance(value, bool | Iterable):
        return json.dumps(value, ensure_ascii=False, default=for_json)
    return str(value)


def add(left: Any, right: Any) -> object:
    """A blank adds nothing to a text or a list. A sum with an unknown number is unknown."""
    if not (is_blank(left) or is_blank(right)):
        return left + right
    blank, other = (left, right) if is_blank(left) else (right, left)
    return other if isinstance(other, str | list) else blank


def modulo(left: Any, right: Any) -> object:
    """For a text, that is Python's `%` formatting, in which a blank fits any field."""
    if not isinstance(left, str):
        return left % right
    named = right if isinstance(right, Mapping) else {}
    unnamed = list(right) if isinstance(right, tuple) else [right]

    def fill(field: re.Match[str]) -> str:
        if field["kind"] == "%":
            return "%"
        name = field["name"]
        if name is None and not unnamed:
            raise TypeError("the format has more fields than values")
        value = unnamed.pop(0) if name is None else named.get(name)
        if is_blank(value):
            return ""
        value = as_text(value) if field["kind"] == "s" else value
        return field[0] % ((value,) if name is None else {name: value})

    text = PRINTF_FIELD.sub(fill, left)
    if unnamed and not isinstance(right, Mapping):
        raise TypeError("the format has more values than fields")
    return text
