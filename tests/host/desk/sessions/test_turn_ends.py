"""How a turn or a session ends where no hook says so: by its files, on a question, or by giving way to another."""

import pytest

from host.desk.sessions import texts
from host.desk.sessions.agent_files import AgentFiles, FileStatus
from host.desk.sessions.states import SessionSettings, State
from host.desk.sessions.text_keeper import erase_old

QUESTION = "Which account should I use?"


class Files(AgentFiles):
    said = name = None

    def __init__(self, desk):
        self.desk, desk.asks.files = desk, self

    def say(self, state, ago_s=0, **fields):
        self.desk.clock.ahead_s += 0.01
        self.said = FileStatus(State(state), self.desk.clock() - ago_s, **fields)

    def status(self, session):
        return self.said

    def title(self, session):
        return self.name


@pytest.fixture
def files(desk):
    return Files(desk)


async def test_an_error_is_red_at_once_and_until_the_next_turn(desk, files):
    await desk.report("working")
    files.say("error", detail="no such\nmodel", message="I got as far as the tests.")
    await desk.look()
    assert (desk.session().state, desk.session().detail) == ("error", "no such model")
    assert texts.of(desk.store, desk.session())["last_message"] == "I got as far as the tests."
    await desk.report("working")
    await desk.advance(10)
    assert desk.session().state == "working"


@pytest.mark.parametrize(("ago_s", "state"), [(0, "error"), (3600, "idle")])
async def test_an_error_explains_only_the_end_that_it_came_with(desk, files, ago_s, state):
    files.say("error", ago_s)
    await desk.report("idle")
    await desk.look()
    assert desk.session().state == state


async def test_a_limit_lasts_until_its_reset_though_the_files_still_tell_of_it(desk, files):
    await desk.report("working")
    files.say("limited", resets_at=(resets_at := desk.clock() + 30))
    await desk.look()
    assert (desk.session().state, desk.session().resets_at) == ("limited", resets_at)
    await desk.advance(50)
    assert desk.session().state == "idle"


async def test_an_interrupt_waits_for_no_hook(desk, files):
    await desk.report("working")
    files.say("idle", interrupted=True)
    await desk.look()
    assert desk.session().state == "idle"


@pytest.mark.parametrize(("message", "state"), [("All done.", "done"), (QUESTION, "waiting")])
async def test_a_turn_whose_hook_never_came_begins_and_ends_by_its_files(desk, files, message, state):
    await desk.report("done")
    files.say("working")
    await desk.look()
    assert desk.session().state == "working"
    files.say("done", message=message)
    await desk.advance(10)
    assert (desk.session().state, texts.of(desk.store, desk.session())["last_message"]) == (state, message)


async def test_a_time_that_has_not_come_says_nothing(desk, files):
    await desk.report("working")
    files.say("error", ago_s=-3600)
    await desk.look()
    assert desk.session().state == "working"


async def test_a_title_follows_the_files(desk, files):
    await desk.report("idle")
    for files.name in ("Fix the cart", "Ship the cart"):
        await desk.look()
        assert texts.of(desk.store, desk.session())["title"] == files.name
    files.name = "Half \ud83d"
    await desk.look()
    assert texts.of(desk.store, desk.session())["title"] == r"Half \ud83d"


async def test_an_erased_title_comes_back_when_its_session_speaks_again(desk, files):
    files.name = "Fix the cart"
    await desk.report("idle")
    await desk.look()
    await desk.store.write(lambda tx: erase_old(tx, SessionSettings(texts=False)))
    for prompt, title in ((None, None), ("Go on", "Fix the cart")):
        await desk.report("working", prompt=prompt)
        await desk.look()
        assert texts.of(desk.store, desk.session())["title"] == title


async def test_a_closing_question_outlasts_files_tools_and_time_and_ends_well(desk, files):
    desk.restart(resting_ttl_s=5)
    desk.asks.files, agent = files, desk.launch()
    desk.clock.ahead_s -= 10
    await desk.report("done", message=QUESTION, pid=agent.pid)
    agent.start("sleep 600")
    for state in ("idle", "working"):
        files.say(state)
        await desk.advance(20)
        assert (desk.session().state, desk.session().ended_on_question) == ("waiting", True)
    agent.close()
    await desk.look()
    assert (desk.session().state, desk.session().light) == ("offline", "done")


async def test_a_closing_question_that_was_seen_is_no_longer_urgent(desk):
    await desk.report("done", message=QUESTION)
    assert await desk.sessions.ack() == 1
    assert (desk.session().state, desk.session().urgent_light) == ("done", "idle")


@pytest.mark.parametrize("replaces", ["*", "old"])
async def test_a_terminal_keeps_its_slot_when_it_opens_another_session(desk, replaces):
    first, second, third = (desk.launch() for _ in range(3))
    await desk.hook(first, "idle", "gone")
    ask = await desk.ask(session="old", pid=second.pid)
    await desk.hook(third, "working", "neighbour")
    first.close()
    await desk.advance(70)
    assert (await desk.hook(second, "idle", "new", replaces=replaces)).slot == 1
    await desk.report("offline", "old")
    assert desk.lights() == {1: "idle", 2: "working"}
    assert desk.asks.get(ask.id).state == "withdrawn"


async def test_a_late_report_takes_no_later_session_s_place(desk):
    agent, before = desk.launch(), desk.clock() - 1
    await desk.hook(agent, "working", "later")
    await desk.hook(agent, "idle", "earlier", replaces="*", at=before)
    assert desk.session("later").state == "working"
