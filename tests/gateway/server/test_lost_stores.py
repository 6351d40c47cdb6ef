"""A store that is damaged, missing or empty in a home that has used it."""

import asyncio
import json
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gateway.mqtt.workers.login import WorkerLogin
from hil.bench.waiting import until
from hil.faults.databases import zero_page_of
from host.base.errors import Unavailable
from host.store.database import Store
from host.store.migrations import MIGRATIONS
from host.team.local_mail import LocalMail
from memory import Memory, NewEntry, UnusableDatabase, presence
from tests.released.storing import unpack
from tests.support.gateways import GatewayProcess

RELEASED = Path(__file__).parents[2] / "released" / "0.1.0"
ECHO = 'agents.echo = {driver = "command", command = ["cat"]}'
LOSSES = {"empty": lambda path: path.write_bytes(b""), "missing": Path.unlink}
each_loss = pytest.mark.parametrize("loss", LOSSES)


@pytest.fixture
def stopped(tmp_path):
    gateway = GatewayProcess(tmp_path / "home", ECHO)
    yield gateway
    gateway.__exit__()


@pytest.fixture
def released(stopped):
    unpack(RELEASED / "home", stopped.home.root)
    return stopped


def files_of(path):
    return {each.name: each.read_bytes() for each in path.parent.glob(f"{path.name}*")}


def use(path):
    if path.name == "memory.db":
        Memory(path).add(NewEntry(text="Pin the lockfile"))
    elif path.name == "team.db":
        with LocalMail(path) as mail:
            mail.join("crew", "ada")
    else:
        asyncio.run(open_and_close(path))


async def open_and_close(path):
    async with Store(path):
        pass


def refusal(gateway, *arguments):
    done = gateway.run(*arguments)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stdout + done.stderr
    return done.stderr


def failed_findings(gateway):
    found = json.loads(gateway.run("doctor", "--json").stdout)["items"]
    return {each["subject"]: f"{each['detail']}; {each['next_step']}" for each in found if each["status"] == "failed"}


def health(gateway):
    return gateway.client.request("GET", "/health")["status"]


@pytest.mark.slow
@each_loss
def test_a_lost_state_stops_the_start_and_the_backup_and_nothing_is_made_or_deleted(stopped, tmp_path, loss):
    stopped.start()
    job = stopped.client.run("hello")
    stopped.stop(signal.SIGKILL)
    LOSSES[loss](state := stopped.home.state_db)
    before = files_of(state)
    assert before["state.db-wal"]
    (backups := tmp_path / "backups").mkdir()
    (passphrase := tmp_path / "passphrase").write_text("eight or more")

    with pytest.raises(Unavailable) as start:
        stopped.start()
    backup = refusal(stopped, "backup", str(backups), "--passphrase-file", str(passphrase))

    for said in (str(start.value), backup, failed_findings(stopped)["state.db"]):
        assert f"state.db is {loss}" in said and "gateway restore" in said
    assert (files_of(state), [*backups.iterdir()]) == (before, [])

    aside = Path(json.loads(stopped.run("start-anew", "state.db", "--json").stdout)["replaced"])
    assert (aside / "state.db-wal").read_bytes() == before["state.db-wal"]
    stopped.start()
    assert (stopped.client.jobs(), health(stopped)) == ([], "ok")
    assert (stopped.home.jobs / job["id"] / "1" / "stdout").exists()


@each_loss
@pytest.mark.parametrize("name", ["state.db", "commons/memory.db", "commons/team.db"])
@pytest.mark.parametrize("user", ["this version", "0.1.0"])
def test_a_lost_store_is_not_made_anew(stopped, user, name, loss):
    path = stopped.home.root / name
    if user == "0.1.0":
        unpack(RELEASED / "home", stopped.home.root)
    else:
        use(path)
    LOSSES[loss](path)
    before = files_of(path)
    with pytest.raises((Unavailable, UnusableDatabase), match=f"is {loss}.*gateway start-anew {path.name}"):
        use(path)
    assert files_of(path) == before


@pytest.mark.parametrize("opened_since", [False, True])
def test_the_loss_of_the_whole_commons_of_a_released_home_is_seen(released, opened_since):
    if opened_since:
        use(released.home.state_db)
    shutil.rmtree(released.home.commons)
    for path in (released.home.memory_db, released.home.team_db):
        with pytest.raises((Unavailable, UnusableDatabase), match="is missing"):
            use(path)
    assert not released.home.commons.exists()


