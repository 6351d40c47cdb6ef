"""Port 9501 of a real gateway. Signatures are made here from their specifications."""

import base64
import hmac
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlencode

import httpx
import pytest

from hil.bench.waiting import until

pytestmark = pytest.mark.heavy

KEY = b"a secret of some length"
SECRET = "whsec_" + base64.b64encode(KEY).decode()
SCHEMES = ("github", "gitlab", "standard", "hmac")
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def route(name, signature="github", action="job", template="Build failed on {{ payload.ref }}", extra=""):
    return f"""
        [routes.{name}]
        source = "webhook"
        signature = "{signature}"
        secret = "{SECRET}"
        action = "{action}"
        template = "{template}"
        {extra}
    """


def sign(scheme, body, delivery_id="", age_s=0):
    def mac(prefix="", key=None):
        return hmac.digest(key or SECRET.encode(), prefix.encode() + body, "sha256")

    at = str(int(time.time()) - age_s)
    standard = "v1,outdated v1," + base64.b64encode(mac(f"{delivery_id}.{at}.", KEY)).decode()
    return {
        "github": {"X-Hub-Signature-256": f"sha256={mac().hex()}", "X-GitHub-Delivery": delivery_id},
        "gitlab": {"X-Gitlab-Token": SECRET, "Idempotency-Key": delivery_id},
        "standard": {"webhook-id": delivery_id, "webhook-timestamp": at, "webhook-signature": standard},
        "hmac": {"X-Webhook-Timestamp": at, "X-Webhook-Signature-V2": mac(f"{at}.").hex(), "X-Request-ID": delivery_id},
    }[scheme]


@pytest.fixture
def serve(start_gateway):
    """Returns a gateway with the given routes, and a function that posts to one of them."""
    with httpx.Client(trust_env=False, verify=False, timeout=60) as http:

        def start(*routes):
            gateway = start_gateway('agents.echo = {driver = "command", command = ["cat"]}\n' + "".join(routes))

            def post(name, body, headers=None):
                url = f"http://127.0.0.1:{gateway.runtime['webhook_port']}/webhooks/{name}"
                return http.post(url, content=body, headers=sign("github", body) if headers is None else headers)

            return gateway, post

        yield start


def result_of(gateway, response):
    assert response.status_code == 202, response.text
    return gateway.client.get_job(response.json()["job"], wait_s=60)["result"]


@pytest.mark.gateway_process
def test_each_route_takes_its_own_signature_once_and_no_other(serve):
    gateway, post = serve(*(route(scheme, scheme) for scheme in SCHEMES))
    body = b'{"ref": "main"}'
    for scheme in SCHEMES:
        refusals = [post(scheme, body, sign(other, body, "1")) for other in SCHEMES if other != scheme]
        refusals.append(post(scheme, body, {name: "é".encode() for name in sign(scheme, body)}))
        if scheme != "gitlab":
            refusals.append(post(scheme, b'{"ref": "evil"}', sign(scheme, body, "1")))
        if scheme in ("standard", "hmac"):
            refusals += [post(scheme, body, sign(scheme, body, "1", age_s)) for age_s in (400, -400)]
        assert {response.status_code for response in refusals} == {401}, scheme

        first = post(scheme, body, sign(scheme, body, "1"))
        assert result_of(gateway, first) == "Build failed on main"
        again = post(scheme, body, sign(scheme, body, "1"))
        assert (again.status_code, again.json()) == (200, first.json() | {"status": "repeat"})
    assert len(gateway.client.jobs()) == len(SCHEMES)
    assert until(lambda: gateway.client.search_memory("build"))[0]["untrusted"] is True
    assert SECRET not in gateway.log.read_text()


def test_json_and_forms_give_the_same_job(serve):
    gateway, post = serve(route("ci"))
    as_json = json.dumps({"ref": "主干 a+b"}, ensure_ascii=False)
    for text, headers in [
        ("\ufeff" + as_json, {}),
        (as_json, FORM),
        (urlencode({"ref": "主干 a+b"}), FORM),
        (urlencode({"payload": as_json}), FORM),
    ]:
        body = text.encode()
        assert result_of(gateway, post("ci", body, sign("github", body) | headers)) == "Build failed on 主干 a+b"


@pytest.mark.slow
def test_bad_deliveries_get_their_status_and_start_nothing(serve):
    gateway, post = serve(route("ci"), '[routes.inner]\nsource = "mqtt"\naction = "job"')
    limit = 25 * 1024 * 1024
    for status, response in [
        (404, post("nothing", b"{}")),
        (404, post("inner", b"{}")),
        (404, post("../ci", b"{}")),
        (405, httpx.get(post("ci", b"{}", {}).url, trust_env=False, verify=False, timeout=60)),
        (400, post("ci", b"{broken")),
        (400, post("ci", b"\xff")),
        (400, post("ci", b"[" * 100_000)),
        (400, post("ci", b"{}", sign("github", b"{}", "x" * 201))),
        (400, post("ci", json.dumps({"ref": "x" * 2_000_000}).encode())),
        (413, post("ci", b" " * (limit + 1))),
        (413, post("ci", iter([b" " * limit, b" "]), {})),
    ]:
        assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert gateway.client.jobs() == []
    assert result_of(gateway, post("ci", b'{"ref": "big"}'.ljust(limit))) == "Build failed on big"


