from contextlib import ExitStack

import pytest

from hil.faults.disk import SmallDisk
from tests.support.gateways import GatewayProcess


@pytest.fixture
def disk(tmp_path):
    with SmallDisk(tmp_path / "disk") as mounted:
        yield mounted


@pytest.fixture
def start_gateway(disk, tmp_path):
    """Starts a gateway whose home is on the small disk. Its log is not, so that a failure can be read."""
    with ExitStack() as stack:

        def start(config=""):
            gateway = GatewayProcess(disk.folder / "home", config)
            gateway.log = tmp_path / "serve.log"
            return stack.enter_context(gateway)

        yield start
