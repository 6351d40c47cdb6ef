"""An incident's file, and the gateway's copy of it."""

import json

import pytest

from host.base.errors import Invalid, NotFound
from host.store.database import Store
from host.store.sql import PageRequest
from host.watchdog import files, records
from host.watchdog.incident_log import IncidentLog
from tests.support.databases import with_schema


@pytest.fixture
async def store(tmp_path):
    async with Store(with_schema(tmp_path / "state.db")) as store:
        yield store


@pytest.fixture
def incident_log(tmp_path):
    return IncidentLog(tmp_path / "incidents", "desk")


@pytest.fixture
def incident(incident_log):
    incident = incident_log.begin("disk", "DEGRADED", "little room", 1)
    incident.note(1, "opened", "little room")
    incident_log.save(incident)
    return incident


async def take(store, incident, channels=()):
    """Returns the types of the events that it caused."""
    before = store.last_event
    await store.write(lambda tx: records.take(tx, incident, channels))
    return [row["type"] for row in store.all("SELECT type FROM events WHERE id > ?", before)]


async def test_each_step_is_told_once(store, incident):
    assert await take(store, incident) == ["incident.opened", "notice.posted"]
    assert await take(store, incident) == []
    incident.note(2, "repair", "kick it")
    assert await take(store, incident) == ["incident.updated"]
    incident.resolve(3, "fine")
    assert await take(store, incident) == ["incident.resolved", "notice.posted"]
    incident.told["telegram"] = 3
    assert await take(store, incident) == []


async def test_incident_that_ended_while_the_gateway_was_dead_is_one_message(store, incident):
    incident.resolve(3, "fine")
    assert await take(store, incident) == ["incident.opened", "incident.resolved", "notice.posted"]
    assert not records.unseen(store)


@pytest.mark.parametrize(("channels", "is_posted"), [(["telegram"], False), (["telegram", "wechat"], True)])
async def test_what_the_watchdog_told_every_channel_is_not_told_again(store, incident, channels, is_posted):
    incident.told["telegram"] = 1
    assert ("notice.posted" in await take(store, incident, channels)) == is_posted


async def test_seen_incident_stays_open_and_shows_again_when_it_gets_worse(store, incident):
    await take(store, incident)
    seen = await store.write(lambda tx: records.mark_seen(tx, 1, "owner"))
    incident.note(2, "repair", "kick it")
    await take(store, incident)
    assert (seen["state"], records.unseen(store)) == ("open", set())
    incident.note(3, "worsened", "no room")
    await take(store, incident)
    assert records.unseen(store) == {1}
    with pytest.raises(NotFound):
        await store.write(lambda tx: records.mark_seen(tx, 2, "owner"))


async def test_number_that_is_given_again_is_a_new_incident_and_a_copy_goes_with_its_file(store, incident):
    await take(store, incident)
    assert "incident.opened" in await take(store, incident.model_copy(update={"id": "another"}))
    await take(store, incident.model_copy(update={"number": 2}))
    assert [item["number"] for item in records.page(store, PageRequest(), "open").items] == [2, 1]
    await store.write(lambda tx: records.keep_only(tx, [2]))
    assert records.unseen(store) == {2}


@pytest.mark.parametrize(
    ("change", "advice"),
    [({"version": 2}, "upgrade Andon"), ({"level": "BAD"}, "is damaged"), ({"number": 7}, "holds incident 7")],
)
def test_file_that_cannot_be_used_is_named_and_keeps_its_number(incident_log, incident, change, advice):
    path = files.path_of(incident_log.folder, 1)
    path.write_text(text := json.dumps(incident.model_dump() | change))
    with pytest.raises(Invalid, match=advice):
        files.read(incident_log.folder, 1)
    assert IncidentLog(incident_log.folder, "desk").begin("disk", "DOWN", "full", 2).number == 2
    assert path.read_text() == text


def test_file_that_an_editor_has_saved_reads_the_same(incident_log, incident):
    path = files.path_of(incident_log.folder, 1)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert files.read(incident_log.folder, 1) == incident
