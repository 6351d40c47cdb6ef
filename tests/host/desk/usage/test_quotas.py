"""Which of the things that many terminals say of one account is believed."""

import pytest

from host.desk.usage import quotas
from host.desk.usage.accounts import Account, Accounts

HOUR_S = 3600


@pytest.fixture
def tell(desk):
    began = desk.clock()

    async def tell(used, session="s", resets_in_s=2 * HOUR_S, week=None, account=None, **usage):
        windows = [{"window": "five_hour", "used_percent": used, "resets_at": resets_in_s and began + resets_in_s}]
        windows += [{"window": "seven_day", "used_percent": week, "resets_at": began + 99 * HOUR_S}]
        await desk.report("idle", session, account=account, usage={"quotas": windows, **usage})

    return tell


def known(desk):
    return [quota.used_percent for quota in quotas.every(desk.store) if quota.holds_at(desk.clock())]


async def test_idle_terminals_neither_lower_a_quota_nor_make_it_look_fresh(desk, tell):
    terminals = {f"idle {used}": used for used in (10, 60, 30, 20, 40)}
    for session, used in terminals.items():
        await tell(used, session)
    before = quotas.every(desk.store), desk.store.last_event
    desk.clock.ahead_s += HOUR_S
    desk.restart()
    for session, used in terminals.items():
        await tell(used, session)
    assert known(desk) == [60]
    assert (quotas.every(desk.store), desk.store.last_event) == before


async def test_a_terminal_that_drops_a_window_at_its_reset_has_no_news_of_the_other(desk, tell):
    await tell(10, "idle", week=20)
    await tell(50, "busy", week=40)
    desk.clock.ahead_s += 3 * HOUR_S
    await tell(None, "idle", week=20)
    await tell(50, "busy", week=40)
    assert known(desk) == [40]


async def test_a_new_answer_is_believed_even_if_it_says_far_less_and_renews_the_age(desk, tell):
    await tell(90, totals={"cost_usd": 1})
    await tell(20, totals={"cost_usd": 2})  # as on a larger plan
    desk.clock.ahead_s += HOUR_S
    await tell(20, totals={"cost_usd": 3})
    [quota] = quotas.every(desk.store)
    assert (quota.used_percent, quota.read_at) == (20, pytest.approx(desk.clock(), abs=60))


async def test_a_slow_answer_s_figure_does_not_take_back_a_quick_one_s(desk, tell):
    await tell(81, "quick", at=desk.clock())
    await tell(79, "slow", at=desk.clock())
    assert known(desk) == [81]
    desk.clock.ahead_s += HOUR_S
    await tell(79, "slow", at=desk.clock())
    assert known(desk) == [79]


@pytest.mark.parametrize("is_dated", [False, True])
async def test_a_late_reading_of_the_window_before_changes_nothing(desk, tell, is_dated):
    earlier = desk.clock()
    desk.clock.ahead_s += 3 * HOUR_S
    await tell(4, resets_in_s=7 * HOUR_S)
    await tell(97, "late", at=earlier if is_dated else None)
    assert known(desk) == [4]


async def test_a_spooled_reading_is_as_old_as_its_report(desk):
    at = desk.clock() - HOUR_S
    await desk.report("idle", at=at, usage={"quotas": [{"window": "five_hour", "used_percent": 5}]})
    assert [quota.read_at for quota in quotas.every(desk.store)] == [at]


async def test_a_reset_that_has_passed_or_is_further_than_a_window_away_is_not_believed(desk, tell):
    await tell(50, resets_in_s=-60)
    await tell(60, resets_in_s=30 * HOUR_S)
    assert quotas.every(desk.store) == []


async def test_two_folders_are_two_accounts(desk, tell):
    await tell(90)
    await tell(5, "other", account="/home/me/.claude-work")
    assert known(desk) == [90, 5]


async def test_a_conversation_that_is_resumed_on_the_usual_account_leaves_the_other(desk, tell):
    await tell(95, account="/work")
    await desk.report("offline")
    await tell(10)
    assert [(each.account.folder, each.used_percent) for each in quotas.every(desk.store)] == [("", 10), ("/work", 95)]


@pytest.mark.parametrize("configured", ["", "/ann/work/.claude"])
def test_accounts_of_one_cli_have_labels_of_their_own(configured):
    accounts = Accounts("desk", {"claude": Account("desk", "claude", configured)})
    folders = ("", "/ann/work/.claude", "/ann/club/.claude", "/ann/.claude-old")
    labels = [accounts.label(Account("desk", "claude", folder)) for folder in folders]
    first = ["claude (usual)", "claude"] if configured else ["claude", "claude-work"]
    assert labels == [*first, "claude-club", "claude-old"]
