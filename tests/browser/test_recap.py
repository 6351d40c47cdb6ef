"""The recap comes by itself when the owner is back, and can be had at any time."""

import re

from playwright.sync_api import expect

from hil.bench.waiting import until
from tests.browser.browser_user import PATIENCE_S, button, fits_the_screen, move_the_pages_time, on_a_phone, region

HOUR_S = 3600


def stored(page, name):
    return page.evaluate("name => JSON.parse(localStorage['andon-absence'])[name]", name)


def test_a_touch_after_a_long_time_brings_it_below_the_asks_and_only_if_something_happened(page, gateway):
    missed = region(page, "While you were out")
    gateway.client.report("claude", "early", "done", message="Before the owner left.")
    expect(region(page, "Sessions")).to_contain_text("Before the owner left.")
    said_at = gateway.client.sessions()[0]["since"]
    until(lambda: page.keyboard.press("Shift") or stored(page, "touchedAt") > said_at + 1, "a touch", PATIENCE_S)
    move_the_pages_time(page, HOUR_S)
    page.mouse.move(5, 5)
    until(lambda: stored(page, "caughtUpAt"), "an empty recap to be dropped", PATIENCE_S)
    expect(missed).to_have_count(0)

    # That touch was at a time which the gateway has yet to reach.
    page.evaluate("at => localStorage['andon-absence'] = JSON.stringify({ touchedAt: at })", said_at + 0.001)
    gateway.client.report("codex", "api", "done", message="The export **works**.")
    gateway.client.report("codex", "api", "offline")
    gateway.client.ask("claude", "shop", "Bash", "make deploy")
    allow = button(page, "Allow")
    before = allow.bounding_box()
    expect(missed).to_have_count(0)
    page.mouse.move(9, 9)
    expect(missed.locator(".rows > li")).to_have_text([re.compile("done.*codex: The export works")])
    assert allow.bounding_box() == before

    page.reload()
    button(missed, "Dismiss").click()
    page.reload()
    expect(allow).to_be_visible()
    expect(missed).to_have_count(0)


@on_a_phone
def test_the_owners_word_brings_it_and_its_page_has_the_rest(page, gateway, tmp_path):
    client = gateway.client
    client.report("claude", "old", "done", message="Long ago.", cwd=str(tmp_path))
    client.request("PUT", "/v1/whereabouts", {"away": True})
    until(lambda: stored(page, "leftAt"), "the page to hear of it", PATIENCE_S)
    client.report("claude", "shop", "error", detail="<b>overloaded</b>" + "w" * 300, cwd=str(tmp_path))
    client.answer(client.ask("codex", "api", "Bash", "make deploy")["id"], "allow")
    client.ask("codex", "api", "Bash", "make clean")
    client.request("PUT", "/v1/whereabouts", {"away": False})
    expect(region(page, "While you were out")).to_contain_text("1failed1decided")
    assert fits_the_screen(page)

    page.get_by_role("link", name="The whole recap").click()
    rows = page.locator(".rows > li")
    expect(rows).to_contain_text(["make clean", "make deploy", "<b>overloaded</b>"])
    expect(rows).to_have_count(3)
    button(page, "1 h").click()
    expect(rows).to_contain_text(["Long ago."])
    assert fits_the_screen(page)
    page.get_by_label("From").fill("2001-01-01T00:00")
    expect(region(page, "Summary")).to_contain_text("31 days at most")
