"""Goals end only by passing gates, an explicit word, or a stated limit."""

import json
import signal

import pytest

from gateway.client import Conflict
from hil.bench.waiting import until

pytestmark = pytest.mark.slow


PROGRESS = {"sh": "echo more >> notes"}


def settled(gateway, goal):
    goal = gateway.client.get_goal(goal["id"], 120)
    return goal["state"], goal["reason"]


@pytest.mark.gateway_process
def test_goal_whose_gate_fails_then_passes_completes_across_a_restart(start_gateway, scripted, gate):
    coder = scripted("coder", PROGRESS | {"say": "GOAL COMPLETE"}, {"sh": f"{gate.hold}; touch fixed"})
    gateway = start_gateway(coder.config)
    goal_id = gateway.run("goal", "start", "make it pass", "--gate", "cat fixed").stdout.strip()
    gate.reached()
    gateway.stop(signal.SIGKILL)
    gate.open()
    gateway.start()

    shown = gateway.run("goal", "show", goal_id, "--wait", "--json")
    goal = json.loads(shown.stdout)
    assert (shown.returncode, goal["state"], goal["reason"]) == (0, "complete", "verified")
    assert [(turn["state"], turn["reason"]) for turn in goal["turns"]] == [("failed", "gate"), ("done", None)]
    assert [call["resumed"] for call in coder.calls] == [None, "session-1"]
    assert "No such file" in coder.calls[1]["prompt"]
    assert [(notice["goal"], notice["state"]) for notice in gateway.client.notifications()] == [(goal_id, "complete")]
    assert goal_id in gateway.run("goal", "list").stdout


def test_without_gates_only_the_explicit_word_completes(start_gateway, scripted):
    answers = ["All done.", "I will say GOAL COMPLETE later.", "Finished.\n\n**GOAL COMPLETE**"]
    coder = scripted("coder", *(PROGRESS | {"say": answer} for answer in answers))
    gateway = start_gateway(coder.config)
    assert settled(gateway, gateway.client.start_goal("tidy up")) == ("complete", "claimed")
    assert len(coder.calls) == 3


@pytest.mark.parametrize(("budget", "calls"), [({"turns": 2}, 2), ({"tokens": 250}, 3), ({"cost_usd": 0.75}, 2)])
def test_spent_budget_is_no_success_and_more_resumes_it(start_gateway, scripted, budget, calls):
    spending = PROGRESS | {"tokens": 100, "cost": 0.5}
    coder = scripted("coder", *[spending] * calls, {"say": "GOAL COMPLETE"})
    gateway = start_gateway(coder.config)
    goal = gateway.client.start_goal("tidy up", budget=budget)
    [(name, limit)] = budget.items()
    assert (settled(gateway, goal), len(coder.calls)) == (("budget_limited", name), calls)
    assert gateway.run("goal", "show", goal["id"], "--wait").returncode == 1

    with pytest.raises(Conflict, match="resume it with more"):
        gateway.client.resume_goal(goal["id"])
    gateway.client.resume_goal(goal["id"], {name: limit * 10})
    assert settled(gateway, goal) == ("complete", "claimed")


def test_time_budget_ends_the_turn_that_overruns_it(start_gateway, scripted, gate):
    coder = scripted("coder", {"sh": gate.hold})
    gateway = start_gateway(coder.config)
    goal = gateway.client.start_goal("tidy up", budget={"time_s": 2})
    assert (settled(gateway, goal), gate.alive()) == (("budget_limited", "time_s"), [])
    assert [turn["state"] for turn in gateway.client.get_goal(goal["id"])["turns"]] == ["timeout"]


def test_two_turns_in_a_row_that_change_nothing_stop_it(start_gateway, scripted):
    rewriting = {"sh": "echo more > notes"}
    coder = scripted("coder", {}, PROGRESS, rewriting, {})
    gateway = start_gateway(coder.config)
    goal = gateway.client.start_goal("tidy up", gates=["date +%N > gate.log; false"])
    assert (settled(gateway, goal), len(coder.calls)) == (("error", "no_progress"), 4)


@pytest.mark.gateway_process
def test_waiting_goal_calls_no_model_until_its_job_ends(start_gateway, scripted, gate):
    coder = scripted("coder", {"sh": gate.hold, "say": "GOAL COMPLETE"})
    gateway = start_gateway(f"{coder.config}\n{scripted('other').config}")
    goal = gateway.client.start_goal("wait for the build", agent="coder")
    gate.reached()
    for _ in range(2):
        assert gateway.client.run("stir the event log", agent="other")["state"] == "done"
        gateway.stop(signal.SIGKILL)
        gateway.start()
    assert (gateway.client.get_goal(goal["id"])["state"], len(gateway.client.jobs(agent="coder"))) == ("active", 1)
    gate.open()
    assert (settled(gateway, goal), len(coder.calls)) == (("complete", "claimed"), 1)


