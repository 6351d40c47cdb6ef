"""The owner's prompts on their way to a worker, with messages that are lost and repeated."""

import asyncio

import pytest

from gateway.system.stopping import cancel_all
from host.base.errors import NotFound
from host.desk.ask_service import Answerer
from host.desk.prompts import records, timing
from host.desk.prompts.service import PromptRequest, Prompts
from host.jobs.offers import WorkerOffer
from host.workers import remote_attempts, remote_prompts, worker_prompts

OWNER = Answerer("owner", "api")
PATIENCE_S = 30


class Line:
    def __init__(self, pair):
        self.pair, self.prompts = pair, Prompts(pair.desk.sessions, {})

    async def send(self, text=None):
        session = self.pair.desk.sessions.in_slot(0).id
        sending = self.prompts.say(session, PromptRequest(text=text), OWNER) if text else None
        return await (sending or self.prompts.interrupt(session, OWNER))

    async def fetch(self, prompt):
        return await self.pair.desk.store.write(lambda tx: remote_prompts.hand_over(tx, "laptop", prompt.id))

    async def take(self, prompt):
        details = await self.fetch(prompt)
        await self.pair.laptop.store.write(lambda tx: worker_prompts.take(tx, "laptop", prompt.id, details, False))

    async def hears(self, prompt, words):
        store = self.pair.desk.store
        found = await store.wait_until(lambda: self.prompts.get(prompt.id), lambda now: words in now.note, PATIENCE_S)
        assert words in found.note
        return found.state

    def orders(self):
        return remote_attempts.current(self.pair.desk.store, "laptop").prompts


@pytest.fixture
async def line(pair):
    pair.offer = WorkerOffer(takes_prompts=True)
    await pair.report("working")
    await pair.sync()
    watching = asyncio.create_task(remote_prompts.watch(pair.desk.store, "desk"))
    yield Line(pair)
    await cancel_all([watching])


async def test_it_is_taken_once_and_its_outcome_outlasts_a_cut(line):
    laptop, prompt = line.pair.laptop.store, await line.send("run the tests")
    await line.fetch(prompt)  # and the reply is lost
    await line.take(prompt)
    await laptop.write(lambda tx: records.move(tx, prompt.id, "delivered", "It was typed."))
    await line.take(prompt)
    assert [(each.text, each.state) for each in records.select(laptop, "1")] == [("run the tests", "delivered")]
    await line.pair.cut()
    assert await line.hears(prompt, "It has this prompt") == "queued"
    await line.pair.sync()
    assert await line.hears(prompt, "It was typed.") == "delivered"
    assert line.orders() == {}


async def test_a_prompt_waits_for_a_worker_that_is_offline_and_an_interrupt_does_not(line):
    await line.pair.cut()
    prompt, regretted = await line.send("one"), await line.send("two")
    assert await line.hears(prompt, "until laptop, which is offline, is back") == "queued"
    assert await line.hears(await line.send(), "nothing was stopped") == "failed"
    assert (await line.prompts.cancel(regretted.id)).state == "cancelled"
    await line.pair.sync()
    assert line.orders() == {prompt.id: False}
    with pytest.raises(NotFound):
        await line.fetch(regretted)


async def test_only_the_worker_can_take_back_one_that_it_has(line):
    prompt = await line.send("one")
    await line.take(prompt)
    assert (await line.pair.desk.store.write(lambda tx: line.prompts.take_back(tx, prompt.id))).state == "queued"
    assert line.orders() == {prompt.id: True}
    await line.pair.laptop.store.write(lambda tx: worker_prompts.take_back(tx, prompt.id))
    await line.pair.sync()
    assert line.prompts.get(prompt.id).state == "cancelled"


async def test_a_worker_that_never_comes_back_leaves_its_prompts_not_known(line):
    taken, untaken = await line.send("one"), await line.send("two")
    await line.take(taken)
    line.pair.now += timing.MAX_WAIT_H * 3600 + 1
    await line.pair.cut()
    assert await line.hears(taken, "not known") == "failed"
    assert await line.hears(untaken, "was not sent") == "failed"


async def test_an_older_worker_is_given_none(line):
    line.pair.offer = WorkerOffer()
    await line.pair.sync()
    prompt = await line.send("one")
    assert line.orders() == {}
    assert await line.hears(prompt, "too old") == "failed"
