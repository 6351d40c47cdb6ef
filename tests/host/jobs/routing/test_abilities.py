"""What keeps an agent from a job, and which setting the owner is told to change."""

import pytest

from host.jobs.agent_pool import AgentPool
from host.jobs.agents import AgentSettings
from host.jobs.offers import OfferedAgent, WorkerOffer
from host.jobs.routing.abilities import unable
from host.jobs.routing.needs import EVERYTHING, TO_EDIT


@pytest.mark.parametrize(
    ("table", "wanted", "limit", "fix"),
    [
        ({"driver": "gemini", "permissions": "edit"}, TO_EDIT, None, None),
        ({"driver": "gemini", "permissions": "edit"}, EVERYTHING, None, '"all" in [agents.a]'),
        ({"driver": "gemini", "permissions": "all"}, TO_EDIT, "ask", '"edit" in the job\'s route or [delegation]'),
        ({"driver": "gemini", "permissions": "own"}, EVERYTHING, None, None),
        ({"driver": "gemini", "permissions": "own"}, TO_EDIT, "ask", '"edit" in the job\'s route or [delegation]'),
        ({"driver": "acp", "command": ["gemini", "--acp"]}, EVERYTHING, None, None),
        ({"driver": "codex", "permissions": "edit", "hold_s": 0}, EVERYTHING, None, None),
        ({"driver": "claude", "permissions": "edit", "hold_s": 0}, EVERYTHING, None, "`hold_s` above 0 in [agents.a]"),
        ({"driver": "command", "command": ["cat"], "hold_s": 0}, EVERYTHING, "ask", None),
    ],
)
def test_the_fix_is_the_least_setting_that_is_enough(table, wanted, limit, fix):
    found = unable(AgentPool({"a": AgentSettings(**table)}), 300, wanted, limit)
    assert found["a"].endswith(fix) if fix else not found


def test_a_worker_s_agent_goes_by_its_offer_and_not_by_the_gateway_s_hold():
    usual = {"permissions": "ask", "concurrency": 1, "cheap": False, "executes_prompt": False}
    usual |= dict.fromkeys(("context", "cwd", "problem"))
    offered = {
        "asks": OfferedAgent(driver="claude", hold_s=300, **usual),
        "mute": OfferedAgent(driver="claude", hold_s=0, **usual),
        "foreign": OfferedAgent(driver="only-there", hold_s=0, **usual),
    }
    pool = AgentPool({"own": AgentSettings(driver="claude")})
    pool.set_offers({"laptop": WorkerOffer(agents=offered)})
    found = unable(pool, 0, TO_EDIT, "ask")
    assert found.keys() == {"own", "mute@laptop"} and found["mute@laptop"].endswith("[agents.mute] on laptop")
