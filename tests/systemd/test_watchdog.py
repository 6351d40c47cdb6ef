"""The watchdog and the gateway as two units of a real systemd."""

import os
import signal

from hil.bench.waiting import until
from host.watchdog import files
from tests.systemd.test_service import configure, new_gateway

# Only a process that a signal has stopped fails this quickly, however busy the machine is.
WATCHFUL = "[watchdog]\ninterval_s = 0.2\ntimeout_s = 200\nrepair_timeout_s = 200\nfailures = 50\nmin_free_mib = 0\n"


def test_hung_service_is_revived_by_its_manager_and_a_stopped_one_is_left(account):
    def of_the_gateway():
        return [each for each in files.read_all(account.home.incidents)[0] if each.check == "gateway"]

    configure(account.home, WATCHFUL)
    gateway, _ = account.service("install", "--watchdog")["units"]

    os.kill(gateway["pid"], signal.SIGSTOP)

    until(lambda: [each for each in of_the_gateway() if each.state == "resolved"], "the incident to end", 180)
    [incident] = of_the_gateway()
    assert [entry["kind"] for entry in incident.timeline] == ["opened", "repair", "verified", "resolved"]
    assert account.service("status")["units"][0]["pid"] == new_gateway(account.home, gateway["pid"])

    # As when a hung gateway is stopped, and systemd has to kill it.
    left_behind = account.home.runtime.read_bytes()
    account.systemctl("stop", gateway["unit"])
    account.home.runtime.write_bytes(left_behind)
    assert "the gateway's service was stopped" in account.gateway("watchdog", "--once").stdout
    assert len(of_the_gateway()) == 1
