"""Logins on the gateway's Mosquitto, and a Mosquitto of the owner's own."""

import asyncio
import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import aiomqtt
import psutil
import pytest

from gateway.system.ports import reserve
from gateway.system.programs import MOSQUITTO, locate
from hil.bench.waiting import until
from tests.support.home_files import files_holding

pytestmark = pytest.mark.slow


def client(port, login, password):
    return aiomqtt.Client("127.0.0.1", port, username=login, password=password, timeout=30)


def may_log_in(port, login, password):
    async def attempt():
        async with client(port, login, password):
            return True

    try:
        return asyncio.run(attempt())
    except aiomqtt.MqttError:
        return False


def health(gateway):
    return gateway.client.request("GET", "/health")["status"]


@contextmanager
def own_mosquitto(folder, port, passwords, acl, more=""):
    (folder / "passwords").write_text(passwords)
    (folder / "acl").write_text(acl)
    user = psutil.Process().username()
    settings = f"user {user}\nlistener {port} 127.0.0.1\npassword_file passwords\nacl_file acl\n"
    (folder / "conf").write_text(settings + more)
    with subprocess.Popen([locate(MOSQUITTO), "-c", "conf"], cwd=folder) as broker:
        try:
            yield
        finally:
            broker.kill()


@pytest.mark.gateway_process
def test_token_is_created_listed_and_revoked_along_with_its_mqtt_login(gateway):
    port, token = gateway.runtime["mqtt_port"], gateway.run("token", "create", "kitchen").stdout.strip()
    until(lambda: may_log_in(port, "kitchen", token), "the broker to learn the login")
    assert not may_log_in(port, "kitchen", "wrong")
    assert not may_log_in(port, None, None)
    listed = gateway.run("token", "list", "--json").stdout
    assert [(item["name"], item["scope"]) for item in json.loads(listed)["items"]] == [("kitchen", "agent")]
    assert token not in listed
    assert not files_holding(gateway.home, token)
    assert "revoke it first" in gateway.run("token", "create", "kitchen").stderr

    async def stay_connected():
        async with client(port, "kitchen", token) as device:
            assert gateway.run("token", "revoke", "kitchen").returncode == 0
            await asyncio.wait_for(anext(device.messages), 30)

    with pytest.raises(aiomqtt.MqttError, match="Disconnected"):
        asyncio.run(stay_connected())
    assert not may_log_in(port, "kitchen", token)
    assert health(gateway) == "ok"


@pytest.mark.gateway_process
def test_owner_s_broker_works_with_the_printed_logins_and_acl(gateway, tmp_path):
    orphan, port = gateway.broker_process(), reserve("127.0.0.1", 0, "", "")
    gateway.stop(signal.SIGKILL)
    gateway.configure(f'mqtt.url = "mqtt://127.0.0.1:{port}"\nroutes.note = {{source = "mqtt", action = "remember"}}')
    gateway.start()
    assert health(gateway) == "degraded"
    assert not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE
    assert psutil.Process(gateway.process.pid).children() == []
    printed = re.search(r"password_file:\n(.*?)\n\n.*acl_file:\n(.*?)\n\n\d", gateway.log.read_text(), re.DOTALL)
    assert all(part in gateway.run("broker").stdout for part in printed.groups())

    async def deliver():
        async with client(port, "owner", gateway.home.owner_token.read_text().strip()) as device:
            await device.subscribe("andon/clients/owner/receipts")
            await device.publish("andon/clients/owner/routes/note", '{"id": 1}')
            return json.loads((await asyncio.wait_for(anext(device.messages), 30)).payload)

    with own_mosquitto(tmp_path, port, *(part + "\n" for part in printed.groups())):
        until(lambda: health(gateway) == "ok", "the gateway to connect")
        assert asyncio.run(deliver())["status"] == "accepted"


@pytest.mark.gateway_process
def test_a_broker_is_found_though_its_gateway_died_in_the_moment_of_launching_it(gateway):
    gateway.stop()
    dies_after_launch = """
import asyncio, os, pathlib, subprocess, sys
from gateway.config import MqttSettings
from gateway.mqtt.mosquitto import Mosquitto
broker, launch = Mosquitto(pathlib.Path(sys.argv[1]), MqttSettings(port=int(sys.argv[2]))), subprocess.Popen
subprocess.Popen = lambda *arguments, **options: (print(launch(*arguments, **options).pid, flush=True), os._exit(0))
asyncio.run(broker.start())
"""
    port = gateway.runtime["mqtt_port"]
    launched = subprocess.check_output([sys.executable, "-c", dies_after_launch, gateway.home.broker, str(port)])
    orphan = psutil.Process(int(launched))
    try:
        until(lambda: may_log_in(port, "owner", gateway.home.owner_token.read_text().strip()), "the orphan to listen")
        gateway.start()
        assert gateway.broker_process().ppid() == gateway.process.pid
    finally:
        with suppress(psutil.NoSuchProcess):
            orphan.kill()
