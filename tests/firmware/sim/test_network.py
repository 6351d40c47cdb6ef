import datetime
import socket
import ssl
import threading

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from mpremote.transport import TransportExecError

from gateway.nodes.emulator.wifi import PASSWORD, SSID
from host.base.errors import Invalid
from tests.gateway.nodes.emulator.logged_board import PATIENCE_S, LoggedBoard, wait_until

PRELUDE = """
import asyncio, errno, network, socket, time
wlan = network.WLAN(network.STA_IF)
def dial(host, port):
    sock = socket.socket()
    sock.setblocking(False)
    try:
        sock.connect(socket.getaddrinfo(host, port)[0][-1])
    except OSError as error:
        if error.errno != errno.EINPROGRESS:
            raise
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return sock
async def exchange(sock):
    stream = asyncio.StreamReader(sock)
    stream.write(b"ping")
    await stream.drain()
    return await stream.readexactly(4)
"""


def reaches(repl, status):
    wait_until(lambda: repl.eval(f"wlan.status() == network.{status}"), lambda: repl.eval("wlan.status()"))


def refuses(repl, code, error):
    with pytest.raises(TransportExecError, match=error):
        repl.exec(code)


@pytest.fixture
def online(tmp_path):
    with LoggedBoard(tmp_path) as board, board.repl() as repl:
        repl.exec(PRELUDE + f"wlan.active(True); wlan.connect({SSID!r}, {PASSWORD!r})")
        reaches(repl, "STAT_GOT_IP")
        yield board, repl


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_S)
        yield server


def test_the_station_is_as_strict_as_the_chip(tmp_path):
    with LoggedBoard(tmp_path) as board, board.repl() as repl:
        repl.exec(PRELUDE)
        refuses(repl, "wlan.connect('x', 'y')", "Wifi Not Started")
        repl.exec(f"wlan.active(True); wlan.config(pm=wlan.PM_NONE); wlan.connect({SSID!r}, 'wrong')")
        reaches(repl, "STAT_WRONG_PASSWORD")
        refuses(repl, f"wlan.connect({SSID!r}, {PASSWORD!r})", "Wifi Internal Error")
        refuses(repl, "wlan.config(pm=wlan.PM_NONE)", "Wifi Internal State Error")
        refuses(repl, "wlan.status('rssi')", "OSError")
        repl.exec(f"wlan.disconnect(); wlan.config(reconnects=0); wlan.connect({SSID!r}, {PASSWORD!r})")
        reaches(repl, "STAT_GOT_IP")
        assert repl.eval("wlan.status('rssi')") < 0
        board.set_access_point(None)
        board.set_access_point(SSID)
        assert repl.eval("wlan.status() == network.STAT_BEACON_TIMEOUT")


def test_an_outage_kills_sockets_unseen_by_the_peer(online, listener):
    board, repl = online
    port = listener.getsockname()[1]
    repl.exec(f"sock = dial('localhost', {port})")
    with listener.accept()[0] as peer:
        peer.sendall(b"pong")
        assert repl.eval("asyncio.run(exchange(sock))") == b"pong"
        assert peer.recv(4) == b"ping"

        board.set_access_point(None)
        reaches(repl, "STAT_NO_AP_FOUND")
        refuses(repl, f"dial('127.0.0.1', {port})", "EHOSTUNREACH")
        refuses(repl, f"dial('localhost', {port})", "-202")
        board.set_access_point(SSID, PASSWORD)
        reaches(repl, "STAT_GOT_IP")
        refuses(repl, "sock.write(b'late')", "ECONNABORTED")
        repl.exec("sock.close()")
        with pytest.raises(BlockingIOError):
            peer.recv(1, socket.MSG_DONTWAIT)


def test_only_loopback_and_given_names_resolve(online):
    board, repl = online
    board.set_host("desk.local", "127.0.0.2")
    assert repl.eval("socket.getaddrinfo('Desk.local', 1883)[0][-1]") == ("127.0.0.2", 1883)
    # Neither lookup leaves the supervisor, which answers from its own table.
    refuses(repl, "socket.getaddrinfo('192.0.2.1', 1883)", "-202")
    refuses(repl, "socket.getaddrinfo('desk.invalid', 1883)", "-202")
    with pytest.raises(Invalid, match="only loopback"):
        board.set_host("desk.local", "192.0.2.1")


@pytest.mark.slow
def test_an_unknown_local_name_blocks_only_its_own_thread(online):
    _, repl = online
    repl.exec("""
import _thread
waited = []
def look():
    start = time.ticks_ms()
    try:
        socket.getaddrinfo("gone.local", 1883)
    except OSError:
        waited.append(time.ticks_diff(time.ticks_ms(), start))
_thread.start_new_thread(look, ())
""")
    wait_until(lambda: repl.eval("wlan.isconnected() and waited"))
    assert repl.eval("waited[0]") >= 4990


def test_tls_works_over_the_gated_socket(online, listener, tmp_path):
    board, repl = online
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=localhost")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).sign(
        key, hashes.SHA256()
    )
    (board.flash / "ca.der").write_bytes(certificate.public_bytes(serialization.Encoding.DER))
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "server.pem").write_bytes(private + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")

    def answer():
        with context.wrap_socket(listener.accept()[0], server_side=True) as peer:
            peer.sendall(peer.recv(4).upper())
            peer.recv(1)

    server = threading.Thread(target=answer, daemon=True)
    server.start()
    repl.exec(f"""
import tls
context = tls.SSLContext(tls.PROTOCOL_TLS_CLIENT)
context.verify_mode = tls.CERT_REQUIRED
context.load_verify_locations(open("ca.der", "rb").read())
plain = dial("localhost", {listener.getsockname()[1]})
sock = context.wrap_socket(plain, server_hostname="localhost", do_handshake_on_connect=False)
""")
    assert repl.eval("asyncio.run(exchange(sock))") == b"PING"
    repl.exec("sock.close()")
    server.join(PATIENCE_S)
    assert not server.is_alive(), "closing the TLS socket must close the one beneath it"
