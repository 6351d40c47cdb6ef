"""Signing in and out, and what the page says when it cannot know."""

import re
import signal

import pytest
from playwright.sync_api import expect

from gateway.web.links import new_link
from hil.bench.waiting import until
from host.base.errors import AndonError
from tests.browser.browser_user import PATIENCE_S, button, decide, go, press, region, tile
from tests.gateway.workers.conftest import cluster_in


def headline(page):
    return page.get_by_role("heading", level=1)


def expect_no_link(page):
    expect(headline(page)).to_have_text("No link to the gateway")
    expect(page).to_have_title("No link · Andon")
    expect(page.get_by_role("main")).to_be_hidden()


@pytest.mark.gateway_process
def test_a_killed_gateway_shows_no_old_state_and_the_page_comes_back_by_itself(page, gateway):
    gateway.client.report("claude", "shop", "done")
    expect(page).to_have_title("1 session is done · Andon")
    go(page, "Jobs")
    page.get_by_label("Prompt").fill("half a thought")
    gateway.stop(signal.SIGKILL)
    expect_no_link(page)
    gateway.start()
    gateway.client.report("claude", "shop", "error")
    expect(page.get_by_role("link", name="1 session has failed")).to_be_visible()
    expect(page.get_by_label("Prompt")).to_have_value("half a thought")


@pytest.mark.gateway_process
def test_a_hung_gateway_is_noticed_and_ages_ignore_the_browsers_clock(user, gateway):
    user.context.clock.install(time="2001-01-01")
    gateway.client.report("claude", "shop", "done", at=gateway.client.request("GET", "/v1/whoami")["now"] - 3 * 3600)
    page = user.sign_in(gateway)
    expect(region(page, "Sessions")).to_contain_text("3 h ago")
    gateway.process.send_signal(signal.SIGSTOP)
    until(lambda: page.clock.run_for(5000) or page.title().startswith("No link"), "the page to give up", PATIENCE_S)
    expect_no_link(page)
    gateway.process.send_signal(signal.SIGCONT)
    expect(headline(page)).to_have_text("1 session is done")


