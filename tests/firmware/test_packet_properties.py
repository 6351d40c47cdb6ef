"""The firmware's MQTT parser, on any stream, however the network cuts it."""

import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import strategies as st

from firmware.lib import packets
from gateway.system.programs import MICROPYTHON, locate
from tests.properties import for_all

MAX_BYTES = 200
# Around the limit, and around each length at which the header grows.
LENGTHS = st.integers(0, 8) | st.sampled_from([127, 128, MAX_BYTES, MAX_BYTES + 1, 16383, 16384])
BODIES = st.builds(lambda fill, length: (fill * length)[:length], st.binary(min_size=1, max_size=4), LENGTHS)
PACKETS = st.lists(st.tuples(st.integers(0, 255), BODIES), max_size=6)
CUTS = st.lists(st.integers(0, 20) | st.integers(0, 600) | st.integers(0, 40000), max_size=12)


def encode(first, body):
    """By section 2.2.3 of MQTT 3.1.1, without the firmware's own encoder."""
    digits = [len(body) // 128**place % 128 for place in range(4) if place == 0 or len(body) >= 128**place]
    return bytes([first, *(digit + 128 for digit in digits[:-1]), digits[-1]]) + body


def pieces(stream, cuts):
    return [stream[start:end] for start, end in pairwise([0, *sorted(cuts), None])]


def parse(chunks):
    parser = packets.Parser(MAX_BYTES)
    try:
        return [packet for chunk in chunks for packet in parser.feed(chunk)]
    except OSError:
        return "no MQTT"


def expected(sent):
    return [(first, body if len(body) <= MAX_BYTES else None) for first, body in sent]


@pytest.mark.slow
@for_all(200, sent=PACKETS, cuts=CUTS)
def test_packets_come_out_whole_and_oversized_ones_are_passed_over(sent, cuts):
    assert parse(pieces(b"".join(encode(*packet) for packet in sent), cuts)) == expected(sent)


@pytest.mark.slow
@for_all(40, sent=PACKETS, cuts=CUTS)
def test_micropython_parses_them_too(sent, cuts):
    code = (
        "import sys\nfrom firmware.lib.packets import Parser\n"
        f"parser = Parser({MAX_BYTES})\n"
        "for line in sys.stdin:\n"
        "    for first, body in parser.feed(bytes.fromhex(line.strip())): print(first, body and body.hex())"
    )
    chunks = pieces(b"".join(encode(*packet) for packet in sent), cuts)
    ended = subprocess.run(
        [locate(MICROPYTHON), "-c", code],
        input="".join(f"{chunk.hex()}\n" for chunk in chunks),
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert ended.stdout + ended.stderr == "".join(f"{first} {body and body.hex()}\n" for first, body in expected(sent))


@for_all(200, stream=st.binary(max_size=600), cuts=CUTS)
def test_any_bytes_are_read_alike_wherever_they_are_cut(stream, cuts):
    assert parse(pieces(stream, cuts)) == parse([stream])


@for_all(packet_id=st.integers(0, 65535), topic=st.text(max_size=40), payload=BODIES)
def test_a_publish_is_what_the_standard_describes(packet_id, topic, payload):
    packet_id, name = packets.next_id(packet_id), len(topic.encode()).to_bytes(2) + topic.encode()
    assert packet_id != 0
    assert packets.publish(packet_id, topic, payload) == encode(0x32, name + packet_id.to_bytes(2) + payload)
    assert packets.payload_of(name + payload) == payload
