"""Schedules on a real store under a clock that the test sets, and on a real gateway."""

import json
import signal
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest
import tzlocal

from gateway.config import load
from gateway.home import Home
from gateway.server.services import Services
from hil.bench.waiting import until
from host.store.database import Store
from host.store.sql import PageRequest
from tests.support.databases import with_schema

ECHO = 'agents.echo = {driver = "command", command = ["cat"]}\n'
NOTE = 'action = "remember"\ntemplate = "{{ payload.due }}"\n'
JOB = 'action = "job"\ntemplate = "Report on {{ payload.date }}"\n'


def schedule(cron, action=NOTE, zone="America/New_York", name="s"):
    return f'[routes.{name}]\nsource = "cron"\ncron = "{cron}"\n' + (f'timezone = "{zone}"\n' if zone else "") + action


class Calendar:
    now = 0.0

    def __init__(self, folder):
        self.home = Home(folder)
        self.home.create()

    async def start(self, config, moment):
        """As a restart does, this forgets all that is not in the database."""
        self.now = datetime.fromisoformat(moment).timestamp()
        self.home.config.write_text('mqtt.url = "mqtt://127.0.0.1:1"\n' + ECHO + config)
        self.services = Services(self.home, load(self.home.config), self.store)
        # The gateway has put the machine's clock in the place of this one.
        self.store.before_each_commit.clear()
        self.store.clock = lambda: self.now
        await self.services.schedules.look()

    async def jump(self, moment):
        self.now = datetime.fromisoformat(moment).timestamp()
        await self.services.schedules.look()

    async def live(self, hours):
        for _ in range(hours * 12):
            self.now += 300
            await self.services.schedules.look()

    def events(self, kind):
        return [json.loads(row["data"]) for row in self.store.all("SELECT data FROM events WHERE type = ?", kind)]

    def notes(self):
        return [entry["text"] for entry in self.events("memory.requested")]

    def shown(self):
        return self.services.schedules.list(PageRequest()).items[0]


@pytest.fixture
async def calendar(tmp_path):
    calendar = Calendar(tmp_path)
    async with Store(with_schema(calendar.home.state_db), lambda: calendar.now) as calendar.store:
        yield calendar


SPRING, AUTUMN = "2027-03-14T00:10-05:00", "2027-11-07T00:10-04:00"


@pytest.mark.parametrize(
    ("cron", "start", "hours", "ticks"),
    [
        ("30 2 * * *", SPRING, 30, ["14T03:00:00-04:00", "15T02:30:00-04:00"]),
        ("15 30 2 * * *", SPRING, 30, ["14T03:00:15-04:00", "15T02:30:15-04:00"]),
        ("0,30 2,3 * * *", SPRING, 5, ["14T03:00:00-04:00", "14T03:30:00-04:00"]),
        ("0 9 * * *", SPRING, 9, ["14T09:00:00-04:00"]),
        ("@hourly", SPRING, 3, ["14T01:00:00-05:00", "14T03:00:00-04:00", "14T04:00:00-04:00"]),
        ("30 1 * * *", AUTUMN, 30, ["07T01:30:00-04:00", "08T01:30:00-05:00"]),
        ("15 30 1 * * *", AUTUMN, 30, ["07T01:30:15-04:00", "08T01:30:15-05:00"]),
        ("0 9 * * *", AUTUMN, 11, ["07T09:00:00-05:00"]),
        ("@hourly", AUTUMN, 3, ["07T01:00:00-04:00", "07T01:00:00-05:00", "07T02:00:00-05:00"]),
        ("30 1 * * *", "2027-11-07T01:10-05:00", 25, ["08T01:30:00-05:00"]),
    ],
)
async def test_schedule_crosses_daylight_saving(calendar, cron, start, hours, ticks):
    await calendar.start(schedule(cron), start)
    await calendar.live(hours)
    assert [note[8:] for note in calendar.notes()] == ticks


async def test_tick_that_runs_late_in_the_repeated_hour_is_not_repeated(calendar):
    await calendar.start(schedule("30 1 * * *"), AUTUMN)
    await calendar.start(schedule("30 1 * * *"), "2027-11-07T01:10-05:00")
    await calendar.live(2)
    assert calendar.notes() == ["2027-11-07T01:30:00-04:00"]


async def test_missed_ticks_run_once_after_a_stop_and_after_a_sleep(calendar):
    await calendar.start(schedule("0 9 * * *"), "2027-01-01T10:00-05:00")
    await calendar.start(schedule("0 9 * * *"), "2027-01-20T12:00-05:00")
    await calendar.live(1)
    await calendar.jump("2027-02-01T08:00-05:00")
    assert calendar.notes() == ["2027-01-02T09:00:00-05:00", "2027-01-21T09:00:00-05:00"]
    shown = calendar.shown()
    assert (shown["last"]["time"], shown["next_time"]) == ("2027-02-01T08:00:00-05:00", "2027-02-01T09:00:00-05:00")


