"""Whatever reaches either end, only what the other end sealed for this connection counts, and only once."""

import json
from contextlib import suppress

import pytest
from hypothesis import strategies as st

from firmware.lib import wire
from tests.properties import JSON, TEXT, for_all

TOPIC = wire.up_topic("node01")
KEY = wire.Key("5a" * 32)
MESSAGES = st.builds(lambda kind, more: {"type": kind, "more": more}, TEXT, JSON).map(lambda m: json.dumps(m).encode())


def channel(node_nonce=b"node", gateway_nonce=b"gateway"):
    return wire.Channel(KEY, TOPIC, node_nonce, gateway_nonce)


@for_all(body=MESSAGES, key=st.binary(min_size=1, max_size=64), topic=st.text(), counter=st.integers(0, 2**62))
def test_a_sealed_message_comes_out_as_it_went_in(body, key, topic, counter):
    sealed = wire.Key(key.hex()).seal(topic, b"node", b"gateway", counter, body)
    opened = wire.Key(key.hex()).unseal(topic, sealed)
    assert (opened.node_nonce, opened.gateway_nonce, opened.counter) == (b"node", b"gateway", counter)
    assert json.dumps(opened.message).encode() == body


@pytest.mark.slow
@for_all(200, body=MESSAGES, at=st.integers(0, 200), cut=st.integers(0, 70), put=st.binary(max_size=3))
def test_any_change_to_a_message_is_rejected(body, at, cut, put):
    sealed = channel().seal(body)
    changed = sealed[:at] + put + sealed[at + cut :]
    with pytest.raises(wire.Rejected):
        KEY.unseal(TOPIC, changed if changed != sealed else sealed + b" ")


@for_all(body=MESSAGES, node=st.text(min_size=1))
def test_a_message_counts_on_no_other_topic(body, node):
    for topic in {wire.up_topic(node), wire.down_topic(node), wire.down_topic("node01")} - {TOPIC}:
        with pytest.raises(wire.Rejected, match="unsigned"):
            KEY.unseal(topic, channel().seal(body))


@for_all(200, body=st.binary() | MESSAGES | JSON.map(lambda value: json.dumps(value).encode()))
def test_any_signed_bytes_are_a_typed_message_or_malformed(body):
    try:
        assert isinstance(KEY.unseal(TOPIC, channel().seal(body)).message["type"], str)
    except wire.Rejected as rejection:
        assert rejection.args == ("malformed",)


@for_all(arrivals=st.lists(st.tuples(st.integers(0, 2), st.integers(0, 7))))
def test_of_any_replay_only_this_connections_rising_counters_count(arrivals):
    senders = [channel(), channel(node_nonce=b"earlier"), channel(gateway_nonce=b"earlier")]
    sealed = [[sender.seal(b'{"type": "press", "n": %d}' % n) for n in range(8)] for sender in senders]
    receiver, accepted, expected = channel(), [], []
    for connection, n in arrivals:
        with suppress(wire.Rejected):
            accepted.append(receiver.accept(KEY.unseal(TOPIC, sealed[connection][n]))["n"])
        if connection == 0 and n > max(expected, default=-1):
            expected.append(n)
        assert accepted == expected
