"""Jinja's filters and tests, fitted to JSON: none of them fails on a blank, or writes a value as Python would."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from jinja2 import Environment, pass_environment
from jinja2.filters import make_attrgetter

from host.routes.values import NULL, as_text, for_json, is_blank, modulo, nullable

Function = Callable[..., Any]
TEXT_FILTERS = (
    *("capitalize", "center", "e", "escape", "forceescape", "format", "indent", "lower", "replace", "safe", "string"),
    *("striptags", "title", "trim", "truncate", "upper", "urlize", "wordcount", "wordwrap"),
)
# These have an answer for a blank. All others pass it on, so that a later `default` still sees it.
TAKE_A_BLANK = ("default", "d", "string", "tojson", "int", "float", "list", "length", "count", "wordcount", "sum")
# These ask what a value is, and so get null as None.
TYPE_TESTS = ("none", "defined", "undefined", "sameas", "sequence", "iterable", "callable")


def install(environment: Environment) -> None:
    filters, tests = environment.filters, environment.tests
    environment.policies["json.dumps_kwargs"] = {"sort_keys": True, "ensure_ascii": False, "default": for_json}
    filters |= {"join": _join, "format": _format}
    filters |= {name: _of_the_known(filters[name]) for name in ("sum", "min", "max")}
    filters |= {name: _fitted(name, function) for name, function in filters.items()}
    tests |= {name: _given_none(tests[name]) for name in TYPE_TESTS}


def _fitted(name: str, function: Function) -> Function:
    # Some filters are given the environment or the context first.
    position = int(hasattr(function, "jinja_pass_arg"))

    @wraps(function)
    def apply(*args: Any, **kwargs: Any) -> object:
        value = nullable(args[position])
        if is_blank(value) and name not in TAKE_A_BLANK:
            # NULL equals empty text, which is what a text filter must give.
            return NULL if name in TEXT_FILTERS else value
        if name in TEXT_FILTERS or (name in ("int", "float") and is_blank(value)):
            value = as_text(value)
        elif isinstance(value, list):
            value = [*map(nullable, value)]
        result = function(*args[:position], value, *args[position + 1 :], **kwargs)
        # Jinja marks JSON as HTML, and would escape whatever text is added to it.
        return str(result) if name == "tojson" else nullable(result)

    return apply


@pass_environment
def _join(environment: Environment, items: Iterable[object], d: object = "", attribute: str | None = None) -> str:
    return as_text(d).join(map(as_text, map(make_attrgetter(environment, attribute), items)))


def _format(pattern: str, *args: object, **kwargs: object) -> object:
    return modulo(pattern, kwargs or args)


def _of_the_known(function: Function) -> Function:
    @wraps(function)
    def apply(environment: Environment, items: Iterable[object], *args: Any, **kwargs: Any) -> object:
        read = make_attrgetter(environment, kwargs.get("attribute"))
        return function(environment, [item for item in items if not is_blank(read(item))], *args, **kwargs)

    return apply


def _given_none(test: Any) -> Function:
    return lambda *args: test(*(None if arg is NULL else arg for arg in args))
