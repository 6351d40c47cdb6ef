"""The guards between a look and a key, in a real tmux."""

import asyncio
from dataclasses import replace

import pytest

from gateway.agents.terminal import typist as typing
from tests.gateway.agents.terminal.conftest import Terminal

pytestmark = pytest.mark.heavy


def test_a_paste_that_a_hung_agent_never_read_is_not_left_for_the_shell(terminal, monkeypatch):
    monkeypatch.setattr(typing, "REACTS_WITHIN_S", 0.1)
    monkeypatch.setattr(typing, "LOOK_EVERY_S", 0.02)
    outcome = asyncio.run(terminal.typist.enter("touch ran.txt\n" * 1000, lambda: True, lambda: False))
    assert outcome is typing.NOT_SHOWN
    terminal.reach_the_shell()
    assert not (terminal.folder / "ran.txt").exists()
    assert terminal.tmux("list-buffers") == ""


def test_no_key_reaches_a_pane_that_has_changed_since_it_was_seen(terminal):
    pane, seen = terminal.pane, asyncio.run(terminal.pane.look())
    for change, undo in (("copy-mode", "copy-mode -q"), ("setw synchronize-panes on", "setw synchronize-panes off")):
        terminal.tmux(*change.split())
        assert not asyncio.run(pane.press("Enter", seen))
        assert asyncio.run(terminal.typist.obstacle("hello")).state == "queued"
        terminal.tmux(*undo.split())
    assert asyncio.run(pane.paste("the first of two who saw it empty", seen))
    assert not asyncio.run(pane.paste("the second", seen))
    seen = asyncio.run(pane.look())
    terminal.reach_the_shell()
    assert not asyncio.run(pane.press("Enter", seen))
    assert asyncio.run(terminal.typist.obstacle("hello")) is typing.GONE


def test_a_pane_of_the_same_name_on_a_later_server_is_not_the_agent_s(terminal, tmp_path_factory):
    later = Terminal(tmp_path_factory.mktemp("t"))
    try:
        assert later.pane.id == terminal.pane.id and asyncio.run(later.typist.obstacle("hello")) is None
        assert asyncio.run(replace(terminal.typist, pane=later.pane).obstacle("hello")) is typing.GONE
    finally:
        later.tmux("kill-server")