@pytest.mark.slow
def test_a_gateway_runs_without_its_commons_says_so_and_goes_on_once_they_are_started_anew(released):
    released.home.memory_db.write_bytes(b"")
    released.home.team_db.unlink()
    assert "memory.db is empty" in refusal(released, "memory", "list")
    assert "team.db is missing" in refusal(released, "team", "join", "crew", "ada")
    released.start()
    until(lambda: health(released) == "degraded", "the gateway to notice")
    assert {"memory.db", "team.db"} <= failed_findings(released).keys()
    assert (released.home.memory_db.stat().st_size, released.home.team_db.exists()) == (0, False)

    for name in ("memory.db", "team.db"):
        released.run("start-anew", name).check_returncode()
    released.client.remember("Pin the lockfile")
    released.client.join("crew", "ada")
    until(lambda: health(released) == "ok", "the gateway to notice")


def test_a_worker_does_not_start_without_its_state(stopped):
    nowhere = f"mqtt://127.0.0.1:{stopped.hold_port()}"
    login = WorkerLogin(name="laptop", broker=nowhere, ca_pem=None, is_pinned=False, password="p" * 20, key="a" * 64)
    stopped.home.worker_login.write_text(login.model_dump_json())
    stopped.start()
    stopped.stop()
    stopped.home.state_db.unlink()
    with pytest.raises(Unavailable, match=r"state\.db is missing"):
        stopped.start()


def test_a_restore_is_the_way_back(released):
    released.home.state_db.write_bytes(b"")
    backup, key = RELEASED / "backup.tar.gz.age", RELEASED / "backup.key"
    released.run("restore", str(backup), "-i", str(key), "--replace").check_returncode()
    released.start()
    assert (bool(released.client.jobs()), health(released)) == (True, "ok")


def test_a_released_home_that_never_made_its_commons_makes_them(stopped):
    with closing(sqlite3.connect(stopped.home.state_db)) as database:
        database.executescript("".join(MIGRATIONS[:12]) + "PRAGMA user_version = 12")
    Path(f"{stopped.home.state_db}.lock").touch()
    for path in (stopped.home.memory_db, stopped.home.state_db, stopped.home.team_db):
        use(path)
        assert presence.has_content(path)


@pytest.mark.parametrize("step", ["touched", "begun"])
@pytest.mark.parametrize("name", ["state.db", "commons/memory.db", "commons/team.db"])
def test_a_kill_during_the_first_start_leaves_a_new_home(stopped, name, step):
    (path := stopped.home.root / name).touch()
    Path(f"{path}.migrating").touch()
    if step == "begun":
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA journal_mode = WAL")
    use(path)
    assert presence.is_marked(path)


def test_a_program_s_own_file_outside_a_home_may_be_made_again(tmp_path):
    use(path := tmp_path / "memory.db")
    path.unlink()
    assert Memory(path).count() == 0


def test_a_message_is_not_sent_into_a_file_that_was_deleted_meanwhile(stopped):
    with LocalMail(stopped.home.team_db) as mail:
        mail.join("crew", "ada")
        stopped.home.team_db.unlink()
        with pytest.raises(Unavailable, match="is missing"):
            mail.send("crew", "ada", "ada", "hello")


def test_a_zeroed_page_of_any_store_is_called_damage_everywhere(released):
    home = released.home
    use(home.state_db)
    for path, table in ((home.state_db, "scores"), (home.memory_db, "entries"), (home.team_db, "members")):
        zero_page_of(path, table)
    released.start()
    client = released.client

    def named():
        problems = client.request("GET", "/v1/diagnostics")["problems"]
        return {Path(problem.partition(" is damaged")[0]).name for problem in problems}

    until(lambda: named() >= {"state.db", "memory.db", "team.db"}, "the checks, before any request has met it")
    assert health(released) == "degraded"
    score = {"agent": "echo", "type": "any", "success": True}
    for call in (lambda: client.request("POST", "/v1/scores", score), lambda: client.remember("x"), client.members):
        with pytest.raises(Unavailable, match=r"is damaged.*gateway restore"):
            call()
    found = failed_findings(released)
    assert all("is damaged" in found[name] for name in ("state.db", "memory.db", "team.db"))
