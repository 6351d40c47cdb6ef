import time

from hil.bench.waiting import until
from host.store.catalogue import NODE_REFUSED


def test_a_press_answers_the_ask_on_the_screen(desk, tmp_path):
    project = tmp_path / "shop"
    (project / ".git").mkdir(parents=True)
    (project / ".git" / "HEAD").write_text("ref: refs/heads/fix-cart\n")
    first = desk.ask("make build", cwd=str(project), tmux_pane="%7")
    for text in ("shop", "fix-cart", "%7"):
        desk.node.expect_text(text)
    desk.node.expect_light(0, "waiting")
    desk.node.read("make build")
    desk.node.press("approve")
    assert desk.outcome(first) == "allowed"
    desk.node.expect_light(0, "working")

    second = desk.ask("文档/说明.md", tool="Write")
    desk.node.read("文档/说明.md")
    desk.node.press("deny")
    assert desk.outcome(second) == "denied"
    assert {(ask["who"], ask["door"], ask["unseen"]) for ask in desk.api.asks("closed")} == {(desk.id, "node", False)}


def test_a_command_is_allowed_only_once_all_of_it_was_shown(desk):
    ask = desk.ask("echo " + "harmless " * 6 + "\x1b[2K " + "harmless " * 4 + "\nrm -rf ~")
    desk.node.read("1/3")
    desk.node.press("approve")
    desk.node.read("<ESC>")
    assert desk.state_of(ask) == "open"
    desk.node.press("approve")
    desk.node.read("hold 2s")

    desk.node.expect_refusal("approve")
    assert desk.state_of(ask) == "open"
    desk.node.press("approve", 2300)
    assert desk.outcome(ask) == "allowed"


def test_what_a_node_cannot_allow_it_can_still_deny(desk):
    question = desk.ask("Which port?", kind="question")
    oversized = desk.ask("echo oversized " + "x" * 1024)
    desk.node.read("Which port?")
    desk.node.expect_refusal("approve")
    desk.node.press("deny")
    assert desk.outcome(question) == "denied"

    desk.node.read("echo oversized")
    desk.node.press("deny")
    assert desk.outcome(oversized) == "denied"


def test_the_oldest_ask_stays_and_a_held_button_never_answers_the_next(set_up):
    desk = set_up("screen", "press", "timing")
    first, second = desk.ask("ls first"), desk.ask("ls second", session="two")
    desk.node.read("ls first")

    desk.node.set_button("approve", True)
    assert desk.outcome(first) == "allowed"
    desk.node.read("ls second")
    desk.node.set_button("approve", False)

    desk.node.press("deny")
    assert desk.outcome(second) == "denied"


def test_a_hold_that_began_on_one_ask_does_not_allow_another(set_up):
    desk = set_up("screen", "press", "timing")
    first, second = desk.ask("sudo first"), desk.ask("sudo second", session="two")
    desk.node.read("sudo first")

    desk.node.set_button("approve", True)
    desk.api.release_ask(first)
    desk.node.expect_text("sudo second")
    desk.node.press("approve", 2300)

    desk.node.press("deny")
    assert desk.outcome(second) == "denied"


def test_a_press_just_after_a_change_answers_nothing(set_up):
    desk = set_up("screen", "press", "timing")

    def pressed_in_time():
        """A busy machine can make the press late, which proves nothing either way."""
        started = time.monotonic()
        ask = desk.ask(text := f"ls {started % 1000:.3f}")
        desk.node.expect_text(text)
        desk.node.set_button("approve", True)
        in_time = time.monotonic() - started < 0.35
        desk.node.press("approve")
        return ask, text, in_time

    for _ in range(20):
        ask, text, in_time = pressed_in_time()
        if in_time:
            break
        desk.api.report("agent", "one", "done")
    assert in_time
    desk.node.read(text)
    desk.node.press("deny")
    assert desk.outcome(ask) == "denied"


def test_a_late_press_is_visibly_refused(desk):
    ask = desk.ask("ls late")
    desk.node.read("ls late")
    desk.api.answer(ask, "deny")
    desk.node.expect_light(0, "working")

    desk.node.expect_refusal("approve")

    assert desk.state_of(ask) == "denied"


def test_a_bare_board_only_denies_until_its_owner_lets_it_allow_blind(set_up):
    desk = set_up("lights", "press", bare=True)
    ask = desk.ask("make build")
    desk.node.read()
    desk.node.expect_refusal("main", 1300)
    desk.node.press("main")
    assert desk.outcome(ask) == "denied"
    desk.node.expect_light(0, "working")

    desk.api.configure_node(desk.id, blind_allow=True)
    ask, other = desk.ask("make build"), desk.ask("make test", session="two")
    desk.node.read()
    desk.node.expect_refusal("main", 1300)
    desk.api.answer(other, "deny")
    desk.node.press("main", 1300)
    assert desk.outcome(ask) == "allowed"
    assert desk.api.get_ask(ask)["unseen"]
    desk.node.expect_light(0, "working")

    ask = desk.ask("sudo make install")
    desk.node.read()
    desk.node.expect_refusal("main", 2300)
    assert desk.state_of(ask) == "open"


def test_a_node_whose_screen_has_failed_allows_nothing_until_it_is_back(set_up):
    desk = set_up("screen", "press", "unplug_screen")
    desk.node.unplug_screen()
    ask = desk.ask("ls unseen")
    desk.expect_log("the screen does not answer")
    desk.node.read()

    desk.node.expect_refusal("approve")
    assert until(lambda: desk.events(NODE_REFUSED))[-1]["reason"] == "cannot be seen"

    desk.node.plug_screen()
    desk.node.read("ls unseen")
    desk.node.press("approve")
    assert desk.outcome(ask) == "allowed"
