"""Fixtures for every test: nothing reaches the real home, and a real gateway is one argument away."""

import gc
import signal
from contextlib import ExitStack
from itertools import chain, zip_longest

import pytest

from gateway.system.programs import cache_folder
from host.store.sql import Tx
from tests.support.gateways import GatewayProcess, InProcessGateway
from tests.support.logged_events import CATALOGUE, mismatch

# Read before any test replaces the home, so that fetched programs are shared.
PROGRAM_CACHE = str(cache_folder())
YOUNG_OBJECTS = 20_000


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported stays, and searching it for cycles again and again would be a third of a short run."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(YOUNG_OBJECTS)
        gc.enable()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The longest waits begin first, each with a short test behind it, since xdist deals tests out in pairs."""

    def seconds(item):
        return mark.args[0] if (mark := item.get_closest_marker("lasts")) else 0

    long = sorted(filter(seconds, items), key=seconds, reverse=True)
    short = [item for item in items if not seconds(item)]
    items[:] = filter(None, chain.from_iterable(zip_longest(long, short)))


@pytest.fixture(autouse=True, scope="session")
def scratch_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GATEWAY_CACHE", PROGRAM_CACHE)
        patch.setenv("GATEWAY_HOME", str(tmp_path_factory.mktemp("unused-home")))
        for name in ("TMUX", "TMUX_PANE", "TERM_PROGRAM", "ANDON_JOB_SESSION"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True, scope="session")
def interruptible_children():
    """A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def events_have_their_types():
    """Fails a test in whose process an event is logged with other data than the catalogue declares."""
    emit, wrong = Tx.emit, []

    def checked(tx, event):
        if event.type in CATALOGUE and (problem := mismatch(event.type, event.data)):
            wrong.append(problem)
        emit(tx, event)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Tx, "emit", checked)
        yield
    assert wrong == []


@pytest.fixture
def start_gateway(request, tmp_path_factory):
    """Starts a gateway with the given gateway.toml, and fails the test if it logged a traceback.

    It runs in the test's process, unless the test is marked `gateway_process`.
    """
    kind = GatewayProcess if request.node.get_closest_marker("gateway_process") else InProcessGateway
    started = []
    with ExitStack() as stack:

        def start(config=""):
            started.append(stack.enter_context(kind(tmp_path_factory.mktemp("home"), config)))
            return started[-1]

        yield start
    for gateway in started:
        assert "Traceback" not in gateway.log.read_text(), gateway.log.read_text()


@pytest.fixture
def gateway(start_gateway):
    return start_gateway()
