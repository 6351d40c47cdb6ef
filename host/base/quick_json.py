"""JSON for an agent's hook, straight from the json module's C core. The module itself loads `re` and `enum`, which
would be a quarter of a status hook's time."""

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def loads(content: bytes) -> "Any":
    """As `json.loads`, which is left to name a fault, and to read what is not plain UTF-8."""
    try:
        text = content.decode().strip(" \t\r\n")
        value, end = _json.make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except (ValueError, StopIteration, SystemError):  # the last is how it fails without the json module
        pass
    import json

    return json.loads(content)


def dumps(value: object, *, ensure_ascii: bool = True, sort_keys: bool = False, is_compact: bool = False) -> str:
    quote = _json.encode_basestring_ascii if ensure_ascii else _json.encode_basestring
    colon, comma = (":", ",") if is_compact else (": ", ", ")
    return "".join(_json.make_encoder({}, _refuse, quote, None, colon, comma, sort_keys, False, True)(value, 0))


def _refuse(value: object) -> None:
    raise TypeError(f"JSON has no {type(value).__name__}")
