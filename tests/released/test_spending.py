"""What the jobs of 0.1.0 spent is among the spending after an upgrade."""

import json
import time
from pathlib import Path

import pytest

from tests.released.storing import unpack
from tests.released.test_projects import FAILED_JOB, OTHER_JOB, change
from tests.support.gateways import InProcessGateway

pytestmark = pytest.mark.heavy

SHOP = "/tmp/andon-release/shop"


def test_stored_attempts_are_entered_once_and_a_worktrees_under_its_repository(tmp_path):
    gateway = InProcessGateway(tmp_path / "home")
    unpack(Path(__file__).parent / "0.1.0/home", gateway.home.root)
    # The stored jobs ran commands, which report no usage.
    usage, database = json.dumps({"input_tokens": 100, "cost_usd": 0.5}), gateway.home.state_db
    ran = "UPDATE attempts SET usage = ?, ended_at = ? WHERE job IN (?, ?)"
    change(database, ran, usage, time.time(), FAILED_JOB, OTHER_JOB)
    worktree = json.dumps({"repository": SHOP, "path": "/gone", "branch": "andon/x", "base": "0", "kept": False})
    change(database, "UPDATE jobs SET worktree = ? WHERE id = ?", worktree, OTHER_JOB)
    change(database, "UPDATE sessions SET project_root = '/gone' WHERE job = ?", OTHER_JOB)
    with gateway:
        gateway.stop()
        gateway.start()
        [project] = gateway.client.usage(2)["projects"]
    figures = [project[name] for name in ("project", "project_id", "input_tokens", "output_tokens", "cost_usd")]
    assert figures == ["shop", SHOP, 200, None, 1]
    assert gateway.log.read_text().count("Traceback") == 0
