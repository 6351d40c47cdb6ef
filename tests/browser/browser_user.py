"""A person at a browser."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from gateway.web.links import new_link
from hil.bench.waiting import until

PATIENCE_S = 90
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 1000}},
    "phone": {"viewport": {"width": 390, "height": 720}, "is_mobile": True, "has_touch": True},
}
on_both_screens = pytest.mark.parametrize("screen", SCREENS)
on_a_phone = pytest.mark.parametrize("screen", ["phone"])
# The page times a button's stillness by this stopwatch. Stopping it makes "too soon" last, however slow the machine.
STOPWATCH = """
const running = performance.now.bind(performance);
window.stopwatch = { stoppedAt: null, stop() { this.stoppedAt = running() }, start() { this.stoppedAt = null } };
performance.now = () => stopwatch.stoppedAt ?? running();
"""
AHEAD = """seconds => {
    const json = Response.prototype.json;
    Response.prototype.json = async function () {
        const answer = await json.call(this);
        return this.url.endsWith("/v1/whoami") ? { ...answer, now: answer.now + seconds } : answer;
    };
}"""
COUNT_CLICKS = "window.clicks = 0; addEventListener('click', () => clicks++, true);"


class BrowserUser:
    def __init__(self, context):
        self.context, self.faults, self.posts = context, [], []
        context.set_default_timeout(PATIENCE_S * 1000)
        context.add_init_script(STOPWATCH + COUNT_CLICKS)
        context.on("weberror", lambda error: self.faults.append(error.error.stack))
        context.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        context.on("console", self._hear)
        context.on("request", self._see)

    def open(self, url):
        page = self.context.new_page()
        page.goto(url)
        return page

    def sign_in(self, gateway):
        page = self.open(new_link(gateway.client).url)
        expect(region(page, "Sessions")).to_be_visible()
        return page

    def _hear(self, message):
        if re.search("Content Security Policy|Trusted", message.text):
            self.faults.append(message.text)

    def _see(self, request):
        address = urlsplit(request.url)
        if address.hostname not in ("127.0.0.1", "rebound.test", None):
            self.faults.append(request.url)
        if request.method != "GET" and address.path.startswith("/v1/"):
            self.posts.append(address.path)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def go(page, title):
    page.get_by_role("navigation").get_by_role("link", name=title).click()
    expect(page.get_by_role("link", name=title).and_(page.locator("[aria-current]"))).to_be_visible()


def tile(page, name):
    return region(page, "Sessions").get_by_role("listitem").filter(has_text=name)


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def move_the_pages_time(page, seconds):
    """It is then that far ahead of the gateway, whose data and events stay as they are."""
    page.evaluate(AHEAD, seconds)
    ahead = "async () => (await import('./dashboard/lib/live.js')).now() - Date.now() / 1000"
    until(lambda: page.evaluate(ahead) > seconds - 60, "the page to hear the time", PATIENCE_S)


def card_of(page, text):
    return page.get_by_role("article").filter(has_text=text)


def drawn(page):
    """Wait until the page has heard of a scroll, and has drawn what follows from it."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def middle(target):
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def point_at(target):
    """Bring a control into sight, wait until it is steady, and return where it is."""

    def reach():
        target.evaluate("control => control.scrollIntoView({ block: 'nearest' })")
        drawn(target.page)
        expect(target).to_be_enabled()
        spot = middle(target)
        return target.evaluate("(it, [x, y]) => it.contains(document.elementFromPoint(x, y))", spot) and spot

    return until(reach, "the control to be in sight", PATIENCE_S)


def has_touch(page):
    return page.evaluate("navigator.maxTouchPoints > 0")


def press_at(page, spot):
    """With a finger on a phone, else with the mouse. It does not look at what is there."""
    before = page.evaluate("clicks")
    (page.touchscreen.tap if has_touch(page) else page.mouse.click)(*spot)
    # A tap becomes a click a little later, unless it was on something disabled.
    has_landed = "([before, x, y]) => clicks > before || document.elementFromPoint(x, y).closest(':disabled')"
    page.wait_for_function(has_landed, arg=[before, *spot])


def press(target):
    """As a person would, press again if the page moved at that moment and so took no notice."""
    page = target.page

    def is_taken():
        spot = point_at(target)
        target.evaluate("control => { window.taken = false; control.addEventListener('click', () => taken = true) }")
        press_at(page, spot)
        return page.evaluate("taken")

    until(is_taken, "the press to be taken", PATIENCE_S)


def decide(card, label):
    press(button(card, label))
    expect(card).to_have_count(0)


def posts(user, page):
    """All that the page has sent so far."""
    page.evaluate("fetch('dashboard/entry').then(() => null)")  # the browser tells of requests in order
    return user.posts
