"""The recap of sessions in real terminals."""

import pytest

from tests.real_agents.test_lights import enter


@pytest.mark.parametrize("cli", ["claude", "codex"])
def test_a_session_that_is_closed_after_its_turn_has_finished_and_keeps_its_last_words(workstation, cli):
    desk = workstation(cli)
    desk.model.play("The cart is fixed.")
    desk.open_terminal()
    desk.session(state="done", last_message="The cart is fixed.")

    desk.tmux("set-option", "remain-on-exit", "on")
    enter(desk, "/exit", lambda: desk.gateway.client.sessions()[0]["state"] == "offline")

    [project] = desk.gateway.client.recap()["projects"]
    assert [(each["said"], each["count"], each["has_exited"]) for each in project["finished"]] == [
        ("The cart is fixed.", 1, True)
    ]
    assert not project["failed"]
