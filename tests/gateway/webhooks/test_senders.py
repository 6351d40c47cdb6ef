"""Deliveries as each service sends them, written from its documentation or source, on one real gateway."""

import base64
import hmac
import json
import time
import uuid
from urllib.parse import urlencode

import httpx
import pytest

from tests.support.gateways import InProcessGateway

KEY = bytes(range(32))
SECRET = "whsec_" + base64.b64encode(KEY).decode()
FORM = "application/x-www-form-urlencoded"
ROUTES = {
    "any": {"signature": "github", "template": "Look at {{ event }} {{ payload.ref }}"},
    "prose": {"signature": "github", "template": "Run 'ping' on the event's host"},
    "listed": {"signature": "github", "events": ["ping"]},
    "tested": {"signature": "github", "when": "event in ['ping', 'push']"},
    "issues": {
        "signature": "github",
        "template": "Fix {{ payload.issue.title ~ ': ' ~ payload.issue.body | truncate(2000) }}.",
    },
    "token": {"signature": "gitlab", "secret": "plain words", "events": ["Push Hook"]},
    "svix": {"signature": "standard", "events": ["invoice.paid"]},
    **{
        f"{signature}-{spelling}": {
            "signature": signature,
            "events": [event],
            "template": "{{ event }} {{ payload.ref }}",
        }
        for signature in ("gitlab", "standard")
        for spelling, event in (("header", "Push Hook"), ("body", "push"))
    },
}
GITLAB_ROUTES = [name for name in ROUTES if "-" in name]
GITLAB_PUSH = {"object_kind": "push", "event_name": "push", "ref": "refs/heads/main", "message": None}
GITLAB_NOTE = {"object_kind": "note", "event_type": "note", "object_attributes": {"note": "push it"}}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    config = 'agents.echo = {driver = "command", command = ["cat"]}\n'
    for name, keys in ROUTES.items():
        table = {"source": "webhook", "action": "job", "secret": SECRET} | keys
        config += f"[routes.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
    with InProcessGateway(tmp_path_factory.mktemp("home"), config) as gateway:
        yield gateway
    assert "Traceback" not in gateway.log.read_text()


def post(gateway, route, body, headers):
    url = f"http://127.0.0.1:{gateway.runtime['webhook_port']}/webhooks/{route}"
    return httpx.post(url, content=body, headers=headers, trust_env=False, verify=False, timeout=60)


def outcome(gateway, route, body, headers):
    """The prompt of the job that it started, else its status."""
    response = post(gateway, route, body, headers)
    if response.status_code == 202:
        return gateway.client.get_job(response.json()["job"])["prompt"]
    return response.json()["status"]


def encoded(payload):
    return json.dumps(payload, ensure_ascii=False).encode()


def github(event, body, content_type="application/json"):
    signature = "sha256=" + hmac.digest(SECRET.encode(), body, "sha256").hex()
    named = {"X-GitHub-Event": event, "X-GitHub-Delivery": str(uuid.uuid4())}
    return body, named | {"X-Hub-Signature-256": signature, "Content-Type": content_type}


def gitea(event, payload, as_form=False):
    body, headers = github(event, encoded(payload), FORM if as_form else "application/json")
    return urlencode({"payload": body}).encode() if as_form else body, headers | {"X-Gitea-Event": event}


def standard(payload, prefix="webhook", age_s=0, key=KEY):
    body, message_id, at = encoded(payload), str(uuid.uuid4()), str(int(time.time()) - age_s)
    signature = base64.b64encode(hmac.digest(key, f"{message_id}.{at}.".encode() + body, "sha256")).decode()
    return body, {f"{prefix}-id": message_id, f"{prefix}-timestamp": at, f"{prefix}-signature": f"v1,{signature}"}


def gitlab(event, payload, **signing):
    body, headers = standard(payload, **signing)
    ids = {"Idempotency-Key": headers["webhook-id"], "X-Gitlab-Event-UUID": str(uuid.uuid4())}
    return body, headers | ids | {"X-Gitlab-Event": event, "Content-Type": "application/json"}


def test_ping_of_github_starts_a_job_only_on_a_route_that_names_it(gateway):
    ping = encoded({"zen": "Small steps.", "hook_id": 7, "hook": {"type": "Repository", "events": ["push"]}})
    assert outcome(gateway, "any", *github("ping", ping)) == "filtered"
    assert outcome(gateway, "any", *github("ping", urlencode({"payload": ping}).encode(), FORM)) == "filtered"
    assert outcome(gateway, "prose", *github("ping", ping)) == "filtered"
    assert "name it in `events`" in gateway.client.deliveries()[0]["detail"]
    for route in ("listed", "tested"):
        assert "Small steps." in outcome(gateway, route, *github("ping", ping))
    assert outcome(gateway, "any", *github("push", encoded({"ref": "v1", "type": "ping"}))) == "Look at push v1"


def test_test_delivery_of_gitea_starts_a_job_only_when_it_is_replayed(gateway):
    push = {"ref": "refs/heads/main", "before": "a" * 40, "after": "b" * 40}
    assert outcome(gateway, "any", *gitea("push", push | {"after": push["before"]})) == "filtered"
    assert gateway.client.replay(gateway.client.deliveries()[0]["id"])["status"] == "accepted"
    assert outcome(gateway, "any", *gitea("push", push)) == "Look at push refs/heads/main"


