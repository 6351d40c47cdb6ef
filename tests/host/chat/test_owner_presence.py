"""Where the owner is, and what a digest keeps, on a real database."""

import pytest

from gateway.nodes.messages import Beat
from host.chat import digest, owner_presence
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


async def test_a_digest_holds_only_news_that_still_stands_and_tells_it_once(desk, locate):
    async def note(session):
        owner = locate()
        await desk.store.write(lambda tx: digest.note(tx, session.public(), owner))

    old = await desk.report("done", "old", detail="before leaving")
    await declare(desk, away=True)
    await note(old)
    for name, state in (("a", "error"), ("a", "working"), ("b", "done"), ("b", "offline"), ("c", "limited")):
        await note(await desk.report(state, name, detail=name))

    text, _ = await desk.store.write(digest.take)
    assert text == "While you were away:\n• claude: done (b) · slot 2\n• claude: limited (c) · slot 3"
    await note(await desk.report("limited", "c", detail="still so"))
    assert digest.oldest(desk.store) is None


async def test_a_wait_is_news_only_while_it_lasts_and_no_ask_speaks_for_it(desk, locate):
    await declare(desk, away=True)
    owner = locate()
    await desk.ask(session="asking")
    sessions = [desk.session("asking")]
    for name, state in (("a", "waiting"), ("b", "waiting"), ("b", "idle")):
        sessions.append(await desk.report(state, name, detail=name))

    for session in sessions:
        await desk.store.write(lambda tx, session=session: digest.note(tx, session.public(), owner))

    text, _ = await desk.store.write(digest.take)
    assert text == "While you were away:\n• claude: waiting (a) · slot 1"
