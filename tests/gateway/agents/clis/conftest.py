import pytest

from tests.host.jobs.drivers.runs import Judge


@pytest.fixture
def judge(tmp_path):
    return Judge(tmp_path)
