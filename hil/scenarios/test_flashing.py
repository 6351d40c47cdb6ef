import pytest

from gateway.nodes.boards.install import install


class CablePulled(Exception):
    pass


def test_a_booting_node_can_be_flashed_again_and_so_can_one_whose_copy_was_interrupted(set_up):
    desk = set_up("screen", "press", "reset")

    def pull_the_cable(step):
        if "lib/mqtt.py" in step:
            raise CablePulled

    # The firmware is running, so its watchdog is armed.
    with pytest.raises(CablePulled):
        install(desk.node.cable(), desk.bundle, pull_the_cable)
    desk.install()
    desk.expect_new_connection(1)

    desk.node.reset()
    desk.pair()
    desk.install()
    desk.expect_state("online")
    desk.prove_alive()


@pytest.mark.parametrize("broken", ["raise ValueError", "while True:\n    pass"], ids=["crashing", "spinning"])
def test_a_broken_application_can_still_be_flashed(set_up, broken):
    desk = set_up("screen", "press", flash=False)
    (desk.bundle / "a/firmware/start.py").write_text(broken)
    desk.install()

    desk.pair()
    desk.install()

    desk.expect_state("online")
    desk.prove_alive()
