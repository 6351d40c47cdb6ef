"""Checks a request from a browser: its Host and Origin, and both secrets of its sign-in."""

import re
from ipaddress import ip_address

from fastapi import HTTPException, Request

from host.auth.sign_ins import SignInProof

SECRET_HEADER = "Andon-CSRF"
_AUTHORITY = re.compile(r"(?P<name>[a-z0-9_.-]{1,253}|\[[0-9a-f:]{2,39}\])(?::(?P<port>[0-9]{1,5}))?")


def check_site(request: Request) -> None:
    """A name that a stranger's DNS points at this machine is no name of ours."""
    name = _authority(request)["name"].strip("[]")
    listed = request.app.state.services.config.dashboard.hosts
    own_address, _ = request.scope["server"] or (None, None)  # what a worker passes on came by no socket
    if not (_is_loopback(name) or name == own_address or name in listed):
        raise HTTPException(
            421, f"the dashboard is not served as {name}; add that to `hosts` under [dashboard] in gateway.toml"
        )
    host = request.headers["host"].lower()
    if (origin := request.headers.get("origin")) and origin.lower() not in (f"http://{host}", f"https://{host}"):
        raise HTTPException(403, "this request comes from another site; a proxy must pass the Host header unchanged")


def cookie_name(request: Request) -> str:
    """All ports of a host share its cookies, so each port names its own."""
    return f"andon-{_authority(request)['port'] or 'default'}"


def proof_of(request: Request) -> SignInProof:
    check_site(request)
    return SignInProof(request.cookies.get(cookie_name(request), ""), request.headers.get(SECRET_HEADER, ""))


def _authority(request: Request) -> re.Match[str]:
    if match := _AUTHORITY.fullmatch(request.headers.get("host", "").lower()):
        return match
    raise HTTPException(400, "Host: give a name or an address, and optionally a port")


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