def test_pause_lets_the_turn_end_and_stop_cancels_it(start_gateway, scripted, gate):
    coder = scripted("coder", {"sh": f"{gate.hold}; touch one"}, {"sh": "sleep 600"})
    gateway = start_gateway(coder.config)
    goal = gateway.client.start_goal("tidy up")
    gate.reached()
    assert "paused" in gateway.run("goal", "pause", goal["id"]).stdout
    gate.open()
    assert gateway.client.wait_for_job(goal["job"])["state"] == "done"
    assert len(gateway.client.jobs()) == 1

    assert "active" in gateway.run("goal", "resume", goal["id"]).stdout
    until(lambda: len(coder.calls) == 2)
    stopped = json.loads(gateway.run("goal", "stop", goal["id"], "--json").stdout)
    assert gateway.client.wait_for_job(stopped["job"])["state"] == "cancelled"
    assert (settled(gateway, goal), len(gateway.client.jobs())) == (("idle", "stopped"), 2)


def test_question_pauses_the_goal_and_a_reply_goes_on(start_gateway, scripted):
    coder = scripted("coder", {"say": "Which database should I use?"}, {"say": "GOAL COMPLETE"})
    gateway = start_gateway(coder.config)
    goal = gateway.client.start_goal("add storage")
    assert settled(gateway, goal) == ("paused", "needs_input")
    gateway.client.reply_to_job(goal["job"], "SQLite")
    assert settled(gateway, goal) == ("complete", "claimed")


def post(gateway, path, body=None, key=None):
    return gateway.client.request("POST", path, body, headers={"Idempotency-Key": key} if key else None)


def test_resume_keeps_the_question_and_an_answer_goes_on_in_the_session(start_gateway, scripted):
    coder = scripted("coder", {"say": "Which database should I use?"}, {"say": "GOAL COMPLETE"})
    gateway = start_gateway(coder.config)
    goal = gateway.client.start_goal("add storage", budget={"turns": 2})
    assert settled(gateway, goal) == ("paused", "needs_input")

    bare = gateway.run("goal", "resume", goal["id"])
    assert (bare.returncode, gateway.client.get_job(goal["job"])["state"]) == (1, "needs_input")
    assert "--answer" in bare.stderr
    assert "Which database should I use?" in gateway.run("goal", "show", goal["id"]).stdout

    answered = gateway.run("goal", "resume", goal["id"], "--answer", "SQLite", "--turns", "1", "--wait", "--json")
    assert (answered.returncode, json.loads(answered.stdout)["question"]) == (0, None)
    assert [(call["prompt"], call["resumed"]) for call in coder.calls[1:]] == [("SQLite", "session-1")]


def test_answer_reaches_only_the_question_that_was_shown_also_after_a_pause(start_gateway, scripted, gate):
    first, second = {"sh": gate.hold, "say": "Shall I keep the old table?"}, {"say": "Should I drop the backups?"}
    coder = scripted("coder", first, second | {"cost": 2}, {"say": "GOAL COMPLETE"})
    gateway = start_gateway(coder.config)
    goal = gateway.client.start_goal("add storage", budget={"cost_usd": 1})
    resume = f"/v1/goals/{goal['id']}/resume"
    gate.reached()
    gateway.client.pause_goal(goal["id"])
    gate.open()
    gateway.client.wait_for_job(goal["job"])
    with pytest.raises(Conflict, match="waits for an answer"):
        post(gateway, resume)

    shown = gateway.client.get_goal(goal["id"])["question"]
    assert shown["text"] == "Shall I keep the old table?"
    assert post(gateway, resume, {"answer": "yes", "question": shown["id"]})["state"] == "active"
    assert settled(gateway, goal) == ("paused", "needs_input")
    with pytest.raises(Conflict, match="asked something else"):
        post(gateway, resume, {"answer": "yes", "question": shown["id"]})
    with pytest.raises(Conflict, match="resume it with more"):
        post(gateway, resume, {"answer": "no"})

    post(gateway, resume, {"answer": "no", "budget": {"cost_usd": 5}})
    assert settled(gateway, goal) == ("complete", "claimed")
    assert [call["prompt"] for call in coder.calls[1:]] == ["yes", "no"]


def test_each_control_of_a_goal_that_is_sent_twice_acts_once(start_gateway, scripted, gate):
    coder = scripted("coder", {"error": "API Error: 500"}, {"error": "API Error: 500"}, {"sh": gate.hold})
    gateway = start_gateway(coder.config)
    goal, again = (post(gateway, "/v1/goals", {"objective": "tidy up"}, "start") for _ in range(2))
    assert (again["id"], settled(gateway, goal)[0]) == (goal["id"], "error")
    with pytest.raises(Conflict, match="send a new key"):
        post(gateway, "/v1/goals", {"objective": "something else"}, "start")
    for _ in range(2):
        post(gateway, f"/v1/goals/{goal['id']}/resume", key="resume")
        assert (settled(gateway, goal)[0], len(coder.calls)) == ("error", 2)

    for control in ("resume", "pause", "resume", "stop"):
        once, twice = (post(gateway, f"/v1/goals/{goal['id']}/{control}") for _ in range(2))
        assert (twice["state"], twice["updated_at"]) == (once["state"], once["updated_at"])
        gate.reached()
    with pytest.raises(Conflict, match="no open question"):
        post(gateway, f"/v1/goals/{goal['id']}/resume", {"answer": "yes"})
    assert (gateway.client.wait_for_job(twice["job"])["state"], len(gateway.client.jobs())) == ("cancelled", 3)


def test_failed_turn_ends_the_goal_as_an_error(start_gateway, scripted):
    gateway = start_gateway(scripted("coder", {"error": "API Error: 500"}).config)
    assert settled(gateway, gateway.client.start_goal("add storage"))[0] == "error"
