"""What the doors answer. Each reply is a TypedDict that lists what is public, so a record's new field stays private.

A route's OpenAPI entry, the client's method, MCP and mypy all read these declarations. Commands load them, so they
import no records, pydantic or asyncio. Their TypedDict is the only one that pydantic reads before Python 3.12.
"""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, Generic, TypeVar, cast, get_args, get_origin, get_type_hints

from typing_extensions import TypedDict, is_typeddict

T = TypeVar("T")
Convert = Callable[[Any], Any]


class Listing(TypedDict, Generic[T]):
    # A list with more keys declares these two itself, since pydantic would lose T in a subclass.
    items: list[T]
    next: str | None


def reply_from(kind: type[T], record: object, /, **given: object) -> T:
    """The keys that `kind` declares, at every depth, from `given` or else from a record's fields or a row's columns.

    A key that may be absent is never taken from a record's field; give it.
    """
    is_row = isinstance(record, Mapping)
    values = {**(record if isinstance(record, Mapping) else vars(record)), **given}
    keys, optional, nested = _layout(cast(type, kind))
    present = values if is_row else given
    reply = {key: values[key] for key in keys if key not in optional or key in present}
    for key, convert in nested.items():
        if key in reply:
            reply[key] = convert(reply[key])
    return cast(T, reply)


@cache
def _layout(kind: Any) -> tuple[tuple[str, ...], frozenset[str], dict[str, Convert]]:
    hints = get_type_hints(kind)
    nested = {key: convert for key, hint in hints.items() if (convert := _converter(hint))}
    return tuple(hints), kind.__optional_keys__, nested


def _converter(hint: Any) -> Convert | None:
    """None for a value that has no reply inside it, and so is passed on as it is."""
    if is_typeddict(hint):
        return partial(reply_from, hint)
    if not (inner := next(filter(None, map(_converter, get_args(hint))), None)):
        return None
    if get_origin(hint) is list:
        return lambda items: [inner(item) for item in items]
    if get_origin(hint) is dict:
        return lambda items: {name: inner(item) for name, item in items.items()}
    return lambda value: None if value is None else inner(value)
