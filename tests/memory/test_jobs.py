"""What jobs are told, and what they leave behind. `cat` is the agent that shows its prompt."""

import json
import shlex

import pytest

from gateway.demo.scratch import GATEWAY
from hil.bench.waiting import until

LESSON = "The staging deploy needs the VPN, or kubectl hangs"
TASK = "Deploy the new build to staging with kubectl"


def agent(name, *command):
    return f'agents.{name} = {{driver = "command", command = {json.dumps(command)}}}\n'


def outcomes(gateway, count):
    until(lambda: len(gateway.client.list_memory(tag="job")) >= count, f"{count} entries about jobs")
    return gateway.client.list_memory(tag="job")[::-1]


@pytest.mark.slow
def test_one_agents_lesson_reaches_anothers_related_job_only(start_gateway, model, tmp_path):
    config = agent("first", "sh") + agent("second", "cat") + f'memory.model = "{model.name}"'
    gateway, shop = start_gateway(config), tmp_path / "shop"
    shop.mkdir()
    save = [*GATEWAY, "memory", "add", LESSON, "--kind", "lesson", "--author", "first", "--project", "."]
    lesson = gateway.client.run(shlex.join(save), agent="first", cwd=str(shop))["result"].strip()
    gateway.client.forget(outcomes(gateway, 1)[0]["id"])

    def run(prompt, *flags, cwd=shop):
        return json.loads(gateway.run("run", prompt, "--agent", "second", "--json", *flags, cwd=cwd).stdout)

    preview, related = gateway.run("memory", "context", TASK, cwd=shop).stdout, run(TASK)
    assert f"[lesson {lesson}, by 'first'" in preview and f"> {LESSON}" in preview
    assert (related["result"], related["entries"]) == (f"{preview}\n{TASK}", [lesson])
    for job in (run("Write a haiku about the rain"), run(TASK, "--no-context"), run(TASK, cwd=tmp_path)):
        assert (job["result"], job["entries"]) == (job["prompt"], [])
    assert not [entry for entry in outcomes(gateway, 4) if LESSON in entry["text"]]


def test_a_relevant_skill_is_named(start_gateway):
    gateway = start_gateway(agent("echo", "cat"))
    file = gateway.home.skills / "staging-deploy" / "SKILL.md"
    file.parent.mkdir(parents=True)
    file.write_text("---\nname: staging-deploy\ndescription: Deploys a build to staging.\n---\nUse the VPN.")
    job = gateway.client.run(TASK)
    assert f"[skill staging-deploy: if it fits, read {file}]\n> Deploys a build to staging." in job["result"]
    assert job["skills"] == ["staging-deploy"]


def test_each_ending_is_remembered_and_a_failure_warns_the_next_job(start_gateway, tmp_path):
    secret, tried = "ghp_" + "x7" * 18, tmp_path / "tried"
    script = f"if [ -e {tried} ]; then echo deployed; else touch {tried}; echo no VPN for {secret} >&2; exit 1; fi"
    gateway = start_gateway(agent("flaky", "sh", "-c", script))
    job = gateway.client.run(TASK, cwd=str(tmp_path))
    [failure] = outcomes(gateway, 1)
    assert "no VPN for [redacted]" in failure["text"] and failure["project"] == tmp_path.name

    gateway.client.retry_job(job["id"])
    _, success = outcomes(gateway, 2)
    assert success["text"].endswith("Result: deployed") and success["ref"] == failure["ref"] == f"job:{job['id']}"
    assert gateway.client.get_job(job["id"])["entries"] == [failure["id"]]


def test_a_hand_over_is_remembered(start_gateway, tmp_path):
    routing = 'routing = {order = ["broken", "echo"], learn = false, explore = false}'
    gateway = start_gateway(agent("broken", "false") + agent("echo", "cat") + routing)
    job = gateway.client.run(TASK, cwd=str(tmp_path))
    hand_over, outcome = outcomes(gateway, 2)
    assert hand_over["text"] == f"Job {job['id']} was handed from broken to echo (exit_code).\nTask: {TASK}"
    assert (outcome["author"], job["result"]) == ("echo", TASK)
