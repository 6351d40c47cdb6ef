"""The same session goes on when its quota resets."""

import sqlite3
import time
from contextlib import closing

import pytest

from hil.bench.waiting import until
from host.base.errors import AndonError
from host.carry_on.follower import GO_ON
from host.desk.prompts.senders import Delivery
from tests.host.carry_on.test_jobs import OWN_RESUME
from tests.host.store.test_clock import Machine

SOON_S = 2


def test_it_is_prompted_once_across_a_restart(start_desk):
    desk = start_desk()
    session = desk.limit(resets_in_s=SOON_S)
    made = desk.client.carry_on(session, wait=True)
    assert desk.client.carry_on(session, wait=True)["id"] == made["id"]
    assert desk.client.sessions()[0]["detail"].startswith(made["note"])
    desk.gateway.stop()
    until(lambda: time.time() > made["resumes_at"], "the reset")
    assert desk.listener.heard == []

    desk.gateway.start()

    desk.reaches(made, "done")
    assert desk.listener.got("old") == [GO_ON.text]
    assert desk.hook_says(OWN_RESUME)["decision"] == "block"
    assert not desk.hook_says(GO_ON.text)


def test_a_reset_that_passed_while_the_machine_slept_counts(start_desk, monkeypatch):
    machine, desk = Machine(monkeypatch), start_desk()
    made = desk.client.carry_on(desk.limit(resets_in_s=3600), wait=True)

    machine.slept_s = 7200

    desk.reaches(made, "done")
    assert desk.listener.got("old") == [GO_ON.text]


def test_a_limit_that_ends_early_is_not_waited_out(start_desk):
    desk = start_desk()
    made = desk.client.carry_on(desk.limit(), wait=True)

    desk.report("working", "other", prompt="Are you back?")
    desk.report("done", "other", message="Yes.")

    desk.reaches(made, "done")


def test_a_reset_that_is_told_to_the_minute_is_waited_for_until_that_minute_is_over(start_desk, monkeypatch):
    machine, desk = Machine(monkeypatch), start_desk()
    resets_at = (time.time() + 3600) // 60 * 60
    desk.report("limited", resets_at=resets_at)
    made = desk.client.carry_on(0, wait=True)

    machine.slept_s = resets_at - time.time()
    until(lambda: desk.client.sessions()[0]["state"] == "idle", "its light to change")
    until(lambda: desk.client.sessions()[0]["detail"] == made["note"], "the wait to be looked at")

    assert desk.history(made) == [made]
    assert made["resumes_at"] == resets_at + 60


@pytest.mark.parametrize(("state", "words"), [("done", "gone on by itself"), ("offline", "has ended")])
def test_it_is_dropped_once_the_session_has_gone_on_or_ended(start_desk, state, words):
    desk = start_desk()
    made = desk.client.carry_on(desk.limit(), wait=True)
    desk.limit()  # another try that is refused changes nothing
    assert desk.client.carry_on(0, wait=True)["id"] == made["id"]

    desk.report(state)

    desk.reaches(made, "cancelled", words)
    assert desk.listener.heard == []


def test_its_note_does_not_turn_one_models_limit_into_the_accounts(start_desk):
    desk = start_desk()
    session = desk.limit(detail="You've hit your Opus limit")
    made = desk.client.carry_on(session, wait=True)
    cancelled = desk.client.cancel_carry_on(made["id"])

    assert desk.client.sessions()[0]["detail"] == f"{cancelled['note']} Earlier: You've hit your Opus limit"
    assert desk.client.carry_on_options(session)["current"] == cancelled
    with closing(sqlite3.connect(desk.gateway.home.state_db)) as database:
        assert database.execute("SELECT model FROM limits").fetchall() == [("opus",)]


def test_a_spent_week_postpones_it(start_desk):
    desk, week_resets_at = start_desk(), time.time() + 86400
    made = desk.client.carry_on(desk.limit(resets_in_s=SOON_S), wait=True)
    desk.report(
        "idle", "other", usage={"quotas": [{"window": "seven_day", "used_percent": 100, "resets_at": week_resets_at}]}
    )

    assert desk.reaches(made, "waiting", "still spent")["resumes_at"] > week_resets_at
    assert desk.listener.heard == []


