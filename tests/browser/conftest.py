from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import chromium
from tests.browser.visitor import PATIENCE_S, SCREENS, Visitor
from tests.gateway.chat.conftest import telegram  # noqa: F401 - a fixture

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_visitor(browser, start_gateway):
    """A browser with no history. It fails the test if a page throws, breaks its policy or reaches for another host."""
    visitors = []
    with ExitStack() as stack:

        def make(**options):
            options = SCREENS["desktop"] | {"reduced_motion": "reduce"} | options
            visitors.append(Visitor(stack.enter_context(browser.new_context(**options))))
            return visitors[-1]

        yield make
    assert [fault for visitor in visitors for fault in visitor.faults] == []


@pytest.fixture
def screen():
    """A test that is marked `on_both_screens` replaces this."""
    return "desktop"


@pytest.fixture
def visitor(new_visitor, screen):
    return new_visitor(**SCREENS[screen])


@pytest.fixture
def page(visitor, gateway):
    return visitor.sign_in(gateway)
