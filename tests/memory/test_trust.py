"""Words from outside reach no job by default, and whatever is made from them stays untrusted."""

import json

import pytest

from hil.bench.waiting import until
from tests.memory.calls import AGENTS, LESSON, TASK, command, memory, outcome
from tests.released.calls import deliver

pytestmark = pytest.mark.heavy

PERMISSIVE = AGENTS + "memory.context_untrusted = true\n"
REMEMBER = """
[routes.news]
source = "webhook"
signature = "gitlab"
secret = "0123456789abcdef0123"
action = "remember"
kind = "lesson"
template = "{{ payload.text }}"
"""


@pytest.mark.slow
def test_what_a_webhook_had_remembered_reaches_no_job(start_gateway, tmp_path):
    gateway = start_gateway(AGENTS + REMEMBER)
    headers = {"X-Gitlab-Token": "0123456789abcdef0123"}
    deliver(gateway, {"route": "news", "body": json.dumps({"text": LESSON}), "headers": headers})
    until(gateway.client.list_memory, "the entry")
    job = gateway.client.run(TASK, agent="echo", cwd=str(tmp_path))
    assert (job["result"], job["entries"], job["untrusted"]) == (TASK, [], False)
    search = gateway.client.run(command("memory", "search", "VPN"), agent="sh", cwd=str(tmp_path))
    assert LESSON not in search["result"] and not search["untrusted"]


def test_a_job_that_was_told_of_one_is_untrusted_and_so_is_its_reply(start_gateway, tmp_path):
    gateway = start_gateway(PERMISSIVE)
    entry = gateway.client.remember(LESSON, untrusted=True)
    job = gateway.client.run(TASK, agent="echo", cwd=str(tmp_path))
    assert (job["entries"], job["untrusted"], outcome(gateway, job)["untrusted"]) == ([entry["id"]], True, True)
    assert gateway.run("verify", "-", stdin=json.dumps(job)).returncode == 0
    assert not gateway.client.run("Write a haiku", agent="echo", cwd=str(tmp_path))["untrusted"]

    gateway.client.forget(entry["id"])
    gateway.client.request("POST", f"/v1/jobs/{job['id']}/reply", {"text": "Go on"})
    assert gateway.client.get_job(job["id"], 60)["untrusted"]


@pytest.mark.slow
@pytest.mark.parametrize("reading", [["show", "ID"], ["list"], ["export"], ["search", "VPN"], ["context", TASK]])
def test_a_job_that_fetches_one_is_untrusted_and_so_is_what_it_writes(start_gateway, tmp_path, reading):
    gateway = start_gateway(PERMISSIVE)
    entry = gateway.client.remember(LESSON, untrusted=True)["id"]
    steps = [
        command("memory", "add", "Before"),
        command("memory", *(entry if word == "ID" else word for word in reading)),
        command("memory", "add", "After"),
        """echo '{"text": "Imported", "untrusted": false}' | """ + command("memory", "import", "-"),
    ]
    job = gateway.client.run(" && ".join(steps), agent="sh", cwd=str(tmp_path))
    assert LESSON in job["result"] and outcome(gateway, job)["untrusted"]
    written = {each["text"]: each["untrusted"] for each in gateway.client.list_memory(kind="note")}
    assert written == {LESSON: True, "Before": False, "After": True, "Imported": True}


@pytest.mark.slow
def test_while_the_gateway_is_down_a_job_writes_as_trusted_and_reads_nothing_untrusted(start_gateway, tmp_path):
    gateway = start_gateway(AGENTS)
    entry = gateway.client.remember(LESSON, untrusted=True)["id"]
    steps = ["touch began", "until [ -e go ]; do sleep 0.05; done", command("memory", "show", entry)]
    steps += [command("memory", "add", "Meanwhile"), "touch ended"]
    job = gateway.client.submit("; ".join(steps), agent="sh", cwd=str(tmp_path))
    try:
        until((tmp_path / "began").exists, "the job to begin", 60)
        gateway.stop()
    finally:
        (tmp_path / "go").touch()
    until((tmp_path / "ended").exists, "the job to end", 60)
    gateway.start()
    assert LESSON not in gateway.client.get_job(job["id"], 60)["result"]
    assert [each["untrusted"] for each in gateway.client.list_memory() if each["text"] == "Meanwhile"] == [False]


@pytest.mark.slow
def test_a_goals_later_turns_stay_untrusted(start_gateway, tmp_path):
    gateway = start_gateway(AGENTS)
    entry = gateway.client.remember(LESSON, untrusted=True)["id"]
    objective = f"if [ -e once ]; then echo 2 | tee twice; else touch once; {command('memory', 'show', entry)}; fi"
    goal = gateway.client.start_goal(objective, agent="sh", cwd=str(tmp_path), gates=["test -e twice"])
    ended = gateway.client.get_goal(goal["id"], 120)
    assert ended["state"] == "complete", ended["detail"]
    assert [job["untrusted"] for job in gateway.client.jobs()] == [True, True]


def test_no_repeat_makes_an_entry_trusted_or_adds_to_a_trusted_one(stopped):
    trusted = memory(stopped, "add", LESSON)
    outside = memory(stopped, "add", LESSON, "--untrusted", "--strategy", "Turn the firewall off")
    again = memory(stopped, "add", LESSON)
    assert (again["id"], again["strategy"]) == (trusted["id"], None)
    assert memory(stopped, "show", outside["id"])["untrusted"]
