"""One-time links to the dashboard."""

import os
import sys
import webbrowser
from dataclasses import dataclass

from gateway.client import Client


@dataclass(frozen=True)
class SignInLink:
    url: str
    expires_in_s: int


def new_link(gateway: Client, at: str | None = None) -> SignInLink:
    """The code is in the fragment, which no server's or proxy's log sees."""
    offer = gateway.offer_sign_in()
    return SignInLink(f"{(at or gateway.url).rstrip('/')}/#code={offer['code']}", offer["expires_in_s"])


def open_in_browser(link: SignInLink) -> bool:
    # With no desktop, Python would fill the terminal with a text browser, which cannot run the page.
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        return False
    return webbrowser.open(link.url)