def test_template_that_makes_nothing_filters_the_delivery(serve):
    gateway, post = serve(route("ci", template="{% if event == 'push' %}Review it{% endif %}"))
    ping = post("ci", b"{}", sign("github", b"{}") | {"X-GitHub-Event": "ping"})
    assert (ping.status_code, ping.json()["status"], gateway.client.jobs()) == (200, "filtered", [])
    assert result_of(gateway, post("ci", b"{}", sign("github", b"{}") | {"X-GitHub-Event": "push"})) == "Review it"


def test_each_signature_has_its_way_of_naming_the_event(serve):
    gateway, post = serve(*(route(name, name, "notify", extra='events = ["push"]') for name in SCHEMES))
    for event, status in (("ping", 200), ("push", 202)):
        for scheme, payload, headers in [
            ("github", {"type": "push"}, {"X-GitHub-Event": event}),
            ("gitlab", {}, {"X-Gitlab-Event": event}),
            ("standard", {"type": event}, {}),
            ("hmac", {"event_type": event}, {}),
        ]:
            body = json.dumps(payload).encode()
            assert post(scheme, body, sign(scheme, body, "same") | headers).status_code == status, scheme
    assert [item["event"] for item in gateway.client.deliveries()] == ["push"] * 4 + ["ping"] * 4


def test_one_event_runs_once_on_each_route_and_events_with_no_id_are_never_merged(serve):
    gateway, post = serve(route("review", template="review"), route("deploy", template="deploy"))
    statuses = [post(name, b"{}", sign("github", b"{}", "1")).status_code for name in ("review", "deploy") * 2]
    with ThreadPoolExecutor(4) as pool:
        bodies = [b'{"number": %d}' % number for number in range(4)]
        statuses += [response.status_code for response in pool.map(post, ["review"] * 4, bodies)]
    assert statuses == [202, 202, 200, 200, 202, 202, 202, 202]
    assert sorted(job["prompt"] for job in gateway.client.jobs()) == ["deploy"] + ["review"] * 5


@pytest.mark.parametrize(("scheme", "id_header"), [("github", "X-GitHub-Delivery"), ("hmac", "X-Request-ID")])
def test_a_captured_request_is_a_repeat_under_any_id_and_only_a_replay_runs_it_again(serve, scheme, id_header):
    gateway, post = serve(route("ci", scheme))
    body = b'{"ref": "main"}'
    captured = sign(scheme, body, "1")
    first = post("ci", body, captured)
    resent = sign(scheme, body, "1", age_s=10)
    assert (first.status_code, post("ci", body, resent).status_code) == (202, 200)
    gateway.stop()
    gateway.start()
    for headers in (captured | {id_header: "2"}, captured | {id_header: ""}, resent | {id_header: "3"}):
        again = post("ci", body, headers)
        assert (again.status_code, again.json()) == (200, first.json() | {"status": "repeat"})
    assert len(gateway.client.jobs()) == 1

    assert gateway.client.replay(gateway.client.deliveries()[0]["id"])["status"] == "accepted"
    other = b'{"ref": "next"}'
    assert result_of(gateway, post("ci", other, sign(scheme, other, "2"))) == "Build failed on next"
    assert len(gateway.client.jobs()) == 3


def test_a_delivery_that_acted_only_when_it_was_replayed_has_used_its_signature(serve):
    gateway, post = serve(route("ci", extra='when = "false"'))
    assert post("ci", b"{}").json()["status"] == "filtered"
    gateway.configure('agents.echo = {driver = "command", command = ["cat"]}\n' + route("ci"))
    gateway.client.reload()
    replayed = gateway.client.replay(gateway.client.deliveries()[0]["id"])
    assert post("ci", b"{}").json() == replayed | {"status": "repeat"}


def test_strangers_and_repeats_cannot_use_up_the_rate(serve):
    _, post = serve(route("ci", action="remember", extra="rate_per_minute = 2"))
    assert {post("ci", b"{}", {}).status_code for _ in range(5)} == {401}
    bodies = [(json.dumps([delivery_id]).encode(), delivery_id) for delivery_id in "aaabca"]
    responses = [post("ci", body, sign("github", body, delivery_id)) for body, delivery_id in bodies]
    assert [response.status_code for response in responses] == [202, 200, 200, 202, 429, 200]
    assert 1 <= int(responses[4].headers["Retry-After"]) <= 60


@pytest.mark.slow
@pytest.mark.gateway_process
@pytest.mark.parametrize("action", ["job", "remember"])
def test_kill_under_load_loses_no_acknowledged_delivery(serve, action):
    gateway, post = serve(route("ci", action=action, template="{{ payload.ref }}"))
    refs, acknowledged = [f"ref{n}" for n in range(24)], []

    def send(ref):
        body = json.dumps({"ref": ref}).encode()
        return post("ci", body, sign("github", body, ref)).status_code

    def send_until_killed(ref):
        with suppress(httpx.TransportError):
            assert send(ref) == 202
            acknowledged.append(ref)
            if len(acknowledged) >= 8:
                gateway.process.kill()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send_until_killed, refs))
    gateway.stop(signal.SIGKILL)
    gateway.start()
    statuses = {ref: send(ref) for ref in refs}
    assert {statuses[ref] for ref in acknowledged} == {200} and set(statuses.values()) == {200, 202}

    def remembered():
        return sorted(hit["text"].split()[-1] for hit in gateway.client.search_memory(" ".join(refs), 100))

    until(lambda: remembered() == sorted(refs), "each delivery in memory, once", 90, seen=remembered)
    assert [job["state"] for job in gateway.client.jobs()] == (["done"] * len(refs) if action == "job" else [])
