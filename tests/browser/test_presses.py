"""A control acts on a press that was meant for it, once, and on no other."""

from functools import partial

import pytest
from playwright.sync_api import expect

from hil.bench.waiting import until
from tests.browser.agents import agents, command
from tests.browser.browser_user import (
    button,
    card_of,
    decide,
    drawn,
    go,
    has_touch,
    middle,
    on_both_screens,
    point_at,
    posts,
    press,
    press_at,
    region,
)

pytestmark = on_both_screens

# A toast stays until the test lets its time run out, however slow the machine.
HOLD_TOASTS = """() => {
    const start = setTimeout;
    window.setTimeout = (act, ms) => ms === 4000 ? void (window.endToast = act) : start(act, ms);
}"""


def allow_beneath_a_toast(page, gateway):
    """Allow a first ask, and return the spot where its toast lies over the next Allow, and that button."""
    first = "make " + "everything " * 6
    for text in (first, *(f"git push origin main{number}" for number in range(9))):
        gateway.client.ask("claude", "s", "Bash", text)
    expect(page.get_by_role("article")).to_have_count(10)
    page.evaluate(HOLD_TOASTS)
    decide(card_of(page, first), "Allow")
    _, y = middle(page.get_by_role("status").get_by_text("make everything"))
    allow = next(each for each in button(page, "Allow").all() if middle(each)[1] >= y)
    page.evaluate("by => scrollBy(0, by)", middle(allow)[1] - y)
    drawn(page)
    # A covered button is never marked, so the others tell when the first press and the scroll no longer count.
    expect(page.locator("[aria-disabled=true]")).to_have_count(0)
    spot, toast = middle(allow), page.get_by_role("status").locator("> *").bounding_box()
    assert toast["x"] < spot[0] < toast["x"] + toast["width"] and abs(spot[1] - y) < 2
    return spot, allow


def test_a_tap_on_the_toast_dismisses_it_and_allows_nothing_beneath(user, page, gateway):
    spot, allow = allow_beneath_a_toast(page, gateway)
    page.evaluate("stopwatch.stop()")
    press_at(page, spot)
    assert len(posts(user, page)) == 1
    expect(page.get_by_role("status")).to_be_empty()
    press_at(page, spot)
    assert len(posts(user, page)) == 1

    page.evaluate("stopwatch.start()")
    press(allow)
    expect(page.get_by_role("article")).to_have_count(8)


def test_a_tap_for_a_toast_that_has_just_gone_is_refused_with_a_word(user, page, gateway):
    spot, allow = allow_beneath_a_toast(page, gateway)
    page.evaluate("stopwatch.stop(); endToast()")
    press_at(page, spot)
    assert len(posts(user, page)) == 1
    hint = page.get_by_text("Press again")
    expect(hint).to_be_in_viewport(ratio=1)
    assert hint.bounding_box()["y"] + hint.bounding_box()["height"] < allow.bounding_box()["y"]


@pytest.fixture
def held_job(user, start_gateway, tmp_path):
    """A pending job's page."""
    gateway = start_gateway(agents(tmp_path, echo=command("cat")))
    gateway.client.request("PUT", "/v1/switches/dispatch_paused", {"active": True})
    job = gateway.client.submit("work")
    page = user.sign_in(gateway)
    page.evaluate("id => location.hash = `#/jobs/${id}`", job["id"])
    return page


def test_a_double_click_on_cancel_or_run_again_does_only_that(user, held_job):
    page = held_job

    def first_click(label, count):
        """The page takes no notice if it moved at that moment, as it may while the last click's news comes in."""
        point_at(button(page, label))
        box = button(page, label).bounding_box()
        spot = box["x"] + box["width"] - 20, box["y"] + box["height"] / 2  # the two share their right edge
        page.evaluate("stopwatch.stop()")
        press_at(page, spot)
        if len(posts(user, page)) >= count:
            return spot
        page.evaluate("stopwatch.start()")
        return None

    for count, (label, other) in enumerate((("Cancel", "Run again"), ("Run again", "Cancel")), 1):
        spot = until(partial(first_click, label, count), f"a click on {label} to be taken")
        assert button(page, other).evaluate("(it, [x, y]) => document.elementFromPoint(x, y) === it", spot)
        press_at(page, spot)
        assert len(posts(user, page)) == count
        page.evaluate("stopwatch.start()")
    assert [path.rpartition("/")[2] for path in user.posts] == ["cancel", "retry"]
    expect(region(page, "Facts")).to_contain_text("pending")


