"""Joining, what a worker may do, revoking it, and what a broker can and cannot do to its line."""

import asyncio
import json
import ssl
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import aiomqtt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gateway.client import AndonError, Invalid
from gateway.mqtt.link import BrokerClient
from gateway.mqtt.workers.login import WorkerLogin
from gateway.nodes.boards.hardware import resolve
from gateway.nodes.emulator.board import EmulatedBoard
from gateway.nodes.emulator.wifi import PASSWORD, SSID
from gateway.system.ports import reserve
from hil.bench.waiting import until
from tests.gateway.mqtt.test_broker import own_mosquitto
from tests.gateway.nodes.running import OnTerminal
from tests.gateway.workers.conftest import PATIENCE_S, cluster_in, data

LOGIN = WorkerLogin(name="a", broker="mqtts://b:1", ca_pem="c" * 900, is_pinned=True, password="d", key="e" * 64)


def test_an_invitation_survives_mail_and_chat_but_not_a_cut():
    text = LOGIN.invitation()
    for saved in (
        text,
        f"\ufeff{text}\r\n",
        "Here it is.\n\n  " + text.replace("\n", " \r\n  ") + "\nBye.",
        text.replace("\n", ""),
    ):
        assert WorkerLogin.from_invitation(saved) == LOGIN
    for spoilt in ("", "hello.", text[:-80], text[:200] + text[300:], text[20:]):
        with pytest.raises(Invalid, match="no whole invitation"):
            WorkerLogin.from_invitation(spoilt)


@pytest.mark.slow
def test_inviting_opens_the_tls_port_only_with_consent_and_an_invitation_is_pasted_and_used_once(tmp_path):
    with cluster_in(tmp_path.resolve(), "[mqtt]") as cluster:
        url = f"mqtts://localhost:{cluster.tls_port}"
        assert "add --yes" in cluster.gateway.run("worker", "invite", "laptop", "--broker", url).stderr
        assert not cluster.client.request("GET", "/v1/broker")["tls_port"]
        invitation = cluster.gateway.run("worker", "invite", "laptop", "--broker", url, "--yes", "--owner").stdout
        assert cluster.client.reload()["needs_restart"] == []

        laptop = cluster.prepare("laptop")
        with OnTerminal(laptop.environment, "worker", "join") as terminal:
            terminal.answer("Paste the invitation", invitation.strip())
            assert terminal.exit_code() == 0, terminal.shown
        assert laptop.run("worker", "join", stdin=invitation).returncode == 0
        assert "invitation was used" in cluster.prepare("thief").run("worker", "join", stdin=invitation).stderr
        assert "joined already" in cluster.gateway.run("worker", "invite", "laptop", "--broker", url).stderr
        assert "already running" in cluster.gateway.run("worker", "join", stdin=invitation).stderr

        laptop.start()
        cluster.await_state("laptop", "online")
        refused = laptop.run("run", "hello", "--agent", "echo", cwd=laptop.work)
        assert "laptop takes no jobs; name its `folders`" in refused.stderr
        laptop.configure(f'[agents.echo]\ndriver = "command"\ncommand = ["cat"]\n[worker]\nfolders = ["{laptop.work}"]')
        until(lambda: len(cluster.client.agents()) == 1, "the edit to reach the gateway", PATIENCE_S)
        assert cluster.client.run("hello")["agent"] == "echo@laptop"
        login = WorkerLogin.read(laptop.home.worker_login)
        kept = [cluster.gateway.log, laptop.log, *cluster.gateway.home.root.glob("logs/*")]
        assert not [file for file in kept for secret in (login.key, login.password) if secret in file.read_text()]


@pytest.mark.slow
def test_a_worker_has_an_agents_rights_and_its_own_topics_until_it_is_revoked(cluster):
    tower = cluster.add("tower")
    ask = tower.client.ask("claude", "s", "Bash", "make deploy")
    until(cluster.client.asks, "the ask to reach the desk")
    for forbidden in (lambda: tower.client.answer(ask["id"], "allow"), lambda: tower.client.submit("abc")):
        with pytest.raises(AndonError, match="owner@tower has agent"):
            forbidden()
    seen = b"".join(wire.up + wire.down for wire in tower.network.wires)
    assert seen.startswith(b"\x16\x03") and b"tower" not in seen

    async def reasons(login, topics):
        to = login.link().endpoint
        options = {"username": to.username, "password": to.password, "tls_context": to.tls, "timeout": PATIENCE_S}
        async with BrokerClient(to.host, to.port, protocol=aiomqtt.ProtocolVersion.V5, **options) as client:
            return [await client.publish_for_reason(topic, "x") for topic in topics]

    topics = [
        "andon/workers/tower/up",
        "andon/workers/laptop/up",
        "andon/workers/tower/down",
        "andon/nodes/node01/down",
    ]
    assert asyncio.run(reasons(WorkerLogin.read(tower.home.worker_login), topics)) == [0, 0x87, 0x87, 0x87]

    running = cluster.hold(tower, "running")
    cluster.client.request("PUT", "/v1/switches/dispatch_paused", {"active": True})
    queued = cluster.client.submit("abc", agent="echo@tower")
    data(cluster.gateway, "worker", "revoke", "tower")
    assert [(job["state"], job["reason"]) for job in map(cluster.ended, (running, queued))] == [
        ("stale", "revoked"),
        ("failed", "no_agent"),
    ]
    assert cluster.client.asks() == cluster.client.agents() == []
    assert {each["light"] for each in cluster.client.sessions()} <= {"stale", "offline"}
    until(lambda: "it was revoked" in str(tower.client.request("GET", "/health")), "the worker to say so", PATIENCE_S)
    tower.stop()
    assert f"job {running['id']} still runs" in tower.run("worker", "leave").stderr
    (tower.work / "running").touch()
    until((tower.home.jobs / running["id"] / "1/ending.json").exists, "its job to end")
    until(lambda: tower.run("worker", "leave").returncode == 0, "its runner to be gone", PATIENCE_S)
    assert not tower.home.worker_login.exists()


