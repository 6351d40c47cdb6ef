"""Whatever a released version stored, this one opens whole."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from gateway.client import AndonError, Client
from gateway.nodes.boards.hardware import resolve
from gateway.nodes.emulator.board import EmulatedBoard
from hil.bench.waiting import until
from tests.released.calls import command, deliver, get
from tests.released.storing import unpack
from tests.support.gateways import InProcessGateway

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/expected.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def test_the_first_release_is_stored():
    assert "0.1.0" in [release.name for release in RELEASES]


@pytest.mark.heavy
@each_release
def test_a_home_opens_whole_and_goes_on_working(release, tmp_path):
    expected = json.loads((release / "expected.json").read_bytes())
    gateway = InProcessGateway(tmp_path / "home")
    unpack(release / "home", gateway.home.root)
    with running(gateway):
        check_answers(gateway, expected)
        check_tokens(gateway, release, expected)
        check_commands(gateway, expected)
        check_searches(gateway.client, expected["searches"])
        check_unread(gateway.client, **expected["unread"])
        for delivery in expected["deliveries"]:
            assert deliver(gateway, delivery).json()["status"] == "repeat"
        check_queue(gateway.client, **expected["queued"])
        check_node(gateway, release, tmp_path / "flash")


@pytest.mark.heavy
@each_release
def test_a_backup_restores_whole(release, tmp_path):
    expected = json.loads((release / "expected.json").read_bytes())
    gateway = InProcessGateway(tmp_path / "home")
    command(gateway, "restore", str(release / "backup.tar.gz.age"), "-i", str(release / "backup.key"), "--replace")
    with running(gateway):
        check_answers(gateway, expected)
        check_tokens(gateway, release, expected)


@contextmanager
def running(gateway):
    with gateway:
        yield
    assert "Traceback" not in gateway.log.read_text(), gateway.log.read_text()


def without_additions(found, stored):
    """Leaves out the fields that came after the release."""
    if isinstance(found, dict) and isinstance(stored, dict):
        return {name: without_additions(found[name], stored[name]) for name in stored if name in found}
    if isinstance(found, list) and isinstance(stored, list) and len(found) == len(stored):
        return [*map(without_additions, found, stored)]
    return found


def check_answers(gateway, expected):
    for target, stored in expected["api"].items():
        assert without_additions(get(gateway, target), stored) == stored, target
    events = gateway.client.events(after=0)
    # One more follows the stored ones, so that a shortened log fails instead of waiting.
    gateway.client.request("POST", "/v1/scores", {"agent": "echo", "type": "after-the-upgrade", "success": True})
    for stored in expected["events"]:
        assert without_additions(next(events), stored) == stored
    events.close()


def check_commands(gateway, expected):
    for line, stored in expected["cli"].items():
        assert without_additions(json.loads(command(gateway, *line.split(), "--json")), stored) == stored, line
    job = gateway.client.get_job(gateway.client.jobs("done")[-1]["id"])
    (did,) = [agent["did"] for agent in gateway.client.agents() if agent["name"] == job["agent"]]
    verified = gateway.run("verify", "-", "--did", did, stdin=json.dumps(job))
    assert verified.returncode == 0, verified.stdout + verified.stderr


def check_tokens(gateway, release, expected):
    files = [("owner", "token"), ("agent", "agent-token")]
    own = [(scope, (release / "home" / name).read_text().strip()) for scope, name in files]
    for scope, token in [*own, *expected["tokens"].items()]:
        with Client(gateway.client.url, token) as client:
            assert client.request("GET", "/v1/whoami")["scope"] == scope
    with Client(gateway.client.url, expected["revoked_token"]) as client, pytest.raises(AndonError, match="token"):
        client.sessions()


def check_searches(client, searches):
    for query, text in searches.items():
        assert text in [entry["text"] for entry in client.search_memory(query, limit=3)]


def check_unread(client, team, name, texts):
    with client.inbox(team, name) as messages:
        assert [message["text"] for message in messages] == texts


def check_queue(client, request, result):
    (job,) = client.jobs("pending")
    assert client.submit(**request)["id"] == job["id"]
    client.request("PUT", "/v1/switches/dispatch_paused", {"active": False})
    assert client.get_job(job["id"], wait_s=60)["result"] == result


def check_node(gateway, release, flash):
    """The old firmware, with its old key and login, shows an ask and answers it."""
    client = gateway.client
    shutil.unpack_archive(release / "flash.zip", flash)
    settings = json.loads((flash / "node.json").read_bytes())
    settings["broker"]["port"] = gateway.runtime["mqtt_port"]  # an owner's stays; a test's has to be free
    (flash / "node.json").write_text(json.dumps(settings))
    with EmulatedBoard(flash, resolve(settings["kind"], settings["hardware"]["board"])) as board:
        until(lambda: client.nodes()[0]["state"] == "online", "the old node", 60, seen=lambda: board.screen)
        assert client.nodes()[0]["telemetry"]["firmware"] == (flash / "a" / "version").read_text()
        ask = client.ask("claude", "after-the-upgrade", "Bash", "make build")
        until(lambda: "make build" in board.screen, "the ask on its screen", seen=lambda: board.screen)

        def press():
            board.hold("approve")  # refused until the ask has been up for long enough
            return client.get_ask(ask["id"], wait_s=1)["state"] != "open"

        until(press, "a press to count", seen=lambda: board.screen)
        assert {"state": "allowed", "who": settings["id"]}.items() <= client.get_ask(ask["id"]).items()
