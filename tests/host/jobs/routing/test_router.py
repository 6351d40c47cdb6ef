"""The router and its scores, on a real store under a clock that a test can move."""

from collections import Counter

import pytest

from host.base.errors import Invalid
from host.jobs.agents import AgentSettings
from host.jobs.routing import scores
from host.jobs.routing.router import Router
from host.jobs.routing.settings import RoutingSettings
from host.store.sql import PageRequest

MODEL = AgentSettings(driver="command", command=["cat"])
CHEAP = AgentSettings(driver="command", command=["cat"], cheap=True)
SHELL = AgentSettings(driver="command", command=["sh"], context=False)
ABC = dict.fromkeys("abc", MODEL)


class RouterWithScores:
    def __init__(self, store):
        self.store = store
        self.configure()

    def configure(self, agents=ABC, **settings):
        self.router = Router(RoutingSettings(**settings), agents, self.store.clock)

    def ask(self, prompt="", work_type="code", among=None, **unavailable):
        return self.router.choose(self.store, prompt, work_type, unavailable, among)

    def ranking(self, *arguments, **unavailable):
        choice = self.ask(*arguments, **unavailable)
        return [choice["agent"], *choice["fallbacks"]]

    async def record(self, agent, results, work_type="code", duration_s=60, usage=None):
        await self.store.write(
            lambda tx: [scores.record(tx, agent, work_type, mark == "+", duration_s, usage) for mark in results]
        )

    async def work(self, jobs, **patterns):
        """Route jobs to agents whose results repeat a pattern, and count who got them."""

        def run(tx):
            given = Counter()
            for _ in range(jobs):
                agent = self.router.choose(tx, "", "code", {})["agent"]
                scores.record(tx, agent, "code", patterns[agent][given[agent] % len(patterns[agent])] == "+", 60, None)
                given[agent] += 1
            return given

        return await self.store.write(run)


@pytest.fixture
def routing(desk):
    return RouterWithScores(desk.store)


async def test_keywords_come_before_domains_and_those_before_types(routing):
    routing.configure(keywords={"refactor": "c"}, domains={"支付": "b"}, types={"code": ["a", "c"]})
    asked = [routing.ask(prompt, None) for prompt in ("Refactor 支付", "修复支付模块", "debug it", "hello")]
    assert [(answer["agent"], answer["basis"], answer["type"]) for answer in asked] == [
        ("c", "keyword", "code"),
        ("b", "domain", "code"),
        ("a", "type", "code"),
        ("a", "order", "general"),
    ]
    assert asked[0]["why"] == 'the keyword "refactor" names it'
    assert [answer["fallbacks"] for answer in asked[:3]] == [["b", "a"], ["a", "c"], ["c", "b"]]


async def test_any_type_may_be_named_and_one_with_no_rule_is_general(routing):
    routing.configure(types={"Translation": "b", "general": "c"})
    assert [routing.ranking("", name)[0] for name in ("translation", "poetry")] == ["b", "c"]


async def test_mechanical_work_goes_to_the_cheap_agent_and_other_work_does_not(routing):
    routing.configure({"small": CHEAP, "big": MODEL})
    assert routing.ranking("fix the typos", None) == ["small", "big"]
    await routing.record("small", "+" * 10, "mechanical")
    assert routing.ranking("fix the deadlock", None) == ["big", "small"]
    assert routing.ranking("fix the typos", None, small="quota") == ["big", "small"]


async def test_unavailable_agent_is_last_and_chosen_only_if_all_are(routing):
    routing.configure(types={"code": ["a", "c"]})
    choice = routing.ask(a="its quota is spent")
    assert (choice["agent"], choice["fallbacks"]) == ("c", ["b", "a"])
    assert choice["why"] == "it is a fallback for code work; a is unavailable (its quota is spent)"
    assert routing.ask(a="x", b="x", c="x")["why"] == "no agent can work now (x), and it is the default for code work"


async def test_excluded_agent_gets_nothing_whatever_its_rules_and_results(routing):
    routing.configure(exclude=["a"], types={"code": "a"})
    await routing.record("a", "+" * 30)
    assert routing.ranking(b="x", c="x") == ["b", "c"]
    routing.configure(exclude=["a", "b", "c"])
    with pytest.raises(Invalid, match=r"none may take a routed job .*exclude.*; name the agent"):
        routing.ask()


