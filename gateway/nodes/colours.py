"""Names the light that a pixel shows, from its colour alone, as a person at the desk would."""

from collections.abc import Sequence

from firmware.lib.palette import LIGHTS


def light_of(pixel: Sequence[int]) -> str:
    """Stale and idle differ in rhythm and not in hue, so both read as "white"."""
    if not max(pixel):
        return "dark"

    def distance(name: str) -> float:
        full = LIGHTS[name][0]
        return sum(abs(shown / max(pixel) - wanted / max(full)) for shown, wanted in zip(pixel, full, strict=True))

    nearest = min(LIGHTS, key=distance)
    return "white" if nearest in ("stale", "idle") else nearest
