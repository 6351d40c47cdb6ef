import pytest

from tests.gateway.agents.clis.runs import Judge


@pytest.fixture
def judge(tmp_path):
    return Judge(tmp_path)
