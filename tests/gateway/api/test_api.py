"""Port 9500: who may do what, what a bad request is told, and the event stream."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from threading import Barrier

import httpx
import pytest

from gateway.api.problems import create_app
from host.base.errors import Busy

REPORT = {"agent": "a", "session": "s", "state": "working"}
ASK = {"agent": "a", "session": "s", "tool": "Bash", "text": "ls"}


def http(gateway, token=None):
    token = token or gateway.home.owner_token.read_text().strip()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    return httpx.Client(base_url=gateway.client.url, headers=headers, trust_env=False, verify=False, timeout=60)


def new_token(gateway, scope):
    return gateway.client.request("POST", "/v1/tokens", {"name": f"a-{scope}", "scope": scope})["token"]


def events_of(response):
    return (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))


def test_bad_requests_get_a_problem_that_names_the_field_and_change_nothing(gateway):
    cases = [
        ("/v1/reports", REPORT | {"state": "busy"}, 422, "state: "),
        ("/v1/reports", {"agent": "a", "state": "done"}, 422, "session: "),
        ("/v1/reports", REPORT | {"ttl": 5}, 422, "ttl: "),
        ("/v1/reports", REPORT | {"ttl_s": float("nan")}, 422, "ttl_s: "),
        ("/v1/reports", REPORT | {"detail": "\ud800"}, 422, "detail: "),
        ("/v1/reports", REPORT | {"cwd": "/a\0b"}, 422, "cwd: "),
        ("/v1/reports", REPORT | {"\ud800": 1}, 422, "unicode"),
        ("/v1/reports", [REPORT], 422, "body: "),
        ("/v1/reports", b"", 422, "body: "),
        ("/v1/reports", b'{"agent": ', 400, "body: "),
        ("/v1/reports", b'{"agent": "\xff"}', 400, "body"),
        ("/v1/reports", b"[" * 100_000, 400, "body"),
        ("/v1/reports", b" " * (8 * 2**20 + 1), 413, "body"),
        ("/v1/asks", ASK | {"text": "x" * 65537}, 422, "text: "),
        ("/v1/asks", ASK | {"timeout_s": 0}, 422, "timeout_s: "),
        ("/v1/asks/none/answer", {"decision": "yes"}, 422, "decision: "),
        ("/v1/asks/none/answer", {"decision": "allow"}, 404, "no ask 'none'"),
        ("/v1/tokens", {"name": "a/#"}, 422, "name: "),
        ("/v1/sessions?limit=1001", None, 422, "limit: "),
        ("/v1/asks?state=opne", None, 422, "state: "),
        ("/v1/nothing", None, 404, "Not Found"),
    ]
    with http(gateway) as api:
        for path, body, status, complaint in cases:
            content = body if body is None or isinstance(body, bytes) else json.dumps(body)
            reply = api.request("GET" if body is None else "POST", path, content=content)
            assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json"), complaint
            assert reply.json()["status"] == status
            assert complaint in reply.json()["detail"]
        form = api.post("/v1/reports", content=json.dumps(REPORT), headers={"Content-Type": "text/plain"})
        assert (form.status_code, "Content-Type: application/json" in form.text) == (415, True)
    assert (gateway.client.sessions(), gateway.client.asks()) == ([], [])


def test_each_scope_reaches_no_further_than_it_should(gateway):
    ask = f"/v1/asks/{gateway.client.ask(**ASK)['id']}"
    for_agents = [("POST", "/v1/reports", REPORT), ("POST", "/v1/asks", ASK), ("POST", "/v1/memory", {"text": "x"})]
    for_owners = [
        ("POST", f"{ask}/answer", {"decision": "allow"}),
        ("POST", f"{ask}/release", None),
        ("POST", "/v1/nodes", {"kind": "node01"}),
        ("POST", "/v1/tokens", {"name": "wider", "scope": "owner"}),
        ("DELETE", "/v1/tokens/a-read", None),
        ("POST", "/v1/jobs", {"prompt": "x"}),
        ("PUT", "/v1/switches/do_not_disturb", {"active": True}),
        ("GET", "/v1/broker", None),
    ]
    for token, expected in [
        ("no-token-of-this-gateway", [401] * 12),
        (new_token(gateway, "read"), [200] + [403] * 11),
        (new_token(gateway, "agent"), [200, 200, 201, 201] + [403] * 8),
        (gateway.home.agent_token.read_text().strip(), [200, 200, 201, 201] + [403] * 8),
    ]:
        with http(gateway, token) as api:
            calls = [("GET", "/v1/sessions", None), *for_agents, *for_owners]
            assert [api.request(method, path, json=body).status_code for method, path, body in calls] == expected
    with httpx.Client(base_url=gateway.client.url, trust_env=False, verify=False) as stranger:
        assert [stranger.get(path).status_code for path in ("/health", "/v1/events")] == [200, 401]
    assert gateway.client.request("GET", ask)["state"] == "open"


def test_first_of_racing_answers_wins_and_the_rest_get_409(gateway):
    ask, decisions = gateway.client.ask(**ASK), ["allow", "deny"] * 4
    together = Barrier(len(decisions))

    def answer(decision):
        with http(gateway) as api:
            together.wait(60)
            return api.post(f"/v1/asks/{ask['id']}/answer", json={"decision": decision}).status_code

    with ThreadPoolExecutor(len(decisions)) as pool:
        statuses = list(pool.map(answer, decisions))
    assert sorted(statuses) == [200] + [409] * 7
    winner = decisions[statuses.index(200)]
    assert gateway.client.get_ask(ask["id"])["state"] == {"allow": "allowed", "deny": "denied"}[winner]


@pytest.mark.slow
@pytest.mark.gateway_process
def test_stream_resumes_from_last_event_id_across_a_kill(gateway):
    with http(gateway) as api, api.stream("GET", "/v1/events") as stream:
        gateway.client.report("a", "seen", "done")
        last_id = next(line[3:].strip() for line in stream.iter_lines() if line.startswith("id:"))
    gateway.client.report("a", "missed", "done")
    gateway.stop(signal.SIGKILL)
    gateway.start()
    with http(gateway) as api, api.stream("GET", "/v1/events", headers={"Last-Event-ID": last_id}) as stream:
        gateway.client.report("a", "live", "done")
        assert [event["data"]["session"] for event in islice(events_of(stream), 2)] == ["missed", "live"]


def test_stream_ends_with_its_token(gateway):
    with http(gateway, new_token(gateway, "read")) as api, api.stream("GET", "/v1/events") as stream:
        events = events_of(stream)
        gateway.client.report("a", "before", "done")
        assert next(events)["data"]["session"] == "before"
        gateway.client.request("DELETE", "/v1/tokens/a-read")
        gateway.client.report("a", "after", "done")
        assert next(events, None) is None


async def test_busy_says_when_to_retry():
    app = create_app(100)

    @app.get("/")
    async def full():
        raise Busy("the queue is full", 60)

    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as api:
        reply = await api.get("http://127.0.0.1/")
    assert (reply.status_code, reply.headers["retry-after"]) == (503, "60")
