"""The official SDK's client, which also holds each result against its tool's schema, behind a blocking call."""

import json
import os
from contextlib import ExitStack, asynccontextmanager
from subprocess import PIPE

import anyio
import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.stdio import stdio_server

from gateway.home import Home
from tests.support.forks import start_command


class Session:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def start(self, tool, progress=None, /, **arguments):
        """Returns a future, whose cancellation the server is told of."""
        return self._portal.start_task_soon(self._client.call_tool, tool, arguments, None, progress)

    def call(self, tool, /, **arguments):
        return succeeded(self.start(tool, **arguments))

    def fails(self, tool, /, **arguments):
        return failed(self.start(tool, **arguments))


def succeeded(future):
    result = future.result(120)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


def failed(future):
    result = future.result(120)
    assert result.is_error, result.content
    return json.loads(result.content[0].text)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path.resolve() / "shop"
    folder.mkdir()
    return folder


@pytest.fixture
def lone_home(tmp_path):
    """One in which no gateway has ever run, with no embedding model."""
    home = Home(tmp_path / "home")
    home.root.mkdir()
    home.config.write_text('[memory]\nmodel = ""\n')
    return home


@pytest.fixture
def connect():
    with start_blocking_portal() as portal, ExitStack() as stack:
        yield lambda transport, mode: Session(
            portal, stack.enter_context(portal.wrap_async_context_manager(Client(transport, mode=mode)))
        )


@asynccontextmanager
async def pipes_to(*arguments, **options):
    """The SDK's `stdio_client` can only start a program. Its server's lines are the same both ways."""
    with start_command(*arguments, stdin=PIPE, stdout=PIPE, encoding="utf-8", **options) as server:
        async with stdio_server(anyio.wrap_file(server.stdout), anyio.wrap_file(server.stdin)) as streams:
            try:
                yield streams
            finally:
                server.terminate()


@pytest.fixture
def stdio(connect, project, tmp_path):
    log = tmp_path / "servers.log"
    with log.open("w") as errors:

        def start(home, *options, cwd=project, mode="legacy"):
            env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"], "GATEWAY_CACHE": os.environ["GATEWAY_CACHE"]}
            return connect(pipes_to("mcp", "--home", home.root, *options, env=env, cwd=cwd, stderr=errors), mode)

        yield start
    assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture
def http(connect):
    @asynccontextmanager
    async def transport(url, token):
        headers = {"Authorization": f"Bearer {token}"}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False, verify=False) as client,
            streamable_http_client(url, http_client=client, keep_open_on_network_error=True) as streams,
        ):
            yield streams

    def start(gateway, token=None, query="", mode="legacy"):
        token = token or gateway.home.secret(gateway.home.agent_token)
        return connect(transport(f"{gateway.client.url}/mcp{query}", token), mode)

    return start
