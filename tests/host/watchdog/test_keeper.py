"""One check's keeper, on a clock that the test moves."""

import asyncio
from dataclasses import dataclass, field
from itertools import pairwise

import pytest

from host.errors import Unavailable
from host.watchdog import files
from host.watchdog.book import Book
from host.watchdog.check import Check, Repair
from host.watchdog.incident import Consultation
from host.watchdog.keeper import MAX_CHANGES, Keeper, Means
from host.watchdog.settings import WatchdogSettings
from host.watchdog.states import TRANSITIONS, Level, Reading, Sign

READINGS = {
    ".": Reading(Level.HEALTHY, "fine"),
    "d": Reading(Level.DEGRADED, "slow"),
    "x": Reading(Level.DOWN, "silent"),
    "X": Reading(Level.DOWN, "dead", certain=True),
    "F": Reading(Level.DOWN, "dead, on a full disk", certain=True, hindered=True),
    "?": Reading(None, "starting"),
    "-": Reading(None, "switched off", retired=True),
}


@dataclass
class Rig:
    folder: object
    settings: dict
    now: float = 1000
    reading: Reading = READINGS["."]
    repaired_at: list = field(default_factory=list)
    consulted: list = field(default_factory=list)
    refusal: str | None = None

    def __post_init__(self):
        self.may_answer = asyncio.Event()
        self.may_answer.set()
        self.restart()

    def restart(self):
        settings = WatchdogSettings(**self.settings)
        check = Check("web", self._probe, settings.failures, settings.timeout_s, Repair("kick it", self._repair))
        self.book = Book(self.folder, "desk")
        self.keeper = Keeper(check, Means(settings, str, self._consult), self.book, lambda: self.now)

    async def play(self, readings):
        """One round for each letter, ten seconds apart."""
        for letter in readings:
            self.now, self.reading = self.now + 10, READINGS[letter]
            await self.keeper.round()
            await asyncio.sleep(0)

    def timelines(self):
        return [" ".join(entry.kind for entry in each.timeline) for each in files.read_all(self.folder)[0]]

    async def _probe(self):
        return self.reading

    async def _repair(self):
        self.repaired_at.append(self.now)
        if self.refusal:
            raise Unavailable(self.refusal)

    async def _consult(self, incident, may_repair):
        self.consulted.append(may_repair)
        await self.may_answer.wait()
        return Consultation(agent="a", state="done", detail="", text="I fixed it", tokens=5, ended_at=self.now)


@pytest.fixture
def rig(tmp_path):
    return lambda **settings: Rig(tmp_path / "incidents", settings)


def test_table_has_every_level_and_sign():
    assert set(TRANSITIONS) == {(level, sign) for level in Level for sign in Sign}


@pytest.mark.parametrize(
    ("readings", "timelines"),
    [
        ("xx.xx.xx", []),
        ("??????", []),
        ("xx-xx", []),
        ("x?x?x", ["opened repair"]),
        ("X..", ["opened repair verified"]),
        ("X...", ["opened repair verified resolved"]),
        ("X??????", ["opened repair"]),
        ("Xxx...", ["opened repair verified resolved"]),
        ("X.X", ["opened repair verified repair_failed"]),
        ("X-", ["opened repair resolved"]),
        ("X...X", ["opened repair verified resolved", "opened repair"]),
    ],
)
async def test_readings_make_incidents_and_only_a_probe_verifies_a_repair(rig, readings, timelines):
    rig = rig()
    await rig.play(readings)
    assert rig.timelines() == timelines


async def test_level_follows_the_readings_and_a_swinging_check_is_news_once(rig):
    rig = rig(repairs=0, failures=1)
    await rig.play("dx" * 100 + "d")
    assert rig.timelines() == ["opened worsened" + " changed" * MAX_CHANGES]
    assert (files.read(rig.folder, 1).level, rig.repaired_at) == ("DEGRADED", [])


