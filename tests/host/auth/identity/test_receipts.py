"""Receipts and signed requests through a real gateway, and `gateway verify` without one."""

import copy
import json
import os
import signal
import stat
import time

import httpx
import pytest

from host.auth.identity import proofs, receipts, requests
from host.auth.identity.keys import Keys
from host.base.errors import Conflict, Invalid, Unavailable
from tests.support.commands import run_command
from tests.support.gateways import GatewayProcess, InProcessGateway

AGENTS = """
agents.echo = {driver = "command", command = ["cat"]}
agents.sh = {driver = "command", command = ["sh"]}
"""


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with InProcessGateway(tmp_path_factory.mktemp("home"), AGENTS) as gateway:
        yield gateway
    assert "Traceback" not in gateway.log.read_text()


@pytest.fixture(scope="module")
def job(gateway):
    return gateway.client.run("say 你好 \x1b[31m", agent="echo", gates=["true"], context=False)


@pytest.fixture
def verify(tmp_path):
    """Runs the command where there is no gateway, and fails the test if it makes a home."""

    def run(document, *options, file="-"):
        data = document if isinstance(document, bytes) else json.dumps(document).encode()
        environment = os.environ | {"GATEWAY_HOME": str(tmp_path / "no-home")}
        ended = run_command("verify", file, *options, stdin=data, env=environment)
        assert not (tmp_path / "no-home").exists() and "Traceback" not in ended.stderr
        return ended.returncode, ended.stdout + ended.stderr

    return run


def dids(gateway):
    return {agent["name"]: agent["did"] for agent in gateway.client.agents()}


def test_job_verifies_offline_and_a_tampered_one_fails(gateway, job, verify):
    did, other = dids(gateway).values()
    status, said = verify(gateway.run("jobs", "show", job["id"], "--json").stdout.encode(), "--did", did)
    assert status == 0 and f"Signed by {did}" in said and "done, verified by its gates" in said
    assert verify(job, "--did", other) == (1, f"gateway: standard input: it was signed by {did}, and not by {other}\n")
    status, said = verify(job | {"result": "I did more"}, "--json")
    assert status == 1 and json.loads(said.splitlines()[0]) == {
        "valid": False,
        "error": "the job was changed after signing: its receipt has other result",
    }


def test_receipt_alone_verifies_from_a_file_that_windows_rewrote(job, verify, tmp_path):
    file = tmp_path / "receipt.json"
    file.write_bytes(json.dumps(job["receipt"], indent=2, sort_keys=True).replace("\n", "\r\n").encode("utf-16"))
    status, said = verify(b"", "--json", file=str(file))
    found = json.loads(said)
    assert (status, found["did"], found["texts_checked"]) == (0, job["receipt"]["issuer"], [])


