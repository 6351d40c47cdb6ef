import signal
from contextlib import closing
from itertools import pairwise, permutations

import pytest

from gateway.nodes.bundle import WifiLogin
from hil.bench.proxy import Proxy
from hil.bench.waiting import until
from host.store.catalogue import NODE_OFFLINE, NODE_ONLINE

TLS = "[mqtt]\ntls_port = 0"


def test_a_node_returns_after_each_broker_restart_and_still_takes_commands(desk):
    for connections in range(1, 4):
        desk.gateway.broker_process().kill()
        desk.expect_new_connection(connections)
        desk.api.command_node(desk.id, "identify")
    desk.prove_alive()


@pytest.mark.lasts(20)
def test_a_silently_dead_socket_is_noticed_at_both_ends_while_lights_and_buttons_stay_live(desk):
    ask = desk.ask("ls unheard")
    desk.node.read("ls unheard")

    desk.network.fall_silent()
    desk.expect_state("offline", timeout_s=20)
    desk.node.expect_light(0, "no link")
    desk.node.expect_refusal("approve")
    desk.network.recover()

    desk.expect_state("online")
    desk.node.read("ls unheard")
    assert desk.state_of(ask) == "open"
    desk.node.press("deny")
    assert desk.outcome(ask) == "denied"


@pytest.mark.lasts(35)
def test_an_idle_node_stays_online_for_three_keepalives_and_its_packet_ids_wrap_to_one(set_up):
    desk = set_up()

    until(lambda: desk.telemetry()["uptime_s"] > 32, "three keepalives to pass", 90)

    assert (len(desk.events(NODE_ONLINE)), desk.events(NODE_OFFLINE)) == (1, [])
    packet_ids = [packet_id for packet_id, _ in desk.network.wires[-1].published()]
    assert packet_ids[:4] == [65534, 65535, 1, 2]


@pytest.mark.lasts(25)
def test_a_refused_login_is_reported_and_backed_off(set_up):
    desk = set_up("screen", flash=False)
    desk.api.remove_node(desk.id)
    desk.install()

    desk.node.expect_text("login refused")

    until(lambda: len(desk.network.attempts) >= 7, "seven attempts", 60)
    pauses_s = [later - earlier for earlier, later in pairwise(desk.network.attempts)]
    assert max(pauses_s) > 4


@pytest.mark.lasts(15)
def test_a_node_rejoins_after_a_wifi_outage(set_up):
    desk = set_up("lights", "screen", "press", "access_point")

    desk.node.set_access_point(None)
    desk.node.expect_light(0, "no link")
    desk.node.expect_refusal("deny")
    desk.node.expect_text("no such Wi-Fi")
    desk.node.set_access_point(desk.plan.wifi.ssid)

    desk.expect_new_connection(1)
    desk.prove_alive()


def test_a_node_joins_once_its_wrong_password_has_become_right(set_up):
    desk = set_up("screen", "access_point", flash=False)
    desk.pair(wifi=WifiLogin(desk.plan.wifi.ssid, "the next password"))
    desk.install()
    desk.node.expect_text("wrong Wi-Fi")

    desk.node.set_access_point(desk.plan.wifi.ssid, "the next password")

    desk.expect_state("online")
    desk.expect_log("wrong Wi-Fi password")


def test_a_node_comes_back_after_a_soft_reset_and_a_commanded_reboot(set_up):
    desk = set_up("screen", "press", "soft_reset")

    desk.node.soft_reset()
    assert desk.expect_new_connection(1)["reset_cause"] == "soft reset"
    desk.api.command_node(desk.id, "reboot")
    assert desk.expect_new_connection(2)["reset_cause"] == "hard reset"
    desk.prove_alive()


def test_a_node_follows_its_gateways_local_name_to_a_new_address(set_up):
    desk = set_up("lights", "screen", "press", "names", flash=False)
    desk.node.set_host("desk.local", "127.0.0.1")
    desk.pair(broker_host="desk.local")
    desk.install()
    desk.expect_state("online")

    desk.node.set_host("desk.local", None)
    desk.network.close()
    desk.node.expect_light(0, "no link")
    desk.node.expect_refusal("approve")

    with closing(Proxy("127.0.0.2", desk.gateway.runtime["mqtt_port"], desk.network.port)):
        desk.node.set_host("desk.local", "127.0.0.2")
        desk.expect_new_connection(1)
        desk.prove_alive()


def test_tls_hides_the_link_and_refuses_another_authority(set_up):
    desk = set_up("screen", "press", config=TLS, tls=True)
    desk.prove_alive()
    seen = b"".join(wire.up + wire.down for wire in desk.network.wires)
    assert seen.startswith(b"\x16\x03") and b"still-here" not in seen and desk.id.encode() not in seen

    port = desk.api.broker()["tls_port"]
    desk.gateway.stop()
    desk.gateway.hold_port(port)
    (desk.gateway.home.broker / "ca.pem").unlink()
    desk.gateway.configure(f"[mqtt]\ntls_port = {port}")
    desk.gateway.start()

    desk.node.expect_text("certificate")
    desk.expect_state("offline")


@pytest.mark.lasts(20)
def test_a_node_that_dies_without_a_word_is_offline_within_20_s_and_returns(set_up):
    desk = set_up("power")
    desk.network.fall_silent()
    desk.node.power_off()

    desk.expect_state("offline", timeout_s=20)

    desk.network.recover()
    desk.node.power_on()
    assert desk.expect_new_connection(1)["reset_cause"] == "power on"


@pytest.mark.lasts(35)
def test_a_killed_gateway_shows_as_no_link_within_35_s_and_the_picture_returns(desk):
    desk.api.report("agent", "one", "done")
    desk.node.expect_light(0, "done")

    desk.gateway.stop(signal.SIGKILL)

    desk.node.expect_light(0, "no link", timeout_s=35)
    desk.node.expect_text("no link")
    desk.gateway.start()
    desk.node.expect_light(0, "done")
    desk.prove_alive()


@pytest.mark.lasts(25)
def test_the_same_picture_returns_after_restarts_in_every_order(set_up):
    desk = set_up("lights", "screen", "press", "reset")
    desk.api.report("agent", "other", "error")
    ask = desk.ask("ls patient")

    def restart_gateway():
        desk.gateway.stop(signal.SIGKILL)
        desk.gateway.start()

    def restart_broker():
        killed = desk.gateway.broker_process()
        killed.kill()
        pid_file = desk.gateway.home.broker / "pid"
        until(lambda: pid_file.read_text() not in ("", str(killed.pid)), "a new broker")

    for order in permutations((restart_broker, restart_gateway, desk.node.reset)):
        for restart in order:
            connections = len(desk.events(NODE_ONLINE))
            restart()
        desk.expect_new_connection(connections)
        desk.node.expect_light(0, "error")
        desk.node.expect_light(1, "waiting")
        desk.node.expect_text("ls patient")

    def press_is_taken():
        """The node may still be reconnecting, and then refuses."""
        desk.node.read("ls patient")
        desk.node.press("approve")
        return desk.state_of(ask, wait_s=1) == "allowed"

    until(press_is_taken, "the ask to be allowed")
