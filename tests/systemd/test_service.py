import json
import os
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from gateway.client import AndonError, Client
from gateway.demo.scratch import ScratchGateway
from gateway.home import Home
from gateway.ops.service import installed
from hil.bench.waiting import until
from tests.gateway.workers.conftest import cluster_in

QUIET = """
api.port = 0
webhooks.port = 0
mqtt.port = 0
sessions.discover = false
desk.notifications = false
memory.model = ""
"""
WORK = """
[agents.sh]
driver = "command"
command = ["sh"]

[routes.ci]
source = "webhook"
signature = "github"
secret_env = "CI_SECRET"
action = "notify"
template = "x"
"""
SECRET = """s3cr3t #$x 'a' "b" \\"""


def configure(home, text=""):
    home.create()
    home.config.write_text(QUIET + text)


def new_gateway(home, old_pid):
    def answering():
        with suppress(AndonError), Client(home=home) as client:
            pid = home.read_runtime()["pid"]
            return pid != old_pid and client.request("GET", "/health") and pid

    return until(answering, "a new gateway", 180)


@pytest.fixture
def as_the_account(account, monkeypatch):
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS", raising=False)
    for name in ("HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, account.shell[name])


def test_a_job_gets_the_owners_variables_and_outlives_a_restart_and_a_kill(account):
    configure(account.home, WORK)
    path = f"{account.shell['PATH']}:{account.home.root}"
    (unit,) = account.service("install", "--env", "MODEL_KEY", CI_SECRET=SECRET, MODEL_KEY="k 1", PATH=path)["units"]
    verdict = account.run("systemd-analyze", "--user", "verify", unit["file"])
    assert (unit["state"], verdict.returncode, verdict.stderr) == ("running", 0, "")
    assert "s3cr3t" not in Path(unit["file"]).read_text() + account.systemctl("show", unit["unit"])

    with Client(home=account.home) as client:
        script = "touch began; until [ -e go ]; do sleep 0.1; done; env"
        job = client.submit(script, cwd=str(account.folder), context=False)
    until((account.folder / "began").exists, "the job to begin", 120)
    (restarted,) = account.service("restart")["units"]
    assert restarted["pid"] not in (None, unit["pid"])
    os.kill(restarted["pid"], signal.SIGKILL)
    new_gateway(account.home, restarted["pid"])

    (account.folder / "go").touch()
    with Client(home=account.home) as client:
        job = client.wait_for_job(job["id"])
    given = dict(line.partition("=")[::2] for line in job["result"].splitlines())
    assert (job["state"], len(job["attempts"]), given["MODEL_KEY"], given["PATH"]) == ("done", 1, "k 1", path)
    assert not given.keys() & {"CI_SECRET", "NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID"}


def test_systemd_replaces_a_hung_gateway_and_starts_it_at_the_next_login(account):
    configure(account.home)
    (unit,) = account.service("install")["units"]
    Path(f"{unit['file']}.d").mkdir()
    Path(f"{unit['file']}.d/impatient.conf").write_text("[Service]\nWatchdogSec=8\n")
    account.log_out()
    account.log_in()
    pid = new_gateway(account.home, unit["pid"])

    fed_at = set()
    stamp = lambda: account.systemctl("show", "--property=WatchdogTimestampMonotonic", unit["unit"])  # noqa: E731
    until(lambda: fed_at.add(stamp()) or len(fed_at) > 3, "the watchdog to be fed", 120)
    assert account.service("status")["units"][0]["pid"] == pid
    os.kill(pid, signal.SIGSTOP)
    new_gateway(account.home, pid)
    assert not psutil.pid_exists(pid)


@pytest.mark.usefixtures("as_the_account")
def test_a_stop_is_respected_and_two_homes_keep_apart(account):
    other = Home(account.folder / ".local/share/andon")
    for home in (account.home, other):
        configure(home)
        assert installed(home) is None
        account.service("install", GATEWAY_HOME=str(home.root))
    service, untouched = installed(account.home), installed(other).status()
    assert (service.is_wanted(), untouched["units"][0]["unit"]) == (True, "andon.service")

    account.systemctl("stop", service.manager.unit("serve"))
    assert (service.is_wanted(), account.gateway("service", "status").returncode) == (False, 3)
    with ScratchGateway(account.home.root):
        assert "no service is running" in account.gateway("service", "start").stderr
    configure(account.home)
    assert account.service("start")["units"][0]["state"] == "running"

    pid = account.home.read_runtime()["pid"]
    assert account.service("uninstall") == {"removed": [service.manager.unit("serve")]}
    assert (installed(account.home), psutil.pid_exists(pid), account.home.state_db.exists()) == (None, False, True)
    assert [file.name for file in (account.folder / ".config").rglob("andon*")] == ["andon.service"] * 2
    assert installed(other).status() == untouched


@pytest.mark.usefixtures("as_the_account")
def test_a_gateway_that_cannot_start_says_why_and_comes_up_once_it_can(account):
    configure(account.home, WORK)
    refused = account.gateway("service", "install")
    assert (refused.returncode, "needs CI_SECRET" in refused.stderr, installed(account.home)) == (1, True, None)

    (unit,) = account.service("install", CI_SECRET=SECRET)["units"]
    configure(account.home, "api.prot = 1\n")
    failed = account.gateway("service", "restart")
    assert (failed.returncode, "did you mean port?" in failed.stderr) == (1, True), failed.stderr
    assert "did you mean port?" in json.dumps(account.service("status"))
    assert installed(account.home).is_wanted()

    configure(account.home, WORK)
    new_gateway(account.home, unit["pid"])


def test_the_watchdog_revives_a_gateway_through_its_unit(account):
    configure(account.home, "watchdog.interval_s = 1\n")
    gateway, watchdog = account.service("install", "--watchdog")["units"]
    verdict = account.run("systemd-analyze", "--user", "verify", watchdog["file"])
    assert (watchdog["state"], verdict.returncode, verdict.stderr) == ("running", 0, "")
    Path(f"{gateway['file']}.d").mkdir()
    Path(f"{gateway['file']}.d/slow.conf").write_text("[Service]\nRestartSec=1h\n")
    account.systemctl("daemon-reload")

    os.kill(gateway["pid"], signal.SIGKILL)
    pid = new_gateway(account.home, gateway["pid"])
    assert [unit["pid"] for unit in account.service("status")["units"]] == [pid, watchdog["pid"]]
    assert [*account.home.incidents.glob("*/incident.json")]

    assert [unit["state"] for unit in account.service("stop")["units"]] == ["stopped", "stopped"]
    assert [unit["role"] for unit in account.service("install")["units"]] == ["serve", "watchdog"]
    assert [unit["role"] for unit in account.service("install", "--no-watchdog")["units"]] == ["serve"]


def test_a_worker_runs_as_a_service_even_while_its_gateway_is_away(account, tmp_path):
    with cluster_in(tmp_path.resolve()) as cluster:
        laptop = cluster.add("laptop")
        laptop.stop()
        cluster.gateway.stop()
        configure(laptop.home)
        (unit,) = account.service("install", GATEWAY_HOME=str(laptop.home.root))["units"]
        assert (unit["state"], unit["pid"]) == ("running", laptop.home.read_runtime()["pid"])
        cluster.gateway.start()
        with Client(home=laptop.home) as client:
            client.report("claude", "s", "working")
        cluster.session(host="laptop", state="working")
