import signal

import psutil
import pytest

from hil.bench.waiting import until
from tests.gateway.ops.watchdog.watched_home import WatchedHome


@pytest.mark.parametrize("restarted", [False, True], ids=["one watchdog", "a second watchdog"])
def test_a_gateway_that_dies_during_a_long_full_disk_comes_back_with_the_room(disk, tmp_path, restarted):
    with WatchedHome(disk.folder / "home", "", {"repairs": 1}, tmp_path / "watchdog.log") as watched_home:
        watched_home.gateway.start()
        watched_home.start_watchdog()
        until((reserve := watched_home.home.incidents / ".reserve").exists)
        watched_home.watchdog.suspend()
        watched_home.gateway.stop(signal.SIGKILL)
        # A start must make SQLite's index anew, and gets no room for that from what it or the watchdog deletes.
        for index in watched_home.home.root.rglob("*.db-shm"):
            index.unlink()
        for number, file in enumerate([reserve, watched_home.home.runtime, *watched_home.home.root.rglob("*.db-wal")]):
            (disk.folder / str(number)).hardlink_to(file)
        with disk.full():
            watched_home.watchdog.resume()
            watched_home.until(lambda: disk.fill() or watched_home.said("the repair failed"), "its one repair to fail")
            if restarted:
                watched_home.stop_watchdog()
                watched_home.start_watchdog()
        watched_home.until(lambda: watched_home.said("it is healthy again: the gateway"), "the gateway to come back")
        assert watched_home.get("/v1/sessions")["items"] == []


def test_a_broker_that_dies_is_replaced_while_the_disk_is_still_full(disk, start_gateway):
    gateway = start_gateway()
    with disk.full():
        (old := gateway.broker_process()).kill()
        brokers = lambda: [  # noqa: E731
            child
            for child in psutil.Process(gateway.process.pid).children()
            if child != old and child.name() == "mosquitto"
        ]
        until(brokers, "a new broker")
        until(lambda: not gateway.client.request("GET", "/v1/diagnostics")["broker"]["problem"], "its link")
