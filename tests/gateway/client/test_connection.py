"""The client's HTTP, against servers that behave as a dying gateway or a stranger on its port would."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue

import pytest

from gateway.client import AndonError, Client, Unavailable

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


@contextmanager
def answering(*connections, prefix=""):
    """Each connection gets its replies in turn, and is then closed. The queue has the request lines and each close."""
    heard = SimpleQueue()

    def serve():
        for replies in connections:
            with listener.accept()[0] as peer:
                for reply in replies:
                    heard.put(peer.recv(65536).partition(b"\r\n")[0].decode())
                    peer.sendall(reply)
            heard.put("closed")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        with Client(f"http://127.0.0.1:{listener.getsockname()[1]}{prefix}", "token") as client:
            yield client, heard


def test_a_connection_is_used_again_until_the_gateway_closes_it(monkeypatch):
    monkeypatch.setattr("gateway.client.pool.REUSE_WITHIN_S", 300)
    with answering([OK, OK], [OK]) as (client, heard):
        assert client.request("GET", "/a") == client.request("GET", "/b") == {}
        assert [heard.get(timeout=60) for _ in range(3)] == ["GET /a HTTP/1.1", "GET /b HTTP/1.1", "closed"]
        assert client.request("GET", "/c") == {}


def test_text_in_a_path_or_a_query_stays_text():
    with answering([OK], prefix="/andon/") as (client, heard):
        client.request("GET", "/家 x", q="a&b=c", tag=["x", "y"], all=True, gone=None, none=[])
        assert heard.get(timeout=60) == "GET /andon/%E5%AE%B6%20x?q=a%26b%3Dc&tag=x&tag=y&all=true HTTP/1.1"


@pytest.mark.parametrize("rest", [b"", b"4\r\ntw"], ids=["between chunks", "inside one"])
def test_a_stream_that_is_cut_off_does_not_pass_for_whole(rest):
    with answering([CHUNKED + b"4\r\none\n\r\n" + rest]) as (client, _):
        lines = client.lines("GET", "/export")
        assert next(lines) == "one"
        with pytest.raises(Unavailable, match="no gateway answers"):
            next(lines)


def test_only_a_line_feed_ends_a_line():
    line = "one\u2028two\n".encode()
    with answering([CHUNKED + b"%x\r\n%s\r\n0\r\n\r\n" % (len(line), line)]) as (client, _):
        assert [*client.lines("GET", "/export")] == ["one\u2028two"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"", "no gateway answers"),
        (OK[:-1], "no gateway answers"),
        (b"SSH-2.0\r\n", "no gateway answers"),
        (b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", "answered 404 and is no gateway"),
    ],
)
def test_what_is_no_gateways_answer_is_unavailable(reply, message):
    with answering([reply]) as (client, _), pytest.raises(Unavailable, match=message):
        client.request("GET", "/v1/sessions")


def test_an_address_needs_its_scheme():
    with Client("127.0.0.1:1", "token") as client, pytest.raises(Unavailable, match="must begin with http://"):
        client.sessions()


def test_a_body_that_is_refused_early_gets_the_refusal(gateway):
    with pytest.raises(AndonError, match="send less") as refusal:
        gateway.client.request("POST", "/v1/reports", b" " * 40_000_000)
    assert not isinstance(refusal.value, Unavailable)
    assert gateway.client.sessions() == []


def test_threads_share_a_client(gateway):
    names = [f"s{number}" for number in range(40)]
    with ThreadPoolExecutor(8) as threads:
        replies = threads.map(lambda name: gateway.client.report("script", name, "working"), names)
        assert [reply["session"] for reply in replies] == names
