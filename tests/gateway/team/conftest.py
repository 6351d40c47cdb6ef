import pytest

from tests.gateway.team.scratch_team import ScratchTeam


@pytest.fixture
def team(tmp_path):
    """A home with no gateway running."""
    with ScratchTeam(tmp_path / "home", tmp_path) as team:
        yield team


@pytest.fixture
def served(gateway, tmp_path):
    """The home of the `gateway` fixture."""
    with ScratchTeam(gateway.home.root, tmp_path) as team:
        yield team