def test_a_slow_or_lost_answer_never_has_a_thing_done_twice(user, held_job):
    page, waiting = held_job, []
    press(button(page, "Cancel"))

    def hold(route):
        waiting.append(route)

    page.route("**/retry", hold)
    for _ in range(2):
        press(button(page, "Run again"))
    assert len(posts(user, page)) == 2

    waiting[0].abort()
    expect(page.get_by_role("status")).to_contain_text("may or may not be done")
    with page.expect_request("**/retry") as again:
        press(button(page, "Run again"))
    assert again.value.headers["idempotency-key"] == waiting[0].request.headers["idempotency-key"]
    page.unroute_all(behavior="ignoreErrors")


def test_a_switch_is_not_thrown_back_by_a_double_click_or_a_held_key(user, page):
    switch = page.get_by_role("switch", name="Pause new jobs")
    spot = point_at(switch)
    page.evaluate("stopwatch.stop()")
    press_at(page, spot)
    expect(switch).to_be_checked()
    press_at(page, spot)
    assert len(posts(user, page)) == 1

    page.evaluate("stopwatch.start()")
    switch.focus()
    point_at(switch)
    page.keyboard.down("Enter")
    expect(switch).not_to_be_checked()
    point_at(switch)
    page.keyboard.down("Enter")  # a key that is down already repeats
    assert len(posts(user, page)) == 2


TURN_TAB = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_no_press_counts_just_after_a_change_of_page_or_a_return_to_the_tab(user, held_job):
    page = held_job
    spot, address = point_at(button(page, "Cancel")), page.evaluate("location.hash")
    page.evaluate("stopwatch.stop()")
    page.evaluate(TURN_TAB, True)
    page.evaluate(TURN_TAB, False)
    expect(page.get_by_role("main")).to_have_css("opacity", "1")
    press_at(page, spot)
    assert posts(user, page) == []

    page.evaluate("stopwatch.start()")
    go(page, "Memory")
    page.evaluate("address => { stopwatch.stop(); location.hash = address }", address)
    press_at(page, middle(button(page, "Cancel")))
    assert posts(user, page) == []


def test_a_button_that_has_only_just_scrolled_into_sight_or_got_the_focus_takes_no_press(user, page, gateway):
    for number in range(12):
        gateway.client.ask("claude", "s", "Bash", f"make {number:02}")
    allow = button(card_of(page, "make 10"), "Allow")
    expect(allow).to_be_enabled()
    page.evaluate("stopwatch.stop()")
    allow.evaluate("it => it.scrollIntoView({ block: 'center' })")
    press_at(page, middle(allow))
    assert posts(user, page) == []

    page.evaluate("stopwatch.start()")
    point_at(allow)
    page.keyboard.press("Shift")
    allow.evaluate("it => { stopwatch.stop(); document.activeElement.blur(); it.focus() }")
    page.keyboard.press("Enter")
    assert posts(user, page) == []

    page.evaluate("stopwatch.start()")
    point_at(allow)
    page.keyboard.press("Enter")
    expect(card_of(page, "make 10")).to_have_count(0)


def test_a_finger_or_button_that_went_down_on_another_ask_decides_nothing(user, page, gateway):
    first, _ = (gateway.client.ask("claude", "s", "Bash", text) for text in ("make one", "make two"))
    allow = button(card_of(page, "make two"), "Allow")
    expect(allow).to_be_visible()
    x, y = point_at(button(card_of(page, "make one"), "Allow"))
    devices = page.context.new_cdp_session(page)

    def finger(is_down):
        if has_touch(page):
            touch = {"type": "touchStart" if is_down else "touchEnd", "touchPoints": [{"x": x, "y": y}] * is_down}
            devices.send("Input.dispatchTouchEvent", touch)
        else:
            page.mouse.move(x, y)
            (page.mouse.down if is_down else page.mouse.up)()

    finger(is_down=True)
    gateway.client.answer(first["id"], "deny")
    expect(card_of(page, "make one")).to_have_count(0)
    assert point_at(allow) == (x, y)
    finger(is_down=False)
    assert posts(user, page) == []
