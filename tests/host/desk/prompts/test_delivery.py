"""The delivery loop on a real database. Its sender is a list; tests/real_agents/test_prompts.py has the real ones."""

import asyncio
import json

import pytest

from gateway.system.stopping import cancel_all
from host.base.errors import Conflict, Invalid
from host.desk.ask_service import Answerer
from host.desk.asks.answers import Answer
from host.desk.prompts import delivery, evidence, timing
from host.desk.prompts.delivery import Deliveries
from host.desk.prompts.senders import Delivery
from host.desk.prompts.service import MAX_QUEUED, PromptRequest, Prompts

OWNER = Answerer("owner", "api")
PATIENCE_S = 30
SECRET = "ghp_" + "a1B2c3D4e5" * 4


class Recorder:
    def __init__(self):
        self.sent, self.blocked, self.held, self.outcomes = [], None, {}, []
        self.began = asyncio.Event()

    async def reaches(self, session, prompt):
        return session.session != "elsewhere"

    async def obstacle(self, session, prompt):
        return self.blocked

    async def send(self, session, prompt):
        if self.outcomes:
            if isinstance(outcome := self.outcomes.pop(), Exception):
                raise outcome
            return outcome
        self.sent.append(prompt.text or prompt.kind)
        self.began.set()
        if session.session in self.held:
            await self.held[session.session].wait()
        return Delivery("delivered", "It has it.")


class Owner:
    def __init__(self, desk):
        self.desk, self.cli = desk, Recorder()
        self.prompts, self.tasks = Prompts(desk.sessions, {"claude": [self.cli]}), []

    def start(self):
        deliveries = Deliveries(self.desk.sessions, self.prompts.senders, self.desk.asks.birth_of)
        self.tasks = [asyncio.create_task(deliveries.run())]

    async def stop(self):
        await cancel_all(self.tasks)

    async def post(self, text, session="s", key=None):
        return await self.prompts.say(self.desk.session(session).id, PromptRequest(text=text), OWNER, key)

    async def say(self, text, session="s", key=None):
        return await self.prompts.first_answer((await self.post(text, session, key)).id, PATIENCE_S)

    async def interrupt(self):
        return await self.end_of(await self.prompts.interrupt(self.desk.session().id, OWNER))

    async def end_of(self, prompt):
        return await self.prompts.wait(prompt.id, PATIENCE_S)

    async def hears(self, prompt, words):
        read = lambda: self.prompts.get(prompt.id)  # noqa: E731
        found = await self.desk.store.wait_until(read, lambda now: words in now.note, PATIENCE_S)
        assert words in found.note
        return found


@pytest.fixture
async def owner(desk, monkeypatch):
    monkeypatch.setattr(delivery, "LOOK_EVERY_S", 0.02)
    monkeypatch.setattr(delivery, "LEAST_PAUSE_S", 0)
    monkeypatch.setattr(evidence, "WAIT_S", 0)
    owner = Owner(desk)
    owner.start()
    yield owner
    await owner.stop()


async def test_prompts_go_in_order_and_each_gets_a_turn(desk, owner):
    await desk.report("working")
    first, second = await owner.say("one"), await owner.say("two")
    assert (first.state, first.note) == ("queued", timing.BEHIND_TURN.note)
    assert "behind an earlier prompt" in second.note
    await desk.report("done")
    assert (await owner.end_of(first)).state == "delivered"
    # The light is still green, as the first one's hook has not been heard yet.
    await owner.hears(second, "behind the turn")
    await desk.report("working")
    assert owner.cli.sent == ["one"]
    await desk.report("done")
    assert (await owner.end_of(second)).state == "delivered"
    assert owner.cli.sent == ["one", "two"]


async def test_it_says_what_it_waits_for(desk, owner):
    ask = await desk.ask()
    prompt = await owner.say("go on")
    assert f"your answer to ask {ask.id}" in prompt.note
    await desk.asks.answer(ask.id, Answer(decision="allow"), OWNER)
    await desk.report("waiting")
    await owner.hears(prompt, "dialog")
    owner.cli.blocked = Delivery("queued", "There is a draft.")
    await desk.report("done", message="Which account should I use?")
    await owner.hears(prompt, "draft")
    assert not owner.cli.sent
    owner.cli.blocked = None
    assert (await owner.end_of(prompt)).state == "delivered"


async def test_what_cannot_be_is_known_at_once_even_in_a_turn(desk, owner):
    await desk.report("working", "elsewhere")
    assert "no way to give a prompt to" in (await owner.say("hello", "elsewhere")).note
    await desk.report("working")
    owner.cli.blocked = Delivery("failed", "Start it in tmux.")
    prompt = await owner.say("hello")
    assert (prompt.state, prompt.note) == ("failed", "Start it in tmux.")


async def test_a_queued_prompt_outlasts_a_restart_but_not_its_session_or_a_day(desk, owner):
    for name in ("s", "ends", "lasts"):
        await desk.report("working", name)
    kept, orphaned, old = [await owner.say("hello", name) for name in ("s", "ends", "lasts")]
    await owner.stop()
    await desk.report("done")
    await desk.report("offline", "ends")
    owner.start()
    assert (await owner.end_of(kept)).state == "delivered"
    assert (await owner.end_of(orphaned)).note == timing.ENDED.note
    desk.clock.ahead_s += timing.MAX_WAIT_H * 3600 + 1
    assert "hours" in (await owner.end_of(old)).note
    assert owner.cli.sent == ["hello"]