def certificate_for(name, folder):
    key, subject, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string(f"CN={name}"),
        datetime.now(UTC),
    )
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    (folder / "server.pem").write_bytes(signed.public_bytes(pem))
    (folder / "server.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return folder / "server.pem"


async def overhear_and_replay(port, password, act):
    """As the broker's administrator could. Returns all that was said."""
    async with aiomqtt.Client("127.0.0.1", port, username="gateway", password=password, timeout=PATIENCE_S) as spy:
        await spy.subscribe("andon/workers/#")
        await asyncio.to_thread(act)
        await spy.publish("andon/workers/end/of", "it", qos=1)
        heard = []
        while (message := await anext(spy.messages)).payload != b"it":
            heard.append(message)
        for message in heard:
            await spy.publish(message.topic.value, message.payload, qos=1)
            await spy.publish(message.topic.value, message.payload[:-1] + bytes([message.payload[-1] ^ 1]), qos=1)
    return b"".join(message.payload for message in heard)


@pytest.mark.slow
def test_the_owners_own_broker_carries_a_worker_and_can_neither_read_nor_replay_it(tmp_path):
    port, authority = reserve("127.0.0.1", 0, "", ""), certificate_for("localhost", tmp_path)
    with cluster_in(tmp_path.resolve(), f'[mqtt]\nurl = "mqtt://127.0.0.1:{port}"') as cluster:
        cluster.gateway.hold_port(port)
        assert "--broker mqtts://" in cluster.gateway.run("worker", "invite", "laptop").stderr
        invitation, network = cluster.invite("laptop", "--owner", "--ca-file", str(authority))
        access = cluster.client.request("GET", "/v1/broker")
        tls = f"listener {cluster.tls_port} 127.0.0.1\ncertfile server.pem\nkeyfile server.key\n"
        with own_mosquitto(tmp_path, port, access["password_file"], access["acl_file"], tls):
            laptop = cluster.join("laptop", invitation, network)
            password = (cluster.gateway.home.broker / "gateway-password").read_text().strip()
            said = asyncio.run(
                overhear_and_replay(port, password, lambda: laptop.client.run("the secret plan", agent="echo"))
            )
            assert said and b"secret plan" not in said and b"/v1/jobs" not in said
            assert laptop.client.run("afterwards", agent="echo")["result"] == "afterwards"
            assert [job["prompt"] for job in cluster.client.jobs()] == ["afterwards", "the secret plan"]
            assert cluster.client.request("GET", "/v1/diagnostics")["dropped_messages"].keys() == {
                "replayed",
                "bad seal",
            }

            misnamed = WorkerLogin.read(laptop.home.worker_login).model_copy(
                update={"broker": f"mqtts://127.0.0.1:{cluster.tls_port}"}
            )
            endpoint = misnamed.link().endpoint
            with pytest.raises(ssl.SSLCertVerificationError):
                asyncio.run(asyncio.open_connection(endpoint.host, endpoint.port, ssl=endpoint.tls))


@pytest.mark.slow
def test_a_node_is_flashed_from_the_workers_usb_port(cluster, tmp_path):
    laptop = cluster.add("laptop", "--owner")
    laptop.environment["ANDON_WIFI_PASSWORD"] = PASSWORD
    with EmulatedBoard(tmp_path / "flash", resolve("node01")) as board:
        node = data(
            laptop,
            "node",
            "flash",
            "node01",
            "--port",
            board.port,
            "--ssid",
            SSID,
            "--tls",
            "--broker-host",
            "127.0.0.1",
        )
        assert node["state"] == cluster.client.nodes()[0]["state"] == "online"
        assert json.loads((board.flash / "node.json").read_text())["broker"]["port"] == cluster.tls_port


@pytest.mark.slow
def test_a_worker_loads_without_the_modules_that_windows_lacks():
    script = (
        "import sys, subprocess, asyncio, psutil, filelock;"
        "sys.modules.update(dict.fromkeys(['fcntl', 'termios', 'pty', 'tty', 'grp', 'resource']));"
        "import gateway.cli.app, gateway.workers.serve; gateway.cli.app.build_app()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
