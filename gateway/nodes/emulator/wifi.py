"""The ESP32's Wi-Fi station, the access point that it looks for, and the names that it can resolve."""

import asyncio
import ipaddress
import itertools
from collections.abc import Callable

from host.base.errors import Invalid

SSID = "emulated"
PASSWORD = "emulated-wifi"

IDLE, CONNECTING, GOT_IP = 1000, 1001, 1010
BEACON_TIMEOUT, NO_AP_FOUND, WRONG_PASSWORD = 200, 201, 202

ATTEMPT_S = 0.1
MDNS_TIMEOUT_MS = 5000
RSSI_DBM = -55
MAX_HOSTNAME_BYTES = 32


def _is_loopback(text: str) -> bool:
    try:
        return ipaddress.IPv4Address(text).is_loopback
    except ValueError:
        return False


class Wifi:
    """Errors are the board's own, and reach the firmware as they are."""

    def __init__(self, on_association: Callable[[int], None]) -> None:
        self.access_point: tuple[str, str] | None = (SSID, PASSWORD)
        self._hosts = {"localhost": "127.0.0.1"}
        self._on_association = on_association
        # Sockets remember the number, so those from before an outage stay dead after it.
        self._associations = itertools.cycle(range(1, 256))
        self._attempt: asyncio.TimerHandle | None = None
        self.reset()

    def set_access_point(self, access_point: tuple[str, str] | None) -> None:
        self.access_point = access_point
        if self._connected and access_point != self._credentials:
            self._fail(BEACON_TIMEOUT)

    def set_host(self, name: str, address: str | None) -> None:
        if address is None:
            self._hosts.pop(name.lower(), None)
        elif _is_loopback(address):
            self._hosts[name.lower()] = address
        else:
            raise Invalid(f"an emulated board reaches only loopback; give an address in 127.0.0.0/8, not {address!r}")

    def reset(self) -> None:
        self._leave()
        self._active = False
        self._credentials = ("", "")
        self._reason = IDLE
        self._retries = 0
        self._hostname = "mpy-esp32s3"
        self._settings = {"pm": 1, "reconnects": -1, "txpower": 20}

    def active(self, on: bool | None) -> bool:
        if on is not None:
            self._active = on
            if not on:
                self._leave()
        return self._active

    def connect(self, ssid: str, password: str) -> None:
        self._require_started()
        if self._attempt is not None:
            raise OSError("Wifi Internal Error")
        self._leave()
        self._credentials, self._retries = (ssid, password), 0
        self._try_soon()

    def disconnect(self) -> None:
        self._require_started()
        self._leave()

    def status(self, name: str | None) -> int:
        if name == "rssi":
            if not self._connected:
                raise OSError("Wifi Not Connected")
            return RSSI_DBM
        if name is not None:
            raise ValueError("unknown status param")
        if self._connected:
            return GOT_IP
        # These two show even while the driver goes on trying.
        if self._reason in (NO_AP_FOUND, WRONG_PASSWORD):
            return self._reason
        return CONNECTING if self._attempt else self._reason

    def config(self, name: str | None, settings: dict[str, int]) -> int | str | None:
        if name in ("ssid", "essid"):
            return self._credentials[0]
        if not self._settings.keys() >= ({name} if name else settings.keys()):
            raise ValueError("unknown config param")
        if settings and self._attempt is not None:
            raise OSError("Wifi Internal State Error")  # every setting rewrites the driver's whole configuration
        if "txpower" in settings:
            self._require_started()
        if settings.get("pm", 0) not in (0, 1, 2):
            raise OSError("Wifi Invalid Argument")
        self._settings |= settings
        return self._settings[name] if name else None

    def hostname(self, name: str | None) -> str | None:
        if name is None:
            return self._hostname
        if len(name.encode()) > MAX_HOSTNAME_BYTES:
            raise ValueError("")
        self._hostname = name
        return None

    def resolve(self, name: str) -> tuple[str | None, int]:
        """Return the address, if any, and how many milliseconds the lookup blocks."""
        if _is_loopback(name):
            return name, 0  # lwIP parses a number without a network
        if not self._connected:
            return None, 0
        address = self._hosts.get(name.lower())
        return address, MDNS_TIMEOUT_MS if address is None and name.lower().endswith(".local") else 0

    def _require_started(self) -> None:
        if not self._active:
            raise OSError("Wifi Not Started")

    def _leave(self) -> None:
        if self._attempt is not None:
            self._attempt.cancel()
        self._attempt = None
        self._connected = False
        self._on_association(0)

    def _try_soon(self) -> None:
        self._attempt = asyncio.get_running_loop().call_later(ATTEMPT_S, self._try)

    def _try(self) -> None:
        self._attempt = None
        if self.access_point is None or self.access_point[0] != self._credentials[0]:
            self._fail(NO_AP_FOUND)
        elif self.access_point != self._credentials:
            self._fail(WRONG_PASSWORD)
        else:
            self._connected, self._reason = True, IDLE
            self._on_association(next(self._associations))

    def _fail(self, reason: int) -> None:
        self._leave()
        self._reason = reason
        self._retries += 1
        if self._settings["reconnects"] < 0 or self._retries <= self._settings["reconnects"]:
            self._try_soon()
