"""Running totals become what was spent when, and nothing is counted twice."""

import math

from host.desk.sessions import figures
from host.desk.sessions.reports import Report
from host.desk.usage import report


async def tell(desk, cost=None, session="s", at=None, **usage):
    usage = ({"totals": {"cost_usd": cost}} if cost is not None else {}) | usage
    await desk.report("working", session, usage=usage, at=at)


def spent(desk, figure="cost_usd", start=0, end=math.inf):
    return report.total(report.between(desk.store, start, end))[figure]


def shown(desk, figure="cost_usd"):
    return figures.of(desk.store, desk.session())[figure]


async def test_only_growth_counts_also_across_a_restart_and_a_repeat_writes_nothing(desk):
    for cost in (0, 0.1, 0.1, 0.3):
        await tell(desk, cost)
    desk.restart()
    before = desk.store.last_event, desk.store.all("SELECT * FROM counters")
    await tell(desk, 0.3)
    assert (desk.store.last_event, desk.store.all("SELECT * FROM counters")) == before
    await tell(desk, 0.5)
    assert spent(desk) == shown(desk) == 0.5
    assert spent(desk, "input_tokens") is shown(desk, "input_tokens") is None


async def test_a_counter_that_falls_has_begun_anew_be_it_at_zero(desk):
    for cost in (2, 0.5, 1, 0, 3):
        await tell(desk, cost)
    assert spent(desk) == shown(desk) == 6


async def test_a_counter_that_says_where_it_began_only_grows_and_its_past_is_on_no_day(desk):
    for cost in (10, 11, 0, 10.5, 12):
        await tell(desk, cost, began_with={"cost_usd": 10})
    assert (spent(desk), shown(desk)) == (2, 12)


async def test_a_new_counter_goes_on_from_the_last_of_its_own_figure_or_begins_at_zero(desk):
    await tell(desk, 2, counter="first process")
    await tell(desk, counter="transcript", totals={"input_tokens": 50}, began_with={})
    await tell(desk, 2.5, counter="second process")
    await tell(desk, 1, counter="third process")
    await tell(desk, counter="transcript", totals={"input_tokens": 70}, began_with={})
    assert (spent(desk), spent(desk, "input_tokens")) == (shown(desk), shown(desk, "input_tokens")) == (3.5, 70)


async def test_two_terminals_on_one_conversation_each_add_their_own(desk):
    for counter, cost in (("left", 5), ("right", 4.5), ("left", 6), ("right", 5)):
        await tell(desk, cost, counter=counter, began_with={"cost_usd": 4})
    assert (spent(desk), shown(desk)) == (3, 7)


async def test_an_absurd_total_between_two_sane_ones_is_as_if_never_told(desk):
    for cost in (1, 900_000, 1.5):
        await tell(desk, cost)
    assert spent(desk) == shown(desk) == 1.5


async def test_a_report_that_was_overtaken_or_comes_again_from_the_spool_changes_nothing(desk):
    now = desk.clock()
    for cost, context, ago_s in ((1, 10, 30), (3, 30, 10), (2, 20, 20), (1, 10, 30), (3, 30, 10)):
        await tell(desk, cost, at=now - ago_s, context_percent=context)
    assert (spent(desk), shown(desk, "context_percent")) == (3, 30)


async def test_spending_that_is_heard_of_late_keeps_its_own_time(desk):
    now = desk.clock()
    await tell(desk, 1, at=now - 86400)
    await tell(desk, 3, spent_at=now - 3600)
    await tell(desk, 7, spent_at=now + 86400)
    assert [spent(desk, end=now + s) for s in (-7200, -60, 60)] == [1, 3, 7]


async def test_the_context_is_unknown_after_a_compaction_but_not_after_a_null(desk):
    await tell(desk, context_percent=91)
    await tell(desk, 1, context_percent=None)
    assert shown(desk, "context_percent") == 91
    await tell(desk, context_cleared=True)
    assert (shown(desk, "context_percent"), shown(desk)) == (None, 1)


async def test_a_job_s_session_tells_its_context_and_leaves_its_spending_to_the_attempt(desk):
    usage = {"totals": {"cost_usd": 1}, "context_percent": 5}
    said = Report(agent="claude", session="s", state="working", usage=usage)
    await desk.store.write(lambda tx: desk.sessions.apply(tx, said, job="job"))
    assert (spent(desk), shown(desk, "context_percent")) == (None, 5)
