"""A browser that is slow or gone costs the gateway nothing."""

import asyncio
import socket

import psutil
import pytest

from gateway.api import events
from hil.bench.waiting import until
from tests.gateway.web.test_sign_in import credentials, signed_in


@pytest.mark.slow
@pytest.mark.gateway_process
def test_a_browser_that_stops_reading_holds_nobody_up_and_leaves_nothing_when_it_goes(gateway):
    with signed_in(gateway) as http, socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect(("127.0.0.1", gateway.runtime["api_port"]))
        headers = credentials(http) | {"Host": http.base_url.netloc.decode()}
        stalled.sendall(
            "\r\n".join(["GET /v1/events?after=0 HTTP/1.1", *map(": ".join, headers.items()), "\r\n"]).encode()
        )
        assert stalled.recv(12) == b"HTTP/1.1 200"
        # More than the kernel's buffers take.
        asks = [gateway.client.ask("claude", "s", "Ask", "字" * 65536, kind="question") for _ in range(30)]
        seen = (event["subject"] for event in gateway.client.events(after=0))
        assert asks[-1]["id"] in seen
        address = stalled.getsockname()
    process = psutil.Process(gateway.process.pid)
    until(lambda: address not in [each.raddr for each in process.net_connections()], "its socket to be closed")


async def test_a_stalled_stream_ends_quietly_having_taken_only_what_it_could_send(monkeypatch):
    monkeypatch.setattr(events, "STALLED_READER_S", 0.05)
    taken = []

    async def messages():
        while True:
            taken.append("event")
            yield {"data": "event"}

    async def send(message):
        if message["type"] == "http.response.body":
            await asyncio.Future()

    await events.EventStream(messages())({"type": "http", "method": "GET", "headers": []}, asyncio.Future, send)
    assert taken == ["event"]
