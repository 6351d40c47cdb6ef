from gateway.agents.clis.pi.hook import TRANSLATOR
from host.desk.usage.readings import Reading
from tests.real_agents import rate_limits


def windows(headers):
    told = {"headers": {name: str(value) for name, value in headers.items()}, "at": 1}
    report = TRANSLATOR.translate("agent_start", {"usage": {}, "quotas": told})
    return {each.window: each.used_percent for each in Reading.model_validate(report.usage).quotas}


def test_a_window_has_its_provider_s_name_and_one_that_makes_no_sense_is_left_out():
    assert windows(rate_limits.openai(42.5, 17)) == {"openai_five_hour": 42.5, "openai_seven_day": 17}
    for bad in ("nan", "inf", "-1", "", "many", "9" * 400):
        assert windows(rate_limits.openai(bad, 17)) == {"openai_seven_day": 17}
        assert windows(rate_limits.openai(42, 17) | {"x-codex-secondary-window-minutes": bad}) == {
            "openai_five_hour": 42
        }
