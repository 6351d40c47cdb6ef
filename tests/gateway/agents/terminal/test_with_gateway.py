"""A prompt's text and its outcome, through a gateway that is killed, backed up and told to keep no texts."""

import signal

import pyrage
import pytest

from gateway.client import Client, Forbidden
from hil.bench.waiting import until
from tests.support.gateways import GatewayProcess
from tests.support.home_files import files_holding

pytestmark = pytest.mark.slow

TEXT = "Round the cart's total half up"
PATIENCE_S = 60


def report(gateway, terminal, state):
    place = {"pid": terminal.agent.pid, "tmux_socket": terminal.socket, "tmux_pane": terminal.pane.id}
    return gateway.client.report("claude", "one", state, **place)


@pytest.mark.gateway_process
def test_a_queued_prompt_outlasts_a_kill_and_one_that_was_being_typed_is_not_typed_again(gateway, terminal):
    report(gateway, terminal, "working")
    prompt = gateway.client.say(0, TEXT, PATIENCE_S)
    assert prompt["state"] == "queued"
    gateway.stop(signal.SIGKILL)
    gateway.start()
    report(gateway, terminal, "done")
    pasted_at = until(lambda: terminal.tmux("display-message", "-p", "#{@andon_pasted_at}").strip(), "the paste")
    gateway.stop(signal.SIGKILL)
    gateway.start()
    prompt = gateway.client.get_prompt(prompt["id"], PATIENCE_S)
    assert (prompt["state"], "not known" in prompt["note"]) == ("failed", True)
    assert terminal.tmux("display-message", "-p", "#{@andon_pasted_at}").strip() == pasted_at


def test_the_text_is_in_no_backup_and_a_restored_prompt_is_not_sent(gateway, terminal, tmp_path):
    report(gateway, terminal, "working")
    prompt, identity = gateway.client.say(0, TEXT, PATIENCE_S), pyrage.x25519.Identity.generate()
    (tmp_path / "key").write_text(str(identity))
    assert gateway.run("backup", str(tmp_path / "saved"), "-r", str(identity.to_public())).returncode == 0
    restored = GatewayProcess(tmp_path / "home")
    assert restored.run("restore", str(tmp_path / "saved"), "-i", str(tmp_path / "key"), "--replace").returncode == 0
    assert files_holding(restored.home, TEXT) == []
    with restored:
        assert "from a backup" in restored.client.get_prompt(prompt["id"], PATIENCE_S)["note"]


def test_only_the_owner_prompts_and_with_texts_off_the_text_goes_once_it_is_closed(start_gateway, terminal):
    gateway = start_gateway("[sessions]\ntexts = false")
    report(gateway, terminal, "working")
    prompt = gateway.client.say(0, TEXT, PATIENCE_S)
    with Client(token=gateway.home.secret(gateway.home.agent_token), home=gateway.home) as agent:
        for call in (lambda: agent.say(0, "hi"), lambda: agent.interrupt(0), lambda: agent.get_prompt(prompt["id"])):
            with pytest.raises(Forbidden):
                call()
    assert files_holding(gateway.home, TEXT)
    gateway.client.cancel_prompt(prompt["id"])
    until(lambda: not files_holding(gateway.home, TEXT), "the text to leave the disk")
