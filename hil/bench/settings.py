"""bench.toml: which boards are on the bench, and how they reach this machine."""

import os
from ipaddress import IPv4Address
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from gateway.cli.flash import PASSWORD_VARIABLE
from gateway.nodes.boards.hardware import DEFAULT_BOARD, Kind
from gateway.nodes.bundle import WifiLogin
from gateway.nodes.emulated import EMULATED_WIFI
from host.base.errors import Invalid
from host.base.inputs import Input, describe
from host.base.user_files import MIB, read_toml

# As a port, this puts an emulated board behind a pty, and the bench then uses nothing but that pty.
EMULATOR = "emulator"


class BoardSettings(Input):
    port: str
    board: str = DEFAULT_BOARD
    pins: tuple[str, ...] = ()
    control: Literal["channel", "person"] = "channel"


class BenchSettings(Input):
    address: IPv4Address = IPv4Address("127.0.0.1")
    ssid: str | None = None
    nodes: dict[Kind, BoardSettings]

    def wifi(self) -> WifiLogin:
        if all(node.port == EMULATOR for node in self.nodes.values()):
            return EMULATED_WIFI
        if not self.ssid or PASSWORD_VARIABLE not in os.environ:
            raise Invalid(f"boards need Wi-Fi; give `ssid` in the bench file, and set {PASSWORD_VARIABLE}")
        return WifiLogin(self.ssid, os.environ[PASSWORD_VARIABLE])


def load(path: Path) -> BenchSettings:
    try:
        settings = BenchSettings.model_validate(read_toml(path, MIB))
    except ValidationError as error:
        raise Invalid(f"{path}: {describe(error.errors())}; docs/testing.md has an example") from None
    settings.wifi()
    return settings
