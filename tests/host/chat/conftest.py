"""One gateway on the Telegram stand-in serves a whole module, unless a test needs its own."""

import pytest

from hil.bench.waiting import until
from hil.chat.telegram import TelegramStandIn
from hil.chat.wechat import WeChatStandIn
from tests.host.chat.office import PROJECT_TOPIC, TEAM_TOPIC, office_in


@pytest.fixture(scope="module")
def telegram():
    with TelegramStandIn() as telegram:
        yield telegram
    assert not telegram.refused


@pytest.fixture(scope="module")
def wechat():
    with WeChatStandIn() as wechat:
        yield wechat


@pytest.fixture(scope="module")
def shared_office(telegram, tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    topics = {str(PROJECT_TOPIC): {"cwd": str(folder / "garden")}, str(TEAM_TOPIC): {"team": "web"}}
    table = telegram.config(cwd=str(folder / "project"), agent="echo", group=telegram.group.id, topics=topics)
    with office_in(folder, table, {"digest_s": 1}) as office:
        yield office


@pytest.fixture
def office(shared_office, telegram):
    """Left as it was found: the owner at the desk, no ask open, and nothing still to be said."""
    office = shared_office
    yield office
    telegram.heal()
    office.script()
    office.api.set_away(False)
    office.switch("do_not_disturb", False)
    office.settle_asks()
    until(lambda: not office.channel()["queued"], "the outbox to empty", seen=lambda: office.outbox(state="queued"))


@pytest.fixture
def owner(office, telegram):
    return telegram.owner
