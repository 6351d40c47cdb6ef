"""What the dashboard is told of a node, and what it may do to one."""

import signal
from contextlib import suppress

import pytest

from hil.bench.waiting import until
from host.base.errors import AndonError, Conflict, Invalid
from tests.gateway.nodes.running import PATIENCE_S, Emulation, online_board

pytestmark = pytest.mark.slow


def face_when(gateway, condition):
    """By the long poll, as the page follows it."""
    reply = {"version": ""}

    def look():
        reply.update(gateway.client.request("GET", "/v1/faces", seen=reply["version"], wait=2))
        return next(filter(condition, reply["items"]), None)

    return until(look, "the face", PATIENCE_S, seen=lambda: reply)


def showing(text):
    return lambda face: text in "".join(face["lines"])


def touch(gateway, face, control, **fields):
    body = {"control": control, "shown": face["shown"] or "nothing", **fields}
    return gateway.client.request("POST", f"/v1/faces/{face['id']}/touch", body)


def deny(gateway, ask):
    """Press until it counts, since the firmware refuses a press that comes too soon."""

    def press():
        with suppress(Conflict):
            touch(gateway, face_when(gateway, lambda face: face["shown"]), "deny")
        return gateway.client.get_ask(ask["id"], wait_s=1)["who"]

    who = until(press, "the press", PATIENCE_S)
    return gateway.client.get_ask(ask["id"])["state"], who


def test_a_real_board_is_drawn_from_its_frame_while_online_and_cannot_be_pressed(gateway, tmp_path):
    with online_board(gateway, tmp_path):
        gateway.client.ask("claude", "s", "Bash", "make")
        face = face_when(gateway, showing("make"))
        assert (face["source"], face["lights"][:2], face["controls"]) == ("frame", ["waiting", "offline"], [])
        with pytest.raises(AndonError, match="real board"):
            touch(gateway, face, "approve")
    face = face_when(gateway, lambda face: face["state"] == "offline")
    assert (face["lights"], face["lines"]) == ([], [])


@pytest.mark.gateway_process
def test_a_press_counts_only_for_the_screen_that_it_saw_also_after_a_restart(gateway):
    with Emulation(gateway, "node01"):
        face_when(gateway, lambda face: face["source"] == "emulator")
        gateway.stop(signal.SIGKILL)
        gateway.start()
        first, twin = (gateway.client.ask("claude", "s", "Bash", "make") for _ in range(2))
        seen = face_when(gateway, lambda face: face["source"] == "emulator" and showing("make")(face))
        assert (len(seen["dots"]), seen["controls"]) == (2048, ["approve", "deny"])
        with pytest.raises(Invalid, match="use approve or deny"):
            touch(gateway, seen, "presence")

        gateway.client.answer(first["id"], "deny")
        face_when(gateway, lambda face: twin["id"] in (face["shown"] or ""))
        with pytest.raises(Conflict, match="has changed"):
            touch(gateway, seen, "approve")

        assert deny(gateway, twin) == ("denied", "node01")
    face_when(gateway, lambda face: face["state"] == "offline")
    with pytest.raises(Conflict, match=r"not running|is offline"):
        touch(gateway, seen, "approve")


def test_a_press_that_waited_behind_another_does_not_answer_the_next_ask(gateway):
    with Emulation(gateway, "node01"):
        first, twin = (gateway.client.ask("claude", "s", "Bash", "make") for _ in range(2))

        def press_twice():
            face = face_when(gateway, lambda face: showing("allow?")(face) and face["shown"])
            with suppress(Conflict):
                if first["id"] in face["shown"]:
                    touch(gateway, face, "approve", hold_ms=1400)
                    touch(gateway, face, "approve")
            return gateway.client.get_ask(first["id"], wait_s=3)["state"] == "allowed"

        until(press_twice, "the first ask to be allowed", PATIENCE_S)
        assert deny(gateway, twin) == ("denied", "node01")


def test_the_sentry_senses_a_person_through_its_pin(gateway):
    with Emulation(gateway, "node02"):
        touch(gateway, face_when(gateway, lambda face: face["controls"]), "presence", present=True)
        face_when(gateway, lambda face: face["presence"])
        until(lambda: gateway.client.request("GET", "/v1/chat")["whereabouts"]["state"] == "here", "the sighting")
