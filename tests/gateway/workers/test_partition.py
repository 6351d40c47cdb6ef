"""Whatever is cut or killed, a worker's jobs run once, their results arrive once, and its lights do not lie."""

import json
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

from gateway.client import Client, Conflict, Unavailable
from hil.bench.waiting import until
from tests.gateway.workers.conftest import PATIENCE_S

pytestmark = pytest.mark.slow


def events(machine, *types):
    with closing(sqlite3.connect(machine.home.state_db)) as database:
        rows = database.execute("SELECT type, subject, data ->> 'light' FROM events ORDER BY id").fetchall()
    return [row for row in rows if row[0] in types]


def finish(worker, name, job):
    (worker.work / name).touch()
    until((worker.home.jobs / job["id"] / "1/ending.json").exists, "the job to end on its worker", PATIENCE_S)


def assert_ran_once(cluster, worker, name, job):
    ended = cluster.ended(job)
    assert (ended["state"], ended["result"].split(), len(ended["attempts"])) == ("done", ["began", name, "ended"], 1)
    assert (worker.work / f"{name}.runs").read_text() == "\n"
    assert "".join(piece["text"] for piece in cluster.client.job_output(job["id"])) == f"began\n{name} ended\n"
    assert [event[1] for event in events(cluster.gateway, "job.ended")].count(job["id"]) == 1


@pytest.mark.lasts(20)
def test_one_of_two_workers_is_cut_off_in_the_middle_of_a_job_and_nothing_is_lost(cluster):
    laptop, tower = cluster.add("laptop"), cluster.add("tower")
    cut, spared = cluster.hold(laptop, "cut"), cluster.hold(tower, "spared")
    doomed = cluster.hold(laptop, "doomed")
    laptop.client.report("claude", "rested", "done")
    asked = laptop.client.ask("claude", "asking", "Bash", "make deploy")
    cluster.session(host="laptop", session="rested", state="done")
    until(cluster.client.asks, "the ask to reach the desk")

    laptop.network.fall_silent()
    cluster.await_state("laptop", "offline")
    cut_at = len(events(cluster.gateway, "session.changed"))
    assert [each["light"] for each in cluster.client.sessions() if each["host"] == "laptop"] == ["stale"] * 4
    with pytest.raises(Conflict, match="withdrawn"):
        cluster.client.answer(asked["id"], "allow")
    finish(laptop, "cut", cut)
    laptop.client.report("claude", "meanwhile", "error", detail="it broke while cut off")
    waiting = cluster.client.submit("queued meanwhile", agent="echo", host="laptop")
    until(lambda: laptop.client.request("GET", "/health")["status"] == "degraded", "the worker to notice", PATIENCE_S)
    with pytest.raises(Unavailable, match="cut off"):
        laptop.client.remember("never acknowledged")
    assert "laptop is offline; the cancel is kept" in cluster.client.cancel_job(doomed["id"])["detail"]
    findings = json.loads(cluster.gateway.run("doctor", "--json").stdout)["items"]
    assert {each["subject"]: each["status"] for each in findings}.items() >= {("laptop", "warning"), ("tower", "ok")}

    routed = cluster.client.run("routed around it")
    assert (routed["state"], routed["host"]) == ("done", "tower")
    finish(tower, "spared", spared)
    assert_ran_once(cluster, tower, "spared", spared)
    states = [cluster.client.get_job(job["id"])["state"] for job in (cut, doomed, waiting)]
    assert states == ["running", "running", "pending"]
    laptops = {each["id"] for each in cluster.client.sessions() if each["host"] == "laptop"}
    assert not [event for event in events(cluster.gateway, "session.changed")[cut_at:] if event[1] in laptops]

    laptop.network.recover()
    assert_ran_once(cluster, laptop, "cut", cut)
    assert (cluster.ended(doomed)["state"], cluster.ended(waiting)["result"]) == ("cancelled", "queued meanwhile")
    cluster.session(host="laptop", session="rested", state="done")
    cluster.session(host="laptop", session="meanwhile", state="error", detail="it broke while cut off")
    [again] = until(cluster.client.asks, "the ask to come back")
    cluster.client.answer(again["id"], "allow")
    assert laptop.client.get_ask(asked["id"], PATIENCE_S)["state"] == "allowed"


def test_a_job_outlives_the_death_of_its_worker_and_of_the_gateway(cluster):
    laptop = cluster.add("laptop")
    first = cluster.hold(laptop, "first")
    laptop.stop(signal.SIGKILL)
    cluster.session(job=first["id"], light="stale", evidence="laptop has left the broker")
    finish(laptop, "first", first)
    laptop.start()
    assert_ran_once(cluster, laptop, "first", first)

    second = cluster.hold(laptop, "second")
    cluster.gateway.stop(signal.SIGKILL)
    backup = cluster.gateway.home.root.with_name("backup")
    backup.mkdir()
    for file in cluster.gateway.home.root.glob("state.db*"):
        shutil.copy(file, backup)
    finish(laptop, "second", second)
    cluster.gateway.start()
    assert_ran_once(cluster, laptop, "second", second)

    # A gateway that goes back in time is told again what it asks for, and shows what it does not know.
    unknown = cluster.hold(laptop, "unknown")
    cluster.gateway.stop()
    shutil.copytree(backup, cluster.gateway.home.root, dirs_exist_ok=True)
    cluster.gateway.start()
    assert_ran_once(cluster, laptop, "second", second)
    cluster.session(host="laptop", session=f"job-{unknown['id']}", light="working")


def test_a_worker_that_has_lost_its_records_does_not_begin_a_job_again(cluster):
    laptop = cluster.add("laptop")
    job = cluster.hold(laptop, "once")
    with Client(home=laptop.home) as follower:
        stream = follower.events(after=0)
        next(stream)
        assert laptop.stop() == 0
        with pytest.raises(Unavailable):  # half a stream must not pass for a whole one
            list(stream)
    finish(laptop, "once", job)
    shutil.rmtree(laptop.home.jobs)
    for file in laptop.home.root.glob("state.db*"):
        file.unlink()
    laptop.start()
    assert (cluster.ended(job)["state"], (laptop.work / "once.runs").read_text()) == ("stale", "\n")
