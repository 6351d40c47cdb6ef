import pytest
from paho.mqtt.publish import single

from firmware.lib import wire
from hil.bench.waiting import until
from host.store.catalogue import NODE_ONLINE


def publish(desk, login, topic, payload, retain=False):
    name, password = login
    auth = {"username": name, "password": password}
    single(topic, payload, 1, retain, "127.0.0.1", desk.gateway.runtime["mqtt_port"], auth=auth)


def as_node(desk):
    return desk.id, desk.secrets["broker"]["password"]


def as_gateway(desk):
    return "gateway", (desk.gateway.home.broker / "gateway-password").read_text().strip()


def dropped(desk):
    return desk.api.diagnostics()["dropped_messages"]


def test_no_retained_repeated_queued_or_foreign_press_approves_anything(set_up):
    desk = set_up("screen", "press", "reset")
    up = wire.up_topic(desk.id)
    ask = desk.ask("ls wanted")
    desk.node.read("ls wanted")
    desk.network.fall_silent()
    desk.node.press("approve")
    lost = until(lambda: [payload for _, payload in desk.network.wires[-1].published() if b'"press"' in payload])[0]
    desk.network.recover()
    desk.node.reset()
    desk.expect_new_connection(1)
    desk.node.read("ls wanted")

    publish(desk, as_node(desk), up, lost)
    publish(desk, as_node(desk), up, lost, retain=True)
    beat = desk.network.wires[-1].published()[-1][1]
    _, node_nonce, gateway_nonce, *_ = beat.split()
    forged = wire.Key("00" * 32).seal(up, node_nonce, gateway_nonce, 999, lost.split(b" ", 5)[5])
    stranger = ("stranger", desk.api.create_token("stranger")["token"])
    publish(desk, stranger, up, forged)
    for payload in (beat, forged, b"\xff\xfe", b"1 " * 50_000):
        publish(desk, as_node(desk), up, payload)

    counts = {"replayed": 2, "retained": 1, "unsigned": 1, "malformed": 1, "oversized": 1}
    until(lambda: dropped(desk) == counts, str(counts), seen=lambda: dropped(desk))
    assert desk.state_of(ask) == "open"
    desk.node.press("deny")
    assert desk.outcome(ask) == "denied"


def test_a_node_drops_and_counts_what_is_not_the_gateways_fresh_word(set_up):
    desk = set_up("lights", "screen", "press", "reset")
    down = wire.down_topic(desk.id)
    desk.api.report("agent", "one", "error")
    desk.node.expect_light(0, "error")
    old_frame = desk.network.wires[-1].delivered()[-1]
    desk.api.report("agent", "one", "done")
    desk.node.expect_light(0, "done")
    before = desk.telemetry()["dropped"]

    forged = old_frame.replace(b"error", b"stale")
    for payload in (old_frame, forged, b"", b"\xff\xfe", b"x" * 200_000):
        publish(desk, as_gateway(desk), down, payload)
    until(lambda: desk.telemetry()["dropped"] == before + 5, "five dropped messages", seen=desk.telemetry)
    desk.node.expect_light(0, "done")
    assert len(desk.events(NODE_ONLINE)) == 1

    publish(desk, as_gateway(desk), down, old_frame, retain=True)
    desk.node.reset()
    assert desk.expect_new_connection(1)["dropped"] == 1
    desk.node.expect_light(0, "done")
    desk.prove_alive()


def test_a_removed_node_loses_its_login_and_its_key(desk):
    login, said = as_node(desk), desk.network.wires[-1].published()[-1][1]

    desk.api.remove_node(desk.id)

    desk.node.expect_text("login refused")
    with pytest.raises(Exception, match=r"(?i)not authori"):
        publish(desk, login, wire.up_topic(desk.id), said)
    desk.pair()
    publish(desk, as_gateway(desk), wire.up_topic(desk.id), said)
    until(lambda: dropped(desk).get("unsigned"), "the old key to be refused")
    assert desk.status()["state"] == "offline"
