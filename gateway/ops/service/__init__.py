"""The gateway as a service of the user's account, under systemd or launchd."""

import sys

from gateway.home import Home
from gateway.ops.service.launchd import Launchd
from gateway.ops.service.service import Service
from gateway.ops.service.systemd import Systemd

__all__ = ["Service", "installed", "service_of"]


def service_of(home: Home) -> Service:
    """Whether it is installed or not."""
    return Service(home, Launchd(home) if sys.platform == "darwin" else Systemd(home))


def installed(home: Home) -> Service | None:
    service = service_of(home)
    return service if service.roles() else None
