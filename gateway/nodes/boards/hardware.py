"""What is wired to which pin: a board's profile, the kind of node, and the owner's overrides."""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel, ConfigDict

from host.base.errors import Invalid

Kind = Literal["node01", "node02"]

DEFAULT_BOARD = "devkitc-1-v1.1"
CONSOLE_PIXELS = 8
MAX_PIXELS = 32

GPIOS = frozenset(range(49)) - {22, 23, 24, 25}
RESERVED = (
    (range(26, 33), "is wired to the flash and PSRAM"),
    (range(33, 38), "is taken on modules with octal flash or PSRAM"),
    ((19, 20), "carries USB"),
    ((43, 44), "carries the serial console"),
    ((0, 3, 45, 46), "is a strapping pin, which decides how the chip boots"),
)


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Pixels(_Frozen):
    pin: int
    count: int


class Led(_Frozen):
    pin: int
    active_low: bool


class ScreenPins(_Frozen):
    sda: int
    scl: int


class Hardware(_Frozen):
    """Goes into a node's /node.json as it is. Exactly one of `pixels` and `led` is set."""

    board: str
    pixels: Pixels | None
    led: Led | None
    screen: ScreenPins | None
    buttons: dict[str, int]
    presence: int | None
    buzzer: int | None


class OnboardLight(_Frozen):
    pin: int
    rgb: bool
    active_low: bool = False


class Profile(_Frozen):
    name: str
    title: str
    light: OnboardLight
    button: int
    exposed: tuple[int, ...]
    wiring: dict[str, int]

    @property
    def free_pins(self) -> list[int]:
        return [pin for pin in self.exposed if self.objection_to(pin) is None]

    def objection_to(self, pin: int) -> str | None:
        """Why no external part can go on this pin, or None if one can."""
        if pin not in GPIOS:
            return "does not exist on an ESP32-S3"
        if pin == self.light.pin:
            return "drives the onboard light"
        for pins, reason in RESERVED:
            if pin in pins:
                return reason
        return None if pin in self.exposed else f"is not brought out on the {self.title}"


@cache
def profiles() -> dict[str, Profile]:
    tables = tomllib.loads(files("gateway.nodes.boards").joinpath("profiles.toml").read_text())
    return {name: Profile(name=name, **table) for name, table in tables.items()}


def resolve(kind: Kind, board: str = DEFAULT_BOARD, *, bare: bool = False, overrides: Sequence[str] = ()) -> Hardware:
    """Work out a node's wiring. Overrides read like `approve=7`, `pixel_count=12` or `buzzer=none`."""
    if not (profile := profiles().get(board)):
        raise Invalid(f"no board is called {board!r}; choose from {', '.join(profiles())}")
    pins = _default_pins(kind, profile, bare)
    count = CONSOLE_PIXELS if kind == "node01" and not bare else 1
    names = [*pins, *["screen"] * ("sda" in pins), *["pixel_count"] * ("pixels" in pins)]
    settings = _parse(overrides, names, f"a bare {kind}" if bare else kind)

    for name, value in settings.items():
        if name == "pixel_count":
            count = _pixel_count(value)
        elif name == "screen":
            if value != "none" or settings.keys() & {"sda", "scl"}:
                raise Invalid("either leave the screen out with screen=none, or move it with sda=PIN and scl=PIN")
            del pins["sda"], pins["scl"]
        elif value == "none" and name in ("presence", "buzzer"):
            del pins[name]
        else:
            pins[name] = _pin(profile, name, value)
    _refuse_shared_pins(pins)

    if pins.get("pixels") == profile.light.pin:
        if count > 1 and "pixel_count" in settings:
            raise Invalid("the onboard light is a single pixel; say where the strip is with pixels=PIN")
        count = 1
    return Hardware(
        board=board,
        pixels=Pixels(pin=pins["pixels"], count=count) if "pixels" in pins else None,
        led=None if "pixels" in pins else Led(pin=profile.light.pin, active_low=profile.light.active_low),
        screen=ScreenPins(sda=pins["sda"], scl=pins["scl"]) if "sda" in pins else None,
        buttons={name: pins[name] for name in ("approve", "deny", "main") if name in pins},
        presence=pins.get("presence"),
        buzzer=pins.get("buzzer"),
    )


def _default_pins(kind: Kind, profile: Profile, bare: bool) -> dict[str, int]:
    if kind not in ("node01", "node02"):
        raise Invalid(f"no kind of node is called {kind!r}; choose node01 or node02")
    onboard = {"pixels": profile.light.pin} if profile.light.rgb else {}
    onboard["main"] = profile.button
    if bare:
        return onboard
    if kind == "node01":
        return {name: profile.wiring[name] for name in ("pixels", "approve", "deny", "sda", "scl")}
    return {name: profile.wiring[name] for name in ("pixels", "presence", "buzzer")} | onboard


def _parse(overrides: Sequence[str], names: Sequence[str], node: str) -> dict[str, str]:
    settings: dict[str, str] = {}
    for override in overrides:
        name, equals, value = (part.strip().lower() for part in override.partition("="))
        if not equals:
            raise Invalid(f"{override!r} is no pin override; write NAME=PIN, such as {names[0]}=7")
        if name not in names:
            raise Invalid(f"{node} has no {name!r} to set; choose from {', '.join(names)}")
        if name in settings:
            raise Invalid(f"{name} is set twice; keep one")
        settings[name] = value
    return settings


def _is_small_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 4


def _pixel_count(value: str) -> int:
    if not (_is_small_number(value) and 1 <= int(value) <= MAX_PIXELS):
        raise Invalid(f"pixel_count={value} is out of range; give 1 to {MAX_PIXELS}")
    return int(value)


def _pin(profile: Profile, name: str, value: str) -> int:
    choices = ", ".join(map(str, profile.free_pins))
    if not _is_small_number(value):
        raise Invalid(f"{name} needs a GPIO number, not {value!r}; choose from {choices}")
    pin = int(value)
    is_onboard_pixel = name == "pixels" and profile.light.rgb and pin == profile.light.pin
    is_onboard_button = name in ("approve", "deny", "main") and pin == profile.button
    if not (is_onboard_pixel or is_onboard_button) and (objection := profile.objection_to(pin)):
        raise Invalid(f"{name}={pin} will not work: GPIO{pin} {objection}; choose from {choices}")
    return pin


def _refuse_shared_pins(pins: dict[str, int]) -> None:
    users: dict[int, str] = {}
    for name, pin in pins.items():
        if pin in users:
            raise Invalid(f"{users[pin]} and {name} are both on GPIO{pin}; move one of them")
        users[pin] = name
