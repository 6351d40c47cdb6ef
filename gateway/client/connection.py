"""The HTTP under every call of the client."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, Self
from urllib.parse import quote

import httpx

from gateway.home import Home, read_secret
from host.errors import AndonError, Conflict, Forbidden, Invalid, NotFound, Unavailable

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
        headers = {"Authorization": f"Bearer {token or read_secret(home.owner_token)}", "Andon-Door": door}
        # A proxy from the environment must not see the token; loading certificates for plain HTTP wastes 30 ms.
        self._http = httpx.Client(base_url=url, headers=headers, trust_env=False, verify=url.startswith("https"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def events(self, after: int | None = None, on_open: Callable[[], None] = lambda: None) -> Iterator[Json]:
        """Each new event, after a replay from the id `after`. Ends when the gateway stops.

        Whatever changes after the call of `on_open` will come as an event.
        """
        with self._send("GET", "/v1/events", None, {"after": after}, None) as response:
            on_open()
            for line in response.iter_lines():
                if line.startswith("data:"):
                    yield json.loads(line.removeprefix("data:"))

    def request(
        self, method: str, path: str, body: Body = None, *, headers: dict[str, str] | None = None, **query: Any
    ) -> Json:
        """Call any route."""
        with self._send(method, path, body, query, self._timeout_s + query.get("wait", 0), headers) as response:
            reply: Json = json.loads(response.read())
        return reply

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
            yield from response.iter_lines()

    @contextmanager
    def _send(
        self,
        method: str,
        path: str,
        body: Body,
        query: Json,
        timeout_s: float | None,
        headers: dict[str, str] | None = None,
    ) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(
                method,
                path,
                content=json.dumps(body) if isinstance(body, dict) else body,
                headers={"Content-Type": "application/json"} | (headers or {}),
                params={name: value for name, value in query.items() if value is not None},
                timeout=timeout_s,
            ) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx.TransportError as error:
            cause = str(error) or type(error).__name__
            raise Unavailable(f"no gateway answers at {self.url} ({cause}); start it with `gateway serve`") from error


def _refusal(response: httpx.Response) -> AndonError:
    if response.headers.get("content-type") != "application/problem+json":
        return Unavailable(f"{response.url} answered {response.status_code} and is no gateway; check the port")
    return ERRORS.get(response.status_code, AndonError)(json.loads(response.read())["detail"])
