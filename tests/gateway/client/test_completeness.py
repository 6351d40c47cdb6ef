"""Each route has a method of the client, whose reply is the route's, and no source goes round the client."""

import ast
import inspect
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import get_type_hints

import pytest
from fastapi.routing import APIRoute

from gateway.api.routers import all_routes
from gateway.client import Client

ROOT = Path(__file__).parents[3]
ROUTES = [route for route in all_routes() if isinstance(route, APIRoute) and route.include_in_schema]
ANY_ROUTE = ("request", "items", "lines")
# What these return is taken out of the reply, or read from a stream.
NO_REPLY = r"None|int|str|Iterator\[.*\]"
OWN_HTTP = {
    "gateway/api/": "they are the routes",
    "gateway/client/": "it is the client",
    "gateway/hook/": "a hook cannot afford to load the client",
    "gateway/workers/": "a worker serves some routes itself, and passes the others on over MQTT",
    "gateway/ops/watchdog/gateway_check.py": "its probe tells silence from a closed port",
}


class Sent(Exception):
    pass


class Unconnected(Client):
    def _send(self, method, path, *_):
        raise Sent(method, path)


def first_route_of(method):
    needed = [each for each in inspect.signature(method).parameters.values() if each.default is each.empty]
    values = [1 if each.annotation == "int" else "x" for each in needed if each.kind is each.POSITIONAL_OR_KEYWORD]
    with pytest.raises(Sent) as sent:
        result = method(*values)
        if isinstance(result, AbstractContextManager):
            result.__enter__()
        elif isinstance(result, Iterator):
            next(result)
    verb, path = sent.value.args
    served = (route for route in all_routes() if isinstance(route, APIRoute))
    return next(route for route in served if verb in route.methods and route.path_regex.match(path))


@pytest.fixture(scope="module")
def calls():
    client = Unconnected("http://127.0.0.1:1", "token")
    methods = inspect.getmembers(client, inspect.ismethod)
    return {
        each: first_route_of(each) for name, each in methods if name[0] != "_" and name not in (*ANY_ROUTE, "close")
    }


def test_every_route_has_a_method(calls):
    missing = [route.path for route in ROUTES if route not in calls.values()]
    assert missing == ["/mcp"]  # which has MCP's own clients


def test_a_method_is_annotated_with_the_reply_of_its_route(calls):
    for method, route in calls.items():
        claimed = str(method.__annotations__["return"]).replace("collections.abc.", "")
        if re.fullmatch(NO_REPLY, claimed):
            continue
        reply = route.responses.get(200, {}).get("model") or get_type_hints(route.endpoint)["return"]
        name = re.sub(r"[\w.]+\.", "", str(reply)) if hasattr(reply, "__args__") else reply.__name__
        name = "Switches" if name.startswith("dict[Literal['do_not") else re.sub(r"Listing\[(\w+)\]", r"\1List", name)
        assert re.sub(r"(?:Items|list)\[(\w+)\]", r"\1List", claimed) == name, method.__name__


def raw_paths(source):
    if not re.search("/v1/|/health|/metrics", source):  # parsing every file would take a second
        return []
    texts = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
    return [node.value for node in texts if re.match(r"/v1/\w|/(health|metrics)$", str(node.value))]


def test_no_source_names_a_routes_path():
    assert raw_paths('gateway.request("GET", f"/v1/nodes/{name}")') == ["/v1/nodes/"]
    files = [file for package in ("gateway", "host", "hil") for file in (ROOT / package).rglob("*.py")]
    sources = {file.relative_to(ROOT).as_posix(): file.read_text(encoding="utf-8") for file in files}
    found = {name: raw_paths(source) for name, source in sources.items() if not name.startswith(tuple(OWN_HTTP))}
    assert {name: paths for name, paths in found.items() if paths} == {}, "add a method to gateway/client, and use it"
