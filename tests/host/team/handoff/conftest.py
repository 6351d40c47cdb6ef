import pytest

from host.team.handoff import segments
from host.team.handoff.exchange import HandoffExchange
from host.team.local_mail import LocalMail


@pytest.fixture
def mail(tmp_path):
    with LocalMail(tmp_path / "home/commons/team.db") as mail:
        for name in ("ada", "bob", "cy"):
            mail.join("shop", name)
        yield mail


@pytest.fixture
def ada(mail):
    with HandoffExchange(mail, "shop", "ada") as exchange:
        yield exchange


@pytest.fixture
def bob(mail):
    with HandoffExchange(mail, "shop", "bob", {"rank": ["sort", "order"], "count": []}) as exchange:
        yield exchange


@pytest.fixture
def scope(mail):
    """Of the segments from ada to bob."""
    return segments.scope_of(mail.database.path, "shop", "ada", "bob")