def mutations(value, path=()):
    """Each copy of a document that has one value changed or taken away."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            without = copy.copy(value)
            del without[key]
            yield (*path, key), without
            for where, part in mutations(value[key], (*path, key)):
                changed = copy.copy(value)
                changed[key] = part
                yield where, changed
    if isinstance(value, bool):
        yield from ((path, not value), (path, int(value)))
    elif isinstance(value, int | float):
        yield path, value + 0.001
    elif path:
        yield path, f"{value} "


def test_every_change_to_a_job_or_its_receipt_fails(job):
    assert receipts.verify(job).unsigned == []
    unnoticed = set()
    for where, changed in mutations(job):
        try:
            receipts.verify(changed)
        except Invalid:
            continue
        unnoticed.add(where)
    # How the callback went is known only after the signing.
    assert unnoticed == {("callback",)}


def test_added_field_fails_and_a_callbacks_state_is_named_as_unsigned(job):
    for added in ({"note": "approved"}, {"attempts": [job["attempts"][0] | {"note": "approved"}]}):
        with pytest.raises(Invalid, match=r"does not cover the field .*note"):
            receipts.verify(job | added)
    assert receipts.verify(job | {"callback": {"state": "delivered"}}).unsigned == ["callback"]


def test_receipt_vouches_for_no_other_job_and_no_other_signed_thing_is_one(gateway, job, tmp_path):
    again = gateway.client.run(job["prompt"], agent="echo", gates=["true"], context=False)
    key = Keys(tmp_path).of("stranger")
    unsigned = {name: value for name, value in job["receipt"].items() if name != "proof"}
    for forged, complaint in [
        (again | {"receipt": job["receipt"]}, "its receipt has other id"),
        (proofs.sign(unsigned, key, 0), "not as its receipt"),
        (requests.sign({}, key, 0)["auth"], "not as its receipt"),
        (proofs.sign(unsigned | {"issuer": proofs.did_of(key), "version": 2}, key, 0), "upgrade Andon"),
        (proofs.sign(unsigned | {"issuer": proofs.did_of(key), "job": {}}, key, 0), "malformed"),
    ]:
        with pytest.raises(Invalid, match=complaint):
            receipts.verify(forged)


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"", "not valid JSON"),
        (b"[" * 100_000, "cannot be read as JSON"),
        (b'{"items": []}', "neither a receipt nor a job"),
        (b'{"state": "done", "state": "failed"}', "the field 'state' twice"),
        (b" " * (32 * 1024 * 1024 + 1), "over 32 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_verified_says_why(verify, data, complaint):
    status, said = verify(data)
    assert status == 1 and complaint in said


def test_every_ending_is_signed_and_a_reopened_job_is_signed_anew(gateway):
    client = gateway.client
    waiting = client.submit("sleep 600", agent="sh")
    with pytest.raises(Invalid, match="no receipt; it gets one when it ends"):
        receipts.verify(waiting)
    ended = [client.cancel_job(waiting["id"]), client.run("exit 3", agent="sh")]
    ended.append(client.run("sleep 600", agent="sh", timeout_s=0.5))
    assert client.retry_job(ended[1]["id"], "echo")["receipt"] is None
    ended.append(client.wait_for_job(ended[1]["id"]))
    found, did = [receipts.verify(job) for job in ended], dids(gateway)
    assert [(finding.job["state"], finding.did) for finding in found] == [
        ("cancelled", did["sh"]),
        ("failed", did["sh"]),
        ("timeout", did["sh"]),
        ("done", did["echo"]),
    ]


def test_job_that_a_list_cut_is_not_called_tampered(gateway):
    whole = gateway.client.run("x" * 5000, agent="echo")
    [cut] = [job for job in gateway.client.jobs() if job["id"] == whole["id"]]
    with pytest.raises(Invalid, match="its texts were cut for a list"):
        receipts.verify(cut)


@pytest.mark.gateway_process
def test_keys_are_private_listed_without_a_gateway_and_outlast_it(start_gateway):
    gateway = start_gateway(AGENTS)
    before, job = dids(gateway), gateway.client.run("hello", agent="echo")
    gateway.stop(signal.SIGKILL)
    items = json.loads(gateway.run("identity", "list", "--json").stdout)["items"]
    assert {item["agent"]: item["did"] for item in items} == before
    assert {stat.S_IMODE(os.stat(item["key"]).st_mode) for item in items} == {0o600}
    assert not any(item["key"].startswith(str(gateway.home.commons)) for item in items)
    gateway.start()
    assert receipts.verify(gateway.client.get_job(job["id"]), dids(gateway)["echo"]).texts_checked


def test_damaged_key_stops_the_gateway_with_the_fix(tmp_path):
    gateway = GatewayProcess(tmp_path, AGENTS)
    gateway.home.keys.mkdir()
    (gateway.home.keys / "echo.pem").touch()
    with pytest.raises(Unavailable, match=r"echo\.pem holds no unencrypted Ed25519 key in PEM; restore it"), gateway:
        pass


def post(gateway, body, **headers):
    headers["Authorization"] = f"Bearer {gateway.home.owner_token.read_text().strip()}"
    return httpx.post(
        f"{gateway.client.url}/v1/jobs", json=body, headers=headers, trust_env=False, verify=False, timeout=30
    )


def test_signer_is_recorded_a_replay_starts_nothing_and_a_bad_signature_is_refused(gateway, tmp_path):
    keys = Keys(tmp_path)
    did, request = keys.did("me"), json.dumps({"prompt": "signed", "agent": "echo"})
    signed = json.loads(gateway.run("identity", "sign", "-", "--key", str(keys.file("me")), stdin=request).stdout)
    job = gateway.client.wait_for_job(post(gateway, signed).json()["id"])
    assert job["signer"] == receipts.verify(job).job["signer"] == did

    count = len(gateway.client.jobs())
    assert post(gateway, signed).json()["id"] == job["id"]
    assert post(gateway, signed, **{"Idempotency-Key": "another"}).status_code == 400
    stale = requests.sign(json.loads(request), keys.of("me"), time.time() - 600)
    for bad in (signed | {"agent": "sh"}, signed | {"auth": {"issuer": did}}, stale):
        refusal = post(gateway, bad)
        assert (refusal.status_code, refusal.json()["detail"][:5]) == (403, "auth:")
    assert len(gateway.client.jobs()) == count


def test_command_and_client_sign_and_a_retry_signed_anew_is_the_same_job(gateway, tmp_path):
    keys = Keys(tmp_path)
    did, key = keys.did("me"), keys.file("me")
    ran = gateway.run("run", "hello", "--agent", "echo", "--sign-with", str(key), "--json")
    assert json.loads(ran.stdout)["signer"] == did

    first = gateway.client.run("once", agent="echo", idempotency_key="k", sign_with=key)
    anew = requests.sign({"prompt": "once", "agent": "echo"}, keys.of("me"), time.time() + 5, "k")
    assert post(gateway, anew).json()["id"] == first["id"]
    assert gateway.client.run("once", agent="echo", idempotency_key="k")["signer"] is None
    with pytest.raises(Conflict):
        gateway.client.submit("twice", agent="echo", idempotency_key="k", sign_with=key)
