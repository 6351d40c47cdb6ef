"""Where the owner is, and which news is due, on a real database."""

import pytest

from gateway.nodes.messages import Beat
from host.chat import owner_presence, session_news
from host.chat.settings import ChatSettings
from host.chat.timing import Timing
from host.desk.nodes import Nodes, Pairing
from host.store.catalogue import NODE_OFFLINE, NODE_ONLINE, NODE_PRESENCE


@pytest.fixture
def locate(desk):
    return lambda later_s=0: owner_presence.locate(desk.store, desk.clock() + later_s, away_after_s=30)


async def sentry(desk, presence):
    nodes = Nodes(desk.store)
    node = await nodes.pair(Pairing(kind="node02"), "key", "hash")
    beat = Beat(type="beat", uptime_s=1, rssi=None, free_heap=1, reset_cause="", firmware="", presence=presence)
    await nodes.mark(NODE_ONLINE.about(node.id, beat.model_dump()))
    return nodes, node.id


async def declare(desk, away):
    await desk.store.write(lambda tx: owner_presence.declare(tx, away, "owner"))


async def test_with_no_sensor_and_no_word_it_is_unknown(desk, locate):
    await sentry(desk, presence=None)

    assert locate()["state"] == "unknown"


async def test_a_sensor_that_loses_a_person_briefly_does_not_send_them_away(desk, locate):
    nodes, node = await sentry(desk, presence=True)
    await nodes.note(NODE_PRESENCE.about(node, {"present": False}))
    assert (locate(20)["state"], locate(31)["state"]) == ("leaving", "away")

    await nodes.note(NODE_PRESENCE.about(node, {"present": True}))
    assert locate(31)["state"] == "here"


async def test_one_sensor_that_sees_someone_is_enough(desk, locate):
    await sentry(desk, presence=True)
    await sentry(desk, presence=False)

    assert locate(60)["state"] == "here"


async def test_the_owners_word_counts_only_while_no_sensor_is_online(desk, locate):
    nodes, node = await sentry(desk, presence=True)
    await declare(desk, away=True)
    assert locate()["state"] == "here"

    await nodes.mark(NODE_OFFLINE.about(node, {"reason": "silent"}))
    assert locate()["state"] == "away"
    await declare(desk, away=False)
    assert locate()["state"] == "here"


async def news(desk, later_s=0):
    """The sessions whose news is due, which are then noted as told."""

    def take(tx):
        timing = Timing.read(tx, tx.now + later_s, ChatSettings())
        tx.run("INSERT OR REPLACE INTO chat_position VALUES (1, 0, ?)", timing.left_at)
        due = [session for session, due in timing.of_news(tx, "telegram") if due.at <= timing.now]
        for session in due:
            session_news.mark_told(tx, "telegram", session, "message")
        return [session.session for session in due]

    return await desk.store.write(take)


async def test_a_digest_holds_only_news_that_still_stands_and_tells_it_once(desk):
    await declare(desk, away=True)
    for name, state in (("a", "error"), ("a", "working"), ("b", "done"), ("b", "offline"), ("c", "limited")):
        await desk.report(state, name, detail=name)
    assert await news(desk, 59) == ["c"], "a limit has buttons to press, and waits for no digest"

    await desk.advance(61)

    assert (desk.session("b").slot, await news(desk)) == (None, ["b"])
    await desk.report("limited", "c", detail="still so")
    assert await news(desk, 600) == []


async def test_a_wait_follows_the_owner_as_an_ask_does_while_it_lasts_and_no_ask_speaks_for_it(desk):
    await desk.ask(session="asking")
    for name, state in (("a", "waiting"), ("b", "waiting"), ("b", "idle"), ("c", "done")):
        await desk.report(state, name)
    assert (await news(desk, 110), await news(desk, 121)) == ([], ["a"])

    await declare(desk, away=True)
    await desk.report("done", "d", message="Shall I go on?")
    assert await news(desk, 3) == ["d"]
    assert (await desk.report("offline", "d")).light == "done"
    assert await news(desk, 61) == ["c"]


async def test_a_sensor_that_goes_offline_does_not_bring_its_owner_back(desk):
    nodes, node = await sentry(desk, presence=False)
    await news(desk, 31)
    await nodes.mark(NODE_OFFLINE.about(node, {"reason": "silent"}))

    await desk.report("error", "a")

    assert await news(desk, 61) == ["a"]
