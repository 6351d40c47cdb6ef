"""Many requests that stay open, under a low file limit."""

import http.client
import json
import selectors
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from gateway.client import Client
from hil.bench.waiting import until
from host.base.errors import Unavailable

CONFIG = """
agents.echo = {driver = "command", command = ["cat"]}
agents.slow = {driver = "command", command = ["sh", "-c", "sleep 600"]}
"""
PATIENCE_S = 120


@pytest.fixture
def limited(start_gateway):
    gateway = start_gateway(CONFIG)
    psutil.Process(gateway.process.pid).rlimit(psutil.RLIMIT_NOFILE, (1024, 1024))
    return gateway


@pytest.fixture
def connect(limited):
    """Opens a connection that stays, and sends a request on it if given a target."""
    with ExitStack() as stack:

        def open_one(target=None, method="GET", port="api_port", rest="\r\n"):
            line = stack.enter_context(socket.create_connection(("127.0.0.1", limited.runtime[port]), PATIENCE_S))
            if target:
                token = limited.home.owner_token.read_text().strip()
                line.sendall(
                    f"{method} {target} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n{rest}".encode()
                )
            return line

        yield open_one


def reply_on(line):
    reply = http.client.HTTPResponse(line)
    reply.begin()
    return reply


def first_reply(lines):
    with selectors.DefaultSelector() as selector:
        for line in lines:
            selector.register(line, selectors.EVENT_READ)
        return reply_on(selector.select(PATIENCE_S)[0][0].fileobj)


def check_it_works(gateway):
    with Client(home=gateway.home) as client:
        assert client.run("hello", agent="echo")["state"] == "done"
        slow = client.submit("wait", agent="slow")
        client.cancel_job(slow["id"])
        assert client.get_job(slow["id"], wait_s=PATIENCE_S)["state"] == "cancelled"
        assert client.request("GET", "/health")["status"] == "ok"


@pytest.mark.slow
@pytest.mark.gateway_process
def test_of_1010_streams_most_are_refused_clearly_and_jobs_go_on(limited, connect):
    replies = [*map(reply_on, [connect("/v1/events") for _ in range(1010)])]
    assert Counter(reply.status for reply in replies) == {200: 240, 503: 770}
    refused = next(reply for reply in replies if reply.status == 503)
    assert (refused.getheader("Retry-After"), refused.getheader("Content-Type")) == ("5", "application/problem+json")
    assert "240 event streams are open" in json.loads(refused.read())["detail"]
    check_it_works(limited)


@pytest.mark.slow
@pytest.mark.gateway_process
@pytest.mark.parametrize("port", ["api_port", "webhook_port"])
def test_silent_connections_and_half_requests_give_way(limited, connect, port):
    for _ in range(400):
        connect(port=port)
        connect("/v1/reports", "POST", port, rest="Content-Length: 100\r\n\r\n{")
        connect("/health", port=port)
    check_it_works(limited)
    assert psutil.Process(limited.process.pid).num_fds() < 900


@pytest.mark.slow
@pytest.mark.gateway_process
def test_a_held_hook_is_not_crowded_out_by_streams_or_polls(limited, connect):
    ask = limited.client.ask("claude", "s", "Bash", "make")
    for _ in range(300):
        reply_on(connect("/v1/events"))
    assert first_reply([connect(f"/v1/asks/{ask['id']}?wait=600") for _ in range(300)]).status == 503
    with Client(token=limited.home.agent_token.read_text().strip(), home=limited.home) as hook:
        assert hook.get_ask(ask["id"], wait_s=0.1)["state"] == "open"
        with ThreadPoolExecutor() as pool:
            answered = pool.submit(hook.get_ask, ask["id"], PATIENCE_S)
            limited.client.answer(ask["id"], "allow")
            assert answered.result()["state"] == "allowed"


def is_refused(gateway, path):
    try:
        gateway.client.request("GET", path, wait=0.01)
    except Unavailable as error:
        return "long polls are open" in str(error)
    return False


@pytest.mark.slow
@pytest.mark.gateway_process
@pytest.mark.parametrize("kind", ["ask", "job", "output", "goal", "inbox"])
def test_a_long_poll_counts_against_the_limit_until_its_client_hangs_up(limited, connect, kind):
    client = limited.client
    client.request("PUT", "/v1/switches/dispatch_paused", {"active": True})
    ask, job = client.ask("claude", "s", "Bash", "make"), client.submit("wait", agent="echo")
    client.join("crew", "ada")
    target = {
        "ask": lambda: f"/v1/asks/{ask['id']}",
        "job": lambda: f"/v1/jobs/{job['id']}",
        "output": lambda: f"/v1/jobs/{job['id']}/output",
        "goal": lambda: f"/v1/goals/{client.start_goal('wait', agent='echo')['id']}",
        "inbox": lambda: "/v1/teams/crew/members/ada/inbox",
    }[kind]()
    lines = [connect(f"{target}?wait=600", "POST" if kind == "inbox" else "GET") for _ in range(250)]
    assert first_reply(lines).status == 503
    assert is_refused(limited, f"/v1/asks/{ask['id']}")
    for line in lines:
        line.close()
    until(lambda: not is_refused(limited, f"/v1/asks/{ask['id']}"), "their places to be free")


@pytest.mark.gateway_process
def test_a_gateway_that_ran_out_of_files_goes_on_when_it_has_some(limited, connect):
    process = psutil.Process(limited.process.pid)
    process.rlimit(psutil.RLIMIT_NOFILE, (3, 1024))
    line = connect("/health")
    until(lambda: "Too many open files" in limited.log.read_text(), "the gateway to meet its limit")
    limited.client.report("claude", "s", "working")
    process.rlimit(psutil.RLIMIT_NOFILE, (1024, 1024))
    assert reply_on(line).status == 200
    check_it_works(limited)


def post(connect, path, body):
    text = json.dumps(body)
    head = "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
    return connect(path, "POST", rest=f"{head}Content-Length: {len(text)}\r\n\r\n{text}")


@pytest.mark.gateway_process
def test_mcp_calls_have_a_share_that_a_hang_up_frees(limited, connect):
    limited.client.join("crew", "ada")
    reading = {"name": "read_messages", "arguments": {"team": "crew", "name": "ada", "wait_seconds": 600}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": reading}
    lines = [post(connect, "/mcp", call) for _ in range(70)]
    replies = [*map(reply_on, lines)]
    assert Counter(reply.status for reply in replies) == {200: 60, 503: 10}
    for each in (*replies, *lines):
        each.close()
    until(lambda: reply_on(post(connect, "/mcp", call)).status == 200, "their places to be free", PATIENCE_S)


@pytest.mark.gateway_process
def test_a_chat_completion_that_is_refused_starts_no_job(limited, connect):
    ask = limited.client.ask("claude", "s", "Bash", "make")
    assert first_reply([connect(f"/v1/asks/{ask['id']}?wait=600") for _ in range(250)]).status == 503
    chat = {"model": "echo", "stream": True, "messages": [{"role": "user", "content": "hello"}]}
    refusal = json.loads(reply_on(post(connect, "/v1/chat/completions", chat)).read())
    assert ("long polls are open" in refusal["error"]["message"], limited.client.jobs()) == (True, [])
