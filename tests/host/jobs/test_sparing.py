"""A nearly spent agent is kept for its owner: through a real gateway, with quotas that sessions report."""

import json
import time

import pytest

from host.base.times import clock_time

pytestmark = pytest.mark.slow

PREFERS_FIRST = '[routing.types]\ngeneral = ["first", "second", "third"]\n'


def report(gateway, agent, used, resets_in_s=1200, window="five_hour"):
    """By default so late in the window that its pace gives no cause."""
    resets_at = int(time.time() + resets_in_s)
    quota = {"window": window, "used_percent": used, "resets_at": resets_at}
    gateway.client.report(agent, "terminal", "idle", usage={"quotas": [quota]})
    return resets_at


def ranking(gateway):
    choice = gateway.client.route("do it")
    return [choice["agent"], *choice["fallbacks"]]


@pytest.fixture
def three(start_gateway, scripted):
    def start(first=({},), config="", **settings):
        agents = scripted("first", *first, **settings), scripted("second"), scripted("third")
        return start_gateway(config + PREFERS_FIRST + "".join(agent.config for agent in agents))

    return start


def test_others_go_first_whatever_the_rules_and_scores_and_every_surface_says_why(three):
    gateway = three()
    for _ in range(8):
        gateway.client.record_score("first", "general", True)
    report(gateway, "first", 84.9)
    assert ranking(gateway)[0] == "first"
    resets_at = report(gateway, "first", 91)
    words = f"91% of its 5 h quota is used, it resets {clock_time(resets_at, time.time())}"

    choice = json.loads(gateway.run("route", "do it", "--json").stdout)
    assert (choice["agent"], choice["fallbacks"]) == ("second", ["third", "first"])
    spared = {"window": "five_hour", "used_percent": 91, "resets_at": resets_at, "runs_out_at": None, "why": words}
    assert [each["spared"] for each in choice["candidates"]] == [None, None, spared]
    assert f"first is spared for your own work ({words})" in " ".join(gateway.run("route", "do it").stdout.split())
    jobs = [gateway.client.run("do it") for _ in range(6)]  # a trial is due among them
    assert "first" not in {job["agent"] for job in jobs} and words in jobs[0]["why"]
    assert gateway.client.run("do it", agent="first")["agent"] == "first"

    _, first, second, _ = gateway.run("agents").stdout.splitlines()
    assert "5 h 91%" in first and "spared" in first and "unknown" in second
    assert [agent["spared"] for agent in gateway.client.agents()] == [spared, None, None]


def test_of_nearly_spent_agents_the_one_with_most_left_goes_and_a_limited_one_last(three):
    gateway = three(first=[{"quota": int(time.time()) + 3600}])
    report(gateway, "first", 86)
    report(gateway, "second", 88)
    report(gateway, "second", 97, 86400, "seven_day")
    report(gateway, "third", 93)
    assert ranking(gateway) == ["first", "third", "second"]
    assert gateway.client.route("do it")["basis"] == "quota"
    assert [attempt["agent"] for attempt in gateway.client.run("do it")["attempts"]] == ["first", "third"]
    assert ranking(gateway) == ["third", "second", "first"]


def test_a_pending_job_moves_unless_it_names_its_agent(three):
    gateway = three()
    gateway.run("pause", "on")
    routed, named = gateway.client.submit("do it"), gateway.client.submit("do it", agent="first")
    assert (routed["agent"], routed["fallbacks"]) == ("first", ["second", "third"])
    report(gateway, "second", 99)
    report(gateway, "first", 90)
    gateway.run("pause", "off")
    routed, named = (gateway.client.wait_for_job(job["id"]) for job in (routed, named))
    assert (routed["agent"], routed["state"], named["agent"], named["state"]) == ("third", "done", "first", "done")
    assert "first is spared for your own work (90%" in routed["why"]


def test_a_failed_job_falls_back_to_one_that_has_room_by_then(three, gate):
    gateway = three(first=[{"sh": gate.hold, "error": "I broke"}])
    job = gateway.client.submit("do it")
    gate.reached()
    report(gateway, "second", 90)
    gate.open()
    assert [each["agent"] for each in gateway.client.wait_for_job(job["id"])["attempts"]] == ["first", "third"]


def test_the_owner_sets_from_where_an_agent_is_spared(three):
    gateway = three(config="[quota]\nspare_percent = 50\n")
    report(gateway, "first", 50)
    assert ranking(gateway)[-1] == "first"
