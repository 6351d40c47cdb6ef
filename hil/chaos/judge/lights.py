"""Whether the lights showed what was true."""

from collections.abc import Iterator

from hil.chaos.records import LightCheck, Records

# Enough that every session of a run has a pixel of its own.
CONSOLE_PIXELS = 32
URGENCY = ("waiting", "error", "done", "working", "limited", "idle")
# The other lights have a colour of their own, which goes by the light's name.
COLOURS = {"idle": "white", "stale": "white", "offline": "dark"}


def is_true(light_check: LightCheck) -> bool:
    colours = [COLOURS.get(light, light) for light in light_check.true]
    return light_check.api in light_check.true and light_check.pixel in (None, *colours)


def failed_light_checks(records: Records) -> Iterator[str]:
    for each in records.light_checks:
        if not is_true(each):
            pixel = f" and the pixel {each.pixel}" if each.pixel else ""
            yield f"{each.what}: the API shows {each.api}{pixel}, and the truth is {' or '.join(each.true)}"


def true_lights(records: Records) -> dict[str, list[str]]:
    """What each node must show once all jobs have ended and left their slots."""
    state_in = {records.slots[session]: state for session, state in records.states.items()}
    states = {
        "node01": [state_in.get(slot, "dark") for slot in range(CONSOLE_PIXELS)],
        "node02": [min(records.states.values(), key=URGENCY.index, default="dark")],
    }
    return {node: [COLOURS.get(state, state) for state in row] for node, row in states.items()}


def false_lights(records: Records) -> Iterator[str]:
    for node, truth in true_lights(records).items():
        if records.lights.get(node) != truth:
            yield f"{node} shows {records.lights.get(node)}, and the truth is {truth}"
