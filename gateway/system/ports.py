"""Opens listening sockets, so that a taken port is reported before anything has started."""

import errno
import os
import socket

from host.base.errors import Unavailable


def listen(address: str, port: int, purpose: str, flag: str) -> socket.socket:
    try:
        listener = socket.create_server((address, port), backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Unavailable(
                f"port {port} ({purpose}) is taken; stop what uses it, or choose another with {flag}"
            ) from None
        reason = os.strerror(error.errno or 0)
        raise Unavailable(f"cannot listen on {address}:{port} ({purpose}): {reason}; change its bind or port") from None
    # Connections inherit this. Without it, a reply's body waits 40 ms for the acknowledgement of its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def reserve(address: str, port: int, purpose: str, flag: str) -> int:
    """Check a port that another program will open. Port 0 stands for any free one."""
    with listen(address, port, purpose, flag) as listener:
        return int(listener.getsockname()[1])
