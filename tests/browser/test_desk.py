"""From a report to an answer, with the real firmware behind the picture."""

import re

from playwright.sync_api import expect

from hil.bench.waiting import until
from tests.browser.browser_user import PATIENCE_S, button, decide, point_at, region
from tests.gateway.nodes.running import Emulation, online_board, succeeded

LIT_DOTS = "canvas => canvas.getContext('2d').getImageData(0, 0, 128, 64).data.filter((v, i) => i % 4 == 3 && v).length"


def test_signs_in_sees_a_report_allows_an_ask_and_sees_the_emulated_node_change(user, gateway):
    with Emulation(gateway, "node01") as emulation:
        page = user.open(succeeded(gateway.run("open", "--print")).strip())
        expect(page.get_by_role("heading", level=1)).to_have_text("No sessions right now")
        assert "code" not in page.url
        node = page.get_by_role("figure", name="node01")
        first_light = node.locator(".lamp").first

        gateway.client.report("claude", "shop", "working", detail="running the tests", event="PreToolUse", ttl_s=3600)
        tile = region(page, "Sessions").get_by_role("listitem")
        expect(tile).to_contain_text(re.compile(r"working.*shop.*running the tests.*reported PreToolUse\d+ s ago"))
        expect(first_light).to_have_attribute("data-tone", "working")

        ask = gateway.client.ask("claude", "shop", "Bash", "make deploy")
        expect(page).to_have_title("1 session is waiting for you · Andon")
        expect(first_light).to_have_attribute("data-tone", "waiting")
        expect(node).to_contain_text("make deploy")
        emulation.expect("waiting", "make deploy")
        asking = node.locator("canvas").evaluate(LIT_DOTS)

        decide(page.get_by_role("article").filter(has_text="make deploy"), "Allow")
        answered = gateway.client.get_ask(ask["id"])
        assert (answered["state"], answered["who"], answered["door"]) == ("allowed", "owner", "web")
        expect(first_light).to_have_attribute("data-tone", "working")
        expect(node).not_to_contain_text("make deploy")
        emulation.expect("working", "claude working")
        assert 0 < node.locator("canvas").evaluate(LIT_DOTS) != asking


def test_an_emulated_nodes_buttons_obey_the_firmwares_rules(page, gateway):
    def refusals():
        return [event for event in gateway.client.items("/v1/nodes/node01/logs") if event["type"] == "node.refused"]

    with Emulation(gateway, "node01") as emulation:
        ask = gateway.client.ask("claude", "shop", "Bash", "git push --force")
        node = page.get_by_role("figure", name="node01")
        expect(node).to_contain_text("hold 2s")

        def tap_is_refused():
            page.mouse.click(*point_at(button(node, "Approve")))
            return any(b"hold it longer" in line for line in emulation.lines)

        until(tap_is_refused, "the firmware to want a hold", PATIENCE_S, seen=refusals)
        assert gateway.client.get_ask(ask["id"])["state"] == "open"

        def hold_allows():
            expect(node).to_contain_text("hold 2s")
            page.mouse.move(*point_at(button(node, "Approve")))
            page.mouse.down()
            page.wait_for_timeout(2100)  # the hold itself
            page.mouse.up()
            return gateway.client.get_ask(ask["id"], wait_s=8)["who"]

        assert until(hold_allows, "the hold", PATIENCE_S, seen=refusals) == "node01"
        assert gateway.client.get_ask(ask["id"])["state"] == "allowed"


def test_a_real_board_is_drawn_without_buttons_and_dark_once_it_is_gone(page, gateway, tmp_path):
    gateway.client.ask("claude", "shop", "Write", "说明.md")
    node = page.get_by_role("figure", name="node01")
    with online_board(gateway, tmp_path):
        expect(node.get_by_text("说明.md")).to_be_visible()
        expect(node.get_by_role("button")).to_have_count(0)
    expect(node).to_contain_text("offline for")
    expect(node.get_by_role("img")).to_have_accessible_name("Lights: not known")
    expect(node).not_to_contain_text("说明.md")
