"""Quotas, a session's figures, and the charts of tokens and cost."""

import re
import time

from playwright.sync_api import expect

from tests.browser.browser_user import (
    button,
    fits_the_screen,
    go,
    move_the_pages_time,
    on_a_phone,
    on_both_screens,
    press_at,
    region,
    tile,
)

HOUR_S, DAY_S = 3600, 86400
HOSTILE = "<img src=x onerror=alert(1)>" + "w" * 30


def windows(five_hour, seven_day):
    return [
        {"window": "five_hour", "used_percent": five_hour, "resets_at": time.time() + HOUR_S},
        {"window": "seven_day", "used_percent": seven_day, "resets_at": time.time() + 3 * DAY_S},
    ]


def test_a_quota_ages_and_turns_unknown_at_its_reset_with_no_word_from_the_gateway(page, gateway):
    quotas = region(page, "Quotas")
    expect(quotas).to_contain_text(re.compile("No quota is known.*gateway setup"))
    gateway.client.report("gemini", "docs", "working", ttl_s=DAY_S)
    gateway.client.report("claude", "shop", "working", ttl_s=DAY_S, usage={"quotas": windows(99.6, 17)})
    short, week = (quotas.get_by_role("group", name=name) for name in ("5 h", "week"))
    expect(short).to_have_text(re.compile(r"5 hrunning low, 99% usedresets in \d+ min"))
    expect(week).to_contain_text("week17% used")
    expect(quotas).to_contain_text("Unknown: gemini")
    expect(page.get_by_role("status")).to_contain_text(re.compile("claude.*99%"))

    move_the_pages_time(page, 2.5 * HOUR_S)
    expect(short).to_have_text("5 hunknownit has reset since")
    expect(week).to_contain_text("17% used")
    expect(quotas.get_by_role("listitem")).to_contain_text("clauderead 2 h ago")


@on_both_screens
def test_new_figures_and_quotas_move_nothing_on_the_board(page, gateway):
    for name in ("shop", "api"):
        gateway.client.report("claude", name, "working", terminal="a terminal with a long name")
    gateway.client.ask("codex", "docs", "Bash", "make")
    things = [button(page, "Allow"), *(tile(page, name) for name in ("shop", "api", "docs"))]
    expect(things[-1]).to_contain_text("waiting")
    expect(things[0]).to_be_visible()
    before = [each.bounding_box() for each in things]

    totals = {"input_tokens": 120_000_000, "output_tokens": 3_400_000, "cost_usd": 1234.5}
    gateway.client.report("claude", "shop", "working", usage={"context_percent": 91, "totals": totals})
    gateway.client.report("claude", "api", "working", usage={"quotas": windows(42, 17)})
    expect(tile(page, "shop")).to_contain_text("91% context123.4M tokens · $1234.50")
    expect(page.get_by_text("42%").locator("visible=true").first).to_be_in_viewport()
    assert [each.bounding_box() for each in things] == before

    tile(page, "shop").click()
    expect(region(page, "Usage")).to_contain_text("Context91%Cost$1234.50Input tokens120,000,000Output tokens3,400,000")
    expect(region(page, "Usage")).to_contain_text("Cache readsunknown")


@on_a_phone
def test_the_charts_hide_no_agent_and_no_project(page, gateway, tmp_path):
    go(page, "Usage")
    spending = region(page, "Spending")
    expect(spending).to_contain_text("No tokens and no cost were reported")

    def spend(agent, folder, days_ago, **totals):
        (tmp_path / folder).mkdir(parents=True)
        facts = {"cwd": str(tmp_path / folder), "at": time.time() - days_ago * DAY_S, "usage": {"totals": totals}}
        gateway.client.report(agent, folder.replace("/", "-")[:9], "done", **facts)

    spend("codex", "theirs/shop", 3, input_tokens=2_000_001)
    spend("claude", "ours/shop", 0, input_tokens=1000, cost_usd=2.5)
    spend("claude", HOSTILE, 20, input_tokens=10, cost_usd=7)
    agents, projects = (region(page, f"By {name}").locator(".bars > li") for name in ("agent", "project"))
    expect(agents).to_have_text(["codexno cost reported2M tokens", "claude$2.501K tokens"])
    expect(projects).to_contain_text(["theirs/shop", "ours/shop"])

    button(spending, "Cost").click()
    expect(agents).to_have_text(["claude1K tokens$2.50", "codex2M tokensno cost reported"])
    expect(spending).to_contain_text(re.compile(r"\$2\.50\+.*list prices"))

    day, drawing = spending.get_by_role("group", name="The chosen day"), spending.locator("svg")
    place = next(n for n, each in enumerate(gateway.client.usage(7)["days"]) if each["input_tokens"] == 2_000_001)
    drawing.evaluate("it => it.scrollIntoView({ block: 'center' })")
    box = drawing.bounding_box()
    press_at(page, (box["x"] + box["width"] * (place + 0.5) / 7, box["y"] + box["height"] / 2))
    expect(day).to_contain_text("codex2M tokens · no cost reported")
    spending.get_by_role("slider").press("ArrowLeft")
    expect(spending.get_by_role("slider")).to_have_attribute("aria-valuetext", re.compile("nothing reported"))

    button(spending, "30 d").click()
    expect(projects.first).to_contain_text(HOSTILE)
    region(page, "By project").get_by_text("As a table").click()
    expect(page.get_by_role("row").filter(has_text="theirs").get_by_role("cell").nth(1)).to_have_text("2,000,001")
    assert fits_the_screen(page)
