from contextlib import ExitStack

import pytest

from tests.gateway.chat.conftest import telegram, wechat  # noqa: F401 - fixtures
from tests.gateway.ops.watchdog.watched_home import WatchedHome


@pytest.fixture
def start_watched_home(tmp_path_factory):
    """A home with the given gateway.toml. Neither its gateway nor its watchdog is started yet."""
    with ExitStack() as stack:
        yield lambda config="", **settings: stack.enter_context(
            WatchedHome(tmp_path_factory.mktemp("home"), config, settings)
        )