def test_it_lets_another_writer_finish_first(start_desk):
    desk = start_desk()
    made = desk.client.carry_on(desk.limit(resets_in_s=SOON_S), wait=True)
    desk.report("working", "other")

    desk.reaches(made, "waiting", "slot 1 is at work")
    until(lambda: list((desk.gateway.home.root / "carried-on").glob("[!.]*")), "its hooks to be told")
    assert desk.hook_says(OWN_RESUME)["decision"] == "block"
    assert desk.listener.heard == []
    desk.report("done", "other")
    desk.reaches(made, "done")
    assert desk.listener.got("old") == [GO_ON.text]


def test_its_cli_may_go_on_by_itself_first_but_not_beside_another_writer(start_desk):
    desk = start_desk()
    desk.client.carry_on(desk.limit(resets_in_s=120), wait=True)
    holds = desk.gateway.home.root / "carried-on"

    desk.report("working", "other")
    until(lambda: list(holds.glob("[!.]*")), "its hooks to be told")
    assert desk.hook_says(OWN_RESUME)["decision"] == "block"
    desk.report("idle", "other")
    until(lambda: not desk.hook_says(OWN_RESUME), "its own turn to be let through")


def test_another_agent_takes_its_place(start_desk, scripted, gate):
    desk = start_desk(scripted("spare", {"sh": gate.hold}).config)
    waiting = desk.client.carry_on(desk.limit(), wait=True)

    made = desk.client.carry_on(0)

    desk.reaches(waiting, "cancelled")
    with pytest.raises(AndonError, match=f"gateway jobs cancel {made['job']}"):
        desk.client.carry_on(0, wait=True)
    assert desk.client.cancel_carry_on(made["id"])["state"] == "cancelled"


def test_what_cannot_wait_is_told_why(start_desk):
    desk = start_desk()
    desk.report("done", "fine")
    with pytest.raises(AndonError, match="waits for no reset"):
        desk.client.carry_on(0, wait=True)
    with pytest.raises(AndonError, match="not known when its quota resets"):
        desk.client.carry_on(desk.limit(resets_in_s=None), wait=True)
    script = desk.client.report("script", "one", "limited", resets_at=time.time() + 60)
    with pytest.raises(AndonError, match="no way to give a prompt"):
        desk.client.carry_on(script["id"], wait=True)

    async def outside_tmux(session, prompt):
        return Delivery("failed", "It does not run in tmux.")

    desk.listener.obstacle = outside_tmux
    with pytest.raises(AndonError, match="does not run in tmux"):
        desk.client.carry_on(desk.limit(), wait=True)
    assert desk.client.carry_ons() == []


def test_a_job_that_is_run_again_takes_its_place_too(start_desk, scripted, gate):
    desk = start_desk(scripted("spare", {"sh": gate.hold}).config)
    made = desk.client.carry_on(desk.limit())
    desk.client.cancel_carry_on(made["id"])
    desk.client.carry_on(0, wait=True)

    desk.client.retry_job(made["job"])

    assert [each["id"] for each in desk.client.carry_ons()] == [made["id"]], "else its task would be done twice"
    desk.client.cancel_carry_on(made["id"])


def test_one_that_waits_for_another_writer_can_still_be_forced(start_desk):
    desk = start_desk()
    made = desk.client.carry_on(desk.limit(resets_in_s=SOON_S), wait=True)
    desk.report("working", "other")
    desk.reaches(made, "waiting", "slot 1 is at work")

    assert desk.client.carry_on(0, wait=True, force=True)["id"] == made["id"]

    desk.reaches(made, "done")


def test_the_recap_tells_of_it_once_and_not_as_the_agents_words(start_desk):
    desk = start_desk()
    desk.client.carry_on(desk.limit(detail="You've hit your limit"), wait=True)

    printed = " ".join(desk.gateway.run("recap").stdout.split())

    assert printed.count("The session will be prompted") == 1
    assert "│ You've hit your limit" in printed
    assert "Invalid value for --wait" in desk.gateway.run("carry-on", "0", "--wait", "--agent", "codex").stderr
