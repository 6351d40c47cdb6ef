"""No door routes a job to an agent that can neither do it nor ask to, and no advice leads back to one."""

import pytest

from host.base.errors import AndonError, Invalid
from host.replies.jobs import awaits_reply
from tests.host.jobs.test_delegation import delegate

pytestmark = pytest.mark.slow

PREFERS_MUTE = '[routing.types]\ngeneral = "mute"\n'
CAUSE = 'under "ask" it can neither edit files nor ask to'


@pytest.fixture
def pair(start_gateway, scripted):
    """The rules prefer `mute`, which cannot ask."""

    def start(*turns, config="", **settings):
        mute = scripted("mute", *turns, hold_s=0, **settings)
        return start_gateway(config + PREFERS_MUTE + mute.config + scripted("able").config)

    return start


def takes_reply(job):
    return awaits_reply(job["state"], job["detail"])


def placed(job):
    return job["agent"], job["fallbacks"]


def test_it_gets_questions_and_is_no_fallback_for_the_rest(pair):
    gateway = pair()
    assert placed(gateway.client.submit("what does the cache hold?")) == ("mute", ["able"])
    assert placed(gateway.client.submit("the cache", type="analysis")) == ("mute", ["able"])
    for prompt, fields in (("add a cache", {}), ("the cache", {}), ("what is missing?", {"expect": ["answer.md"]})):
        assert placed(gateway.client.submit(prompt, **fields)) == ("able", [])
    assert gateway.client.start_goal("what is missing?", budget={"turns": 1})["turns"][0]["agent"] == "able"
    assert gateway.client.submit("add a cache", agent="mute")["agent"] == "mute"

    reason = f"{CAUSE}; set `hold_s` above 0 in [agents.mute]"
    assert gateway.client.route("add a cache")["left_out"] == {"mute": reason}
    assert f"left out: {reason}" in gateway.run("route", "add a cache").stdout
    assert [agent["unable"] for agent in gateway.client.agents()] == [reason, None]


def test_with_no_able_agent_the_job_is_refused_with_the_fix(start_gateway):
    gateway = start_gateway('[agents.gemini]\ndriver = "gemini"\ncommand = ["false"]')
    with pytest.raises(Invalid, match=rf'gemini: {CAUSE}; set permissions = "edit" in \[agents.gemini\]'):
        gateway.client.submit("add a cache")
    with pytest.raises(Invalid, match=r'neither run commands nor ask to; set permissions = "all" in'):
        gateway.client.submit("run the tests")
    with pytest.raises(Invalid, match="or name it if the job only reads"):
        gateway.client.submit("the cache")
    assert not gateway.client.jobs()


@pytest.mark.gateway_process
def test_a_delegated_task_is_judged_by_the_permissions_that_it_gets(pair, project, monkeypatch):
    monkeypatch.chdir(project)
    gateway = pair(permissions="all")
    assert placed(gateway.client.submit("add a cache")) == ("mute", ["able"])
    assert placed(delegate(gateway, "add a cache")) == ("able", [])
    assert gateway.client.route(type="code", delegated=True)["left_out"].keys() == {"mute"}


def test_the_openai_door_s_auto_leaves_it_when_the_conversation_turns_to_changes(pair):
    gateway, messages = pair(), []
    for said in ("what does the cache hold?", "why?", "make it larger"):
        messages.append({"role": "user", "content": said})
        answer = gateway.client.request("POST", "/v1/chat/completions", {"model": "auto", "messages": messages})
        messages.append({"role": "assistant", "content": answer["choices"][0]["message"]["content"]})
    assert [(job["agent"], len(job["attempts"])) for job in gateway.client.jobs()] == [("able", 1), ("mute", 2)]


def test_a_question_of_its_own_takes_a_reply_unless_it_could_not_act_on_the_answer(pair):
    gateway = pair({"say": "Which cache do you mean?"})
    assert takes_reply(gateway.client.run("what does the cache hold?"))
    stuck = gateway.client.run("add a cache", agent="mute")
    assert (stuck["state"], takes_reply(stuck)) == ("needs_input", False)
    for shown in (gateway.run("jobs", "show", stuck["id"]).stdout, gateway.run("asks").stdout):
        assert f"jobs reply {stuck['id']}" not in shown and "a reply cannot help" in " ".join(shown.split())
    assert f"`gateway jobs retry {stuck['id']} --agent able`" in stuck["detail"]


def test_a_goal_that_is_stuck_says_what_works(pair):
    gateway = pair({"say": "Which cache do you mean?"})
    goal = gateway.client.start_goal("add a cache", agent="mute", budget={"turns": 1})
    goal = gateway.client.get_goal(goal["id"], wait_s=30)
    assert f"`gateway jobs retry {goal['job']} --agent able`" in goal["detail"] and "--answer" not in goal["detail"]
    with pytest.raises(AndonError, match="--agent able"):
        gateway.client.resume_goal(goal["id"])
    gateway.run("jobs", "retry", goal["job"], "--agent", "able")
    assert gateway.client.get_goal(goal["id"])["state"] == "budget_limited"


def test_a_question_that_turns_out_to_need_a_tool_goes_on_to_one_that_can_ask(pair):
    job = pair({"sh": "true", "refused": "Write"}).client.run("could the importer skip blank rows?")
    assert [(each["agent"], each["state"]) for each in job["attempts"]] == [("mute", "needs_input"), ("able", "done")]
    assert job["why"] == "it is the fallback, and mute needed a tool that it cannot ask for"


def test_once_files_have_changed_the_owner_decides_and_a_retry_goes_to_another(pair):
    gateway = pair({"sh": "touch half-done", "refused": "Bash"})
    job = gateway.client.run("could the importer skip blank rows?")
    assert (job["agent"], job["state"], takes_reply(job)) == ("mute", "needs_input", False)
    assert gateway.client.retry_job(job["id"])["agent"] == "able"


def test_an_agent_that_can_ask_is_still_replied_to(start_gateway, scripted):
    gateway = start_gateway(scripted("asker", {"refused": "Write"}).config + scripted("other").config)
    job = gateway.client.run("add a cache")
    assert (job["agent"], job["reason"], takes_reply(job)) == ("asker", "permission", True)
    assert f"gateway jobs reply {job['id']}" in gateway.run("jobs", "show", job["id"]).stdout


def test_a_route_s_job_is_judged_by_the_route_s_permissions(pair):
    route = '[routes.ci]\nsource = "mqtt"\naction = "job"\ntemplate = "add a cache"\n'
    gateway = pair(config=route, permissions="edit")
    assert gateway.client.route("add a cache")["agent"] == "mute"
    gateway.client.test_route("ci", {}, run=True)
    assert [placed(job) for job in gateway.client.jobs()] == [("able", [])]
