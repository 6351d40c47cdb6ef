"""What the real CLIs' jobs tell of their quotas, and what they spend."""

import time

import pytest

from tests.real_agents import rate_limits
from tests.real_agents.model_server import INPUT, OUTPUT
from tests.real_agents.profiles import PROMPT, RESETS_AT


def windows(desk):
    return [(each["agent"], each["window"], each["used_percent"], each["resets_at"]) for each in quotas(desk)]


def quotas(desk):
    return [*desk.gateway.client.items("/v1/quotas")]


def subscribed(job_desk, cli):
    desk = job_desk(cli)
    if cli == "claude":
        desk.subscribe()
        desk.gateway.stop()
        del desk.gateway.environment["ANTHROPIC_API_KEY"]
        desk.gateway.environment |= desk.env
        desk.gateway.start()
    return desk


@pytest.mark.parametrize(("cli", "headers"), [("claude", rate_limits.anthropic), ("codex", rate_limits.openai)])
def test_a_job_tells_its_quotas_and_its_spending_with_no_setup(job_desk, cli, headers):
    desk, began = subscribed(job_desk, cli), time.time()
    desk.model.headers = headers(42, 17)
    job = desk.gateway.client.run(PROMPT, agent="worker")
    assert windows(desk) == [
        ("worker", "five_hour", 42, RESETS_AT),
        ("worker", "seven_day", 17, rate_limits.WEEK_RESETS_AT),
    ]
    assert all(began < each["read_at"] < job["attempts"][0]["ended_at"] for each in quotas(desk))
    [project] = desk.gateway.client.usage(2)["projects"]
    assert (project["project"], project["input_tokens"], project["output_tokens"]) == ("project", INPUT, OUTPUT)
    assert project["cost_usd"] == pytest.approx(job["usage"].get("cost_usd"), abs=1e-6)


def test_a_refused_job_of_claude_tells_of_a_spent_window(job_desk):
    desk = subscribed(job_desk, "claude")
    desk.model.failure = rate_limits.anthropic_refusal()
    assert desk.gateway.client.run(PROMPT, agent="worker")["reason"] == "quota"
    assert windows(desk)[0] == ("worker", "five_hour", 100, RESETS_AT)


def test_a_job_of_codex_that_is_stopped_in_mid_turn_has_still_spent_its_tokens(job_desk):
    desk = job_desk("codex")

    def never_answer(_):
        desk.gateway.client.cancel_job(desk.gateway.client.jobs()[0]["id"])
        desk.until(lambda: desk.gateway.client.jobs("cancelled"), "the job to end")
        return "too late"

    desk.model.play(("exec_command", {"cmd": "true"}), never_answer)
    job = desk.gateway.client.run(PROMPT, agent="worker")
    assert (job["state"], job["usage"]["input_tokens"], job["usage"]["output_tokens"]) == ("cancelled", INPUT, OUTPUT)
