"""A dashboard and a TUI that are open when the disk fills."""

import pytest
from playwright.sync_api import expect

from gateway.tui.app import AndonApp
from tests.browser.browser_user import BrowserUser, region
from tests.browser.chromium import chromium
from tests.full_disk.test_lights import end, full, process  # noqa: F401 - a fixture
from tests.gateway.tui.conftest import PATIENCE_S, TuiUser


@pytest.fixture
def user():
    """A browser for one test, since Playwright holds the event loop that the TUI's test needs."""
    expect.set_options(timeout=PATIENCE_S * 1000)
    with chromium() as browser, browser.new_context() as context:
        yield BrowserUser(context)


def begin(gateway, pid):
    gateway.client.report("claude", "shop", "working", pid=pid)
    gateway.client.ask("claude", "shop", "Bash", "make deploy", pid=pid)


async def test_the_tui_drops_the_ask_of_a_dead_session_and_shows_it_stale(disk, start_gateway, process):  # noqa: F811
    gateway = start_gateway()
    begin(gateway, process.pid)
    async with AndonApp(gateway.home, PATIENCE_S).run_test(size=(160, 30)) as pilot:
        owner = TuiUser(pilot)
        await owner.sees("make deploy")
        with full(disk, gateway):
            end(process)
            await owner.until(lambda: "stale" in owner.screen and "make deploy" not in owner.screen)


def test_the_dashboard_does_the_same_and_recovers(disk, start_gateway, process, user):  # noqa: F811
    gateway = start_gateway()
    begin(gateway, process.pid)
    page = user.sign_in(gateway)
    tile, allow = region(page, "Sessions").get_by_role("listitem"), page.get_by_role("button", name="Allow")
    expect(allow).to_be_visible()
    with full(disk, gateway):
        end(process)
        expect(tile).to_have_attribute("data-tone", "stale")
        expect(tile).to_contain_text("is gone, but state.db cannot be written")
        expect(allow).to_have_count(0)
        expect(page.get_by_text("Needs attention")).to_be_visible()
    expect(tile).to_have_attribute("data-tone", "offline")
