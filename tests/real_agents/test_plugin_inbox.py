"""The two ends of a plugin's inbox when one of them is missing, frozen or killed. Node runs the plugin's end."""

import asyncio
import json
import stat
import subprocess
import time
from importlib.resources import files
from types import SimpleNamespace

import psutil
import pytest

from gateway.agents import plugin_inbox
from gateway.agents.process_probe import ProcessProbe
from gateway.agents.registry import CLIS
from gateway.home import Home
from gateway.system.programs import fetch
from hil.bench.waiting import until
from host.desk.prompts.records import Prompt
from host.desk.sessions.records import Session
from tests.real_agents.install import NODE
from tests.real_agents.prompting import interrupt

PLUGIN = """
openInbox({
  prompt({ text }) {
    files.appendFileSync("taken.txt", text + "\\n");
    if (text === "die") process.exit();
    if (text === "throw") throw new Error();
    return "taken";
  },
});
process.stdin.resume();
"""


class Plugin:
    def __init__(self, folder, process):
        self.home, self.process, self.taken = Home(folder / "home"), process, folder / "taken.txt"
        self.inbox = self.home.inboxes / str(process.pid)
        probe = ProcessProbe()
        self.sender = plugin_inbox.PluginSender(SimpleNamespace(home=self.home, probe=probe), CLIS["pi"])
        place = {"pid": process.pid, "pid_birth": probe.birth_of(process.pid), "reported_at": 1}
        self.session = Session("s", "here", "pi", "one", 0, 0, **place)

    def ready(self):
        self.home.create()
        until((self.inbox / "offer").exists, "the plugin's offer")
        return self

    def call(self, method, text):
        prompt = Prompt("p", "s", 0, "prompt", text, "sending", "", 0, "owner", "api")
        return asyncio.run(getattr(self.sender, method)(self.session, prompt))

    def texts(self):
        return self.taken.read_text().splitlines()


@pytest.fixture
def plugin(tmp_path):
    source = (files("gateway.agents") / "scripts/inbox.js").read_text()
    (tmp_path / "plugin.mjs").write_text(f"const HOOK = {json.dumps([str(tmp_path / 'home')])};\n{source}{PLUGIN}")
    with psutil.Popen([fetch(NODE), "plugin.mjs"], cwd=tmp_path, env={}, stdin=subprocess.PIPE) as process:
        yield Plugin(tmp_path, process)
        if process.poll() is None:
            process.kill()


def test_a_session_without_an_inbox_is_told_the_fix_and_a_plugin_finds_a_home_that_comes_later(plugin, monkeypatch):
    monkeypatch.setattr(plugin_inbox, "OFFER_TIMEOUT_S", 0)
    missing = plugin.call("obstacle", "hello")
    assert missing.state == "failed" and "`gateway setup`" in missing.note
    assert plugin.ready().call("obstacle", "hello") is None
    assert plugin.call("send", "hello").state == "delivered"
    assert [path.name for path in plugin.inbox.iterdir()] == ["offer"]
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in (plugin.inbox, plugin.home.inboxes)} == {0o700}


def test_what_a_frozen_plugin_did_not_claim_never_arrives(plugin, monkeypatch):
    plugin.ready().process.suspend()
    until(lambda: plugin.process.status() == psutil.STATUS_STOPPED, "the plugin to freeze")
    with monkeypatch.context() as patch:
        patch.setattr(plugin_inbox, "CLAIM_TIMEOUT_S", 0)
        assert "nothing was sent" in plugin.call("send", "taken back").note
    left = {"kind": "prompt", "text": "left by a gateway that was killed", "until": time.time()}
    (plugin.inbox / "left.request").write_text(json.dumps(left))
    plugin.process.resume()
    until((plugin.inbox / "left.reply").exists, "the plugin to look")
    assert plugin.call("send", "in time").state == "delivered"
    assert plugin.texts() == ["in time"]


def test_a_prompt_without_evidence_is_not_called_delivered_and_a_dead_plugin_s_inbox_is_cleared(plugin):
    plugin.ready()
    plugin_inbox.sweep(plugin.home.inboxes)
    assert plugin.inbox.exists()
    for text in ("throw", "die"):
        outcome = plugin.call("send", text)
        assert outcome.state == "failed" and "not known whether it arrived" in outcome.note
    plugin.process.wait()
    assert plugin.texts() == ["throw", "die"]
    assert "sees no process" in plugin.call("obstacle", "hello").note
    plugin_inbox.sweep(plugin.home.inboxes)
    assert not plugin.inbox.exists()


@pytest.mark.parametrize("cli", ["opencode", "pi"])
def test_a_run_without_a_terminal_is_stopped_and_exits(workstation, cli):
    desk = workstation(cli)
    desk.model.may_answer.clear()
    run = desk.start()
    desk.until(desk.model.asked.is_set, "a request to the model")
    desk.session(state="working")
    interrupt(desk)
    desk.until(lambda: run.poll() is not None, "the run to end")
    desk.session(state="offline", light="offline")
