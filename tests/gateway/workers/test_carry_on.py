"""A worker's session can wait for its reset, but no other agent can be told its changes."""

import time

import pytest

from gateway.client import Conflict

pytestmark = pytest.mark.slow


def test_a_workers_session_is_not_moved_but_may_wait(pair):
    folder = str(pair.laptop.work)
    pair.laptop.client.report("script", "spent", "limited", cwd=folder, prompt="Port it", resets_at=time.time() + 3600)
    session = pair.session(session="spent", state="limited")["id"]

    with pytest.raises(Conflict, match="is on the worker laptop"):
        pair.client.carry_on(session)

    made = pair.client.carry_on(session, wait=True)
    assert made["resumes_at"] > time.time() + 3000
    assert pair.client.cancel_carry_on(made["id"])["state"] == "cancelled"
