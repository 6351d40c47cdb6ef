"""`gateway node flash` and `bundle`, with stock mpremote, against an emulated board's pty."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from gateway.nodes import flashing
from gateway.nodes.boards import cable
from gateway.nodes.boards.hardware import resolve
from gateway.nodes.bundle import NodePlan, pair_and_write
from gateway.nodes.emulated import EMULATED_WIFI
from gateway.nodes.emulator.board import EmulatedBoard
from gateway.nodes.emulator.wifi import PASSWORD, SSID
from gateway.nodes.release import SOURCE
from hil.bench.waiting import until
from host.base.errors import Unavailable
from tests.gateway.nodes.running import OnTerminal, complaint, node_of, online_board, succeeded, until_online

pytestmark = pytest.mark.slow

HERE = ("--ssid", SSID, "--broker-host", "127.0.0.1")
PLAN = NodePlan("node01", resolve("node01"), EMULATED_WIFI, "127.0.0.1")


@pytest.fixture
def board(tmp_path):
    with EmulatedBoard(tmp_path / "flash", resolve("node01")) as blank:
        yield blank


def flash(gateway, board, *options, kind="node01", stdin=""):
    if "--ssid" in options:
        gateway.environment.setdefault("ANDON_WIFI_PASSWORD", PASSWORD)
    try:
        return gateway.run("node", "flash", kind, "--port", board.port, *options, stdin=stdin)
    finally:
        gateway.environment.pop("ANDON_WIFI_PASSWORD", None)


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def settings_of(board):
    return json.loads((board.flash / "node.json").read_text())


@pytest.mark.parametrize("kind", ["node01", "node02"])
def test_blank_board_comes_online_holding_the_repositorys_files(gateway, tmp_path, kind):
    with EmulatedBoard(tmp_path, resolve(kind)) as board:
        ended = flash(gateway, board, *HERE, "--json", kind=kind)
        node = json.loads(succeeded(ended))
        assert (node["id"], node["kind"], node["state"]) == (kind, kind, "online")
        held, key = files_in(tmp_path), settings_of(board)["key"]
    assert "Copying main.py" in ended.stderr
    assert not [secret for secret in (key, PASSWORD) if secret in ended.stdout + ended.stderr + gateway.log.read_text()]
    assert held.pop("a/version").decode() == node["telemetry"]["firmware"]
    del held["node.json"]
    sources = [SOURCE / "__init__.py", SOURCE / "start.py", *SOURCE.glob("lib/*.py"), *SOURCE.glob(f"{kind}/*.py")]
    expected = {f"a/{path.relative_to(SOURCE.parent)}": path.read_bytes() for path in sources}
    assert held == expected | {"main.py": (SOURCE / "launcher.py").read_bytes()}


def test_terminal_is_asked_for_wifi_and_blind_allow_and_a_reflash_offers_what_it_said(gateway, tmp_path):
    with EmulatedBoard(tmp_path, resolve("node01", bare=True)) as board:
        command = ("node", "flash", "node01", "--port", board.port)
        with OnTerminal(gateway.environment, *command, "--bare", "--broker-host", "127.0.0.1") as terminal:
            terminal.answer("Wi-Fi name", SSID)
            until(lambda: terminal.shows("Wi-Fi password") and not terminal.echoes(), "the hidden prompt")
            terminal.type(PASSWORD + "\n")
            terminal.answer("[y/N]", "y")
            assert terminal.exit_code() == 0, terminal.shown
        assert terminal.shows("node01 is online") and not terminal.shows(PASSWORD)
        assert node_of(gateway)["blind_allow"]

        with OnTerminal(gateway.environment, *command) as terminal:
            terminal.answer(f"[{SSID}]", "")
            until(lambda: terminal.shows("the one that the board has") and not terminal.echoes(), "the hidden prompt")
            terminal.type("\n")
            assert terminal.exit_code() == 0, terminal.shown
        assert node_of(gateway)["blind_allow"] and not node_of(gateway)["has_screen"]


def test_loopback_broker_is_opened_only_with_consent(gateway, board):
    gateway.home.config.write_text(config := "# my desk\n[mqtt]\n# port = 1884  # some day\n")
    options = ("--ssid", SSID, "--broker-host", "127.0.0.2")
    for answer in ("n\n", ""):
        assert "add --yes" in complaint(flash(gateway, board, *options, stdin=answer))
    assert (gateway.home.config.read_text(), gateway.client.nodes(), files_in(board.flash)) == (config, [], {})

    assert "node01 is online" in succeeded(flash(gateway, board, *options, stdin="y\n"))
    assert set(gateway.home.config.read_text().splitlines()) == {*config.splitlines(), 'bind = "127.0.0.2"'}


def test_reflash_changes_only_the_secrets(start_gateway, tmp_path):
    gateway = start_gateway("[mqtt]\ntls_port = 0")
    with EmulatedBoard(tmp_path, resolve("node01", "xiao", overrides=["approve=7"])) as board:
        succeeded(flash(gateway, board, *HERE, "--id", "node01-desk", "--board", "xiao", "--pin", "approve=7", "--tls"))
        succeeded(gateway.run("node", "set", "node01-desk", "--brightness", "7"))
        before = settings_of(board)
        succeeded(flash(gateway, board))
        after = settings_of(board)
    assert before.pop("key") != after.pop("key")
    assert before["broker"].pop("password") != after["broker"].pop("password")
    assert before["broker"]["tls"].pop("today") <= after["broker"]["tls"].pop("today")
    assert before == after
    assert [(node["id"], node["brightness"]) for node in gateway.client.nodes()] == [("node01-desk", 7)]


def test_removed_board_does_not_take_its_old_id_from_another(gateway, board, tmp_path):
    pair_and_write(gateway.client, PLAN, board.flash)
    succeeded(gateway.run("node", "remove", "node01"))
    with online_board(gateway, tmp_path / "heir"):
        succeeded(flash(gateway, board, "--broker-host", "127.0.0.1"))
        assert {node["id"]: node["state"] for node in gateway.client.nodes()} == {
            "node01": "online",
            "node01-2": "online",
        }


def test_bad_option_costs_a_working_node_nothing(gateway, tmp_path):
    bad = {
        ("--id", "node02-desk", "--broker-host", "127.0.0.2", "--yes"): "as in node01-desk",
        ("--broker-host", "mqtt://127.0.0.1:1883"): "a name or an IPv4 address",
        ("--ssid", "x" * 33): "1 to 32 bytes",
        ("--pin", "approve=19"): "carries USB",
        ("--tls",): "tls_port",
    }
    with online_board(gateway, tmp_path) as board:
        before = files_in(tmp_path), gateway.client.request("GET", "/v1/broker")
        for options, advice in bad.items():
            assert advice in complaint(flash(gateway, board, *options))
        assert (files_in(tmp_path), gateway.client.request("GET", "/v1/broker")) == before
        until_online(gateway)


def test_cable_pulled_during_the_questions_revokes_nothing_and_registers_nothing(gateway, tmp_path, monkeypatch):
    monkeypatch.setattr(cable, "ATTEMPTS", 1)
    pair_and_write(gateway.client, PLAN, tmp_path / "flash")
    logins = gateway.client.request("GET", "/v1/broker")["password_file"]
    for node_id in ("node01", None):
        with pytest.raises(Unavailable, match="plugged in"):
            flashing.flash(gateway.client, replace(PLAN, node_id=node_id), str(tmp_path / "no-port"), print)
    assert gateway.client.request("GET", "/v1/broker")["password_file"] == logins


def test_reflash_that_was_cut_short_is_mended_by_the_same_command(gateway, tmp_path, monkeypatch):
    monkeypatch.setattr(cable, "ATTEMPTS", 1)
    monkeypatch.setattr(cable, "SILENCE_LIMIT_S", 8)
    with online_board(gateway, tmp_path) as board:
        board.cut_power_at_write(5)
        with pytest.raises(Unavailable):
            flashing.flash(gateway.client, replace(PLAN, node_id="node01"), board.port, print)
        assert not board.powered
        board.power_on()
        assert "node01 is online" in succeeded(flash(gateway, board))


def test_without_a_terminal_it_says_how_to_give_wifi(gateway, board):
    assert "ANDON_WIFI_PASSWORD" in complaint(flash(gateway, board))


def test_the_manuals_mpremote_commands_make_a_node(gateway, board, tmp_path):
    manual = (SOURCE.parent / "docs" / "nodes.md").read_text()
    script = re.search(r"### With plain mpremote.*?```sh\n(.*?)```", manual, re.DOTALL)[1]
    environment = gateway.environment | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PORT": board.port,
        "BROKER": "127.0.0.1",
        "SSID": SSID,
        "ANDON_WIFI_PASSWORD": PASSWORD,
    }
    subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, check=True, timeout=120
    )
    until_online(gateway)


def test_bundle_that_cannot_be_written_pairs_nothing(gateway, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    gateway.environment["ANDON_WIFI_PASSWORD"] = PASSWORD
    assert "not an empty folder" in complaint(gateway.run("node", "bundle", str(tmp_path), *HERE))
    assert "name another folder" in complaint(gateway.run("node", "bundle", str(tmp_path / "notes.txt" / "x"), *HERE))
    gateway.environment["ANDON_WIFI_PASSWORD"] = "caf\udce9 au lait"
    assert "not UTF-8" in complaint(gateway.run("node", "bundle", str(tmp_path / "new"), *HERE))
    assert (gateway.client.nodes(), files_in(tmp_path)) == ([], {"notes.txt": b"mine"})


def test_bundle_keeps_its_secrets_from_other_users(gateway, tmp_path):
    gateway.environment["ANDON_WIFI_PASSWORD"] = 'pä"ss \\word'
    succeeded(gateway.run("node", "bundle", str(tmp_path), "node02", *HERE))
    assert (tmp_path / "node.json").stat().st_mode & 0o077 == 0
    assert json.loads((tmp_path / "node.json").read_text())["wifi"]["password"] == 'pä"ss \\word'
