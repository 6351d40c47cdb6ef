"""Hooks run side by side, so their reports may arrive in another order than they were made in, or twice."""

from itertools import permutations

import pytest

from hil.bench.waiting import until
from host.base.uptime import uptime_s
from host.desk.sessions.backlog import MAX_KEPT, PendingReport
from host.desk.sessions.reports import Report

WAITS = {"state": "waiting", "ref": "question"}
ANSWERED = {"state": "working", "settles": "question"}
OTHER_TOOL = {"state": "working", "settles": "read"}


@pytest.mark.parametrize(
    ("reports", "light"),
    [
        ([WAITS, OTHER_TOOL], "waiting"),
        ([WAITS, ANSWERED, OTHER_TOOL], "working"),
        ([WAITS, ANSWERED, WAITS], "waiting"),
        ([WAITS, {"state": "done"}], "done"),
        ([{"state": "error"}, {"state": "offline"}], "error"),
        ([{"state": "error"}, OTHER_TOOL], "working"),
    ],
)
async def test_every_order_of_arrival_gives_the_same_light_and_a_repeat_changes_nothing(desk, reports, light):
    now = desk.clock()
    for number, order in enumerate(permutations(range(len(reports)))):
        await desk.report("working", str(number), at=now - 10)
        for index in order * 2:
            await desk.report(session=str(number), at=now - 3 + index, **reports[index])
        assert desk.session(str(number)).light == light, order


async def test_a_report_from_before_its_process_died_tells_the_outcome_and_does_not_revive_it(desk):
    shell = desk.launch()
    await desk.hook(shell, "working")
    failed_at = desk.clock()
    shell.close()
    until(lambda: not shell.family())
    await desk.look()
    await desk.report("error", at=failed_at)
    assert (desk.session().state, desk.session().light) == ("offline", "error")


async def test_over_the_limit_of_kept_reports_only_the_busiest_session_loses_any(desk):
    def keep(session, **fields):
        desk.sessions.backlog.keep(PendingReport(Report(agent="claude", session=session, **fields), uptime_s()))

    await desk.report(session="busy", at=desk.clock() - 10, **WAITS)
    keep("quiet", state="error")
    keep("busy", **ANSWERED)
    for _ in range(MAX_KEPT):
        keep("busy", **OTHER_TOOL)
    assert len(desk.sessions.backlog.in_order()) == MAX_KEPT
    await desk.look()
    assert (desk.session("quiet").state, desk.session("busy").state) == ("error", "working")