def test_form_of_gitea_is_signed_by_its_json_and_counts_once(gateway):
    push = {"ref": "主干 a+b&c=100%"}
    body, headers = gitea("push", push, as_form=True)
    assert outcome(gateway, "any", body + b"&ref=other", headers) == 401
    assert outcome(gateway, "any", body, headers) == "Look at push 主干 a+b&c=100%"
    assert outcome(gateway, "any", *gitea("push", push)) == "repeat"


def test_issue_with_a_null_body_becomes_a_job(gateway):
    opened = encoded({"action": "opened", "issue": {"number": 1, "title": "the login", "body": None}})
    assert outcome(gateway, "issues", *github("issues", opened)) == "Fix the login: ."


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/json; charset=utf-8", '\ufeff{"ref": "café"}'.encode()),
        ('application/json;charset="ISO-8859-1"', '{"ref": "café"}'.encode("latin-1")),
        ("application/json; charset=us-ascii", '{"ref":"café"}'.encode()),
        ("text/plain; charset=UTF-16", '{"ref": "café"}'.encode("utf-16")),
        (f"{FORM}; charset=windows-1252", b"ref=caf%E9"),
        (f"{FORM.upper()}; charset=UTF-8", urlencode({"payload": '{"ref": "café"}'}).encode()),
    ],
)
def test_body_is_read_in_the_charset_that_its_sender_names(gateway, content_type, body):
    assert outcome(gateway, "any", *github("push", body, content_type)) == "Look at push café"


@pytest.mark.parametrize("charset", ["klingon", "utf-7", "unicode_escape"])
def test_charset_that_is_unknown_or_could_reshape_a_signed_body_is_named_and_refused(gateway, charset):
    refusal = post(gateway, "any", *github("push", b"{}", f"application/json; charset={charset}")).json()
    assert (refusal["status"], charset in refusal.get("detail", "")) == (400, True)


@pytest.mark.parametrize("route", GITLAB_ROUTES)
def test_push_under_the_signing_token_of_gitlab_starts_one_job(gateway, route):
    body, headers = gitlab("Push Hook", GITLAB_PUSH)
    assert outcome(gateway, route, body, headers | {"X-Gitlab-Token": "an old token"}) == "Push Hook refs/heads/main"
    assert outcome(gateway, route, body, headers | {"Idempotency-Key": "new", "X-Gitlab-Event-UUID": "new"}) == "repeat"
    assert outcome(gateway, route, *gitlab("Note Hook", GITLAB_NOTE)) == "filtered"
    assert outcome(gateway, route, *gitlab("Push Hook", GITLAB_NOTE)) == 400

    as_svix = {name.replace("webhook-", "svix-"): value for name, value in headers.items()}
    assert outcome(gateway, route, body, as_svix | {"Idempotency-Key": "new"}) in (401, "repeat")
    for forged in [
        (body, headers | {"webhook-id": "new"}),
        (body, as_svix | {"webhook-id": "new"}),
        (encoded(GITLAB_PUSH | {"ref": "other"}), headers),
        gitlab("Push Hook", GITLAB_PUSH, age_s=400),
        gitlab("Push Hook", GITLAB_PUSH, key=b"another key"),
    ]:
        assert outcome(gateway, route, *forged) == 401
    assert gateway.client.test_route(route, GITLAB_PUSH)["text"] == "Push Hook refs/heads/main"


def test_secret_token_of_gitlab_works_beside_a_signature_and_is_no_signing_key(gateway):
    body, headers = gitlab("Push Hook", GITLAB_PUSH)
    assert outcome(gateway, "token", body, headers) == 401
    assert "refs/heads/main" in outcome(gateway, "token", body, headers | {"X-Gitlab-Token": "plain words"})
    assert outcome(gateway, "token", *gitlab("Push Hook", GITLAB_PUSH, key=base64.b64decode("plainwords=="))) == 401


def test_svix_signs_under_its_own_names_and_no_header_renames_its_event(gateway):
    paid = standard({"event_type": None, "type": "invoice.paid"}, "svix")
    assert ("invoice.paid" in str(outcome(gateway, "svix", *paid)), outcome(gateway, "svix", *paid)) == (True, "repeat")
    body, headers = standard({"type": "invoice.voided"}, "svix")
    assert outcome(gateway, "svix", body, headers | {"X-Gitlab-Event": "invoice.paid"}) == "filtered"


def test_challenge_of_standard_webhooks_is_answered_and_is_no_delivery(gateway):
    challenge, before = base64.b64encode(b"c" * 32), gateway.client.deliveries()
    body, headers = standard({"type": "invoice.paid"})
    response = post(gateway, "svix", body, headers | {"webhook-challenge": challenge})
    proof = base64.b64encode(hmac.digest(hmac.digest(KEY, b"wev-v1", "sha256"), challenge, "sha256")).decode()
    assert (response.status_code, response.headers.get("webhook-challenge-response")) == (204, f"v1,{proof}")
    assert gateway.client.deliveries() == before
