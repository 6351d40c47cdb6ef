"""FastAPI tells what each endpoint takes and answers. This adds how it fails."""

import json
import re
from importlib.metadata import version
from typing import Any, Literal, NotRequired

from fastapi import Response
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from gateway.api import problems
from gateway.api.common import Json
from gateway.api.routers import all_routes
from gateway.replies import Problem

DESCRIPTION = (
    "Times are Unix seconds, except in memory. A list takes `limit` and `cursor`, and gives the `next` cursor. "
    "A 2xx to a change means that it is on disk. A request's unknown field is refused; an answer may gain fields."
)
FAILURES = {
    "401": "The token is missing, or is none of this gateway's",
    "403": "The token's scope is too narrow, or this is not permitted",
    "4XX": "The request is wrong, names what does not exist, or is ruled out by the present state",
    "5XX": "Something that the request needs is down",
}


class JsonRpc(TypedDict):
    jsonrpc: Literal["2.0"]
    id: NotRequired[int | str]
    method: str
    params: NotRequired[dict[str, Any]]


def build() -> Json:
    routes = [_described(route) for route in all_routes() if isinstance(route, APIRoute) and route.include_in_schema]
    sections = dict.fromkeys(tag for route in routes for tag in route.tags)
    tags = [{"name": tag} for tag in sorted(sections, key=lambda tag: tag == "Gateway")]
    written = get_openapi(title="Andon", version=version("andon"), description=DESCRIPTION, routes=routes, tags=tags)
    # pydantic names Listing[Ask] Listing_Ask_, and generated clients know it as AskList.
    document: Json = json.loads(re.sub(r"\bListing_(\w+)_\b", r"\1List", json.dumps(written)))
    schemas = document["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    problem = _add_schema(schemas, Problem)
    for methods in document["paths"].values():
        for operation in methods.values():
            _add_failures(operation, problem)
    _describe_mcp(document["paths"]["/mcp"]["post"], _add_schema(schemas, JsonRpc))
    return document


def _described(route: APIRoute) -> APIRoute:
    """A copy of FastAPI's own class, which reads the reply from the handler's annotation."""
    summary, _, description = route.description.partition("\n\n")
    is_json = 200 not in route.responses or "model" in route.responses[200]
    described = APIRoute(
        route.path,
        route.endpoint,
        methods=route.methods,
        status_code=route.status_code,
        tags=route.tags,
        summary=summary.removesuffix("."),
        responses=route.responses,
        response_class=JSONResponse if is_json else Response,
        openapi_extra=route.openapi_extra,
    )
    described.description = description
    return described


def _add_schema(schemas: Json, kind: type) -> Json:
    schemas[kind.__name__] = TypeAdapter(kind).json_schema()
    return {"schema": {"$ref": f"#/components/schemas/{kind.__name__}"}}


def _add_failures(operation: Json, problem: Json) -> None:
    operation["responses"].pop("422", None)
    scopes = [scope for scheme in operation.get("security", ()) for scope in scheme["token"]]
    if scopes:
        operation["description"] = f"{operation.get('description', '')}\n\nScope: `{scopes[0]}`".strip()
    for status, meaning in FAILURES.items():
        if scopes or status.endswith("XX"):
            operation["responses"][status] = {"description": meaning, "content": {problems.MEDIA_TYPE: problem}}


def _describe_mcp(operation: Json, request: Json) -> None:
    """Past the token, the requests and the answers are MCP's own."""
    operation["requestBody"] = {"required": True, "content": {"application/json": request}}
    operation["responses"]["202"] = {"description": "It was a notification, which has no answer"}
    operation["responses"]["4XX"]["content"]["application/json"] = {"schema": {"description": "A JSON-RPC error"}}
