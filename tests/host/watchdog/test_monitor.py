"""One check's monitor, on a clock that the test moves."""

import asyncio
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import pytest

from host.base.errors import Unavailable
from host.replies.incidents import Consultation
from host.watchdog import files
from host.watchdog.check import Check, Repair
from host.watchdog.incident_log import IncidentLog
from host.watchdog.monitor import MAX_CHANGES, CheckMonitor, MonitorContext
from host.watchdog.settings import WatchdogSettings
from host.watchdog.states import TRANSITIONS, Level, ProbeResult

READINGS = {
    ".": ProbeResult(Level.HEALTHY, "fine"),
    "d": ProbeResult(Level.DEGRADED, "slow"),
    "x": ProbeResult(Level.DOWN, "silent"),
    "X": ProbeResult(Level.DOWN, "dead", certain=True),
    "F": ProbeResult(Level.DOWN, "dead, on a full disk", certain=True, hindered=True),
    "?": ProbeResult(None, "starting"),
    "-": ProbeResult(None, "switched off", retired=True),
}


@dataclass
class ScriptedCheck:
    folder: object
    settings: dict
    now: float = 1000
    result: ProbeResult = READINGS["."]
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
        self.incident_log = IncidentLog(self.folder, "desk")
        self.monitor = CheckMonitor(
            check, MonitorContext(settings, str, self._consult), self.incident_log, lambda: self.now
        )

    async def play(self, readings):
        """One round for each letter, ten seconds apart."""
        for letter in readings:
            self.now, self.result = self.now + 10, READINGS[letter]
            await self.monitor.round()
            await asyncio.sleep(0)

    def timelines(self):
        return [" ".join(entry["kind"] for entry in each.timeline) for each in files.read_all(self.folder)[0]]

    async def _probe(self):
        return self.result

    async def _repair(self):
        self.repaired_at.append(self.now)
        if self.refusal:
            raise Unavailable(self.refusal)

    async def _consult(self, incident, may_repair):
        self.consulted.append(may_repair)
        await self.may_answer.wait()
        return Consultation(agent="a", state="done", detail="", text="I fixed it", tokens=5, ended_at=self.now)


@pytest.fixture
def scripted_check(tmp_path):
    return lambda **settings: ScriptedCheck(tmp_path / "incidents", settings)


def test_table_has_every_level_and_sign():
    assert set(TRANSITIONS) == {(level, proven) for level in Level for proven in Level}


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
async def test_readings_make_incidents_and_only_a_probe_verifies_a_repair(scripted_check, readings, timelines):
    scripted_check = scripted_check()
    await scripted_check.play(readings)
    assert scripted_check.timelines() == timelines


async def test_level_follows_the_readings_and_a_swinging_check_is_news_once(scripted_check):
    scripted_check = scripted_check(repairs=0, failures=1)
    await scripted_check.play("dx" * 100 + "d")
    assert scripted_check.timelines() == ["opened worsened" + " changed" * MAX_CHANGES]
    assert (files.read(scripted_check.folder, 1).level, scripted_check.repaired_at) == ("DEGRADED", [])


@pytest.mark.parametrize("refusal", [None, "no such program"])
async def test_repairs_back_off_and_end_also_across_restarts_of_the_watchdog(scripted_check, refusal):
    scripted_check = scripted_check(backoff_s=100)
    scripted_check.refusal = refusal
    for _ in range(100):
        await scripted_check.play("X")
        scripted_check.restart()
    first, second, third = scripted_check.repaired_at
    noticed_s = 0 if refusal else 10
    assert (second - first, third - second) == (100 + noticed_s, 200 + noticed_s)
    assert (scripted_check.timelines(), scripted_check.consulted) == (
        ["opened" + " repair repair_failed" * 3 + " gave_up"],
        [],
    )
    await scripted_check.play("...")
    assert scripted_check.timelines()[0].endswith("gave_up resolved")


