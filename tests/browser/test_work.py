"""Jobs, goals, charts, memory, the team and health, and text from outside on each."""

import re

from playwright.sync_api import expect

from host.watchdog.incident_log import IncidentLog
from tests.browser.agents import agents, command, scripted
from tests.browser.browser_user import PATIENCE_S, button, go, press, region

MARKUP = "<img src=x onerror=alert(1)><b id=injected>"
HOSTILE, AS_SHOWN = f"{MARKUP}\x1b[2J\u202e", f"{MARKUP}<ESC>[2J<U+202E>"


def test_a_job_from_the_form_shows_its_output_as_it_comes_and_can_be_cancelled(user, start_gateway, tmp_path):
    script = "cat; echo; until [ -e go ]; do sleep 0.05; done; echo second; exec sleep 300"
    gateway = start_gateway(agents(tmp_path, slow=command("sh", "-c", script)) + "[jobs]\ntimeout_s = 280")
    page = user.sign_in(gateway)
    go(page, "Jobs")
    page.get_by_label("Prompt").fill("first")
    page.get_by_label("Folder").fill(str(tmp_path / "missing"))
    press(button(page, "Start"))
    expect(region(page, "New job").get_by_role("alert")).to_contain_text("there is no folder")

    page.get_by_label("Folder").fill("")
    page.get_by_label("Prompt").press("Control+Enter")
    try:
        expect(page.get_by_role("log")).to_have_text("first")
        (tmp_path / "go").touch()
        expect(page.get_by_role("log")).to_have_text("first second")
        press(button(page, "Cancel"))
        expect(region(page, "Facts")).to_contain_text("cancelled")
        assert [(job["door"], job["state"]) for job in gateway.client.jobs()] == [("web", "cancelled")]
    finally:
        for job in gateway.client.jobs("running"):
            gateway.client.wait_for_job(gateway.client.cancel_job(job["id"])["id"])


def test_charts_budgets_and_the_timeline_show_what_the_jobs_did(user, start_gateway, tmp_path):
    turns = [{"cost": 0.5}, {"error": "no"}, {"cost": 1.25, "tokens": 3000}]
    gateway = start_gateway(agents(tmp_path, paid=scripted(tmp_path, turns), echo=command("cat")))
    page = user.sign_in(gateway)
    go(page, "Activity")
    for agent in ("paid", "paid", "echo"):
        gateway.client.run("work", agent=agent)
    goal = gateway.client.start_goal("Make it green", agent="paid", budget={"turns": 1, "cost_usd": 5})
    gateway.client.get_goal(goal["id"], PATIENCE_S)

    success, cost = (region(page, f"{name} by agent").locator(".bars > li") for name in ("Success", "Cost of jobs"))
    expect(success).to_have_text(["paid2 of 3 attempts done66%", "echo1 of 1 attempt done100%"])
    expect(cost).to_have_text([re.compile(r"paid3K tokens.*\$1\.75"), "echono cost reported–"])
    done, failed = (part.bounding_box()["width"] for part in success.first.locator("i").all())
    assert round(done / failed, 1) == 2
    expect(region(page, "Timeline")).to_contain_text("paid 3 jobs")
    go(page, "Jobs")
    expect(region(page, "Goals")).to_contain_text(re.compile(r"budget limited.*Turns1 of 1Cost\$1\.25 of \$5\.00"))
    button(region(page, "Jobs"), "Failed").click()
    expect(region(page, "Jobs").get_by_role("listitem")).to_have_count(1)


def test_the_pages_controls_reach_the_gateway(user, start_gateway, tmp_path, telegram):
    turns = [{"say": "Which database should I use?"}, {"say": "It uses SQLite now."}]
    gateway = start_gateway(agents(tmp_path, builder=scripted(tmp_path, turns)) + telegram.config())
    gateway.client.run("Add a database")
    page = user.sign_in(gateway)
    region(page, "Latest jobs").get_by_role("link", name="Add a database").click()
    page.get_by_label("Your reply").fill("SQLite")
    press(button(page, "Send"))
    expect(page.get_by_role("log")).to_contain_text(re.compile(r"Which database.*attempt 2.*SQLite now", re.DOTALL))
    expect(region(page, "Result")).to_contain_text("SQLite now")

    go(page, "Board")
    press(page.get_by_role("switch", name="Pause new jobs"))
    expect(page.get_by_role("switch", name="Pause new jobs")).to_be_checked()
    goal = gateway.client.start_goal("Make it green")
    go(page, "Jobs")
    press(button(region(page, "Goals"), "Pause"))
    expect(button(region(page, "Goals"), "Resume")).to_be_visible()
    assert gateway.client.get_goal(goal["id"])["state"] == "paused"

    go(page, "Health")
    expect(region(page, "Channels")).to_contain_text("oktelegram")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    for theme in ("auto", "light"):
        button(page, f"Theme: {theme}").click()
    page.reload()
    expect(button(page, "Theme: dark")).to_be_visible()
    expect(page.locator("body")).not_to_have_css("background-color", light)


def test_text_from_outside_stays_text_on_every_page(user, start_gateway, tmp_path):
    gateway = start_gateway(agents(tmp_path, echo=command("cat")))
    client, page = gateway.client, user.sign_in(gateway)

    def expect_as_text(*names):
        for name in names:
            expect(region(page, name)).to_contain_text(AS_SHOWN)
        assert page.locator("img, #injected").count() == 0

    client.report(HOSTILE, HOSTILE, "working", detail=HOSTILE, event=HOSTILE, ttl_s=3600)
    client.ask("claude", HOSTILE, HOSTILE, HOSTILE, detail=HOSTILE)
    client.run(HOSTILE, agent="echo")
    expect_as_text("Open asks", "Sessions", "Timeline", "Latest jobs")
    region(page, "Latest jobs").get_by_role("link", name="onerror").click()
    expect_as_text("Prompt", "Output", "Result")

    client.remember(f"{HOSTILE} zebra", kind="lesson")
    client.remember("Something about giraffes")
    go(page, "Memory")
    expect(region(page, "Latest entries")).to_contain_text("giraffes")
    page.get_by_role("searchbox").fill('zebra" & #')
    expect_as_text("Best matches")
    expect(region(page, "Best matches")).not_to_contain_text("giraffes")

    go(page, "Team")
    for name in (MARKUP, "bob"):
        client.join("a #team?", name)
    client.send_message("a #team?", MARKUP, "bob", HOSTILE)
    expect_as_text("Messages")

    incident_log = IncidentLog(gateway.home.incidents, "desk")
    incident = incident_log.begin("disk", "DOWN", HOSTILE, 1)
    incident.note(1, "opened", HOSTILE)
    incident_log.save(incident)
    go(page, "Board")
    page.get_by_role("link", name="Needs attention").click()
    expect_as_text("Incidents")
    press(button(page, "Mark as seen"))
    expect(button(page, "Mark as seen")).to_have_count(0)
    incident.resolve(61, "there is room")
    incident_log.save(incident)
    expect(region(page, "Incidents")).to_contain_text("down for 60 s")
