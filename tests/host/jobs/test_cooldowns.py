"""Spent quotas, programs that die at once, and how far a job falls back."""

import json
import signal
import time
from itertools import takewhile

import psutil
import pytest

from hil.bench.waiting import until

pytestmark = pytest.mark.slow


HOUR_S = 3600
IN_ORDER = "[routing]\nlearn = false\n"


def spent():
    return {"quota": int(time.time()) + HOUR_S}


def story(job):
    return [(attempt["agent"], attempt["reason"]) for attempt in job["attempts"]]


def parked(gateway, job):
    return until(lambda: (found := gateway.client.get_job(job["id"]))["reason"] == "quota" and found, "it to park")


def scores(gateway):
    return {score["agent"]: (score["runs"], score["successes"]) for score in gateway.client.items("/v1/scores")}


@pytest.mark.gateway_process
def test_limit_pauses_the_queue_costs_nothing_survives_a_restart_and_resumes_once(start_gateway, scripted):
    limit = spent()
    coder = scripted("coder", limit | {"sh": "touch half"}, {}, concurrency=1)
    gateway = start_gateway(coder.config)
    first = gateway.client.submit("fix it", gates=["true"], gate_retries=0)
    second = gateway.client.submit("fix that too")
    assert [parked(gateway, job)["state"] for job in (first, second)] == ["pending", "pending"]
    gateway.stop(signal.SIGKILL)
    gateway.start()

    [agent] = gateway.client.agents()
    assert (agent["state"], agent["until"], agent["pending"]) == ("limited", limit["quota"], 2)
    assert "coder is limited until" in gateway.run("agents").stdout
    assert "limited" in [session["light"] for session in gateway.client.sessions()]
    assert (len(coder.calls), scores(gateway)) == (1, {})

    assert gateway.run("agents", "lift", "coder").returncode == 0
    assert [gateway.client.wait_for_job(job["id"])["state"] for job in (first, second)] == ["done", "done"]
    assert [call["resumed"] for call in coder.calls] == [None, "session-1", None]
    assert scores(gateway) == {"coder": (2, 2)}
    assert "limited" not in [session["light"] for session in gateway.client.sessions()]


def test_job_goes_on_by_itself_when_the_quota_resets(start_gateway, scripted):
    coder = scripted("coder", {"quota": None}, {})
    gateway = start_gateway(f"[jobs]\nquota_retry_s = 2\n{coder.config}")
    job = gateway.client.run("fix it", agent="coder", wait_for_quota=True)
    assert (job["state"], story(job)) == ("done", [("coder", "quota"), ("coder", None)])
    assert job["attempts"][1]["started_at"] - job["attempts"][0]["ended_at"] >= 2
    assert coder.calls[1]["prompt"] == "fix it"


def on_one_account(scripted, tmp_path, *turns):
    login = {"env.CLAUDE_CONFIG_DIR": str(tmp_path / "login")}
    return [scripted(name, *turns, **login) for name in ("coder", "twin")]


def states(gateway):
    return {agent["name"]: agent["state"] for agent in gateway.client.agents()}


def hit_limit(gateway, tmp_path, **fields):
    gateway.client.report("claude", "mine", "limited", account=str(tmp_path / "login"), **fields)


@pytest.mark.gateway_process
def test_a_terminals_limit_holds_for_the_jobs_of_its_account_across_a_restart(start_gateway, scripted, tmp_path):
    coder, twin = on_one_account(scripted, tmp_path)
    gateway = start_gateway(IN_ORDER + coder.config + twin.config + scripted("spare").config)
    hit_limit(gateway, tmp_path, resets_at=time.time() + HOUR_S)
    assert states(gateway) == {"coder": "limited", "twin": "limited", "spare": "ready"}
    assert story(gateway.client.run("fix it")) == [("spare", None)]
    assert gateway.client.run("fix it", agent="twin")["reason"] == "quota"
    waiting = parked(gateway, gateway.client.submit("fix it", agent="twin", wait_for_quota=True))
    assert [each["session"] for each in gateway.client.sessions() if each["light"] == "limited"] == ["mine"]
    gateway.client.report("claude", "mine", "offline")
    gateway.stop(signal.SIGKILL)
    gateway.start()
    assert (states(gateway)["coder"], coder.calls, twin.calls) == ("limited", [], [])

    for state in ("working", "done"):
        gateway.client.report("claude", "next", state, account=str(tmp_path / "login"))
    assert gateway.client.wait_for_job(waiting["id"])["state"] == "done"
    last = gateway.client.report("script", "last", "idle")
    events = takewhile(lambda event: event["subject"] != last["id"], gateway.client.events(after=0))
    told = [(event["type"], event["subject"]) for event in events if "agent." in event["type"]]
    assert sorted(told) == [(f"agent.{what}", name) for what in ("held", "released") for name in ("coder", "twin")]


