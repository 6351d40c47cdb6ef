"""The OpenAPI document, held against a running gateway by schemathesis.

For a longer search, set ANDON_FUZZ_EXAMPLES (for each route) and ANDON_FUZZ_SEED.
"""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

import httpx
import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from gateway.demo.scratch import ScratchGateway
from gateway.system.programs import MOSQUITTO, locate
from tests.gateway.api.samples import CONFIG, awkward, tame, visit_routes

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("ANDON_FUZZ_EXAMPLES", "10"))
SEED = int(os.environ.get("ANDON_FUZZ_SEED", "1"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
schemathesis.serializer.alias("application/jsonl", "text/plain")


def fetch(gateway, path):
    return httpx.get(urljoin(gateway.client.url, path), trust_env=False, verify=False, timeout=60).raise_for_status()


def test_every_route_is_described_and_needs_the_token_that_the_document_names(gateway):
    document = fetch(gateway, "/openapi.json").json()
    schemathesis.openapi.from_dict(document).validate()
    routes = {(method, path): each for path, methods in document["paths"].items() for method, each in methods.items()}
    for route, operation in routes.items():
        (success, *_) = operation["responses"].values()
        assert success["content"].get("application/json") != {"schema": {}} or route == ("post", "/mcp"), route

    assert "security" not in routes.pop(("get", "/health"))
    agent = {"Authorization": f"Bearer {gateway.home.agent_token.read_text().strip()}"}
    with httpx.Client(base_url=gateway.client.url, trust_env=False, verify=False, timeout=60) as http:
        for (method, path), operation in routes.items():
            assert http.request(method, path).status_code == 401, path
            if operation["security"] == [{"token": ["owner"]}]:
                assert http.request(method, path, headers=agent).status_code == 403, path


def test_the_docs_page_takes_all_that_it_needs_from_the_gateway(gateway):
    page = fetch(gateway, "/docs")
    needed = [link for link in re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", page.text) if link != "data:,"]
    assert (len(needed), "//" in page.text) == (3, False)
    assert page.headers["content-security-policy"].startswith("default-src 'self' ")
    types = [fetch(gateway, link).headers["content-type"].partition(";")[0] for link in needed]
    assert types == ["text/css", "text/javascript", "application/json"]


@pytest.fixture
def fenced(tmp_path, telegram):
    scratch = tmp_path.resolve() / "scratch"
    (scratch / "work").mkdir(parents=True)
    gateway = ScratchGateway(scratch / "home", CONFIG + telegram.config())
    gateway.environment |= dict.fromkeys(("FENCE_SCRATCH", "HOME", "TMPDIR"), str(scratch))
    gateway.environment["PYTHONPATH"] = str(Path(__file__).with_name("fence"))
    gateway.environment["PATH"] += f"{os.pathsep}{locate(MOSQUITTO).parent}"  # the cache is beyond the fence
    set_hypothesis_home_dir(tmp_path / "hypothesis")
    with gateway:
        outside = tmp_path / "outside"
        gateway.client.request("POST", "/v1/kernels/run", {"code": f"open({str(outside)!r}, 'w')", "timeout_s": 120})
        assert (str(outside) in (scratch / "breaches").read_text(), outside.exists()) == (True, False)
        (scratch / "breaches").write_text("")
        yield gateway
    assert (scratch / "breaches").read_text() == "", "make `tame` replace the field that led to this"
    assert "Traceback" not in gateway.log.read_text(), gateway.log.read_text()


class CaseSender:
    """Sends cases as the owner, and notes what was wrong with the answers."""

    def __init__(self, gateway, session):
        self._url, self._session = gateway.client.url, session
        self._owner = {"Authorization": f"Bearer {gateway.home.owner_token.read_text().strip()}"}
        document = fetch(gateway, "/openapi.json").json()
        for declared in document["components"]["schemas"].values():
            if "properties" in declared:  # callers are told to expect new keys, but each must be declared first
                declared["additionalProperties"] = False
        schema = schemathesis.openapi.from_dict(document)
        self.operations = {found.ok().label: found.ok() for found in schema.get_all_operations()}
        self.failures, self.accepted = {}, {}

    def send(self, case):
        label, request = case.operation.label, case.as_transport_kwargs(self._url, self._owner)
        with self._session.request(**request, stream=True, timeout=300) as response:
            if response.ok:
                self.accepted.setdefault(label, case)
            try:
                if not (response.ok and case.path == "/v1/events"):  # it has no end to wait for
                    case.validate_response(response, checks=CHECKS)
            except BaseExceptionGroup as group:
                sent = [request["url"], request.get("params"), request.get("json")]
                self.failures[f"{label}: {group.exceptions[0]}\n{response.text[:300]}"] = f"{sent!a:.500}"
            return response

    def call(self, label, body=None, **parameters):
        in_path = {name: parameters.pop(name) for name in re.findall(r"{(\w+)}", label)}
        sent = {} if body is None else {"body": body}
        response = self.send(self.operations[label].Case(path_parameters=in_path, query=parameters, **sent))
        assert response.ok, (label, response.text)
        return response.json()


def generate(operation, modes, examples):
    cases = []

    @seed(SEED)
    @settings(
        max_examples=examples,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=[*HealthCheck],
    )
    @given(st.one_of(operation.as_strategy(mode) for mode in modes))
    def collect(case):
        cases.append(case)

    collect()
    return cases


@pytest.mark.timeout(100 * EXAMPLES)
def test_no_input_gives_a_5xx_or_an_answer_that_the_document_does_not_describe(fenced, telegram):
    with requests.Session() as session:
        session.trust_env = False
        sender = CaseSender(fenced, session)
        existing = visit_routes(sender.call, fenced, telegram)
        # What is deleted goes last, so that the other routes still find it.
        for label, operation in sorted(sender.operations.items(), key=lambda item: item[0].startswith("DELETE")):
            plain = tame(generate(operation, [GenerationMode.POSITIVE], 1)[0], fenced, existing)
            sender.send(plain)
            for case in awkward(sender.accepted.get(label, plain)):
                sender.send(tame(case, fenced, {}))
            for number, case in enumerate(generate(operation, GenerationMode, EXAMPLES)):
                with suppress(requests.exceptions.InvalidHeader):  # it is no HTTP, and the client will not send it
                    sender.send(tame(case, fenced, existing if number % 2 else {}))

    assert not sender.failures, "\n\n".join(f"{failure}\n{sent}" for failure, sent in sender.failures.items())
    assert len(sender.accepted) > 0.8 * len(sender.operations), sender.operations.keys() - sender.accepted.keys()
