"""The gateway as a service of the user's account, under systemd or launchd."""

import sys

from gateway.autostart.service import Service
from gateway.home import Home

__all__ = ["Service", "installed", "service_of"]


def service_of(home: Home) -> Service:
    """Whether it is installed or not."""
    # Every gateway imports this package, for `notify`, and needs neither of these.
    from gateway.autostart.launchd import Launchd
    from gateway.autostart.systemd import Systemd

    return Service(home, Launchd(home) if sys.platform == "darwin" else Systemd(home))


def installed(home: Home) -> Service | None:
    service = service_of(home)
    return service if service.roles() else None
