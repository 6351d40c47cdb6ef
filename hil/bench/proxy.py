"""The network between a node and its broker, with the faults that real ones have."""

import select
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from firmware.lib.packets import PUBLISH, Parser

MAX_PACKET_BYTES = 1 << 20


@dataclass(eq=False)
class ProxiedConnection:
    """One connection, and all that went over it."""

    node: socket.socket
    broker: socket.socket
    silent: bool
    up: bytearray = field(default_factory=bytearray)
    down: bytearray = field(default_factory=bytearray)

    def published(self) -> list[tuple[int, bytes]]:
        """The packet id and payload of each message from the node."""
        return [(int.from_bytes(rest[:2]), rest[2:]) for rest in _after_topics(self.up)]

    def delivered(self) -> list[bytes]:
        return _after_topics(self.down)


def _after_topics(stream: bytearray) -> list[bytes]:
    packets = Parser(MAX_PACKET_BYTES).feed(bytes(stream))
    return [body[2 + int.from_bytes(body[:2]) :] for first, body in packets if body and first >> 4 == PUBLISH]


class Proxy:
    def __init__(self, address: str, broker_port: int, port: int = 0) -> None:
        self.wires: list[ProxiedConnection] = []
        self.attempts: list[float] = []
        self._listener = socket.create_server((address, port))
        self.port: int = self._listener.getsockname()[1]
        self._broker_port = broker_port
        self._silent = False
        self._open: dict[socket.socket, ProxiedConnection] = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        for end in (self._listener, *(end for wire in self.wires for end in (wire.node, wire.broker))):
            end.close()

    def fall_silent(self) -> None:
        """Swallow everything, and tell neither end, not even when the other hangs up."""
        self._silent = True
        for wire in self.wires:
            wire.silent = True

    def recover(self) -> None:
        """New connections work. The old ones stay dead, as after a router has forgotten them."""
        self._silent = False

    def _run(self) -> None:
        while not self._closing.is_set():
            for end in select.select([self._listener, *self._open], [], [], 0.1)[0]:
                if end is self._listener:
                    self._accept()
                elif end in self._open:
                    self._forward(end, self._open[end])

    def _accept(self) -> None:
        node, _ = self._listener.accept()
        self.attempts.append(time.monotonic())
        try:
            broker = socket.create_connection(("127.0.0.1", self._broker_port))
        except OSError:
            node.close()
            return
        self.wires.append(wire := ProxiedConnection(node, broker, self._silent))
        for end in (node, broker):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._open[end] = wire

    def _forward(self, end: socket.socket, wire: ProxiedConnection) -> None:
        other, record = (wire.broker, wire.up) if end is wire.node else (wire.node, wire.down)
        data = b""
        with suppress(OSError):
            data = end.recv(65536)
            record += data
            if not wire.silent:
                other.sendall(data)
        if not data:
            for closed in (end,) if wire.silent else (end, other):
                self._open.pop(closed, None)
                closed.close()
