"""A limited session's work goes on, from its tile and from its page."""

import re
import time

import pytest
from playwright.sync_api import expect

from gateway.server import machine
from hil.bench.waiting import until
from host.desk.prompts.service import Prompts
from tests.browser.agents import agents, scripted
from tests.browser.browser_user import PATIENCE_S, button, fits_the_screen, on_a_phone, posts, press, region, tile
from tests.support.senders import Listener


@pytest.fixture
def gateway(start_gateway, tmp_path, monkeypatch):
    way_in = {"quill": [Listener("quill")]}
    monkeypatch.setattr(machine, "Prompts", lambda sessions, senders: Prompts(sessions, senders | way_in))
    (tmp_path / "shop").mkdir()
    spare = scripted(tmp_path, [{"sh": "sleep 600"}]) | {"permissions": "edit"}
    return start_gateway(agents(tmp_path, spare=spare))


@pytest.fixture
def limited(gateway, tmp_path):
    facts = {"cwd": str(tmp_path / "shop"), "ttl_s": 3600}
    gateway.client.report("quill", "first", "working", prompt="Fix the refunds", **facts)
    return gateway.client.report("quill", "first", "limited", resets_at=time.time() + 3600, **facts)


@on_a_phone
def test_a_second_writer_must_be_overruled_and_two_presses_make_one_job(user, page, gateway, limited):
    gateway.client.report("codex", "second", "working", cwd=limited["cwd"], ttl_s=3600)
    own = tile(page, "slot 0")
    button(own, "Carry on…").click()
    expect(own).to_contain_text("codex in slot 1 is at work")
    expect(button(own, "Hand to spare")).to_have_js_property("disabled", True)
    assert fits_the_screen(page)

    press(own.get_by_label("Go ahead anyway"))
    held = []
    page.route("**/carry-on", lambda route: held.append(route) if route.request.method == "POST" else route.fallback())
    for _ in range(2):
        press(button(own, "Hand to spare"))
    until(lambda: posts(user, page) and held, "the request", PATIENCE_S)[0].continue_()
    link = own.get_by_role("link", name="The job of spare")
    expect(own).to_contain_text(re.compile("running.*being carried on by spare"))
    (job,) = gateway.client.jobs()
    expect(link).to_have_attribute("href", f"#/jobs/{job['id']}")
    assert len(posts(user, page)) == 1

    page.reload()
    press(button(own, "Cancel"))
    assert gateway.client.get_job(job["id"], 60)["state"] == "cancelled"
    expect(button(own, "Carry on…")).to_be_visible()


def test_its_page_can_wait_for_the_reset_and_call_that_off(page, gateway, limited):
    page.evaluate("id => location.hash = `#/sessions/${id}`", limited["id"])
    panel = region(page, "Carry on")
    press(button(panel, "Wait for the reset"))
    expect(panel).to_contain_text(re.compile("waiting.*will be prompted to go on"))
    assert [each["kind"] for each in gateway.client.items("/v1/carry-ons")] == ["resume"]
    press(button(panel, "Cancel"))
    expect(button(panel, "Hand to spare")).to_be_visible()
    assert not [*gateway.client.items("/v1/carry-ons")]
