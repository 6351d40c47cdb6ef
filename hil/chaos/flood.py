"""More event streams than the run's own gateway may have files open."""

import socket
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from gateway.demo.scratch import ScratchGateway


@contextmanager
def flood(gateway: ScratchGateway, streams: int, within_s: float) -> Iterator[Counter[str]]:
    """They stay open through the block, which is told how many got which HTTP status, or "no answer"."""
    address = ("127.0.0.1", gateway.runtime["api_port"])
    token = gateway.home.owner_token.read_text().strip()
    request = f"GET /v1/events HTTP/1.1\r\nHost: {address[0]}:{address[1]}\r\nAuthorization: Bearer {token}\r\n\r\n"
    with ExitStack() as stack:
        connections = [stack.enter_context(socket.create_connection(address, within_s)) for _ in range(streams)]
        for connection in connections:
            with suppress(OSError):  # it was turned away with no word, as its status will tell
                connection.sendall(request.encode())
        deadline = time.monotonic() + within_s
        yield Counter(_status(connection, deadline) for connection in connections)


def _status(connection: socket.socket, deadline: float) -> str:
    connection.settimeout(max(deadline - time.monotonic(), 0))
    with suppress(OSError):
        if start := connection.recv(len("HTTP/1.1 200")):
            return start.decode().rpartition(" ")[2]
    return "no answer"
