"""Each probe and repair by itself, on real processes."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import httpx
import psutil
import pytest

from gateway.config import Config, read
from gateway.home import Home
from gateway.ops.watchdog import checks, gateway_process
from gateway.ops.watchdog.gateway_check import WatchedGateway
from gateway.ops.watchdog.secrets import SecretScrubber
from hil.bench.waiting import until
from hil.chat.telegram import conflict
from host.base.errors import Unavailable
from host.watchdog.states import Level

# Holds a home's lock and a port as a gateway does, and answers nothing.
MUTE = """
import socket, sys
lock, listener = open(sys.argv[1], "a"), socket.socket()
listener.bind(("127.0.0.1", 0))
if sys.argv[3] == "True":
    listener.listen(1000)
print(listener.getsockname()[1], flush=True)
for line in sys.stdin:
    exec(line)
"""


@pytest.fixture
async def checks_of():
    async with httpx.AsyncClient(trust_env=False, verify=False, timeout=None) as http:

        def build(home, config=None, **settings):
            config = config or Config.model_validate({"watchdog": settings})
            watched, environment = (
                WatchedGateway(home, config.watchdog, http),
                SecretScrubber(home, config).environment(),
            )
            return {check.name: check for check in checks.build(config, watched, http, environment)}

        yield build


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "家 home")
    home.create()
    return home


@pytest.fixture
def mute(home):
    with ExitStack() as stack:

        def start(command="serve", lock=home.lock, announce=True, listens=True):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            started = stack.enter_context(
                psutil.Popen([sys.executable, "-S", "-c", MUTE, lock, command, str(listens)], **pipes)
            )
            stack.callback(lambda: started.poll() is None and started.kill())
            runtime = {"pid": started.pid, "api_host": "127.0.0.1", "api_port": int(started.stdout.readline())}
            if announce:
                home.runtime.write_text(json.dumps(runtime))
            until(lambda: started.status() == psutil.STATUS_SLEEPING)
            return started

        yield start


async def reading_with(check, level):
    async with asyncio.timeout(120):
        while (result := await check.probe()).level is not level:
            await asyncio.sleep(0.1)
    return result


async def test_home_without_a_failed_gateway_is_left_alone(home, checks_of):
    result = await checks_of(home)["gateway"].probe()
    assert (result.level, result.retired) == (None, True)


@pytest.mark.parametrize("command", ["serve", "restore"])
async def test_gateway_that_starts_or_is_being_restored_is_no_incident(home, checks_of, mute, command):
    mute(command, announce=False)
    home.fallen.write_text('{"pid": 1, "api_host": "127.0.0.1", "api_port": 1}')
    result = await checks_of(home, repair_timeout_s=3600)["gateway"].probe()
    assert (result.level, result.retired) == (None, False)


async def test_restore_that_was_cut_short_is_no_incident(home, checks_of, mute):
    mute().kill()
    home.restoring.touch()
    assert (await checks_of(home)["gateway"].probe()).level is None


@pytest.mark.slow
async def test_process_that_has_the_dead_gateway_s_pid_is_never_signalled(home, checks_of, mute, tmp_path):
    stranger = mute(lock=tmp_path / "gateway.lock")  # another home's
    home.config.write_text("no TOML")
    check = checks_of(home, repair_timeout_s=200)["gateway"]
    result = await check.probe()
    assert (result.level, result.certain) == (Level.DOWN, True)
    await check.evidence()
    with pytest.raises(Unavailable, match=r"ended with status 1: .*not valid TOML"):
        await check.repair.run()
    assert stranger.poll() is None


async def test_stopped_process_hangs_and_one_that_offers_no_stacks_is_not_asked_for_them(home, checks_of, mute):
    hung, check = mute(), checks_of(home, timeout_s=0.2)["gateway"]
    assert "no answer" in (await reading_with(check, Level.DOWN)).summary
    assert not (await check.evidence())["stacks"]
    hung.suspend()
    until(lambda: hung.status() == psutil.STATUS_STOPPED)
    assert "a signal has stopped it" in (await check.probe()).summary
    assert hung.poll() is None


async def test_silence_of_a_process_that_wants_a_core_counts_only_by_the_time_that_it_got(home, checks_of, mute):
    busy, check = mute(), checks_of(home, timeout_s=0.2)["gateway"]
    await reading_with(check, Level.DOWN)
    before_s = gateway_process.cpu_s(busy)
    print("while True: pass", file=busy.stdin, flush=True)
    until(lambda: busy.status() == psutil.STATUS_RUNNING)
    await reading_with(check, Level.DOWN)
    assert gateway_process.cpu_s(busy) - before_s >= 0.09

    watched = WatchedGateway(home, Config.model_validate({"watchdog": {"timeout_s": 3600}}).watchdog, None)
    assert watched._is_starved(busy)
    busy.suspend()
    until(lambda: not watched._is_starved(busy))


async def test_gateway_that_has_closed_its_port_is_stopping_and_is_never_restarted(home, checks_of, mute):
    mute(listens=False)
    assert (await checks_of(home, timeout_s=200)["gateway"].probe()).level is None
    stuck = await reading_with(checks_of(home, repair_timeout_s=0.01)["gateway"], Level.DOWN)
    assert not stuck.repairable


def test_worker_s_home_has_only_the_process_the_disk_and_its_owner_s_checks(home, checks_of):
    home.worker_login.touch()
    assert list(checks_of(home, checks={"web": {"command": ["true"]}})) == ["gateway", "disk", "web"]


async def test_disk_is_held_against_the_setting(home, checks_of):
    assert (await checks_of(home, min_free_mib=1)["disk"].probe()).level is Level.HEALTHY
    assert (await checks_of(home, min_free_mib=2**40)["disk"].probe()).level is Level.DEGRADED


@pytest.mark.parametrize(
    ("command", "summary"),
    [
        (["sh", "-c", r"printf 'one\n\377 two\n'; exit 3"], "own: it exited with code 3: \ufffd two"),
        (["sh", "-c", "kill $$"], "own: signal 15 ended it"),
        (["no-such-program"], "own: cannot run no-such-program (No such file or directory)"),
        (["yes"], "own: it printed over 16 MiB"),
    ],
)
async def test_owner_s_command_fails_with_its_cause(home, checks_of, command, summary):
    own = {"command": command, "level": "DEGRADED", "timeout_s": 200}
    result = await checks_of(home, checks={"own": own})["own"].probe()
    assert (result.level, result.summary[: len(summary)]) == (Level.DEGRADED, summary)


async def test_owner_s_command_that_is_cut_off_leaves_no_process_and_a_repair_s_daemon_stays(home, checks_of):
    daemon = "sleep 600 & echo $! > pid.draft; mv pid.draft {}"
    own = {"command": ["sh", "-c", daemon.format("probe") + "; wait"], "repair": ["sh", "-c", daemon.format("repair")]}
    check = checks_of(home, timeout_s=200, repair_timeout_s=200, checks={"own": own})["own"]
    probing = asyncio.create_task(check.probe())
    await asyncio.to_thread(until, (home.root / "probe").exists)
    child = psutil.Process(int((home.root / "probe").read_text()))
    probing.cancel()
    await asyncio.wait([probing])
    until(lambda: not gateway_process.status_of(child))

    await check.repair.run()
    started = psutil.Process(int((home.root / "repair").read_text()))
    assert gateway_process.status_of(started)
    started.kill()
    slow = checks_of(home, checks={"own": {"command": ["sleep", "600"], "timeout_s": 0.05}})["own"]
    assert (await slow.probe()).summary == "own: it did not end within 0.05 s"


@pytest.mark.slow
async def test_faults_of_a_running_gateway_each_have_their_check_and_a_hung_broker_is_replaced(
    start_watched_home, telegram, checks_of
):
    watched_home = start_watched_home(telegram.config())
    watched_home.gateway.start()
    api = watched_home.gateway.client.url
    watched_home.configure(checks={"api": {"url": f"{api}/health"}, "gone": {"url": f"{api}/nothing"}})
    built = checks_of(watched_home.home, read(watched_home.home.config))
    for name in ("gateway", "health", "broker", "telegram", "api"):
        await reading_with(built[name], Level.HEALTHY)
    assert (await built["gone"].probe()).summary == "gone: it answers 404"

    broker = watched_home.gateway.broker_process()
    os.kill(broker.pid, signal.SIGSTOP)
    telegram.fail("getUpdates", conflict())
    telegram.owner.say("/where")  # ends the poll that is under way
    watched_home.home.config.write_text("[sessions]\ndiscovr = false")
    assert "another program polls" in (await reading_with(built["telegram"], Level.DEGRADED)).summary
    await reading_with(built["broker"], Level.DOWN)
    health = await reading_with(built["health"], Level.DEGRADED)
    assert "did you mean discover" in health.summary == health.output

    await built["broker"].repair.run()
    await reading_with(built["broker"], Level.HEALTHY)
    assert not gateway_process.status_of(broker) and watched_home.gateway.process.poll() is None


def test_secrets_leave_a_text_and_the_environment(home, monkeypatch):
    monkeypatch.setenv("HOOK", "plainwords")
    route = {"source": "webhook", "signature": "gitlab", "action": "notify"}
    routes = {"a": route | {"secret_env": "HOOK"}, "b": route | {"secret": "morewords"}}
    secrets = SecretScrubber(
        home, Config.model_validate({"routes": routes, "mqtt": {"url": "mqtt://me:pass%20word@host"}})
    )
    text = f"{home.secret(home.owner_token)} plainwords morewords pass word sk-ant-{'a1' * 20} stays"
    assert secrets.scrub(text) == "[redacted] " * 5 + "stays"
    assert "HOOK" not in secrets.environment()
