"""Each failure that `gateway doctor` finds comes with its next step."""

import json
import socket

import pytest

from gateway.home import Home
from gateway.system.ports import reserve
from host.store.migrations import MIGRATIONS
from memory.database import migrate
from tests.support.commands import run_command


@pytest.fixture
def doctor(tmp_path):
    def failures(home):
        env = {"HOME": str(tmp_path), "PATH": str(tmp_path), "GATEWAY_HOME": str(home.root)}
        ended = run_command("doctor", "--json", env=env)
        failed = [item for item in json.loads(ended.stdout)["items"] if item["status"] == "failed"]
        assert ended.returncode == bool(failed)
        return {item["subject"]: f"{item['detail']} -> {item['next_step']}" for item in failed}

    return failures


def test_healthy_gateway_passes_until_a_board_is_missing_or_the_token_is_changed(gateway, doctor):
    assert doctor(gateway.home) == {}
    gateway.client.request("POST", "/v1/nodes", {"kind": "node01"})
    assert doctor(gateway.home)["node01"].startswith("offline -> check its power")
    gateway.home.owner_token.write_text("another-token-altogether")
    [(subject, finding)] = doctor(gateway.home).items()
    assert (subject, finding.endswith("-> restart `gateway serve`")) == ("token", True)


def test_stopped_gateway_s_ports_and_databases_are_checked(tmp_path, doctor):
    home = Home(tmp_path / "home")
    home.create()
    home.memory_db.write_text("not a database" * 100)
    home.team_db.write_text("not a database" * 100)
    migrate(home.state_db, [*MIGRATIONS, "CREATE TABLE future (x);"])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        home.config.write_text(f"api.port = 0\nwebhooks.port = {port}\nmqtt.port = 0")
        found = doctor(home)
    assert found.keys() == {"gateway", "ports", "memory.db", "team.db", "state.db"}
    assert found["gateway"].endswith("-> run `gateway serve`")
    assert f"port {port} (webhooks) is taken -> stop what uses it" in found["ports"]
    assert all(f"gateway start-anew {name}" in found[name] for name in ("memory.db", "team.db"))
    assert found["state.db"].endswith("-> upgrade Andon")


def test_unreachable_broker_and_a_config_that_broke_meanwhile_are_named(start_gateway, doctor):
    port = reserve("127.0.0.1", 0, "", "")
    gateway = start_gateway(f'mqtt.url = "mqtt://127.0.0.1:{port}"')
    gateway.home.config.write_text("[api]\nprot = 1")
    found = doctor(gateway.home)
    assert found.keys() == {"broker", "config"}
    assert f"no connection to the broker at 127.0.0.1:{port}" in found["broker"]
    assert "did you mean port?" in found["config"]
