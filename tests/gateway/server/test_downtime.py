"""A real gateway that is stopped, killed or put to sleep, and what Activity and the metrics make of that time."""

import signal

import pytest

from gateway.demo.scratch import ScratchGateway
from hil.bench.waiting import until
from hil.faults.clock import SteppedClock
from host.store.database import Store

pytestmark = pytest.mark.heavy

HOUR_S = 3600


@pytest.mark.slow
def test_no_kind_of_downtime_counts_as_work_or_as_waiting(tmp_path):
    clock, gateway = SteppedClock(tmp_path / "clock"), ScratchGateway(tmp_path / "home")
    gateway.environment = clock.environment(gateway.environment)
    with gateway:
        gateway.client.report("script", "works", "working", ttl_s=5 * HOUR_S)
        gateway.client.report("script", "waits", "waiting", ttl_s=5 * HOUR_S)
        ask = gateway.client.ask("script", "asks", "Bash", "make deploy", timeout_s=600)
        for how in (signal.SIGTERM, signal.SIGKILL):
            gateway.stop(how)
            clock.sleep(HOUR_S)
            gateway.start()
        clock.sleep(HOUR_S)

        def long_ones():
            return [each for each in gateway.client.timeline(8)["downtime"] if each["end"] - each["start"] > HOUR_S - 1]

        until(lambda: len(long_ones()) == 3, "the sleep to be noticed")
        assert [each["cause"] for each in long_ones()] == ["stopped", "stopped", "asleep"]
        past = gateway.client.timeline(8)
        assert 0 < past["working_s"] < 600
        assert 0 < past["waiting_s"] < 1200
        assert gateway.client.get_ask(ask["id"], 30)["state"] == "expired"
    waited_s = Store(gateway.home.state_db).value("SELECT total FROM tallies WHERE name = 'ask_seconds'")
    assert waited_s == pytest.approx(600)
    assert "Traceback" not in gateway.log.read_text()
