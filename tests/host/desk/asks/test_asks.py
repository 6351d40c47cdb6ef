"""An ask is decided once, by a person; every other ending is no decision."""

import asyncio

import pytest

from host.base.errors import Conflict, Invalid
from host.desk.ask_service import Answerer
from host.desk.asks.answers import Answer
from host.store.sql import PageRequest

OWNER = Answerer("owner", "api")


async def answer(desk, ask, decision=None, text=None):
    return await desk.asks.answer(ask.id, Answer(decision=decision, text=text), OWNER)


def state(desk, ask):
    return desk.asks.get(ask.id).state


async def attended(desk, agent, text="make deploy"):
    hook = agent.start("sleep 600")
    return hook, await desk.ask(text, reporter_pid=hook, attended=True)


async def test_oldest_ask_stays_in_front(desk):
    asks = [await desk.ask(text, session=text) for text in ("ls", "rm -rf /", "make")]
    assert desk.asks.list(PageRequest(), "open").items == asks
    await answer(desk, asks[0], "deny")
    assert desk.asks.list(PageRequest(limit=1), "open").items == [asks[1]]


async def test_three_parallel_asks_get_three_answers(desk):
    asks = await asyncio.gather(*(desk.ask(f"touch {name}") for name in "abc"))
    waits = asyncio.gather(*(desk.asks.wait(ask.id, 60) for ask in asks))
    states = []
    for ask, decision in zip(asks, ("allow", "deny", "allow"), strict=True):
        await desk.report("working")
        states.append(desk.session().state)
        await answer(desk, ask, decision)
    assert [ask.state for ask in await waits] == ["allowed", "denied", "allowed"]
    assert [*states, desk.session().state] == ["waiting", "waiting", "waiting", "working"]


async def test_waiting_session_names_an_ask_that_is_still_open(desk):
    await desk.ask("first")
    second = await desk.ask("second")
    assert desk.session().detail == "Bash: first"
    await answer(desk, second, "allow")
    await desk.ask("third")
    await answer(desk, desk.asks.list(PageRequest(), "open").items[0], "allow")
    assert desk.session().detail == "Bash: third"


async def test_timeout_is_no_decision_and_the_agent_goes_on_waiting(desk):
    ask = await desk.ask(timeout_s=60)
    await desk.advance(61)
    expired = desk.asks.get(ask.id)
    assert (expired.state, expired.who, desk.session().state) == ("expired", None, "waiting")
    with pytest.raises(Conflict, match="already expired"):
        await answer(desk, ask, "allow")


async def test_answer_after_the_deadline_is_refused_before_any_tick(desk):
    ask = await desk.ask(timeout_s=60)
    desk.clock.ahead_s += 61
    with pytest.raises(Conflict, match="expired"):
        await answer(desk, ask, "allow")


async def test_keyboard_answer_withdraws_that_ask_alone(desk):
    asks = [await desk.ask(ref=ref) for ref in ("a", "b")]
    await desk.report("working", settles="b")
    assert ([state(desk, ask) for ask in asks], desk.session().state) == (["open", "withdrawn"], "waiting")
    with pytest.raises(Conflict, match="already withdrawn"):
        await answer(desk, asks[1], "allow")


async def test_command_that_was_allowed_at_the_keyboard_withdraws_its_ask_while_it_runs(desk):
    agent = desk.launch()
    _, ask = await attended(desk, agent, "sleep '777'")
    await desk.advance(10)
    assert state(desk, ask) == "open"
    agent.start("sleep 777")
    await desk.advance(10)
    assert (state(desk, ask), desk.session().state) == ("withdrawn", "working")


async def test_running_command_is_known_by_its_text_as_typed(desk):
    agent, command = desk.launch(), "sh -c 'sleep 777; true' --password=swordfish"
    _, ask = await attended(desk, agent, command)
    assert "swordfish" not in desk.session().detail
    agent.start(command)
    await desk.advance(10)
    assert state(desk, ask) == "withdrawn"


@pytest.mark.parametrize("ending", ["idle", "done", "error", "offline"])
async def test_interrupt_or_end_of_the_turn_withdraws_every_ask(desk, ending):
    asks = [await desk.ask(), await desk.ask()]
    await desk.report(ending)
    assert ([state(desk, ask) for ask in asks], desk.session().state) == (["withdrawn"] * 2, ending)


async def test_dead_hook_takes_no_answer_and_its_ask_is_withdrawn(desk):
    agent = desk.launch()
    hook, ask = await attended(desk, agent)
    agent.end(hook)
    with pytest.raises(Conflict, match="nothing waits"):
        await answer(desk, ask, "allow")
    await desk.look()
    assert (state(desk, ask), desk.session().state) == ("withdrawn", "stale")


async def test_dead_agent_withdraws_its_ask_though_the_hook_lives_on(desk):
    agent = desk.launch()
    _, ask = await attended(desk, agent)
    agent.process.kill()
    agent.process.wait()
    await desk.look()
    assert (state(desk, ask), desk.session().state) == ("withdrawn", "offline")


async def test_release_decides_nothing_and_leaves_the_light_amber(desk):
    released = await desk.asks.release((await desk.ask()).id, OWNER)
    assert (released.state, released.reason, desk.session().state) == ("withdrawn", "handed back", "waiting")


async def test_question_takes_text_and_a_permission_takes_a_decision(desk):
    question, permission = await desk.ask("Which port?", kind="question"), await desk.ask()
    for ask, decision, text in ((question, "allow", None), (question, None, None), (permission, None, "yes")):
        with pytest.raises(Invalid):
            await answer(desk, ask, decision, text)
    answered = await answer(desk, question, text="8080")
    assert (answered.state, answered.answer, answered.risk, state(desk, permission)) == (
        "answered",
        "8080",
        None,
        "open",
    )


async def test_resent_ask_is_the_same_ask(desk):
    assert await desk.ask(key="k") == await desk.ask(key="k")
    with pytest.raises(Conflict, match="another ask"):
        await desk.ask("something else", key="k")


async def test_hook_that_is_already_dead_opens_no_ask(desk):
    agent = desk.launch()
    hook = agent.start("sleep 600")
    agent.end(hook)
    with pytest.raises(Invalid, match="reporter_pid"):
        await desk.ask(attended=True, reporter_pid=hook)


async def test_ask_that_was_handed_back_stays_amber_until_its_own_tool_ends(desk):
    ask = await desk.ask(ref="deploy")
    await desk.asks.release(ask.id, Answerer("owner", "cli"))
    assert (await desk.report("working", settles="another tool")).state == "waiting"
    assert (await desk.report("working", settles="deploy")).state == "working"