@pytest.mark.parametrize(("reported", "state"), [("run\tthe tests", "delivered"), ("typed by hand", "failed")])
async def test_one_that_was_being_sent_at_a_crash_is_never_sent_again(desk, owner, reported, state):
    await desk.report("done")
    owner.cli.held["s"] = asyncio.Event()
    prompt = await owner.post("run the tests")
    await owner.cli.began.wait()
    assert owner.prompts.get(prompt.id).state == "sending"
    await owner.stop()
    await desk.report("working", prompt=reported)
    owner.start()
    prompt = await owner.end_of(prompt)
    assert (prompt.state, "not known" in prompt.note) == (state, state == "failed")
    assert owner.cli.sent == ["run the tests"]


async def test_a_slow_session_holds_up_no_other(desk, owner):
    await desk.report("done", "slow")
    await desk.report("done")
    owner.cli.held["slow"] = asyncio.Event()
    slow = await owner.post("first", "slow")
    await owner.cli.began.wait()
    assert (await owner.say("second")).state == "delivered"
    with pytest.raises(Conflict, match="already sending"):
        await owner.prompts.cancel(slow.id)


async def test_a_repeated_request_and_a_sender_that_backs_off_send_it_once(desk, owner):
    await desk.report("done")
    owner.cli.outcomes = [Delivery("queued", "A menu opened just then.")]
    prompt = await owner.say("hello", key="k")
    assert (await owner.end_of(prompt)).state == "delivered"
    assert (await owner.say("hello", key="k")).id == prompt.id
    assert owner.cli.sent == ["hello"]


async def test_a_prompt_that_was_taken_back_is_not_sent(desk, owner):
    await desk.report("working")
    regretted, meant = await owner.say("one"), await owner.say("two")
    await owner.prompts.cancel(regretted.id)
    await desk.report("done")
    await owner.end_of(meant)
    assert owner.cli.sent == ["two"]


async def test_an_interrupt_stops_this_turn_or_none_and_what_was_queued_behind_it(desk, owner):
    await desk.report("done")
    assert (await owner.interrupt()).note == timing.NO_TURN.note
    await desk.report("working")
    queued = await owner.say("then deploy it")
    owner.cli.blocked = Delivery("queued", "Not yet.")
    late = await owner.prompts.interrupt(desk.session().id, OWNER)
    assert (await owner.prompts.interrupt(desk.session().id, OWNER)).id == late.id
    await owner.hears(late, "Not yet.")
    desk.clock.ahead_s += timing.INTERRUPT_WITHIN_S + 1
    assert (await owner.end_of(late)).state == "failed"
    assert owner.prompts.get(queued.id).state == "queued"
    owner.cli.blocked = None
    assert (await owner.interrupt()).state == "delivered"
    assert owner.prompts.get(queued.id).state == "cancelled"
    assert owner.cli.sent == ["interrupt"]


async def test_the_text_is_in_no_event_or_log_and_loses_its_secrets_once_closed(desk, owner, caplog):
    await desk.report("done")
    text = f"deploy with {SECRET}"
    owner.cli.outcomes = [ValueError(text)]
    assert "not known" in (await owner.say(text)).note
    delivered = await owner.say(text)
    assert owner.cli.sent == [text]
    assert delivered.text.startswith("deploy with")
    assert "ValueError" in caplog.text
    assert "deploy" not in json.dumps(desk.store.all("SELECT * FROM events")) + caplog.text
    assert not any(SECRET.encode() in path.read_bytes() for path in desk.folder.glob("state.db*"))


async def test_a_text_is_never_a_key_or_a_command(desk, owner):
    await desk.report("done")
    for command in ("!rm -rf build", "\n /exit", "\ufeff"):
        with pytest.raises(Invalid, match=r"put a word before it|no visible text"):
            await owner.say(command)
    await owner.say("a\x1b[201~\r\n!b\x03\x9b\r\t你好")
    assert owner.cli.sent == ["a<ESC>[201~\n!b<U+0003><U+009B>\n\t你好"]


async def test_the_queue_has_a_limit(desk, owner):
    await desk.report("working")
    for number in range(MAX_QUEUED):
        await owner.post(f"step {number}")
    with pytest.raises(Conflict, match="already wait for slot 0"):
        await owner.post("one more")


async def test_an_ask_that_an_interrupt_closes_is_not_laid_to_the_keyboard(desk, owner):
    async def cause_after_the_turn(ask):
        await desk.report("idle", settles="*")
        return desk.asks.get(ask.id).reason

    await desk.report("working")
    owner.cli.held["s"] = may_end = asyncio.Event()
    interrupt = asyncio.create_task(owner.interrupt())
    await owner.cli.began.wait()
    desk.clock.ahead_s += 1
    stopped = await desk.ask()  # its hook was slower than the key
    may_end.set()
    assert (await interrupt).state == "delivered"
    assert await cause_after_the_turn(stopped) == "its turn was interrupted"
    desk.clock.ahead_s += 1
    assert await cause_after_the_turn(await desk.ask()) not in (None, "its turn was interrupted")


async def test_a_way_in_that_went_with_the_agent_is_told_as_its_end(desk, owner):
    agent = desk.launch()
    await desk.report("done", pid=agent.pid)
    owner.cli.blocked = no_socket = Delivery("failed", "It has no socket.")
    assert (await owner.say("one")).note == no_socket.note
    agent.process.kill()
    agent.process.wait()
    assert (await owner.say("two")).note == timing.ENDED.note