def test_a_tab_in_the_background_holds_no_stream_and_keeps_its_title_true(page, gateway):
    # A browser with no window never hides a tab by itself.
    turn = """hidden => {
        Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    asked = []
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/v1/events")):
        page.evaluate(turn, True)
    page.on("request", lambda request: asked.append(request.url))
    gateway.client.ask("claude", "shop", "Bash", "make deploy")
    expect(page).to_have_title("1 session is waiting for you · Andon")
    assert asked and not [url for url in asked if "events" in url]
    expect(page.get_by_role("main")).to_have_css("opacity", "0")
    page.evaluate(turn, False)
    expect(page.get_by_role("article")).to_contain_text("make deploy")
    expect(page.get_by_role("main")).to_have_css("opacity", "1")


def test_a_link_signs_in_one_browser_and_two_gateways_keep_their_own_sign_ins(new_user, start_gateway):
    one, other = start_gateway('host = "one"'), start_gateway('host = "other"')
    owner, link = new_user(), new_link(one.client).url
    first = owner.open(link)
    expect(first.get_by_text("Live on one")).to_be_visible()
    late = new_user().open(link)
    expect(late.get_by_role("alert")).to_contain_text("this link was used already")

    second = owner.sign_in(other)
    first.reload()
    expect(first.get_by_text("Live on one")).to_be_visible()
    press(button(first, "Sign out"))
    expect(headline(first)).to_have_text("Sign in from your terminal")
    second.reload()
    expect(second.get_by_text("Live on other")).to_be_visible()
    assert other.run("sign-out").returncode == 0
    expect(headline(second)).to_have_text("Sign in from your terminal")

    # A new link works in the tab that is already there.
    first.goto(new_link(one.client).url)
    expect(first.get_by_text("Live on one")).to_be_visible()
    assert late.goto(one.client.url.replace("127.0.0.1", "rebound.test")).status == 421


def test_the_wall_shows_the_desk_to_a_read_token_and_offers_nothing_to_press(user, start_gateway, tmp_path):
    gateway = start_gateway("[dashboard]\nwall = true\nwall_port = 0")
    token = gateway.client.request("POST", "/v1/tokens", {"name": "wall", "scope": "read"})["token"]
    page = user.open(f"http://127.0.0.1:{gateway.runtime['wall_port']}")
    for wrong, complaint in (
        ("nonsense 字", "no token of this gateway"),
        (gateway.home.owner_token.read_text(), "only a read"),
    ):
        page.get_by_label("Read token").fill(wrong)
        press(button(page, "Show"))
        expect(page.get_by_role("alert")).to_contain_text(complaint)
    assert page.evaluate("JSON.stringify(localStorage)") == "{}"

    page.goto(f"{page.url}#token={token}")
    secret = "ghp_" + "a1B2" * 9
    gateway.client.ask("claude", "shop", "Bash", f"GH_TOKEN={secret} make deploy", cwd=str(tmp_path))
    gateway.client.ask("claude", "shop", "Question", "Which port?", kind="question")
    gateway.client.ask("claude", "shop", "ExitPlanMode", "Move refunds", kind="plan", detail="Use a queue.")
    gateway.client.report("codex", "api", "done", title="Fix refunds", message="Which account should I use?")
    usage = {"quotas": [{"window": "five_hour", "used_percent": 42}], "totals": {"cost_usd": 1.5}}
    gateway.client.report("pi", "docs", "limited", usage=usage)
    expect(region(page, "Quotas")).to_contain_text("42% used")
    expect(tile(page, "docs")).to_contain_text("$1.50")
    expect(page.get_by_role("article")).to_have_count(3)
    expect(page.get_by_role("article").last).to_contain_text("Move refunds")
    expect(page.get_by_role("group", name="api waits")).to_contain_text("ended on a question")
    assert not re.search("Fix refunds|a queue|Which account|#/sessions|#/recap|Carry on", page.content())
    expect(page.get_by_role("article").first).to_contain_text(re.compile(f"slot 0.*{tmp_path.name}.*make deploy"))
    expect(page.locator(".ask").locator("button, input, textarea")).to_have_count(0)
    assert secret not in page.content()
    assert token not in page.url
    for title in ("Jobs", "Activity", "Memory", "Team", "Health", "Usage"):
        go(page, title)
        expect(page.get_by_text("Loading…")).to_have_count(0)
        expect(page.locator(".fault, form.new-job")).to_have_count(0)
    gateway.client.request("DELETE", "/v1/tokens/wall")
    expect(headline(page)).to_have_text("Wall display")


def test_a_laptop_opens_the_servers_dashboard_through_its_worker(user, tmp_path):
    with cluster_in(tmp_path.resolve()) as cluster:
        laptop = cluster.add("laptop", "--owner")
        page = user.sign_in(laptop)
        expect(page.get_by_text("Live on server")).to_be_visible()
        ask = laptop.client.ask("claude", "shop", "Bash", "make deploy")
        decide(page.get_by_role("article").filter(has_text="claude · laptop"), "Allow")
        assert laptop.client.get_ask(ask["id"], PATIENCE_S)["state"] == "allowed"

        go(page, "Health")
        expect(region(page, "Other machines")).to_contain_text("onlinelaptop")
        go(page, "Jobs")
        page.get_by_label("Prompt").fill("from afar")
        page.get_by_label("Agent").select_option("echo@laptop")
        press(button(page, "Start"))
        expect(region(page, "Result")).to_contain_text("from afar")

        # The sign-in is the worker's: it ends with it, and a new worker of that name does not bring it back.
        (cookie,) = user.context.cookies()
        proof = {
            "Host": laptop.client.url.removeprefix("http://"),
            "Cookie": f"{cookie['name']}={cookie['value']}",
            "Andon-CSRF": page.evaluate("localStorage['andon-secret']"),
        }
        page.close()
        assert cluster.client.request("GET", "/v1/whoami", headers=proof)["name"] == "owner@laptop"
        cluster.client.request("DELETE", "/v1/workers/laptop")
        cluster.invite("laptop", "--owner")
        with pytest.raises(AndonError, match="not signed in"):
            cluster.client.request("GET", "/v1/whoami", headers=proof)
