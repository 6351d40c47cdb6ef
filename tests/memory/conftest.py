import pytest

from memory import EmbeddingModel, Memory
from tests.support.gateways import InProcessGateway


@pytest.fixture
def memory(tmp_path):
    return Memory(tmp_path / "memory.db")


@pytest.fixture
def stopped(tmp_path):
    """A home whose commands run with no gateway."""
    return InProcessGateway(tmp_path / "home")


@pytest.fixture(scope="session")
def model(scratch_environment):
    model = EmbeddingModel()
    assert not model.missing, "tests keep to loopback; `make model` fetches the embedding model"
    return model