async def test_the_repair_is_tried_for_ever_and_ever_more_slowly_while_the_record_stays_short(scripted_check):
    scripted_check = scripted_check()
    scripted_check.refusal = "no room"
    await scripted_check.play("X" * 2000)
    pauses = [later - earlier for earlier, later in pairwise(scripted_check.repaired_at[3:])]
    assert (pauses[:2], set(pauses[2:]), scripted_check.now - scripted_check.repaired_at[-1] <= 300) == (
        [120, 240],
        {300},
        True,
    )
    assert scripted_check.timelines() == ["opened" + " repair repair_failed" * 3 + " gave_up"]
    assert "it failed: no room" in files.read(scripted_check.folder, 1).evidence["last retry"]


async def test_a_repair_is_tried_as_soon_as_nothing_hinders_it(scripted_check):
    scripted_check = scripted_check()
    await scripted_check.play("F" * 100)
    assert scripted_check.repaired_at[-1] > scripted_check.now - 280, "the next retry is not yet due"
    await scripted_check.play("X")
    assert scripted_check.repaired_at[-1] == scripted_check.now


async def test_crash_loop_ends_at_the_hour_s_bound(scripted_check):
    scripted_check = scripted_check(repairs_per_hour=4)
    await scripted_check.play("X..." * 5)
    assert (len(scripted_check.repaired_at), scripted_check.timelines()[-1]) == (4, "opened gave_up resolved")
    scripted_check.now += 3600
    await scripted_check.play("X")
    assert len(scripted_check.repaired_at) == 5


async def test_sleep_of_the_machine_starts_the_count_anew(scripted_check):
    scripted_check = scripted_check()
    await scripted_check.play("xx")
    scripted_check.now += 8 * 3600
    await scripted_check.play("xx")
    assert scripted_check.timelines() == []
    await scripted_check.play("x")
    assert scripted_check.timelines() == ["opened repair"]


async def test_agent_comes_after_the_repairs_and_its_word_resolves_nothing(scripted_check):
    scripted_check = scripted_check(repairs=1, backoff_s=300, agent="a", analysis=True, agent_repair=True)
    await scripted_check.play("X" * 20)
    assert (scripted_check.consulted, len(scripted_check.repaired_at)) == ([False, True], 2)
    assert scripted_check.timelines()[0].endswith("gave_up note analysis agent_repair note note repair_failed")
    assert "a says:\n│ I fixed it" in files.read(scripted_check.folder, 1).message(0)


async def test_probes_go_on_during_an_analysis_which_a_recovery_ends(scripted_check):
    scripted_check = scripted_check(repairs=1, agent="a", analysis=True)
    scripted_check.may_answer.clear()
    await scripted_check.play("XXXXXX")
    analysing = scripted_check.monitor.analysing
    await scripted_check.play("...")
    assert (scripted_check.consulted, analysing.cancelled()) == ([False], True)
    assert scripted_check.timelines()[0].endswith("resolved")


async def test_full_disk_stops_no_repair_and_the_file_follows(scripted_check, monkeypatch):
    scripted_check = scripted_check()
    await scripted_check.play("X")
    monkeypatch.setattr("host.watchdog.files.write_whole", lambda _, text: Path("/dev/full").write_text(text))
    assert (scripted_check.folder / files.RESERVE).exists()
    await scripted_check.play("XXXX")
    assert (len(scripted_check.repaired_at), scripted_check.timelines(), list(scripted_check.incident_log.unsaved)) == (
        2,
        ["opened repair"],
        [1],
    )
    assert not (scripted_check.folder / files.RESERVE).exists()
    monkeypatch.undo()
    scripted_check.incident_log.flush()
    assert scripted_check.timelines() == ["opened repair repair_failed repair repair_failed"]


async def test_retention_spares_open_incidents_and_the_last_number(scripted_check):
    scripted_check = scripted_check()
    scripted_check.incident_log.save(scripted_check.incident_log.begin("disk", "DOWN", "full", scripted_check.now))
    await scripted_check.play("X...X...")
    scripted_check.incident_log.prune(scripted_check.now + 1)
    assert files.numbers(scripted_check.folder) == [1, 3]
    scripted_check.restart()
    await scripted_check.play("X")
    assert files.numbers(scripted_check.folder) == [1, 3, 4]
