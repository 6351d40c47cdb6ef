"""Roles that are played through jobs on a real gateway."""

import json
import sys
from pathlib import Path

import pytest

from gateway.pipeline import coordinator
from gateway.pipeline.settings import PipelineSettings
from gateway.pipeline.work import ROLES
from hil.bench.waiting import until
from tests.gateway.team.scratch_team import PATIENCE_S

pytestmark = pytest.mark.slow

QUESTION = "What is the goats' diet?"
REPLIES = {
    "planner": 'Here is my plan:\n```json\n{"searches": ["goats eat"], "leads": ["./farm.md", "../x"]}\n```',
    "retriever": '{"passages": [{"path": "farm.md", "first_line": 5, "last_line": 5}]}',
    "executor": '{"answer": "Barley.", "quotes": ["made up", "They  eat\\nbarley."]}',
    "summariser": "The goats eat barley, says farm.md.",
}


@pytest.fixture
def script(tmp_path):
    (tmp_path / "script").mkdir()
    for role, reply in REPLIES.items():
        (tmp_path / "script" / role).write_text(reply)
    return tmp_path / "script"


@pytest.fixture
def gateway(start_gateway, script, monkeypatch):
    command = json.dumps([sys.executable, str(Path(__file__).with_name("player.py")), str(script)])
    gateway = start_gateway(f'[agents.model]\ndriver = "command"\ncommand = {command}')
    monkeypatch.setenv("GATEWAY_HOME", str(gateway.home.root))
    return gateway


def pipeline_of(gateway, folder, *roles, **settings):
    agents = dict.fromkeys(roles, "model")
    return coordinator.start(PipelineSettings(str(folder), str(gateway.home.memory_db), agents=agents, **settings))


def test_agents_can_play_every_role(gateway, folder, script):
    cast = [flag for role in ROLES for flag in (f"--{role}", "model")]
    ran = gateway.run("pipeline", "run", QUESTION, "--json", *cast, cwd=folder)
    assert ran.returncode == 0, ran.stderr
    outcome = json.loads(ran.stdout)
    assert (outcome["answer"], outcome["summary"]) == ("Barley.", REPLIES["summariser"])
    assert outcome["sources"] == [
        {"path": "farm.md", "line": 5, "section": "Farm > Animals", "text": "They eat barley."}
    ]
    jobs = [gateway.client.get_job(step["job"]) for step in outcome["steps"]]
    assert [(job["state"], job["cwd"]) for job in jobs] == [("done", str(folder))] * 4
    assert (
        '| {"question":"What is the goats\' diet?","searches":["goats eat"],"leads":["farm.md"]}' in jobs[1]["prompt"]
    )

    assert "no agent named 'modle'; name one of model" in gateway.run("pipeline", "run", "x", "--executor=modle").stderr


def test_an_agents_plan_helps_the_built_in_roles_and_draws_on_memory(gateway, folder, script):
    with pipeline_of(gateway, folder) as pipeline:
        assert pipeline.ask("What is their diet?").answer is None
        pipeline.ask("When are the goats fed?")
    with pipeline_of(gateway, folder, "planner", mode="text") as pipeline:
        outcome = pipeline.ask(QUESTION)
        assert "barley" in outcome.answer and [each["how"] for each in outcome.reused] == ["shown"]
        assert "\n| The goats are fed at six" in (script / "planner.prompt").read_text()
        assert [step.job for step in pipeline.ask(QUESTION).steps] == [None]


def test_a_reply_that_the_folder_does_not_bear_out_fails_the_task_and_is_not_remembered(gateway, folder, script):
    faults = [
        ("retriever", "I found nothing.", "no valid JSON object of passages"),
        ("retriever", REPLIES["retriever"].replace("farm", "../farm"), "not one of the folder's text files"),
        ("executor", '{"answer": "Oats.", "quotes": ["They eat oats."]}', "no quote that is in the passages"),
        ("executor", None, "ended failed"),
    ]
    with pipeline_of(gateway, folder, "retriever", "executor") as pipeline:
        for role, reply, words in faults:
            (script / role).write_text(reply) if reply else (script / role).unlink()
            with pytest.raises(coordinator.RoleFailed, match=f"(?s)the {role} failed: model .*{words}.*jobs show"):
                pipeline.ask(QUESTION)
            (script / role).write_text(REPLIES[role])
        outcome = pipeline.ask(QUESTION)
    assert (outcome.answer, outcome.reused) == ("Barley.", [])


def test_a_killed_pipeline_cancels_its_job(gateway, folder, script):
    (script / "planner").write_text("hang")
    with gateway.spawn("pipeline", "run", QUESTION, "--folder", str(folder), "--planner", "model") as running:
        try:
            until((script / "planner.prompt").exists, "the job", PATIENCE_S)
        finally:
            running.kill()
    (job,) = gateway.client.jobs()
    assert gateway.client.get_job(job["id"], 60)["state"] == "cancelled"


def test_a_timeout_is_no_success(gateway, folder, script):
    (script / "planner").write_text("hang")
    ran = gateway.run("pipeline", "run", QUESTION, "--planner=model", "--timeout=1", cwd=folder)
    assert (ran.returncode, ran.stdout) == (124, "") and "the planner had not finished after 1 s" in ran.stderr
    assert all(gateway.client.get_job(job["id"], 60)["state"] == "cancelled" for job in gateway.client.jobs())
