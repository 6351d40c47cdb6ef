from itertools import product
from pathlib import Path

import pytest

from gateway.nodes.boards.hardware import profiles, resolve
from host.base.errors import Invalid

MANUAL = (Path(__file__).parents[4] / "docs/hardware.md").read_text()


def test_the_default_console_is_written_in_the_shape_that_firmware_reads():
    assert resolve("node01").model_dump() == {
        "board": "devkitc-1-v1.1",
        "pixels": {"pin": 4, "count": 8},
        "led": None,
        "screen": {"sda": 8, "scl": 9},
        "buttons": {"approve": 5, "deny": 6},
        "presence": None,
        "buzzer": None,
    }


@pytest.mark.parametrize("profile", profiles().values(), ids=lambda profile: profile.name)
def test_every_profile_uses_only_pins_that_it_would_accept(profile):
    assert set(profile.wiring.values()) <= set(profile.free_pins)
    for kind, bare in product(("node01", "node02"), (False, True)):
        hardware = resolve(kind, profile.name, bare=bare)
        assert (hardware.pixels is None) != (hardware.led is None)
        if bare:
            assert (hardware.pixels or hardware.led).pin == profile.light.pin
            assert hardware.buttons == {"main": profile.button}
            assert hardware.screen is hardware.presence is hardware.buzzer is None


@pytest.mark.parametrize("profile", profiles().values(), ids=lambda profile: profile.name)
def test_the_manual_gives_each_profile_its_pins(profile):
    wiring = [profile.wiring[part] for part in ("pixels", "approve", "deny", "sda", "scl", "presence", "buzzer")]
    light = f"{profile.light.pin}" if profile.light.rgb else f"{profile.light.pin} (plain LED)"
    assert "| ".join(f"{cell} " for cell in [f"| `{profile.name}`", light, profile.button, *wiring]) + "|" in MANUAL
    assert f"| `{profile.name}` | {profile.title} | {', '.join(map(str, profile.free_pins))} |" in MANUAL


def test_overrides_move_swap_and_remove_parts():
    console = resolve("node01", overrides=["approve=6", "deny=5", "pixel_count=12", "screen=none", "pixels=8"])
    assert (console.buttons, console.screen) == ({"approve": 6, "deny": 5}, None)
    assert (console.pixels.pin, console.pixels.count) == (8, 12)
    sentry = resolve("node02", overrides=["buzzer=none"])
    assert (sentry.pixels.pin, sentry.presence, sentry.buzzer) == (38, 7, None)


@pytest.mark.parametrize(
    ("kind", "board", "override", "reason"),
    [
        ("node01", "devkitc-1-v1.1", "approve=23", "does not exist"),
        ("node01", "devkitc-1-v1.1", "approve=28", "flash"),
        ("node01", "devkitc-1-v1.1", "approve=36", "octal"),
        ("node01", "devkitc-1-v1.1", "approve=19", "USB"),
        ("node01", "devkitc-1-v1.1", "approve=43", "serial console"),
        ("node01", "devkitc-1-v1.1", "sda=0", "strapping"),
        ("node01", "devkitc-1-v1.1", "approve=38", "onboard light"),
        ("node01", "devkitc-1-v1.1", "approve=6", "approve and deny are both on GPIO6"),
        ("node01", "xiao", "approve=10", "not brought out"),
        ("node01", "xiao", "approve=none", "needs a GPIO number"),
        ("node01", "xiao", "approve=²", "needs a GPIO number"),
        ("node01", "xiao", "approve", "NAME=PIN"),
        ("node01", "xiao", "buzzer=7", "has no 'buzzer'"),
        ("node01", "xiao", "screen=7", "screen=none"),
        ("node01", "xiao", "pixel_count=33", "1 to 32"),
        ("node02", "s3-zero", "pixel_count=3", "single pixel"),
        ("node02", "uno", "main=1", "choose from devkitc"),
    ],
)
def test_a_wiring_that_cannot_work_is_refused_with_its_reason(kind, board, override, reason):
    with pytest.raises(Invalid, match=reason):
        resolve(kind, board, overrides=[override])