def test_a_jobs_limit_holds_for_its_whole_account_with_one_light(start_gateway, scripted, tmp_path):
    coder, twin = on_one_account(scripted, tmp_path, spent())
    gateway = start_gateway(IN_ORDER + coder.config + twin.config + scripted("spare").config)
    assert story(gateway.client.run("fix it")) == [("coder", "quota"), ("spare", None)]
    assert [each["agent"] for each in gateway.client.sessions() if each["light"] == "limited"] == ["coder"]
    gateway.client.lift("twin")
    assert set(states(gateway).values()) == {"ready"}
    assert "limited" not in [each["light"] for each in gateway.client.sessions()]


def test_a_terminals_limit_with_no_reset_is_tried_again_as_configured(start_gateway, scripted, tmp_path):
    coder, _ = on_one_account(scripted, tmp_path)
    gateway = start_gateway(f"[jobs]\nquota_retry_s = 1\n{coder.config}")
    hit_limit(gateway, tmp_path)
    assert gateway.client.run("fix it", agent="coder", wait_for_quota=True)["state"] == "done"


def test_even_a_named_job_waits_out_a_terminals_rate_limit(start_gateway, scripted, tmp_path):
    coder, _ = on_one_account(scripted, tmp_path)
    gateway = start_gateway(coder.config)
    hit_limit(gateway, tmp_path, detail="429 Too Many Requests", resets_at=(resets_at := time.time() + 2))
    job = gateway.client.run("fix it", agent="coder")
    assert job["state"] == "done" and job["attempts"][0]["started_at"] >= resets_at


def test_named_agent_has_no_fallback(start_gateway, scripted):
    coder, spare = scripted("coder", spent()), scripted("spare")
    gateway = start_gateway(coder.config + spare.config)
    for _ in range(2):
        ended = gateway.run("run", "fix it", "--agent", "coder", "--json")
        job = json.loads(ended.stdout)
        assert (ended.returncode, job["state"], job["reason"]) == (1, "failed", "quota")
    assert "--wait-for-quota" in job["detail"]
    assert (len(coder.calls), spare.calls) == (1, [])


def test_routed_job_moves_to_its_fallback_and_later_ones_go_there_at_once(start_gateway, scripted):
    gateway = start_gateway(IN_ORDER + scripted("coder", spent()).config + scripted("spare").config)
    job = gateway.client.run("fix it")
    assert (job["state"], job["agent"], story(job)) == ("done", "spare", [("coder", "quota"), ("spare", None)])
    assert "fallback" in job["why"]
    assert story(gateway.client.run("fix that too")) == [("spare", None)]
    assert "coder" not in scores(gateway)


def test_job_parked_on_every_agent_takes_the_first_that_returns(start_gateway, scripted):
    gateway = start_gateway(IN_ORDER + scripted("coder", spent(), {}).config + scripted("spare", spent()).config)
    job = parked(gateway, gateway.client.submit("fix it"))
    assert story(job) == [("coder", "quota"), ("spare", "quota")]
    gateway.client.lift("coder")
    assert story(gateway.client.wait_for_job(job["id"]))[2:] == [("coder", None)]


def test_fallback_is_bounded(start_gateway, scripted):
    agents = [scripted(name, {"error": "API Error: 500"}) for name in "abcd"]
    gateway = start_gateway(IN_ORDER + "".join(agent.config for agent in agents))
    assert gateway.client.run("fix it")["state"] == "failed"
    assert [len(agent.calls) for agent in agents] == [1, 1, 1, 0]


def test_no_fallback_follows_changed_files_or_a_timeout(start_gateway, scripted, gate):
    failing = {"error": "API Error: 500"}
    coder = scripted("coder", failing | {"sh": "touch half"}, failing | {"sh": "cat half"}, {"sh": gate.hold})
    gateway = start_gateway(IN_ORDER + coder.config + scripted("spare").config)
    changed = gateway.client.run("fix it")
    assert (changed["state"], [attempt["changed_files"] for attempt in changed["attempts"]]) == ("failed", [True])
    assert gateway.client.run("fix it")["agent"] == "spare"
    assert story(gateway.client.run("fix it", timeout_s=2)) == [("coder", "timeout")]


@pytest.mark.gateway_process
def test_program_that_dies_at_once_backs_off_to_a_cap_with_no_process_piling_up(start_gateway, scripted):
    coder = scripted("coder", {"crash": "cannot find module"})
    gateway = start_gateway(coder.config)

    def runners():
        found = [child for child in descendants if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
        return [child for child in found if "host.jobs.runner" in child.cmdline()]

    job = gateway.client.submit("fix it")
    until(lambda: gateway.client.get_job(job["id"])["reason"] == "crash" or len(coder.calls) > 1)
    descendants = psutil.Process(gateway.process.pid).children(recursive=True)
    gateway.stop(signal.SIGKILL)
    gateway.start()
    job = gateway.client.wait_for_job(job["id"])
    assert (job["state"], job["reason"], len(coder.calls)) == ("failed", "crashed", 3)
    assert "cannot find module" in job["detail"]
    first, second, third = job["attempts"]
    assert second["started_at"] - first["ended_at"] >= 1 and third["started_at"] - second["ended_at"] >= 2

    descendants += psutil.Process(gateway.process.pid).children(recursive=True)
    until(lambda: len(runners()) == 1, "only the runner that stands by", seen=runners)