@pytest.mark.parametrize("refusal", [None, "no such program"])
async def test_repairs_back_off_and_end_also_across_restarts_of_the_watchdog(rig, refusal):
    rig = rig(backoff_s=100)
    rig.refusal = refusal
    for _ in range(100):
        await rig.play("X")
        rig.restart()
    first, second, third = rig.repaired_at
    noticed_s = 0 if refusal else 10
    assert (second - first, third - second) == (100 + noticed_s, 200 + noticed_s)
    assert (rig.timelines(), rig.consulted) == (["opened" + " repair repair_failed" * 3 + " gave_up"], [])
    await rig.play("...")
    assert rig.timelines()[0].endswith("gave_up resolved")


async def test_the_repair_is_tried_for_ever_and_ever_more_slowly_while_the_record_stays_short(rig):
    rig = rig()
    rig.refusal = "no room"
    await rig.play("X" * 2000)
    pauses = [later - earlier for earlier, later in pairwise(rig.repaired_at[3:])]
    assert (pauses[:2], set(pauses[2:]), rig.now - rig.repaired_at[-1] <= 300) == ([120, 240], {300}, True)
    assert rig.timelines() == ["opened" + " repair repair_failed" * 3 + " gave_up"]
    assert "it failed: no room" in files.read(rig.folder, 1).evidence["last retry"]


async def test_a_repair_is_tried_as_soon_as_nothing_hinders_it(rig):
    rig = rig()
    await rig.play("F" * 100)
    assert rig.repaired_at[-1] > rig.now - 280, "the next retry is not yet due"
    await rig.play("X")
    assert rig.repaired_at[-1] == rig.now


async def test_crash_loop_ends_at_the_hour_s_bound(rig):
    rig = rig(repairs_per_hour=4)
    await rig.play("X..." * 5)
    assert (len(rig.repaired_at), rig.timelines()[-1]) == (4, "opened gave_up resolved")
    rig.now += 3600
    await rig.play("X")
    assert len(rig.repaired_at) == 5


async def test_sleep_of_the_machine_starts_the_count_anew(rig):
    rig = rig()
    await rig.play("xx")
    rig.now += 8 * 3600
    await rig.play("xx")
    assert rig.timelines() == []
    await rig.play("x")
    assert rig.timelines() == ["opened repair"]


async def test_agent_comes_after_the_repairs_and_its_word_resolves_nothing(rig):
    rig = rig(repairs=1, backoff_s=300, agent="a", analysis=True, agent_repair=True)
    await rig.play("X" * 20)
    assert (rig.consulted, len(rig.repaired_at)) == ([False, True], 2)
    assert rig.timelines()[0].endswith("gave_up note analysis agent_repair note note repair_failed")
    assert "a says:\n│ I fixed it" in files.read(rig.folder, 1).message(0)


async def test_probes_go_on_during_an_analysis_which_a_recovery_ends(rig):
    rig = rig(repairs=1, agent="a", analysis=True)
    rig.may_answer.clear()
    await rig.play("XXXXXX")
    analysing = rig.keeper.analysing
    await rig.play("...")
    assert (rig.consulted, analysing.cancelled()) == ([False], True)
    assert rig.timelines()[0].endswith("resolved")


async def test_full_disk_stops_no_repair_and_the_file_follows(rig):
    rig = rig()
    await rig.play("X")
    (draft := rig.folder / "1/incident.draft").symlink_to("/dev/full")
    assert (rig.folder / files.RESERVE).exists()
    await rig.play("XXXX")
    assert (len(rig.repaired_at), rig.timelines(), list(rig.book.unsaved)) == (2, ["opened repair"], [1])
    assert not (rig.folder / files.RESERVE).exists()
    draft.unlink()
    rig.book.flush()
    assert rig.timelines() == ["opened repair repair_failed repair repair_failed"]


async def test_retention_spares_open_incidents_and_the_last_number(rig):
    rig = rig()
    rig.book.save(rig.book.begin("disk", "DOWN", "full", rig.now))
    await rig.play("X...X...")
    rig.book.prune(rig.now + 1)
    assert files.numbers(rig.folder) == [1, 3]
    rig.restart()
    await rig.play("X")
    assert files.numbers(rig.folder) == [1, 3, 4]
