import time


def test_the_screen_shows_quotas_and_a_warning_but_never_over_an_ask(set_up):
    desk = set_up("screen")

    def read(used):
        window = {"window": "five_hour", "used_percent": used, "resets_at": time.time() + 600}
        desk.api.report("claude", "s", "working", usage={"quotas": [window]})

    read(42)
    desk.node.expect_text("claude    5h 42%")
    ask = desk.ask("make deploy")
    read(83)
    desk.node.expect_text("make deploy")
    desk.node.expect_no_text("83%")
    desk.api.answer(ask, "deny")
    desk.node.expect_text("claude    5h 83%")
    desk.node.expect_text("resets")

    desk.api.report("claude", "s", "limited", resets_at=time.time() + 1)
    desk.node.expect_text("claude   is back")
