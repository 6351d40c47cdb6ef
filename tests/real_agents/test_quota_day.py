"""Claude Code runs out of quota while Codex has plenty. The settings are those that `gateway setup` writes."""

import json
import time
from collections import Counter

from playwright.sync_api import expect

from host.store.database import Store
from tests.browser.browser_user import region
from tests.browser.conftest import new_user  # noqa: F401 - a fixture
from tests.real_agents import rate_limits
from tests.real_agents.conftest import trust_hooks
from tests.real_agents.profiles import PROMPT, RESETS_AT
from tests.real_agents.test_carry_on import desks  # noqa: F401 - a fixture
from tests.real_agents.test_day import browser  # noqa: F401 - a fixture
from tests.real_agents.workstation import PATIENCE_S
from tests.repositories import with_a_file

TASK = "Implement a cache for the orders"


def test_the_limit_is_seen_coming_the_work_moves_on_and_the_recap_tells_it(desks, new_user):  # noqa: F811
    claude, codex = desks
    gateway, client, began = claude.gateway, claude.gateway.client, time.time()

    def run(*arguments):
        ended = gateway.run(*arguments, "--json", cwd=codex.project)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return json.loads(ended.stdout)

    def quotas():
        return {(each["agent"], each["window"]): each["used_percent"] for each in client.quotas()}

    def session(agent):
        return next((each for each in client.sessions() if each["agent"] == agent and not each["job"]), {})

    assert run("route", TASK)["agent"] == "claude"
    with_a_file(claude.project)
    claude.subscribe()
    claude.model.headers, codex.model.headers = rate_limits.anthropic(93, 40), rate_limits.openai(12, 17)
    claude.open_terminal()
    trust_hooks(codex, codex.project.with_name(".codex") / "config.toml")
    codex.open_terminal()

    both = {("claude", "five_hour"): 93, ("claude", "seven_day"): 40}
    both |= {("codex", "five_hour"): 12, ("codex", "seven_day"): 17}
    claude.until(lambda: quotas() == both, "both quotas")
    claude.until(lambda: session("claude").get("state") == session("codex").get("state") == "done", "both turns")
    assert {each["resets_at"] for each in client.quotas() if each["window"] == "five_hour"} == {RESETS_AT}
    board = gateway.run("status").stdout
    assert "claude: 5 h 93%" in board
    assert "codex: 5 h 12%" in board
    panel = region(new_user().sign_in(gateway), "Quotas")
    for used in both.values():
        expect(panel).to_contain_text(f"{used}%")

    assert "spared" in run("route", TASK)["why"]
    routed = run("run", TASK)
    assert (routed["agent"], routed["state"]) == ("codex", "done")

    (claude.project / "src/name").write_text("half done\n")
    claude.model.failure, slot = rate_limits.anthropic_refusal(), session("claude")["slot"]
    client.say(slot, "Now finish it")
    claude.until(lambda: session("claude")["state"] == "limited", "its limit")
    earlier = len(codex.model.requests)
    carried = client.get_job(run("carry-on", str(slot))["job"], wait_s=PATIENCE_S)
    assert (carried["agent"], carried["state"], carried["cwd"]) == ("codex", "done", str(claude.project))
    told = [each for each in codex.model.requests[earlier:] if "Now finish it" in each]
    assert PROMPT in told[0]
    assert r"> -original\n> +half done" in told[0]

    recap = client.recap(since=began)
    rows = Store(gateway.home.state_db).all("SELECT type, subject, data FROM events")
    log = [row | {"data": json.loads(row["data"])} for row in rows]
    assert [each["data"]["kind"] for each in log if each["type"] == "quota.warned"] == ["low"]
    finished = [each for project in recap["projects"] for each in project["finished"]]
    jobs = {each["subject"] for each in log if each["type"] == "job.ended" and each["data"]["state"] == "done"}
    changes = [each["data"] for each in log if each["type"] == "session.changed" and not each["data"]["job"]]
    turns = Counter(name for name, _ in {(each["id"], each["since"]) for each in changes if each["state"] == "done"})
    turns[session("claude")["id"]] += 1  # the one that stopped at its limit, and that Codex finished
    assert {each["job"] for each in finished if each["job"]} == jobs == {routed["id"], carried["id"]}
    assert {each["session_id"]: each["count"] for each in finished if not each["job"]} == turns
    [moved] = [each for each in finished if each["carry_on"]]
    assert {each["said"] for each in finished if each is not moved} == {codex.model.text}
    assert (moved["state"], moved["slot"]) == ("limited", slot)
    assert carried["id"] in moved["carry_on"]
    assert recap["counts"]["waiting"] == recap["counts"]["failed"] == 0
    assert round(recap["spent"]["cost_usd"], 6) == round(session("claude")["cost_usd"], 6) > 0
