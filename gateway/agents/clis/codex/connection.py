"""JSON-RPC with Codex's daemon, over the WebSocket on its control socket."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from itertools import count
from typing import TYPE_CHECKING

from pydantic import ValidationError

from gateway.agents.clis.codex.protocol import Greeting, LinkError, Message, Refused, RequestId, W, Wire, parse
from gateway.agents.translator import Json

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

MAX_MESSAGE_BYTES = 16 * 1024 * 1024
PATIENCE_S = 15.0
UNKNOWN_METHOD = -32601
# What a subscriber would be sent all through a turn. The hooks tell of its tools.
UNWANTED = (
    *("item/started", "item/completed", "turn/started", "turn/completed", "turn/diff/updated", "turn/plan/updated"),
    *("item/agentMessage/delta", "item/plan/delta", "item/reasoning/textDelta", "item/reasoning/summaryTextDelta"),
    *("item/commandExecution/outputDelta", "item/fileChange/outputDelta", "item/fileChange/patchUpdated"),
    *("hook/started", "hook/completed", "thread/tokenUsage/updated", "thread/readState/changed"),
)
NO_ANSWER, NOT_RUNNING = "does not answer", "is not running"


class NoAnswer(LinkError):
    pass


class NoDaemon(LinkError):
    pass


class Connection:
    """A request that Andon does not take gets no reply at all: even an error would answer it for the terminal too."""

    def __init__(self, socket: "ClientConnection", hear: Callable[[Message], None]) -> None:
        self._socket, self._hear = socket, hear
        self._ids = count(1)
        self._calls: dict[RequestId | None, asyncio.Future[Message]] = {}
        self._reading = asyncio.create_task(self._read())
        self.version = ""

    async def call(self, method: str, params: Json, reply: type[W]) -> W:
        call_id = f"andon-{next(self._ids)}"
        response = self._calls[call_id] = asyncio.get_running_loop().create_future()
        try:
            await self.send({"id": call_id, "method": method, "params": params})
            await asyncio.wait([response, self._reading], timeout=PATIENCE_S, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._calls[call_id]
        if not response.done():
            raise self._reading.result() if self._reading.done() else NoAnswer(NO_ANSWER)
        if error := response.result().error:
            if error.code == UNKNOWN_METHOD or f"unknown variant `{method}`" in error.message:
                raise LinkError(f"speaks a protocol that Andon does not know (it has no {method})")
            raise Refused(method)
        return parse(reply, response.result().result, method)

    async def tell(self, method: str, params: Json) -> None:
        """A call whose result does not matter."""
        await self.call(method, params, Wire)

    async def send(self, message: Json) -> None:
        from websockets.exceptions import ConnectionClosed

        try:
            async with asyncio.timeout(PATIENCE_S):
                await self._socket.send(json.dumps(message))
        except TimeoutError:
            raise NoAnswer(NO_ANSWER) from None
        except ConnectionClosed:
            raise await asyncio.shield(self._reading) from None

    async def until_lost(self) -> None:
        raise await asyncio.shield(self._reading)

    def close(self) -> None:
        """At once, since a daemon that hangs would take no farewell either. It drops this client's subscriptions."""
        self._socket.transport.abort()

    async def _read(self) -> LinkError:
        from websockets.exceptions import ConnectionClosed
        from websockets.frames import CloseCode

        try:
            while True:
                message = Message.model_validate_json(await self._socket.recv(decode=False))
                if message.method:
                    self._hear(message)
                elif (response := self._calls.get(message.id)) and not response.done():
                    response.set_result(message)
        except ValidationError:
            return LinkError("speaks a protocol that Andon does not know (it sent what is no JSON-RPC)")
        except LinkError as error:
            return error
        except ConnectionClosed as closed:
            why: dict[int, str] = {
                CloseCode.MESSAGE_TOO_BIG: f"sent a message of over {MAX_MESSAGE_BYTES // 2**20} MiB",
                CloseCode.INTERNAL_ERROR: NO_ANSWER,  # not even a ping
            }
            return LinkError(why.get(closed.sent.code if closed.sent else 0, "closed the connection"))


@asynccontextmanager
async def connect(path: str, hear: Callable[[Message], None] = lambda _: None) -> AsyncIterator[Connection]:
    from websockets.asyncio.client import unix_connect  # only a machine that runs Codex pays for the import
    from websockets.exceptions import WebSocketException

    try:
        socket = await unix_connect(
            path,
            compression=None,
            max_size=MAX_MESSAGE_BYTES,
            open_timeout=PATIENCE_S,
            ping_interval=PATIENCE_S,
            ping_timeout=PATIENCE_S,
            close_timeout=1,
        )
    except (ConnectionRefusedError, FileNotFoundError):
        raise NoDaemon(NOT_RUNNING) from None
    except TimeoutError:
        raise NoAnswer(NO_ANSWER) from None
    except OSError as error:
        raise LinkError(f"cannot be reached ({error.strerror or error})") from None
    except WebSocketException:
        raise LinkError("speaks a protocol that Andon does not know (it takes no WebSocket)") from None
    connection = Connection(socket, hear)
    try:
        client = {"name": "andon", "title": "Andon", "version": version("andon")}
        capabilities = {"experimentalApi": True, "optOutNotificationMethods": UNWANTED}
        greeting = await connection.call("initialize", {"clientInfo": client, "capabilities": capabilities}, Greeting)
        connection.version = greeting.user_agent.partition("/")[2].partition(" ")[0][:40]
        await connection.send({"method": "initialized"})
        yield connection
    finally:
        connection.close()
