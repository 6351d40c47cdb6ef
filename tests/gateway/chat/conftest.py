import pytest

from hil.chat.telegram import TelegramStandIn
from hil.chat.wechat import WeChatStandIn


def trust_no_certificates(monkeypatch, folder):
    """The stand-ins speak plain HTTP, and each client would take longer to load the usual ones than a test takes."""
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(folder))


@pytest.fixture
def telegram(monkeypatch, tmp_path):
    trust_no_certificates(monkeypatch, tmp_path)
    with TelegramStandIn() as service:
        yield service


@pytest.fixture
def wechat(monkeypatch, tmp_path):
    trust_no_certificates(monkeypatch, tmp_path)
    with WeChatStandIn() as service:
        yield service


@pytest.fixture
def start_chat(start_gateway, tmp_path):
    """Starts a gateway on a stand-in, with an agent that says its prompt back."""

    def start(service, **settings):
        echo = '[agents.echo]\ndriver = "command"\ncommand = ["cat"]\n'
        gateway = start_gateway(echo + service.config(cwd=str(tmp_path), agent="echo", **settings))
        gateway.health = lambda: gateway.client.request("GET", "/health")
        gateway.outbox = lambda state: list(gateway.client.items("/v1/chat/outbox", state=state))
        return gateway

    return start
