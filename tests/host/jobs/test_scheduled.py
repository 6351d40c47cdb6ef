"""Scheduled jobs on a real gateway, whose wall clock the test sets."""

import signal
import sqlite3
from contextlib import closing
from datetime import datetime
from time import time

import pytest

from hil.bench.waiting import until

pytestmark = pytest.mark.slow

# Python loads this at its start. Only the gateway is deceived: it takes the variable away from its children.
SITECUSTOMIZE = """
import os, pathlib, time
if file := os.environ.pop("CLOCK_AHEAD_FILE", None):
    time.time = lambda real=time.time: real() + float(pathlib.Path(file).read_text())
"""
CONFIG = """
agents.sh = {driver = "command", command = ["sh"]}

[routes.nightly]
source = "cron"
cron = "30 2 * * *"
timezone = "America/New_York"
action = "job"
template = "%s; printf {{ payload.due }}"
"""


@pytest.mark.gateway_process
@pytest.mark.lasts(20)
def test_job_runs_in_the_hour_that_spring_skips_overlaps_none_and_makes_up_for_a_stop_once(gateway, gate, tmp_path):
    def set_clock(moment):
        (tmp_path / "draft").write_text(str(datetime.fromisoformat(moment).timestamp() - time()))
        (tmp_path / "draft").replace(tmp_path / "ahead")

    def tick_of(day):
        def last_tick():
            [schedule] = gateway.client.schedules()
            return schedule["last"] and schedule["last"]["time"].startswith(day) and schedule["last"]

        return until(last_tick, f"a tick on {day}")

    def result_of(tick):
        return gateway.client.wait_for_job(tick["job"])["result"]

    gateway.stop()
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    gateway.environment |= {"PYTHONPATH": str(tmp_path), "CLOCK_AHEAD_FILE": str(tmp_path / "ahead")}
    gateway.configure(CONFIG % gate.hold)
    set_clock("2087-03-09T01:00-05:00")
    gateway.start()
    with closing(sqlite3.connect(gateway.home.state_db)) as database:
        until(lambda: database.execute("SELECT * FROM schedules").fetchall(), "the schedule to begin")
    assert gateway.client.schedules()[0]["next_time"] == "2087-03-09T03:00:00-04:00"

    set_clock("2087-03-09T01:59:59-05:00")
    first = tick_of("2087-03-09")
    gate.reached()
    set_clock("2087-03-10T02:30-04:00")
    second = tick_of("2087-03-10")
    assert (second["status"], second["job"]) == ("skipped", first["job"])
    gate.open()
    assert result_of(first) == "2087-03-09T03:00:00-04:00"

    gateway.stop(signal.SIGKILL)
    set_clock("2087-03-20T12:00-04:00")
    gateway.start()
    assert result_of(tick_of("2087-03-20")) == "2087-03-11T02:30:00-04:00"
    assert gateway.client.schedules()[0]["next_time"] == "2087-03-21T02:30:00-04:00"
    assert len(gate.pids()) == 2
