"""The TUI under Textual's pilot, against one real gateway."""

import asyncio
import math
import time
from contextlib import asynccontextmanager

import pytest

from gateway.tui import app, asks
from tests.host.jobs.conftest import Scripted
from tests.support.gateways import InProcessGateway

PATIENCE_S = 120
CONFIG = """
host = "laptop"
agents.sh = { driver = "command", command = ["sh"], concurrency = 4 }
agents.echo = { driver = "command", command = ["cat"] }
"""


class TuiUser:
    """Sees the screen, and presses keys."""

    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def colour_of(self, text):
        strips = self.app.screen._compositor.render_strips()
        return next(segment.style.color for strip in strips for segment in strip if text in segment.text)

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not (value := condition()):
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.03)
        return value

    async def sees(self, *texts):
        await self.until(lambda: all(map(self.screen.__contains__, texts)))

    async def reads(self, ask):
        """Until it has stood on the screen for long enough."""
        await self.until(lambda: len(self.app.screen_stack) == 1)
        await self.until(lambda: (self.app.asks.ask or {}).get("id") == ask["id"])
        await self.until(lambda: self.app.query_one("#ask-text").size.height == ask["text"].count("\n") + 1)
        await self.pilot.pause()
        await self.until(lambda: self.app.asks.steady_since < math.inf)

    async def types(self, text):
        """Into the dialog that is opening."""
        await self.until(lambda: len(self.app.screen_stack) == 2 and self.app.focused)
        await self.press(*text)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    asker = Scripted(tmp_path_factory.mktemp("agents") / "asker", "asker", [{"say": "Which branch should I use?"}], {})
    with InProcessGateway(tmp_path_factory.mktemp("home"), CONFIG + asker.config) as gateway:
        yield gateway
    assert "Traceback" not in gateway.log.read_text(), gateway.log.read_text()


@pytest.fixture
def client(running):
    yield running.client
    for ask in running.client.asks():
        running.client.answer(ask["id"], "deny")


@pytest.fixture
def tui(running, monkeypatch, tmp_path):
    """The pauses are all or nothing, so that no outcome depends on this machine's speed."""
    monkeypatch.setattr(asks, "SETTLE_S", 0)
    monkeypatch.setattr(asks, "REPLACEMENT_S", math.inf)
    monkeypatch.setattr(app, "NOTICE_S", 3600)
    monkeypatch.chdir(tmp_path)

    @asynccontextmanager
    async def opened(size=(80, 24), home=running.home, patience_s=PATIENCE_S):
        async with app.AndonApp(home, patience_s).run_test(size=size) as pilot:
            yield TuiUser(pilot)

    return opened
