"""Steps that the tests of the two plugins share."""

import json

from tests.real_agents.workstation import PATIENCE_S


def say(desk, text, slot=None, expected="delivered"):
    return _ended(desk, desk.gateway.client.say(desk.session()["slot"] if slot is None else slot, text), expected)


def interrupt(desk):
    return _ended(desk, desk.gateway.client.interrupt(desk.session()["slot"]), "delivered")


def _ended(desk, prompt, expected):
    prompt = desk.gateway.client.get_prompt(prompt["id"], wait_s=PATIENCE_S)
    assert prompt["state"] == expected, f"{prompt['note']}\n{desk.describe()}"
    return prompt


def sent_by_user(desk, text):
    """How often the model's latest request of a turn holds this as a message of the user's, or as a part of one."""
    request = next(each for each in map(json.loads, reversed(desk.model.requests)) if each.get("tools"))
    contents = [message["content"] for message in request["messages"] if message["role"] == "user"]
    parts = [part for each in contents for part in ([{"text": each}] if isinstance(each, str) else each)]
    return [part.get("text") for part in parts].count(text)


def wait_for_screen(desk, text):
    desk.until(lambda: desk.shows(text), f"{text!r} on the screen")


def type_line(desk, text):
    desk.tmux("send-keys", "-l", text)
    wait_for_screen(desk, text)
    desk.tmux("send-keys", "Enter")
