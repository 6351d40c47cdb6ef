"""What an agent's real processes say about its session."""

import psutil
import pytest

from hil.bench.waiting import until
from host.desk.sessions import records
from host.desk.sessions.states import SessionSettings
from host.desk.watch import CpuLoad

pytestmark = pytest.mark.heavy

SPIN = "sh -c 'while :; do :; done'"
# The clock leaps while a real process gets only a tick of CPU time, so any use at all has to count.
ANY_CPU = 1e-6


async def advance_while_busy(desk, pid, seconds):
    process = psutil.Process(pid)
    for _ in range(seconds // 10):
        until(lambda before=process.cpu_times()[:2]: process.cpu_times()[:2] != before, "it to use CPU")  # noqa: B008
        desk.clock.ahead_s += 10
        await desk.look()


async def test_interrupt_with_no_hook_ends_in_stale_though_the_agent_s_servers_live_on(desk):
    agent = desk.launch()
    agent.start("tail -f /dev/null")
    await desk.advance(10)
    await desk.hook(agent, "working")
    await desk.advance(150)
    assert desk.session().state == "working"
    await desk.advance(31)
    assert desk.session().state == "stale"
    assert (await desk.hook(agent, "working")).slot == 0


async def test_status_line_that_comes_and_goes_is_no_sign_of_work(desk):
    agent = desk.launch()
    desk.clock.ahead_s = -100
    await desk.hook(agent, "working")
    # Too young for a tool, however long the steps below take.
    desk.clock.ahead_s = -30
    agent.start("sleep 600")
    await desk.look()
    assert desk.session().evidence == "reported"
    desk.clock.ahead_s = 10
    await desk.look()
    assert desk.session().evidence == "its tool sleep is running"


@pytest.mark.slow
async def test_silent_twenty_minute_tool_stays_working_until_it_ends(desk):
    agent = desk.launch()
    await desk.hook(agent, "working")
    tool = agent.start("sleep 600")
    logged = desk.store.last_event
    await desk.advance(1200)
    assert (desk.session().state, desk.session().evidence) == ("working", "its tool sleep is running")
    assert desk.store.last_event == logged
    agent.end(tool)
    await desk.advance(181)
    assert desk.session().state == "stale"


@pytest.mark.slow
async def test_silent_twenty_minute_build_stays_working_by_its_cpu(desk):
    desk.restart(busy_cores=ANY_CPU)
    agent = desk.launch()
    build = agent.start(SPIN)
    await desk.advance(10)
    await desk.hook(agent, "working")
    logged = desk.store.last_event
    await advance_while_busy(desk, build, 1200)
    assert (desk.session().state, desk.store.last_event) == ("working", logged)
    assert "of a core" in desk.session().evidence


async def test_busy_dev_server_hides_neither_done_nor_waiting(desk):
    desk.restart(busy_cores=ANY_CPU)
    agent = desk.launch()
    server = agent.start(SPIN)
    for state in ("done", "waiting"):
        await desk.hook(agent, state)
        await advance_while_busy(desk, server, 60)
        assert desk.session().state == state


def test_busy_takes_the_threshold_held_for_the_hold_time_both_ways():
    load, cpu_s, seen = CpuLoad(0, 0), 0, []
    for step, cores in enumerate([0.4, 0.4, 0.9, 0.1, 0.6, 0.6, 0.0, 0.9, 0.0, 0.0], start=1):
        cpu_s += cores * 10
        load.update(step * 10, cpu_s, SessionSettings())
        seen.append(int(load.busy))
    assert seen == [0, 0, 0, 0, 0, 1, 1, 1, 1, 0]


async def test_stop_with_background_tasks_works_for_as_long_as_they_run(desk):
    agent = desk.launch()
    task = agent.start("sleep 600")
    await desk.advance(10)
    await desk.hook(agent, "working", background=True)
    await desk.advance(600)
    assert desk.session().state == "working"
    agent.end(task)
    await desk.advance(181)
    assert desk.session().state == "stale"


async def test_explicit_ttl_is_not_stretched_by_a_tool(desk):
    agent = desk.launch()
    await desk.hook(agent, "working", ttl_s=100)
    agent.start("sleep 600")
    await desk.advance(101)
    assert desk.session().state == "stale"


async def test_killed_agent_is_offline_at_the_next_look_even_as_a_zombie(desk):
    reaped, zombie, alive = desk.launch(), desk.launch(), desk.launch()
    for name, agent in (("reaped", reaped), ("zombie", zombie), ("alive", alive)):
        await desk.hook(agent, "working", name)
    reaped.process.kill()
    reaped.process.wait()
    zombie.process.kill()
    until(lambda: psutil.Process(zombie.pid).status() == psutil.STATUS_ZOMBIE)
    await desk.look()
    assert desk.lights() == {0: "offline", 1: "offline", 2: "working"}
    assert SessionSettings().poll_s < 5


async def test_another_process_under_the_same_pid_is_not_the_agent(desk):
    await desk.hook(desk.launch(), "working")
    # No test can choose a pid, so the record is made to be of an earlier holder of this one.
    await desk.store.write(lambda tx: tx.run("UPDATE sessions SET pid_birth = pid_birth - 0.5"))
    await desk.look()
    assert desk.session().state == "offline"


async def test_live_process_vouches_for_an_outcome_beyond_any_ttl(desk):
    desk.restart(resting_ttl_s=30)
    await desk.hook(desk.launch(), "done")
    await desk.advance(100)
    assert desk.session().state == "done"


async def test_tool_that_starts_after_an_unheld_prompt_ends_the_wait(desk):
    agent = desk.launch()
    desk.clock.ahead_s = -10
    await desk.hook(agent, "waiting")
    await desk.advance(10)
    assert desk.session().state == "waiting"
    agent.start("sleep 600")
    await desk.advance(10)
    assert desk.session().state == "working"


@pytest.mark.parametrize(("asked", "state"), [("sleep 600", "working"), ("make deploy", "waiting")])
async def test_a_tool_that_starts_with_the_prompt_ends_the_wait_only_if_it_was_asked_about(desk, asked, state):
    agent = desk.launch()
    tool = psutil.Process(agent.start("sleep 600"))
    await desk.report("waiting", detail=asked, pid=agent.pid, at=tool.create_time())
    await desk.advance(10)
    assert desk.session().state == state


async def test_laptop_sleep_is_not_silence_and_buys_no_extra_time(desk):
    await desk.hook(desk.launch(), "working", "slept")
    await desk.report("working", "remote")
    await desk.look()
    desk.clock.ahead_s += 8 * 3600
    await desk.hook(desk.launch(), "working", "first to wake")
    await desk.look()
    assert desk.lights() == {0: "working", 1: "stale", 2: "working"}
    await desk.advance(190)
    assert desk.lights() == {0: "stale", 1: "stale", 2: "stale"}


async def test_agent_without_hooks_is_new_then_quiet_then_busy_then_gone(desk):
    desk.restart(discover=True, busy_cores=ANY_CPU)
    agent = desk.launch()
    desk.launch("vim")
    await desk.advance(20)
    assert desk.lights() == {0: "working"}
    await desk.advance(120)
    assert desk.lights() == {0: "idle"}
    await advance_while_busy(desk, agent.start(SPIN), 40)
    assert desk.lights() == {0: "working"}
    assert desk.session(f"pid-{agent.pid}").evidence.startswith("no hooks")
    agent.process.kill()
    agent.process.wait()
    await desk.look()
    assert desk.lights() == {0: "offline"}


async def test_a_background_process_of_claude_takes_no_slot_before_its_hook_however_it_was_started(desk):
    desk.restart(discover=True)
    host = desk.launch("claude", "-s", "x", "--bg-pty-host")  # bash passes over what follows the x
    ahead = host.start("exec -a claude sleep 600")
    ordinary = desk.launch("vim").start("exec -a claude sleep 600")
    await desk.advance(20)
    assert [session.pid for session in records.slotted(desk.store)] == [ordinary]
    await desk.report("working", pid=ahead)
    assert [session.pid for session in records.slotted(desk.store)] == [ordinary, ahead]


async def test_first_hook_adopts_the_slot_of_its_discovered_process(desk):
    desk.restart(discover=True)
    await desk.report("idle", "neighbour")
    await desk.report("offline", "neighbour")
    agent = desk.launch()
    await desk.advance(70)
    assert desk.lights() == {1: "working"}
    await desk.hook(agent, "waiting")
    await desk.advance(20)
    assert desk.lights() == {1: "waiting"}
