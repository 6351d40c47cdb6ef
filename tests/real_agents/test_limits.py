from tests.real_agents import rate_limits
from tests.real_agents.profiles import RESETS_AT


def test_the_limit_of_a_claude_terminal_is_its_accounts_until_it_is_lifted(workstation):
    desk = workstation("claude")
    desk.subscribe()
    desk.model.failure = rate_limits.anthropic_refusal()
    desk.open_terminal()
    desk.session(state="limited")

    def claude():
        [account] = [each for each in desk.gateway.client.items("/v1/accounts") if each["is_limited"]] or [None]
        return account

    assert (claude()["agent"], claude()["back_at"]) == ("claude", RESETS_AT)
    desk.gateway.client.lift("claude")
    desk.session(state="idle")
    assert claude() is None
