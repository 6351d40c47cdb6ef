"""What reports and the passing of time do to a session."""

import pytest

from gateway.server.hook_spool import HookSpool
from host.desk.ask_service import Answerer
from host.desk.asks.answers import Answer
from host.desk.sessions.records import most_urgent, slotted
from host.desk.sessions.reports import Report
from host.jobs.agent_pool import AgentPool
from host.jobs.agents import AgentSettings
from host.jobs.lifecycle import Lifecycle
from host.jobs.requests import JobRequest
from host.jobs.routing.router import Router
from host.jobs.routing.settings import RoutingSettings
from host.jobs.service import Jobs, Submitter
from host.jobs.settings import JobSettings
from host.store.sql import PageRequest


async def test_report_holds_for_its_ttl_and_then_is_stale(desk):
    await desk.report("working", ttl_s=600)
    await desk.advance(540)
    assert desk.session().state == "working"
    await desk.advance(61)
    assert desk.session().state == "stale"
    assert "no sign of life" in desk.session().evidence


async def test_repeated_report_renews_the_state_and_is_no_event(desk):
    first = await desk.report("working", detail="building")
    logged = desk.store.last_event
    for _ in range(3):
        await desk.advance(100)
        await desk.report("working", detail="building")
    assert (desk.session().state, desk.session().since, desk.store.last_event) == ("working", first.since, logged)
    await desk.report("working", detail="testing")
    assert desk.store.last_event == logged + 1


async def test_forgotten_session_goes_stale_then_offline_then_frees_its_slot(desk):
    desk.restart(resting_ttl_s=100)
    await desk.report("done")
    for seconds, lights in ((101, {0: "stale"}), (110, {0: "offline"}), (70, {})):
        await desk.advance(seconds)
        assert desk.lights() == lights


@pytest.mark.parametrize(("last", "light"), [("done", "done"), ("error", "error"), ("working", "offline")])
async def test_ended_session_lingers_with_its_outcome_but_never_as_working(desk, last, light):
    await desk.report(last)
    await desk.report("offline")
    await desk.advance(30)
    assert desk.lights() == {0: light}
    assert (await desk.report("idle", "early")).slot == 1
    await desk.advance(31)
    assert (await desk.report("idle", "late")).slot == 0


async def test_limit_lifts_at_its_reset_time_even_if_a_later_report_omits_it(desk):
    resets_at = desk.clock() + 300
    await desk.report("limited", resets_at=resets_at)
    await desk.report("limited")
    await desk.advance(240)
    assert (desk.session().state, desk.session().resets_at) == ("limited", resets_at)
    await desk.advance(61)
    assert (desk.session().state, desk.session().resets_at) == ("idle", None)


async def test_ack_takes_an_outcome_out_of_the_urgency_until_the_next_one(desk):
    for state in ("error", "done", "working"):
        await desk.report(state, state)
    urgency = [most_urgent(slotted(desk.store))]
    for slot in (0, None):
        assert await desk.sessions.ack(slot) == 1
        urgency.append(most_urgent(slotted(desk.store)))
    assert urgency == ["error", "done", "working"]
    assert desk.lights() == {0: "error", 1: "done", 2: "working"}
    await desk.report("working", "error")
    await desk.report("error", "error")
    assert most_urgent(slotted(desk.store)) == "error"


async def test_parallel_tool_does_not_hide_a_wait(desk):
    await desk.report("waiting", ref="write")
    assert (await desk.report("working", settles="read")).state == "waiting"
    assert (await desk.report("working", settles="write")).state == "working"


async def test_spooled_report_never_overrules_a_newer_one(desk, tmp_path):
    (tmp_path := tmp_path / "spool").mkdir()
    await desk.report("working")
    for name in ("s", "other"):
        late = Report(agent="claude", session=name, state="done", at=desk.clock() - 5)
        (tmp_path / f"{name}.json").write_text(late.model_dump_json())
    (tmp_path / "torn.json").write_text("{")
    desk.sessions.backlog.spool = HookSpool(tmp_path, desk.store)
    await desk.sessions.backlog.record()
    assert desk.lights() == {0: "working", 1: "done"}
    assert not [*tmp_path.glob("*.json"), *tmp_path.glob("*.taken")]


@pytest.fixture
async def job_session(desk):
    agents = {"claude": AgentSettings(driver="command", command=["cat"])}
    lifecycle = Lifecycle(desk.sessions, AgentPool(agents), JobSettings())
    jobs = Jobs(lifecycle, Router(RoutingSettings(), agents), find_peer=None)
    job = await jobs.submit(JobRequest(prompt="go"), Submitter("owner", "api"))
    await desk.store.write(lambda tx: lifecycle.begin(tx, job, "command"))
    assert [session.job for session in desk.sessions.list(PageRequest()).items] == [job.id]
    return f"job-{job.id}"


async def end_job(desk, name):
    def end(tx):
        tx.run("UPDATE jobs SET state = 'done'")
        for state in ("done", "offline"):
            desk.sessions.apply(tx, Report(agent="claude", session=name, state=state), job=name.removeprefix("job-"))

    await desk.store.write(end)


async def test_job_works_while_it_runs_and_a_late_hook_cannot_revive_it(desk, job_session):
    await desk.advance(400)
    assert desk.lights() == {0: "working"}
    await end_job(desk, job_session)
    await desk.report("working", job_session)
    assert desk.lights() == {0: "done"}
    await desk.advance(61)
    assert desk.lights() == {}


async def test_late_ask_cannot_keep_an_ended_job_working(desk, job_session):
    await end_job(desk, job_session)
    ask = await desk.ask(session=job_session)
    await desk.asks.answer(ask.id, Answer(decision="allow"), Answerer("owner", "api"))
    await desk.advance(181)
    assert desk.lights() == {0: "stale"}
