"""Routing through a real gateway, with scores that it learns from real jobs."""

import json
import signal
import time

import pytest

from gateway.client import Client
from host.base.errors import AndonError, Invalid

pytestmark = pytest.mark.slow


NO_FALLBACK = "[jobs]\nmax_fallbacks = 0\n"


def record(gateway):
    return {(score["agent"], score["type"]): (score["successes"], score["runs"]) for score in gateway.client.scores()}


@pytest.mark.gateway_process
def test_results_overrule_a_rule_outlast_a_kill_and_the_preview_foretells_each_job(start_gateway, scripted):
    weak, strong = scripted("weak", {"error": "I broke"}), scripted("strong", {"cost": 0.25})
    gateway = start_gateway(f'{NO_FALLBACK}[routing.types]\ncode = "weak"\n{weak.config}{strong.config}')
    given = []
    for _ in range(9):
        preview = gateway.client.route("fix the parser")
        job = gateway.client.run("fix the parser")
        assert (job["agent"], job["type"], job["why"]) == (preview["agent"], "code", preview["why"])
        given.append(job["agent"])
    assert given == ["weak"] * 4 + ["strong"] * 5
    gateway.stop(signal.SIGKILL)
    gateway.start()

    assert record(gateway) == {("weak", "code"): (0, 4), ("strong", "code"): (5, 5)}
    headline, _, _, first, second = gateway.run("route", "fix the parser").stdout.splitlines()
    assert headline.startswith("strong would get this code work: its estimated chance of success is")
    assert first.startswith("strong") and "5 of 5" in first and "$0.250" in first
    assert "0 of 4" in second and "it is the default for code work" in second


def test_spent_quota_costs_no_score_and_the_preview_tells_of_it(start_gateway, scripted):
    first, spare = scripted("first", {}, {"quota": int(time.time()) + 3600}, {}), scripted("spare")
    gateway = start_gateway(f'[routing.keywords]\npayments = "first"\n{first.config}{spare.config}')
    jobs = [gateway.client.run("fix payments") for _ in range(2)]
    assert [[attempt["agent"] for attempt in job["attempts"]] for job in jobs] == [["first"], ["first", "spare"]]
    assert record(gateway) == {("first", "code"): (1, 1), ("spare", "code"): (1, 1)}

    preview = json.loads(gateway.run("route", "-", "--json", stdin="fix payments").stdout)
    assert preview["agent"] == "spare" and "first is unavailable (first is limited until" in preview["why"]
    gateway.client.lift("first")
    assert gateway.client.run("fix payments")["why"] == 'the keyword "payments" names it'


def test_failed_gate_counts_against_an_agent_that_claims_success(start_gateway, scripted):
    gateway = start_gateway(scripted("boaster").config)
    gateway.client.run("review it", agent="boaster", gates=["false"], gate_retries=0)
    assert record(gateway) == {("boaster", "analysis"): (0, 1)}


def test_agent_whose_program_is_missing_is_passed_over_and_chores_go_to_the_cheap_one(start_gateway, scripted):
    gone = '[agents.gone]\ndriver = "claude"\ncommand = ["/no/such/claude"]\n'
    gateway = start_gateway(gone + scripted("small", cheap=True).config + scripted("big").config)
    assert [gateway.client.run(prompt)["agent"] for prompt in ("fix the typos", "fix the deadlock")] == ["small", "big"]
    assert "unavailable: there is no program /no/such/claude" in gateway.run("route", "--type", "code").stdout


def test_reported_scores_sway_routing_and_need_an_agents_token(start_gateway, scripted):
    gateway = start_gateway(scripted("a").config + scripted("b").config)
    for _ in range(6):
        gateway.client.record_score("b", "translation", True, duration_s=3)
    assert gateway.client.run("bonjour", type="translation")["agent"] == "b"
    token = gateway.client.request("POST", "/v1/tokens", {"name": "viewer", "scope": "read"})["token"]
    with Client(gateway.client.url, token) as viewer:
        assert viewer.route(type="translation")["agent"] == "b"
        with pytest.raises(AndonError, match="scope agent"):
            viewer.record_score("a", "translation", True)
        with pytest.raises(Invalid, match="give a prompt or a type"):
            viewer.route(" ")


def test_imported_rules_and_a_schedule_route_a_job(start_gateway, scripted, tmp_path):
    tick = '[routes.s]\nsource = "cron"\ncron = "* * * * * *"\naction = "job"\ntemplate = "weed the garden"\n'
    agents = scripted("claude").config + scripted("gemini").config
    gateway = start_gateway("[routing]\nexplore = false\n" + agents)
    skills = tmp_path / "agent-skills.json"
    skills.write_text(json.dumps({"domains": {"garden": {"preferred": "gemini", "fallback": "claude-code"}}}))
    assert "Took claude-code to be claude" in gateway.run("import", "hexswarm", str(skills)).stdout
    gateway.stop()
    gateway.configure(gateway.home.config.read_text() + tick)
    gateway.start()

    job_id = next(event for event in gateway.client.events(0) if event["type"] == "job.ended")["subject"]
    job = gateway.client.get_job(job_id)
    assert (job["state"], job["agent"], job["why"]) == ("done", "gemini", 'the domain "garden" names it')
    gateway.client.request("PUT", "/v1/switches/dispatch_paused", {"active": True})
    for job in gateway.client.jobs("running"):
        gateway.client.wait_for_job(job["id"])
