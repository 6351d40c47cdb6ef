"""A node shows an ask's secrets where nobody else can read its frames, or its face."""

import subprocess

import pytest

from gateway.system.programs import MOSQUITTO, locate
from hil.bench.waiting import until
from tests.gateway.nodes.running import PATIENCE_S, Emulation, online_board
from tests.gateway.test_ask_secrets import call, token_of
from tests.gateway.web.test_node_previews import face_when, showing
from tests.support.gateways import InProcessGateway

pytestmark = pytest.mark.slow


def test_the_owner_sees_a_key_on_the_node_and_the_wall_does_not(gateway):
    wall = token_of(gateway, "read")
    with Emulation(gateway, "node01") as node:
        face_when(gateway, lambda face: face["source"] == "emulator")
        gateway.client.ask("claude", "s", "Bash", "PASS=Tr0ub&dor3 make")
        node.expect(text="Tr0ub&dor3")
        assert showing("allow?")(face_when(gateway, showing("Tr0ub&dor3")))

        [face] = call(gateway, wall, "/v1/faces").json()["items"]
        assert (face["lines"][2:], face["dots"]) == (["This ask holds", "a secret."], None)
        assert face["lights"][0] == "waiting"


def test_a_plan_is_the_owners_to_see_on_the_node(gateway):
    wall = token_of(gateway, "read")
    with Emulation(gateway, "node01") as node:
        gateway.client.report("codex", "resting", "done", message="Which account should I use?")
        node.expect(text="has a question")
        gateway.client.ask("claude", "s", "ExitPlanMode", "Heading", kind="plan", detail="# Heading\n\nBody")
        node.expect(text="Body")
        [face] = call(gateway, wall, "/v1/faces").json()["items"]
        assert (face["lines"][2:], face["dots"]) == (["A plan waits", "for its owner."], None)


def test_on_the_owners_own_broker_a_node_gets_masks_and_allows_only_behind_safe_ones(tmp_path):
    gateway = InProcessGateway(tmp_path / "home")
    port = gateway.hold_port()
    gateway.configure(f'mqtt.url = "mqtt://127.0.0.1:{port}"')
    (tmp_path / "conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    with subprocess.Popen([locate(MOSQUITTO), "-c", tmp_path / "conf"]) as broker:
        try:
            with gateway:
                until(lambda: gateway.client.request("GET", "/health")["status"] == "ok", "the broker", PATIENCE_S)
                with online_board(gateway, tmp_path / "flash"):
                    for secret, footer in (("Tr0ub&dor3", "deny only"), ("Xk29fjq81Lm", "allow?")):
                        ask = gateway.client.ask("claude", "s", "Bash", f"PASS={secret} make")
                        assert showing("PASS=[redacted]")(face_when(gateway, showing(footer)))
                        gateway.client.answer(ask["id"], "deny")
                    gateway.client.ask("claude", "s", "Plan", "Heading", kind="plan", detail="# Heading\nBody")
                    face = face_when(gateway, showing("plan deny only"))
                    assert (showing("Heading")(face), showing("Body")(face)) == (True, False)
        finally:
            broker.kill()
