from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.browser.browser_user import PATIENCE_S, SCREENS, BrowserUser
from tests.browser.chromium import chromium
from tests.gateway.chat.conftest import telegram  # noqa: F401 - a fixture

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_user(browser, start_gateway):
    """A browser with no history. It fails the test if a page throws, breaks its policy or reaches for another host."""
    users = []
    with ExitStack() as stack:

        def make(**options):
            options = SCREENS["desktop"] | {"reduced_motion": "reduce"} | options
            users.append(BrowserUser(stack.enter_context(browser.new_context(**options))))
            return users[-1]

        yield make
    assert [fault for user in users for fault in user.faults] == []


@pytest.fixture
def screen():
    """A test that is marked `on_both_screens` replaces this."""
    return "desktop"


@pytest.fixture
def user(new_user, screen):
    return new_user(**SCREENS[screen])


@pytest.fixture
def page(user, gateway):
    return user.sign_in(gateway)
