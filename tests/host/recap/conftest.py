import pytest

from tests.host.recap.office import office_in


@pytest.fixture
async def office(tmp_path):
    async with office_in(tmp_path) as office:
        yield office
