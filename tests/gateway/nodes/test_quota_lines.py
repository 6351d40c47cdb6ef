from dataclasses import replace
from datetime import datetime
from itertools import product

from gateway.nodes.ask_progress import ROWS
from gateway.nodes.frames import frame
from gateway.nodes.pages import COLUMNS, columns, height
from gateway.nodes.quota_lines import WARNING_S, QuotaLines, QuotaScreen
from host.desk.usage.accounts import Account
from host.desk.usage.settings import QuotaSettings
from tests.gateway.nodes.desk import a_node, a_scene, a_session
from tests.host.conftest import desk  # noqa: F401
from tests.host.desk.usage.test_warnings import meter  # noqa: F401

ROWS_OF_THREE = ("claude    5h 82%", "codex     wk 40%", "pi         5h 3%")
WARNING = ("claude    5h 82%", "runs out   14:20", "resets     15:00")


def screen(states, rows=ROWS_OF_THREE, warning=(), **switches):
    sessions = [a_session(slot, state) for slot, state in enumerate(states)]
    return frame(replace(a_scene(sessions, **switches), quotas=QuotaLines(rows, warning)), a_node(), None)["lines"]


def test_five_sessions_leave_room_for_two_quotas_or_for_a_warning():
    board = screen(["working"] * 5, ())
    assert screen(["working"] * 5) == [*board[:6], *ROWS_OF_THREE[:2]]
    assert screen(["working"] * 5, warning=WARNING) == [*WARNING, *board[1:6]]


def test_a_quota_takes_no_sessions_row_and_a_warning_does_not_hide_one_that_waits():
    wide = ("工作      5h 82%", *WARNING[1:])
    for count, first, is_quiet, warning in product(range(12), ("waiting", "done"), (False, True), ((), WARNING, wide)):
        states = [first, *["working"] * count]
        plain = screen(states, (), do_not_disturb=is_quiet)
        lines = screen(states, (*warning[:1], *ROWS_OF_THREE[1:]), warning, do_not_disturb=is_quiet)
        assert sum(map(height, lines)) == ROWS and max(map(columns, lines)) <= COLUMNS
        assert first != "waiting" or lines[:3] == plain[:3]
        assert set(warning or filter(None, plain)) <= set(lines)
        assert is_quiet == ("quiet" in lines[-1])


def test_a_reset_that_is_days_away_does_not_pass_for_todays():
    monday_noon = datetime(2027, 1, 4, 12).timestamp()
    resets = [monday_noon + days * 86400 for days in (0.75, 3, 20)]
    sessions = [a_session(slot, "limited", resets_at=at) for slot, at in enumerate(resets)]
    lines = frame(replace(a_scene(sessions), now=monday_noon), a_node(), None)["lines"]
    assert [line.partition("to ")[2] for line in lines[1:4]] == ["06:00", "Thu", "Jan24"]


async def test_rows_give_the_fullest_window_and_a_warning_has_its_while(desk, meter):  # noqa: F811
    read = QuotaScreen(desk.store, desk.sessions.accounts, QuotaSettings).read
    await meter.read(five_hour=12, seven_day=40)
    await meter.read(Account("desk", "codex"), five_hour=85)
    await meter.news()
    assert read().rows == ("codex     5h 85%", "claude    wk 40%")
    assert [line[:6] for line in read().warning] == ["codex ", "resets"]
    desk.clock.ahead_s += WARNING_S
    assert read().warning == ()
    await desk.report("limited")
    desk.clock.ahead_s += 900
    assert read().rows == ("claude   limited", "codex    5h 85%+")
    desk.clock.ahead_s += 5 * 3600
    assert read().rows == ("claude   wk 40%+",)
