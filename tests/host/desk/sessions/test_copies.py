"""One conversation in two terminals. Shells under an agent's name stand in for its processes."""

import pytest

from host.desk.sessions import records


@pytest.fixture
async def pair(desk):
    first, second = desk.launch(), desk.launch()
    await desk.hook(first, "working")
    await desk.hook(second, "idle", replaces="*")
    return first, second


async def test_each_has_its_own_light_and_asks_and_ends_by_itself(desk, pair):
    first, second = pair
    asks = [await desk.ask(reporter_pid=each.start("sleep 600")) for each in pair]
    await desk.hook(second, "done")
    assert desk.lights() == {0: "waiting", 1: "done"}
    assert [desk.asks.get(ask.id).state for ask in asks] == ["open", "withdrawn"]
    assert [session.own_id for session in records.slotted(desk.store)] == ["s", "s"]
    await desk.hook(first, "offline")
    await desk.hook(second, "working")
    assert desk.lights() == {0: "offline", 1: "working"}


async def test_a_terminal_that_leaves_its_copy_by_name_spares_the_first(desk, pair):
    await desk.hook(pair[1], "done", "new", replaces="s")
    assert desk.lights() == {0: "working", 1: "done"}


async def test_a_report_whose_hook_has_ended_finds_its_own_by_the_agent_s_pid(desk, pair):
    hook = pair[1].start("sleep 600")
    pair[1].end(hook)
    await desk.report("done", reporter_pid=hook, agent_pid=pair[1].pid)
    assert desk.lights() == {0: "working", 1: "done"}
    pair[1].close()
    await desk.report("offline", reporter_pid=hook, agent_pid=pair[1].pid)
    assert [session.state for session in records.slotted(desk.store)] == ["working", "offline"]


async def test_a_copy_that_was_killed_before_it_was_heard_of_ends_and_spares_the_first(desk):
    first, second = desk.launch(), desk.launch()
    await desk.hook(first, "waiting")
    second.close()
    await desk.report("working", agent_pid=second.pid)
    await desk.look()
    assert desk.lights() == {0: "waiting", 1: "offline"}


async def test_a_conversation_whose_process_has_died_goes_on_in_its_slot(desk):
    first, second = desk.launch(), desk.launch()
    await desk.hook(first, "working")
    first.close()
    assert (await desk.hook(second, "idle")).pid == second.pid
    assert desk.lights() == {0: "idle"}


async def test_a_script_may_still_move_its_session_to_another_process(desk):
    for shell in (desk.launch(), desk.launch()):
        await desk.report("working", pid=shell.pid)
    assert [session.pid for session in records.slotted(desk.store)] == [shell.pid]
