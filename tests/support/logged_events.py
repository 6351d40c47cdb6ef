"""The catalogue as a table, and a check of an event's data against the type that it declares."""

import json
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from host import replies
from host.store import catalogue, payloads
from host.store.event_types import EventType

MODULES = {each.name: import_module(f"host.replies.{each.name}") for each in iter_modules(replies.__path__)}
# Each entry, with the type of its payload.
CATALOGUE = {
    getattr(catalogue, name): get_args(hint)[0]
    for name, hint in get_type_hints(catalogue, localns=MODULES | {"payloads": payloads}).items()
}
adapter = cache(TypeAdapter)


def blank_event(name, subject):
    """For tests of the log itself, to which a type means nothing."""
    return EventType(name, "Something happened.").about(subject, {})


def mismatch(name, data):
    """What is wrong with this data, as a reader of the log would get it: a missing key, an unknown one, or a value."""
    try:
        adapter(CATALOGUE[name]).validate_json(json.dumps(data), strict=True, extra="forbid")
    except ValidationError as error:
        return f"{name}: {error}"
    return None
