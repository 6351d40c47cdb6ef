"""Nothing else in the checkout starts by itself beside a carry-on's job."""

import time

import pytest

from gateway.agents import carried_on
from hil.bench.waiting import until
from host.base.errors import AndonError
from host.carry_on.follower import GO_ON
from tests import repositories
from tests.host.carry_on.test_jobs import OWN_RESUME
from tests.host.store.test_clock import Machine


def wait_of(desk, session):
    def found():
        return next((each for each in desk.client.carry_ons() if each["session_id"] == session), None)

    return until(found, "the refusal to be taken up")


def test_another_limited_session_goes_on_only_after_the_job(start_desk, scripted, gate, tmp_path):
    desk = start_desk(scripted("spare", {"sh": gate.hold}).config)
    other, _ = desk.limit("other", resets_in_s=1), desk.limit("called off", resets_in_s=1)
    desk.limit("apart", resets_in_s=1, cwd=str(repositories.worktree(desk.folder, tmp_path / "apart")))
    made = desk.client.carry_on(desk.limit(resets_in_s=1))
    gate.reached()
    until(lambda: desk.client.get_session(other)["session"]["state"] == "idle", "the reset")

    desk.gateway.stop()
    refusal = desk.hook_says(OWN_RESUME, "other")
    assert (refusal["decision"], made["job"] in refusal["reason"]) == ("block", True)
    desk.gateway.start()

    waiting = wait_of(desk, other)
    desk.reaches(waiting, "waiting", made["job"])
    assert not desk.hook_says(OWN_RESUME, "apart")
    assert desk.listener.heard == []
    gate.open()
    desk.reaches(waiting, "done")
    assert desk.listener.got("other") == [GO_ON.text]
    assert len(desk.listener.heard) == 1, "only the one whose own turn was refused"


def test_one_that_its_owner_has_prompted_since_is_warned_and_left_alone(start_desk, scripted, gate):
    desk = start_desk(scripted("spare", {"sh": gate.hold}).config)
    other, made = desk.limit("other"), desk.client.carry_on(desk.limit())
    gate.reached()
    desk.hook_says(OWN_RESUME, "other")
    waiting = wait_of(desk, other)

    told = desk.hook_says("Go on all the same", "other")
    desk.report("done", "other")

    assert "decision" not in told
    assert made["job"] in told["systemMessage"]
    desk.reaches(waiting, "cancelled", "gone on")


def test_a_job_that_has_long_needed_a_reply_keeps_the_checkout(start_desk, scripted, monkeypatch):
    machine = Machine(monkeypatch)
    desk = start_desk(scripted("spare", {"say": "Which parser do you mean?"}).config)
    other, made = desk.limit("other", resets_in_s=86400), desk.client.carry_on(desk.limit(resets_in_s=86400))
    desk.reaches(made, "running", "needs your reply")
    desk.client.report("spare", f"job-{made['job']}", "offline")
    machine.slept_s = 5 * 3600

    with pytest.raises(AndonError, match=f"job {made['job']} "):
        desk.client.carry_on(other)
    assert desk.hook_says(OWN_RESUME, "other")["decision"] == "block"
    desk.client.cancel_carry_on(made["id"])
    until(lambda: not carried_on.is_under_way(str(desk.gateway.home.root), "claude", "other"), "its hold to end")


@pytest.mark.parametrize(("state", "may_write"), [("working", True), ("limited", False)])
def test_a_stale_session_is_a_writer_if_it_was_in_a_turn(start_desk, scripted, gate, state, may_write):
    desk = start_desk(scripted("spare", {"sh": gate.hold}).config)
    session, other = desk.limit(), desk.report(state, "other")["id"]
    desk.report("stale", "other")

    assert bool(desk.client.carry_on_options(session)["objection"]) is may_write
    if not may_write:
        desk.client.carry_on(session)
        gate.reached()
        assert desk.hook_says(OWN_RESUME, "other")["decision"] == "block"
        wait_of(desk, other)


def test_a_parked_job_waits_for_it_and_one_that_is_asked_for_now_does_not(start_desk, scripted, gate):
    spent, quick = scripted("spent", {"quota": time.time() + 3600}, {}), scripted("quick")
    desk = start_desk(scripted("spare", {"sh": gate.hold}).config + spent.config + quick.config)
    parked = desk.client.submit("Later", agent="spent", cwd=str(desk.folder / "src"), wait_for_quota=True)
    until(lambda: desk.client.get_job(parked["id"])["reason"] == "quota", "the job to be parked")
    desk.client.carry_on(desk.limit(), "spare")
    gate.reached()

    desk.client.lift("spent")

    assert desk.client.run("Now", agent="quick", cwd=str(desk.folder))["state"] == "done"
    assert (desk.client.get_job(parked["id"])["state"], len(spent.calls)) == ("pending", 1)
    gate.open()
    assert desk.client.get_job(parked["id"], wait_s=60)["state"] == "done"


def test_another_session_may_wait_for_its_reset_without_being_forced(start_desk, scripted, gate):
    desk = start_desk(scripted("spare", {"sh": gate.hold}).config)
    made = desk.client.carry_on(desk.limit())
    gate.reached()

    waiting = desk.client.carry_on(desk.limit("other"), wait=True)
    desk.client.lift("claude")

    desk.reaches(waiting, "waiting", made["job"])
    gate.open()
    desk.reaches(waiting, "done")
