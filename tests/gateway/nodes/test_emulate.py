import json
import signal

import pytest

from hil.bench.waiting import until
from tests.gateway.hook.payloads import output_of, recording, run_hook, start_hook
from tests.gateway.nodes.running import Emulation, OnTerminal, complaint, node_of, still_running, until_online

pytestmark = pytest.mark.slow


def press_until(node, command, is_taken):
    """A press counts only once the page has been up for a while. The node says when one came too soon."""

    def try_again():
        if not is_taken():
            node.write(command)
            until(lambda: is_taken() or "too soon" in node.picture["screen"], "the press", seen=lambda: node.picture)
            until(lambda: is_taken() or "too soon" not in node.picture["screen"], "the refusal to fade")
        return is_taken()

    until(try_again, "a press to be taken")


@pytest.mark.parametrize(("button", "behavior"), [(b"approve", "allow"), (b"deny", "deny")])
def test_recorded_claude_session_is_answered_from_the_node(gateway, button, behavior):
    expected_light = {"UserPromptSubmit": "working", "PostToolUse": "working", "Stop": "done", "SessionEnd": "done"}
    with Emulation(gateway, "node01") as node:
        node.expect("dark", "no sessions")
        for event, payload in recording("claude", "hook_approve"):
            if event == "PermissionRequest":
                hook = start_hook(gateway.home.root, "claude", payload)
                try:
                    node.expect("waiting", "hello.txt")
                    press_until(node, b"press " + button, lambda: not gateway.client.asks())
                finally:
                    reply = json.loads(output_of(hook))["hookSpecificOutput"]
            else:
                assert run_hook(gateway.home.root, "claude", payload) == ""
                node.expect(expected_light.get(event))
    assert (reply["hookEventName"], reply["decision"]["behavior"]) == ("PermissionRequest", behavior)

    pictures = [json.loads(line) for line in node.lines]
    assert {(*picture, len(picture["pixels"])) for picture in pictures} == {("pixels", "screen", 8)}
    assert pictures[1:] and all(pictures[index - 1] != pictures[index] for index in range(1, len(pictures)))


def test_bad_lines_are_named_and_stop_nothing(gateway):
    bad = {
        b"jump": "cannot read 'jump'",
        b"press launch": "use approve or deny",
        b"hold approve -1": "hold BUTTON MS",
        b"hold approve 60001": "up to 60000",
        b"presence on": "node02 has one",
        b"\xff\x1b[2J": "cannot read",
        b" " * 400 + b"press deny": "over 200 bytes",
    }
    with Emulation(gateway, "node01") as node:
        until(lambda: node.lines, "the node", 120)
        ask = gateway.client.ask("claude", "one", "Bash", "sudo reboot", action="shell")
        node.expect("waiting", "hold 2s")
        for line in (*bad, b""):
            node.write(line)
        press_until(node, b"\xef\xbb\xbfhold approve 2400\r", lambda: not gateway.client.asks())
    assert gateway.client.get_ask(ask["id"])["state"] == "allowed"
    complaints = [note for note in node.notes if note.startswith("gateway:")]
    assert all(advice in note for advice, note in zip(bad.values(), complaints, strict=True))
    assert "\x1b" not in "".join(complaints)


def test_node_outlives_its_input_and_sigterm_leaves_nothing(gateway, tmp_path):
    gateway.environment["TMPDIR"] = str(tmp_path)
    with Emulation(gateway, "node02") as node:
        node.write(b"presence on")
        node.process.stdin.close()
        until(lambda: node.lines, "the node", 120)
        until(lambda: node_of(gateway, "node02")["telemetry"]["presence"], "presence")
        gateway.client.report("claude", "one", "error")
        node.expect("error")
        children = node.children()
        assert "micropython" in [child.name() for child in children] and list(tmp_path.iterdir())
        node.process.send_signal(signal.SIGTERM)
        assert node.exit_code() == 0
    assert (still_running(children), list(tmp_path.iterdir())) == ([], [])
    until(lambda: node_of(gateway, "node02")["state"] == "offline", "offline")


def test_two_run_at_once_and_a_later_one_takes_a_free_id(gateway):
    gateway.client.report("claude", "one", "done")
    with Emulation(gateway, "node01") as one, Emulation(gateway, "node01", "--bare") as other:
        one.expect("done")
        other.expect("done")
        assert {node["id"]: node["state"] for node in gateway.client.nodes()} == {
            "node01": "online",
            "node01-2": "online",
        }
    with OnTerminal(gateway.environment, "node", "emulate", "node01") as third:
        third.expect("0 claude    done")
        until_online(gateway, "node01")
        third.type("q")
        assert third.exit_code() == 0
    assert len(gateway.client.nodes()) == 2


def test_without_a_gateway_it_says_how_to_start_one(gateway):
    gateway.stop()
    assert "gateway serve" in complaint(gateway.run("node", "emulate", "node01", "--json"))