async def test_prose_never_goes_to_a_shell_unless_it_is_alone_or_a_rule_for_that_work_names_it(routing):
    routing.configure({"sh": SHELL, "a": MODEL}, types={"script": "sh", "general": "sh"}, order=["sh"])
    await routing.record("sh", "+" * 30)
    await routing.record("a", "-" * 29)
    assert routing.ranking(a="quota") == routing.ranking("hello", None) == ["a"]
    assert routing.ask()["left_out"] == {"sh": "it runs its prompt as code"}
    assert routing.ranking("ls", "script")[0] == "sh"
    routing.configure({"sh": SHELL})
    assert routing.ranking() == ["sh"]


async def test_three_runs_overrule_no_rule_but_more_do(routing):
    routing.configure(types={"code": "a"}, explore=False)
    await routing.record("a", "---")
    await routing.record("b", "+++")
    assert routing.ranking()[0] == "a"
    await routing.record("b", "++")
    answer = routing.ask()
    assert (answer["agent"], answer["basis"]) == ("b", "measured")
    assert answer["why"].endswith("for a (it succeeded in 5 of 5 at code work)")


async def test_best_agent_recovers_from_three_bad_runs_against_three_lucky_ones(routing):
    routing.configure(dict.fromkeys("ab", MODEL))
    await routing.record("a", "---")
    await routing.record("b", "+++")
    await routing.work(100, a="+++++++++-", b="++-+-")
    assert (await routing.work(50, a="+++++++++-", b="++-+-"))["a"] >= 40


async def test_agent_that_breaks_after_a_long_record_is_soon_replaced(routing):
    await routing.record("a", "+" * 1000)
    assert (await routing.work(50, a="-", b="+", c="+"))["a"] <= 10


async def test_old_results_fade_with_time(routing):
    routing.configure(types={"code": "a"})
    await routing.record("a", "-" * 10)
    assert routing.ranking()[0] == "b"
    routing.store.clock.ahead_s += 365 * 86400
    assert routing.ranking()[0] == "a"


async def test_results_at_other_work_are_a_hint(routing):
    await routing.record("c", "+" * 20, "research")
    await routing.record("a", "-" * 20, "research")
    assert routing.ranking() == ["c", "b", "a"]


@pytest.mark.parametrize("figures", [{"duration_s": 15, "usage": {"cost_usd": 1}}, {"usage": {"cost_usd": 0}}])
async def test_cost_and_speed_decide_between_equals_but_not_against_a_better_agent(routing, figures):
    routing.configure(dict.fromkeys("ab", MODEL), explore=False)
    await routing.record("b", "+" * 10, **figures)
    await routing.record("a", "+" * 10, usage={"cost_usd": 1})
    assert routing.ranking()[0] == "b"
    assert "once cost and speed are counted" in routing.ask()["why"]
    await routing.record("b", "-+-+-", **figures)
    assert routing.ranking()[0] == "a"


async def test_trials_are_rare_and_can_be_turned_off(routing):
    await routing.record("a", "+++++-" * 5)
    patterns = {"a": "+++++-", "b": "-", "c": "-"}
    routing.configure(explore=False)
    assert await routing.work(20, **patterns) == {"a": 20}
    routing.configure()
    assert 1 <= 20 - (await routing.work(20, **patterns))["a"] <= 4


async def test_without_learning_the_rules_always_decide(routing):
    routing.configure(learn=False, types={"code": "b"})
    assert await routing.work(30, a="+", b="-", c="+") == {"b": 30}


async def test_preview_may_be_confined_to_some_agents(routing):
    assert routing.ranking("", "code", ["c", "b"]) == ["b", "c"]
    with pytest.raises(Invalid, match="there is none named 'z'; choose among a, b, c"):
        routing.ask(among=["z"])


async def test_figures_are_those_of_successes_and_none_is_made_up(routing):
    await routing.record("a", "+", "Code", 100, {"input_tokens": 7, "output_tokens": 3, "cache_read_tokens": 900})
    await routing.record("a", "-", "code", 1, {"cost_usd": 5})
    [score] = scores.listed(routing.store, PageRequest(), "a", "CODE", routing.store.clock()).items
    assert (score.runs, score.successes, score.duration_s, score.tokens, score.cost_usd) == (2, 1, 100, 10, None)


async def test_endless_new_types_push_out_the_longest_unused(routing, monkeypatch):
    monkeypatch.setattr(scores, "MAX_ROWS", 3)
    for name in ("one", "two", "three", "one", "four"):
        await routing.record("a", "+", name)
    assert {row["type"] for row in routing.store.all("SELECT type FROM scores")} == {"one", "three", "four"}
