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
    """Raises ValueError for anything but one value in UTF-8."""
    text = content.decode(errors="surrogatepass").strip("\ufeff \t\r\n")
    try:
        value, end = _json.make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
    except (StopIteration, SystemError) as error:  # the last is how it fails without the json module
        raise ValueError("no JSON") from error
    if end < len(text):
        raise ValueError("more follows the JSON")
    return value


def dumps(value: object, *, ensure_ascii: bool = True, sort_keys: bool = False, is_compact: bool = False) -> str:
    quote = _json.encode_basestring_ascii if ensure_ascii else _json.encode_basestring
    colon, comma = (":", ",") if is_compact else (": ", ", ")
    return "".join(_json.make_encoder({}, _refuse, quote, None, colon, comma, sort_keys, False, True)(value, 0))


def _refuse(value: object) -> None:
    raise TypeError(f"JSON has no {type(value).__name__}")
