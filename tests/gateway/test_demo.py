import os
import signal
import subprocess

import pytest

from gateway.demo.scratch import GATEWAY
from hil.bench.waiting import until
from tests.gateway.nodes.running import OnTerminal, still_running, succeeded
from tests.support.commands import run_command

pytestmark = pytest.mark.slow


@pytest.fixture
def environment(tmp_path):
    """Fails the test if the demo left a file, or made the user's own home."""
    yield os.environ | {"TMPDIR": str(tmp_path), "GATEWAY_HOME": str(tmp_path / "real home"), "BROWSER": "true"}
    assert list(tmp_path.iterdir()) == []


def test_without_a_terminal_it_plays_by_itself(environment):
    ended = subprocess.run([*GATEWAY, "demo"], env=environment, input="", capture_output=True, text=True, timeout=170)
    printed = iter(succeeded(ended).splitlines())
    for step in (
        "/#code=",
        "scripted",
        "blue",
        "说明.md",
        "amber",
        "docs: allow",
        "green",
        'on "Translate the guide", said: The page is ready.',
        "shop: deny",
        "red",
        "1. Postgres, 2. SQLite",
        "Each step",
    ):
        assert any(step in line for line in printed), step


def test_keys_answer_the_agents_and_quitting_leaves_nothing(environment, tmp_path):
    with OnTerminal(environment, "demo") as terminal:
        # Each gets the answer that the demo would not give by itself.
        for prompt, key, reply in (("press a to allow", "d", "told docs: deny"), ("It is L4", "A", "told shop: allow")):
            terminal.expect(prompt)
            until(lambda key=key, reply=reply: terminal.shows(reply) or terminal.type(key), reply)
        terminal.expect("That was all")
        [home] = tmp_path.glob("andon-demo-*/home")
        assert run_command("answer", "2", env=environment | {"GATEWAY_HOME": str(home)}).returncode == 0
        terminal.expect("The orders are stored")
        terminal.type("o")
        terminal.expect("Opened http://127.0.0.1:")
        children = terminal.children()
        assert {"mosquitto", "micropython"} <= {child.name() for child in children}
        terminal.type("q")
        assert terminal.exit_code() == 0
        assert terminal.echoes() and terminal.shows("gateway setup")
    assert still_running(children) == []


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP])
def test_tap_allows_and_an_interruption_in_mid_story_leaves_nothing(environment, ending):
    with OnTerminal(environment, "demo") as terminal:
        terminal.expect("press a to allow")
        until(lambda: terminal.shows("told docs: allow") or terminal.type("a"), "the hook's reply")
        terminal.expect("It is L4")
        children = terminal.children()
        os.killpg(terminal.process.pid, ending)  # as a terminal does it
        terminal.exit_code()
        assert not terminal.shows("Traceback")
    assert children and still_running(children) == []
