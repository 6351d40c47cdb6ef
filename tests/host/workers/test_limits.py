from host.desk.sessions.reports import Report
from host.desk.usage import limits
from host.desk.usage.accounts import Account
from host.jobs.agent_pool import AgentPool
from host.jobs.lifecycle import Lifecycle
from host.jobs.settings import JobSettings


async def test_a_workers_session_limits_its_account_and_its_copy_does_not_undo_a_lift(pair):
    async def report(state, session="s"):
        pair.now += 10
        await pair.laptop.sessions.report(Report(agent="claude", session=session, state=state))
        await pair.sync()
        return [*limits.current(pair.desk.store, pair.now)]

    lifecycle = Lifecycle(pair.desk.sessions, AgentPool({}), JobSettings())
    assert await report("limited") == [Account("laptop", "claude")]
    assert await pair.desk.store.write(lambda tx: lifecycle.lift(tx, "claude@laptop"))
    await pair.cut()
    assert (await report("idle", "other"), pair.desk.lights()) == ([], [("s", "idle"), ("other", "idle")])

    await report("working")
    assert await report("limited") == await report("working", "other") == [Account("laptop", "claude")]
    assert (await report("done", "other"), pair.desk.lights()) == ([], [("s", "idle"), ("other", "done")])


async def test_a_limit_that_was_met_or_ended_out_of_reach_is_learned_without_its_session(pair):
    async def unseen(*states):
        await pair.cut()
        for state in (*states, "offline"):
            await pair.wait(10)
            await pair.report(state)
        await pair.wait(120)
        await pair.sync()
        return [*limits.current(pair.desk.store, pair.now)]

    lifecycle = Lifecycle(pair.desk.sessions, AgentPool({}), JobSettings())
    assert await unseen("limited") == await unseen("idle") == [Account("laptop", "claude")]
    assert await unseen("working", "done") == []
    assert await unseen("limited") == [Account("laptop", "claude")]
    assert await pair.desk.store.write(lambda tx: lifecycle.lift(tx, "claude@laptop"))
    assert await unseen("idle") == []
