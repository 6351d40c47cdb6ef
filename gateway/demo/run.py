"""Starts a scratch gateway and emulated nodes for the demo, and removes them afterwards."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit

from gateway.demo.agents import ScriptedAgent
from gateway.demo.scratch import ScratchGateway
from gateway.demo.story import DemoQuit, Story
from gateway.demo.view import show_live
from gateway.nodes.boards.hardware import Kind, resolve
from gateway.nodes.emulated import emulated_node
from gateway.nodes.emulator.board import EmulatedBoard
from gateway.web.links import new_link, open_in_browser

STORY_LINES = 6
PROJECTS = ("shop", "docs", "api")
KINDS: tuple[Kind, ...] = ("node01", "node02")


def run(say: Callable[[str], None]) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="andon-demo-")))
        say("Starting a gateway and its broker in a throwaway home ...")
        # So that the dashboard's form has an agent to give a job to.
        echo = {"driver": "command", "command": ["cat"], "cwd": str(folder), "context": False}
        gateway = stack.enter_context(ScratchGateway(folder / "home", tomlkit.dumps({"agents": {"echo": echo}})))
        nodes: dict[str, EmulatedBoard] = {}
        for kind in KINDS:
            say(f"Flashing an emulated {kind} with mpremote ...")
            node = emulated_node(gateway.client, gateway.home, kind, resolve(kind), lambda _: None)
            nodes[kind] = stack.enter_context(node)[1]
        shop, docs, api = (stack.enter_context(closing(ScriptedAgent(gateway, folder / name))) for name in PROJECTS)
        say(f"The dashboard, while the demo runs: {new_link(gateway.client).url}")
        if sys.stdin.isatty() and sys.stdout.isatty():
            told: list[str] = []
            story = Story(nodes["node01"], nodes["node02"], shop, docs, api, told.append, by_hand=True)
            _play_by_hand(gateway, story, nodes, told)
        else:
            Story(nodes["node01"], nodes["node02"], shop, docs, api, say, by_hand=False).play()
            say("Each step with a light was seen on a node.")
    say("For your own agents, in three terminals:\n  gateway serve\n  gateway setup\n  gateway node emulate node01")


def _play_by_hand(gateway: ScratchGateway, story: Story, nodes: dict[str, EmulatedBoard], told: list[str]) -> None:
    def play() -> None:
        with suppress(DemoQuit):
            story.play()
            told.append("That was all. o opens the dashboard, where you can answer api; q quits.")
            story.end_on_answer()

    def open_dashboard() -> None:
        link = new_link(gateway.client)
        # Before the last line, which may be the one that says whose turn it is.
        told.insert(-1, f"{'Opened' if open_in_browser(link) else 'Open'} {link.url}")

    def going_on() -> bool:
        return not (playing.done() and playing.exception())

    with ThreadPoolExecutor(1) as pool:
        playing = pool.submit(play)
        try:
            show_live(nodes, lambda: told[-STORY_LINES:], going_on, open_dashboard)
        finally:
            story.stop.set()
        playing.result()
