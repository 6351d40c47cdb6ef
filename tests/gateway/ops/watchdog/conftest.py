from contextlib import ExitStack

import pytest

from tests.gateway.chat.conftest import telegram, wechat  # noqa: F401 - fixtures
from tests.gateway.watchdog.ward import Ward


@pytest.fixture
def ward_with(tmp_path_factory):
    """A home with the given gateway.toml. Neither its gateway nor its watchdog is started yet."""
    with ExitStack() as stack:
        yield lambda config="", **settings: stack.enter_context(Ward(tmp_path_factory.mktemp("home"), config, settings))
