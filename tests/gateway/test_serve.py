"""`gateway serve`, from an empty folder to every way of ending."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from http.client import HTTPConnection

import psutil
import pytest

from gateway.demo.scratch import ScratchGateway
from gateway.home import Home
from gateway.system.programs import MOSQUITTO, locate
from hil.bench.waiting import until
from tests.support.commands import run_command

FREE_PORTS = ["--api-port=0", "--webhook-port=0", "--mqtt-port=0"]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def is_healthy(gateway):
    return gateway.client.request("GET", "/health") == {"status": "ok"}


def refusal(home, *flags):
    locate(MOSQUITTO)  # or its download would be announced first
    return only_line(run_command("serve", *FREE_PORTS, *flags, env=os.environ | {"GATEWAY_HOME": str(home)}))


def only_line(ended):
    """The one line with which serve gives up."""
    assert (ended.returncode, ended.stdout) == (1, "")
    [line] = ended.stderr.splitlines()
    return line


def begin_get(gateway, path):
    connection = HTTPConnection("127.0.0.1", gateway.runtime["api_port"], timeout=60)
    connection.request("GET", path, headers={"Authorization": f"Bearer {gateway.home.owner_token.read_text().strip()}"})
    return connection


@pytest.mark.slow
def test_first_start_creates_a_private_home_and_a_commented_config(tmp_path):
    home = Home(tmp_path / "new" / "my 家")
    # The default config would watch this machine's agents, so a taken port stops it just short of that.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refusal(home.root, f"--mqtt-port={taken.getsockname()[1]}")
    modes = [path.stat().st_mode & 0o777 for path in (home.root, home.owner_token, home.state_db, home.commons)]
    assert modes == [0o700, 0o600, 0o600, 0o700]
    assert "# port = 9500" in home.config.read_text()
    token = home.owner_token.read_text()
    with ScratchGateway(home.root) as gateway:
        until(lambda: is_healthy(gateway))
    assert home.owner_token.read_text() == token
    assert token.strip() not in gateway.log.read_text()


@pytest.mark.gateway_process
def test_sigterm_ends_streams_and_long_polls_and_leaves_no_broker(gateway):
    broker, ask = gateway.broker_process(), gateway.client.ask("claude", "s", "Bash", "ls")
    poll, stream = begin_get(gateway, f"/v1/asks/{ask['id']}?wait=3600"), begin_get(gateway, "/v1/events")
    events = stream.getresponse()
    assert gateway.stop() == 0
    # Had the shutdown waited them out, they would have been cut off in mid-reply.
    assert b'"state":"open"' in poll.getresponse().read()
    assert (events.status, events.read()) == (200, b"")
    assert not is_alive(broker)
    assert not gateway.home.runtime.exists()
    assert re.findall(r"^\S+ (\w+)", gateway.log.read_text(), re.MULTILINE) == ["Andon", "stopped"]
    assert "start one with `gateway serve`" in gateway.run("status").stderr


@pytest.mark.gateway_process
def test_an_edit_during_the_shutdown_does_no_harm(gateway):
    address = ("127.0.0.1", gateway.runtime["api_port"])
    token = gateway.home.owner_token.read_text().strip()
    # A request that still owes its body keeps the gateway between closing its ports and ending.
    with socket.create_connection(address, timeout=60) as slow:
        slow.sendall(
            f"POST /v1/reports HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"
            "Content-Type: application/json\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n".encode()
        )
        assert b"100 Continue" in slow.recv(1024)
        gateway.configure("[asks]\nhold_s = {claude = 7}")
        gateway.process.terminate()
        until(lambda: "gateway.toml" in gateway.log.read_text(), "the edit to be noticed")
        slow.sendall(b"{}")
        assert gateway.process.wait(60) == 0
    assert "gateway.toml is in force" in gateway.log.read_text()
    assert not gateway.home.runtime.exists()


@pytest.mark.gateway_process
def test_start_after_a_kill_leaves_one_broker(gateway):
    orphan = gateway.broker_process()
    gateway.stop(signal.SIGKILL)
    assert is_alive(orphan)
    gateway.start()
    until(lambda: is_healthy(gateway))
    assert (is_alive(orphan), is_alive(gateway.broker_process())) == (False, True)


@pytest.mark.gateway_process
def test_killed_broker_is_started_again(gateway):
    first = gateway.broker_process()
    first.kill()
    until(lambda: "starting it again" in gateway.log.read_text() and is_healthy(gateway))
    assert gateway.broker_process().pid != first.pid
    assert gateway.broker_process().ppid() == gateway.process.pid


@pytest.mark.gateway_process
def test_acknowledged_reports_asks_and_answers_survive_a_kill(gateway):
    for number in range(20):
        gateway.client.report("script", str(number), "done")
    waiting, decided = (gateway.client.ask("claude", "s", "Bash", text) for text in ("one", "two"))
    decided = gateway.client.answer(decided["id"], "deny")
    gateway.stop(signal.SIGKILL)
    gateway.start()
    assert [(s["slot"], s["state"]) for s in gateway.client.sessions()] == [*enumerate(["done"] * 20 + ["waiting"])]
    assert gateway.client.asks(None) == [decided, waiting]
    assert gateway.client.answer(waiting["id"], "allow")["state"] == "allowed"


@pytest.mark.parametrize("flag", ["--api-port", "--webhook-port", "--mqtt-port"])
def test_taken_port_is_named_with_the_flag_that_moves_it(tmp_path, flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert re.search(rf"port {port} .* is taken; .*{flag}", refusal(tmp_path, f"{flag}={port}"))
    assert not (tmp_path / "broker/pid").exists()


def test_second_gateway_is_refused_and_disturbs_nothing(gateway):
    broker = gateway.broker_process()
    assert re.search("already running .*; stop it", refusal(gateway.home.root))
    assert is_alive(broker)
    assert gateway.home.read_runtime() == gateway.runtime


def test_wrong_key_is_named_with_the_likely_one(tmp_path):
    (tmp_path / "gateway.toml").write_text("[sessions]\ndiscovr = false\n")
    assert refusal(tmp_path).endswith("gateway.toml: sessions.discovr: unknown key; did you mean discover?")


@pytest.mark.slow
def test_without_any_mosquitto_it_names_the_command_that_installs_one(tmp_path):
    (tmp_path / "a file").touch()
    no_sbin = (
        "from gateway import __main__; from gateway.system import programs; programs.SBIN_FOLDERS = (); __main__.main()"
    )
    nowhere = {"PATH": str(tmp_path), "GATEWAY_HOME": str(tmp_path), "GATEWAY_CACHE": str(tmp_path / "a file")}
    command, env = [sys.executable, "-c", no_sbin, "serve", *FREE_PORTS], os.environ | nowhere
    line = only_line(subprocess.run(command, env=env, capture_output=True, text=True, timeout=90))
    assert re.search("could not be fetched .*; install it with `sudo apt install mosquitto`", line)
