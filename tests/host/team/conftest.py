import pytest

from host.team.local_mail import LocalMail


@pytest.fixture
def mail(tmp_path):
    """A team.db whose team `shop` has ada, bob and cy."""
    with LocalMail(tmp_path / "home/commons/team.db") as mail:
        for name in ("ada", "bob", "cy"):
            mail.join("shop", name)
        yield mail
