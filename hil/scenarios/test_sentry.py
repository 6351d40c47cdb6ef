from hil.bench.waiting import until
from host.watchdog.incident_log import IncidentLog


def test_the_sentry_shows_the_most_urgent_state_or_an_incident_and_senses_a_person(set_up):
    desk = set_up("lights", "presence", kind="node02")
    for state in ("working", "done", "error", "waiting"):
        desk.api.report("agent", state, state)
        desk.node.expect_light(0, state)
    desk.api.report("agent", "waiting", "idle")
    desk.api.acknowledge_sessions()
    desk.node.expect_light(0, "working")

    incident_log = IncidentLog(desk.gateway.home.incidents, "desk")
    incident_log.save(incident_log.begin("disk", "DEGRADED", "there is little room", 0))
    desk.node.expect_light(0, "incident")
    desk.api.acknowledge_incident(1)
    desk.node.expect_light(0, "working")

    for present in (True, False):
        desk.node.set_presence(present)
        until(lambda present=present: desk.telemetry()["presence"] is present, f"presence to be {present}")


def test_a_tap_toggles_do_not_disturb_and_a_hold_pauses_jobs(set_up):
    desk = set_up("press", kind="node02", config='[agents.echo]\ndriver = "command"\ncommand = ["cat"]')

    def expect_switches(**positions):
        until(lambda: desk.api.switches() == positions, str(positions))

    desk.node.press("main")
    expect_switches(do_not_disturb=True, dispatch_paused=False)
    desk.node.press("main", 1300)
    expect_switches(do_not_disturb=True, dispatch_paused=True)

    job = desk.api.submit("hello")["id"]
    desk.node.press("main")
    expect_switches(do_not_disturb=False, dispatch_paused=True)
    assert desk.api.get_job(job)["state"] == "pending"
    desk.node.press("main", 1300)
    assert desk.api.get_job(job, wait_s=30)["state"] == "done"


def test_a_button_route_takes_the_place_of_the_default(set_up):
    route = '[routes.mark]\nsource = "button"\naction = "remember"\ntemplate = "bookmark from {{ payload.node }}"'
    desk = set_up("press", kind="node02", config=route)

    desk.node.press("main")

    found = until(lambda: desk.api.search_memory("bookmark"))
    assert [entry["text"] for entry in found] == ["bookmark from node02"]
    assert not desk.api.switches()["do_not_disturb"]


def test_the_buzzer_sounds_for_a_new_wait_unless_it_is_not_to_disturb(set_up):
    desk = set_up("lights", "buzzer", kind="node02")
    desk.api.report("agent", "one", "error")
    until(lambda: desk.node.chimes, "a chime")

    desk.api.turn_switch("do_not_disturb", True)
    desk.api.report("agent", "two", "waiting")
    desk.node.read()

    assert desk.node.chimes == 1
