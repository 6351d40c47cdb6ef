"""One gateway on the Telegram stand-in serves a whole module, unless a test needs its own."""

import pytest

from hil.bench.waiting import until
from hil.chat.wechat import WeChatStandIn
from tests.host.chat.chat_gateway import (
    DIGEST_S,
    PROJECT_TOPIC,
    TEAM_TOPIC,
    chat_gateway_in,
    unpaced_telegram,
    without_gaps,
)
from tests.host.chat.reporting import reporter


@pytest.fixture(scope="module")
def telegram():
    with unpaced_telegram() as telegram:
        yield telegram


@pytest.fixture(scope="module")
def wechat():
    with WeChatStandIn() as wechat, without_gaps():
        yield wechat


@pytest.fixture(scope="module")
def shared_chat_gateway(telegram, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    topics = {str(PROJECT_TOPIC): {"cwd": str(folder / "garden")}, str(TEAM_TOPIC): {"team": "web"}}
    table = telegram.config(cwd=str(folder / "project"), agent="echo", group=telegram.group.id, topics=topics)
    with chat_gateway_in(folder, table, {"digest_s": DIGEST_S}) as chat_gateway:
        yield chat_gateway


@pytest.fixture
def chat_gateway(shared_chat_gateway, telegram):
    """Left as it was found: the owner at the desk, no ask open, and nothing still to be said."""
    chat_gateway = shared_chat_gateway
    yield chat_gateway
    telegram.heal()
    chat_gateway.script()
    chat_gateway.api.set_away(False)
    chat_gateway.switch("do_not_disturb", False)
    chat_gateway.settle()


@pytest.fixture
def owner(chat_gateway, telegram):
    return telegram.owner


@pytest.fixture(scope="module")
def on_wechat(wechat, tmp_path_factory):
    """For a module that tests both services."""
    folder = tmp_path_factory.mktemp("chat")
    with chat_gateway_in(folder, wechat.config(agent="echo"), {"digest_s": DIGEST_S}) as chat_gateway:
        wechat.log_in(chat_gateway.gateway.home)
        until(lambda: chat_gateway.channel()["state"] == "ok")
        yield chat_gateway


@pytest.fixture
def wechat_owner(on_wechat, wechat):
    wechat.advance(60)  # so that no words of an earlier test count as a repeat
    earlier = len(wechat.owner.received)
    wechat.owner.say("/status")
    wechat.owner.wait_for("No sessions", skip=earlier)
    yield wechat.owner
    on_wechat.settle()
    on_wechat.end_sessions()


@pytest.fixture
def report(chat_gateway):
    yield reporter(chat_gateway)
    chat_gateway.end_sessions()