@pytest.mark.parametrize(
    "edits",
    [
        [schedule("0 8 * * *")],
        [schedule("0 9 * * *", zone="Asia/Shanghai")],
        [schedule("0 9 * * *", NOTE + 'kind = "note"')],
        ["", schedule("0 9 * * *")],
    ],
    ids=["time", "zone", "action", "removed and put back"],
)
async def test_new_or_edited_schedule_does_not_fire_for_the_past(calendar, edits):
    await calendar.start(schedule("0 9 * * *"), "2027-01-01T10:00-05:00")
    for config in edits:
        await calendar.start(config, "2027-01-20T12:00-05:00")
    assert calendar.notes() == []
    await calendar.live(24)
    assert len(calendar.notes()) == 1


async def test_clock_set_back_repeats_nothing_and_a_wrong_year_stalls_nothing(calendar):
    await calendar.start(schedule("0 9 * * *"), "2027-01-01T08:00-05:00")
    await calendar.live(2)
    await calendar.jump("2027-01-01T08:30-05:00")
    await calendar.live(2)
    assert len(calendar.notes()) == 1
    await calendar.jump("2037-01-01T08:00-05:00")
    await calendar.jump("2027-01-03T08:00-05:00")
    await calendar.live(2)
    assert calendar.notes()[2:] == ["2027-01-03T09:00:00-05:00"]


async def test_tick_is_skipped_while_the_routes_own_job_is_under_way(calendar):
    await calendar.start(schedule("@hourly", JOB) + schedule("30 1 * * *", JOB, name="other"), "2027-01-01T00:10-05:00")
    await calendar.live(2)
    last = calendar.shown()["last"]
    assert (last["status"], last["job_state"]) == ("skipped", "pending")
    await calendar.services.jobs.cancel(last["job"], "owner")
    await calendar.live(1)
    assert calendar.store.all("SELECT route, door, prompt, untrusted FROM jobs ORDER BY number") == [
        {"route": name, "door": "cron", "prompt": "Report on 2027-01-01", "untrusted": False}
        for name in ("s", "other", "s")
    ]


async def test_tick_and_its_action_commit_together(calendar):
    await calendar.start(schedule("0 9 * * *", JOB), "2027-01-01T08:00-05:00")
    fault = "CREATE TRIGGER fault BEFORE INSERT ON schedules BEGIN SELECT raise(ABORT, 'cut off'); END"
    await calendar.store.write(lambda tx: tx.run(fault))
    with pytest.raises(sqlite3.IntegrityError):
        await calendar.jump("2027-01-01T09:00-05:00")
    assert calendar.store.value("SELECT count(*) FROM jobs") == 0
    await calendar.store.write(lambda tx: tx.run("DROP TRIGGER fault"))
    await calendar.live(1)
    assert [tick["status"] for tick in calendar.events("schedule.ticked")] == ["ran"]
    assert calendar.store.value("SELECT count(*) FROM jobs") == 1


async def test_tick_that_fails_or_is_filtered_says_so_and_holds_up_no_other(calendar):
    actions = {
        "broken": 'action = "report"\nstate = "{{ payload.date }}"\n',
        "blank": 'action = "remember"\ntemplate = "{{ payload.nothing }}"\n',
        "light": 'action = "report"\nstate = "working"\n',
    }
    await calendar.start("".join(schedule("@hourly", action, name=name) for name, action in actions.items()), SPRING)
    await calendar.live(1)
    ticks = calendar.events("schedule.ticked")
    assert [tick["status"] for tick in ticks] == ["failed", "filtered", "ran"]
    assert "state: Input should be" in ticks[0]["detail"]
    assert calendar.store.all("SELECT agent, state FROM sessions") == [{"agent": "light", "state": "working"}]


async def test_zone_is_the_machines_by_default(calendar, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Shanghai")
        tzlocal.reload_localzone()
        await calendar.start(schedule("0 9 * * *", zone=None), "2027-01-01T00:00Z")
    tzlocal.reload_localzone()
    shown = calendar.shown()
    assert (shown["timezone"], shown["next_time"]) == ("Asia/Shanghai", "2027-01-01T09:00:00+08:00")


@pytest.mark.slow
@pytest.mark.gateway_process
def test_real_gateway_runs_a_schedule_and_a_kill_neither_loses_nor_repeats_a_tick(start_gateway):
    gateway = start_gateway(ECHO + schedule("* * * * * *", 'action = "job"\ntemplate = "tick {{ payload.due }}"\n'))
    for _ in range(2):
        before = len(gateway.client.jobs("done"))
        until(lambda before=before: len(gateway.client.jobs("done")) > before + 1, "two scheduled jobs")
        gateway.stop(signal.SIGKILL)
        gateway.start()
    listing = gateway.run("schedules").stdout
    assert "America/New_York" in listing and "never" not in listing
    assert all(job["result"] == job["prompt"] for job in gateway.client.jobs("done"))

    gateway.configure(ECHO)
    gateway.stop(signal.SIGKILL)
    gateway.start()
    until(lambda: all(job["ended_at"] for job in gateway.client.jobs()), "the last job to end")
    assert gateway.client.schedules() == []
    with closing(sqlite3.connect(gateway.home.state_db)) as database:
        ticks = [
            json.loads(data) for (data,) in database.execute("SELECT data FROM events WHERE type = 'schedule.ticked'")
        ]
    assert {tick["job"] for tick in ticks if tick["status"] == "ran"} == {job["id"] for job in gateway.client.jobs()}
    assert [tick["due_at"] for tick in ticks[1:]] == [int(tick["at"]) + 1 for tick in ticks[:-1]]
