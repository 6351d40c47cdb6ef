"""Route templates and conditions, in Jinja's sandbox. Imported only where there is a route."""

import difflib
import re
from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from jinja2 import TemplateSyntaxError, meta, nodes
from jinja2.runtime import LoopContext
from jinja2.utils import Cycler

from host.base.errors import Invalid
from host.routes.sandbox import Sandbox

T = TypeVar("T")
VARIABLES = ("payload", "event", "route", "sender")
# A payload holds nothing that can be called, so these are all the methods there are.
METHODS = {name for kind in (str, dict, list, int, float, LoopContext, Cycler) for name in dir(kind)}
MAX_OUTPUT_CHARS = 1024 * 1024
# In Python's complaint. A form's fields and an MQTT message that is no JSON are always text.
TEXT_TYPE, NUMBER_TYPE = re.compile(r"\bstr\b"), re.compile(r"\b(int|float)\b")

_SANDBOX = Sandbox()


def _compile(key: str, build: Callable[[str], T], source: str, as_template: str) -> tuple[T, set[object]]:
    """Also returns the literal values in its expressions."""
    try:
        compiled = build(source)
        tree = _SANDBOX.parse(as_template)
        # First, since the next step folds the tree's constants into lists.
        literals = {node.value for node in tree.find_all(nodes.Const)}
        unknown = meta.find_undeclared_variables(tree).difference(VARIABLES)
    except TemplateSyntaxError as error:
        raise Invalid(f"{key}: line {error.lineno}: {error.message}; correct it") from None
    if unknown:
        raise Invalid(f"{key}: there is no variable {min(unknown)}; use {', '.join(VARIABLES)}")
    # Jinja would find a misspelt filter in an `if` only when a delivery comes to it, and a method would be blank.
    for node in tree.find_all((nodes.Filter, nodes.Test, nodes.Call)):
        if isinstance(node, nodes.Filter):
            _check_name(key, "filter", node.name, _SANDBOX.filters)
        elif isinstance(node, nodes.Test):
            _check_name(key, "test", node.name, _SANDBOX.tests)
        elif isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
            _check_name(key, "method", node.node.attr, METHODS)
    return compiled, literals


def _check_name(key: str, kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
        raise Invalid(f"{key}: there is no {kind} {name}; " + (f"did you mean {close[0]}?" if close else "correct it"))


def _misfit(key: str, error: Exception) -> Invalid:
    is_mixed = isinstance(error, TypeError) and TEXT_TYPE.search(str(error)) and NUMBER_TYPE.search(str(error))
    advice = "; read a number that comes as text with `| float`, and join texts with `~`" if is_mixed else ""
    return Invalid(f"{key}: it does not fit this payload ({ascii(str(error))[:200]}){advice}")


class TemplateCondition:
    """An expression, as inside `{% if %}`."""

    def __init__(self, key: str, source: str) -> None:
        if source.lstrip().startswith(("{{", "{%")):
            raise Invalid(f"{key}: it is an expression; leave out the braces, as in \"payload.ref == 'main'\"")
        self._key = key
        self._evaluate, self.literals = _compile(key, _SANDBOX.compile_expression, source, "{{ " + source + " }}")

    def holds(self, variables: Mapping[str, object]) -> bool:
        try:
            return bool(self._evaluate(variables))
        except Exception as error:  # noqa: BLE001 - an operator can raise anything on a payload of another shape
            raise _misfit(self._key, error) from None


class Template:
    """Errors name `key`, the setting that it came from."""

    def __init__(self, key: str, source: str) -> None:
        self._key = key
        self._template, self.literals = _compile(key, _SANDBOX.from_string, source, source)
        self._template.globals = dict(self._template.globals)  # each render copies them, and a ChainMap slowly

    def render(self, variables: Mapping[str, object]) -> str:
        pieces, size = [], 0
        try:
            for piece in self._template.generate(variables):
                pieces.append(piece)
                if (size := size + len(piece)) > MAX_OUTPUT_CHARS:
                    break
        except Exception as error:  # noqa: BLE001 - a filter can raise anything on a payload of another shape
            raise _misfit(self._key, error) from None
        if size > MAX_OUTPUT_CHARS:
            raise Invalid(f"{self._key}: it makes over {MAX_OUTPUT_CHARS} characters; send less, or use `| truncate`")
        # JSON can carry half a surrogate pair, which no file or database can.
        return "".join(pieces).encode(errors="replace").decode()
