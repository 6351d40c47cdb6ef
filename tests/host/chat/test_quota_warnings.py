import time

import pytest

from hil.bench.waiting import until

pytestmark = pytest.mark.slow


def read(chat_gateway, agent, used, resets_in_s=3600):
    window = {"window": "five_hour", "used_percent": used, "resets_at": time.time() + resets_in_s}
    chat_gateway.api.report(agent, f"at {used}", "working", usage={"quotas": [window]})


def state_of(chat_gateway, words):
    return [part["state"] for part in chat_gateway.outbox(words)]


def test_the_owner_is_warned_once_and_told_of_the_return(chat_gateway, owner):
    read(chat_gateway, "codex", 83)
    owner.wait_for("codex has used 83% of its 5 h window, which resets")
    read(chat_gateway, "codex", 90)
    chat_gateway.api.report("codex", "s", "limited", resets_at=time.time() + 1)
    owner.wait_for("codex is back")
    assert len(chat_gateway.outbox("codex has used")) == 1


def test_do_not_disturb_holds_a_warning_back_and_drops_one_that_is_outdated(chat_gateway, owner):
    chat_gateway.switch("do_not_disturb", True)
    read(chat_gateway, "lasting", 85)
    read(chat_gateway, "resetting", 85, resets_in_s=5)
    for state in ("limited", "working", "done"):
        chat_gateway.api.report("relapsing", "s", state)
    until(lambda: state_of(chat_gateway, "relapsing is back") == ["queued"])
    chat_gateway.api.report("relapsing", "s", "limited")
    until(lambda: state_of(chat_gateway, "relapsing is back") == ["withdrawn"])
    until(lambda: state_of(chat_gateway, "resetting has used") == ["withdrawn"])
    assert state_of(chat_gateway, "lasting has used") == ["queued"]
    chat_gateway.switch("do_not_disturb", False)
    owner.wait_for("lasting has used 85%")
