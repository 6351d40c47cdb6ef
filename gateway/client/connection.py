"""The HTTP under every call of the client."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, TypeVar
from urllib.parse import quote, urlencode

from gateway.client.pool import ConnectionPool
from gateway.home import Home, read_secret
from host.base.errors import AndonError, Conflict, Forbidden, Invalid, NotFound, Unavailable

if TYPE_CHECKING:
    from host.replies import Listing
    from host.replies.desk import Event

T = TypeVar("T")
Json = dict[str, Any]
Body = Json | bytes | None
TIMEOUT_S = 30.0
ERRORS: dict[int, type[AndonError]] = {
    400: Invalid,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    422: Invalid,
    503: Unavailable,
}


class Paging(TypedDict, total=False):
    """A list is read to its end, unless it is given a `limit`."""

    limit: int
    cursor: str | int | None


class Items(list[T]):
    next: str | None = None

    def page(self) -> "Listing[T]":
        return {"items": [*self], "next": self.next}


def segment(text: str) -> str:
    """Makes a user's text one step of a path."""
    return quote(text, safe="").replace(".", "%2E")


def keyed(idempotency_key: str | None) -> dict[str, str]:
    return {"Idempotency-Key": idempotency_key} if idempotency_key else {}


class Connection:
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        home: Home | None = None,
        door: Literal["api", "cli", "mcp"] = "api",
        timeout_s: float = TIMEOUT_S,
    ) -> None:
        home = home or Home.locate()
        if url is None:
            runtime = home.read_runtime()
            url = f"http://{runtime['api_host']}:{runtime['api_port']}"
        self.url, self._timeout_s = url, timeout_s
        self._headers = {
            "Authorization": f"Bearer {token or read_secret(home.owner_token)}",
            "Andon-Door": door,
            "Content-Type": "application/json",
        }
        self._pool = ConnectionPool(url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pool.close()

    def events(self, after: int | None = None, on_open: Callable[[], None] = lambda: None) -> Iterator["Event"]:
        """Each new event, after a replay from the id `after`. Ends when the gateway stops.

        Whatever changes after the call of `on_open` will come as an event.
        """
        with self._send("GET", "/v1/events", None, {"after": after}, None) as response:
            on_open()
            for line in _lines(response):
                if line.startswith("data:"):
                    yield json.loads(line.removeprefix("data:"))

    def request(
        self, method: str, path: str, body: Body = None, *, headers: dict[str, str] | None = None, **query: Any
    ) -> Any:
        """Call any route."""
        with self._send(method, path, body, query, self._timeout_s + query.get("wait", 0), headers) as response:
            return json.loads(response.read())

    def items(self, path: str, **query: Any) -> Iterator[Json]:
        """Every item of a list, page after page."""
        query = {"limit": 1000, **query}
        while True:
            page = self.request("GET", path, **query)
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def lines(self, method: str, path: str, body: Json | None = None, **query: Any) -> Iterator[str]:
        """The lines of a streamed reply."""
        with self._send(method, path, body, query, None) as response:
            yield from _lines(response)

    def _await(self, method: str, path: str, body: Body, /, **query: Any) -> Any:
        """Sets no timeout, because the gateway bounds such a call by a setting that only it knows."""
        with self._send(method, path, body, query, None) as response:
            return json.loads(response.read())

    def _list(self, path: str, **query: Any) -> Items[Any]:
        if "limit" not in query:
            return Items(self.items(path, **query))
        page = self.request("GET", path, **query)
        items = Items(page["items"])
        items.next = page["next"]
        return items

    @contextmanager
    def _send(
        self,
        method: str,
        path: str,
        body: Body,
        query: Json,
        timeout_s: float | None,
        headers: dict[str, str] | None = None,
    ) -> Iterator[HTTPResponse]:
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        try:
            with self._pool.send(
                method, _target(path, query), content, self._headers | (headers or {}), timeout_s
            ) as response:
                if response.status // 100 == 2:
                    yield response
                elif response.getheader("content-type") == "application/problem+json":
                    raise ERRORS.get(response.status, AndonError)(json.loads(response.read())["detail"])
                else:
                    raise Unavailable(f"{self.url}{path} answered {response.status} and is no gateway; check the port")
        except (OSError, HTTPException) as error:
            cause = str(error) or type(error).__name__
            raise Unavailable(f"no gateway answers at {self.url} ({cause}); start it with `gateway serve`") from error


def _target(path: str, query: Json) -> str:
    given = {name: json.dumps(v) if isinstance(v, bool) else v for name, v in query.items() if v is not None}
    return f"/{quote(path.lstrip('/'), safe='/%')}?{urlencode(given, doseq=True)}".removesuffix("?")


def _lines(response: HTTPResponse) -> Iterator[str]:
    """Through a wrapper, since the response's own lines would end quietly where a stream is cut off."""
    return (line.rstrip("\n") for line in io.TextIOWrapper(response, "utf-8"))
