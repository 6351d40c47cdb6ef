"""The machine's own Chromium, kept to loopback."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# The headless shell is the same engine with no window to build, which saves most of each test's time.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    # Names under .test stand for a stranger's DNS that points here. No other name resolves.
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@contextmanager
def chromium():
    program = os.environ.get("ANDON_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    assert program, (
        "this needs Chromium: sudo apt install chromium-headless-shell, or set ANDON_CHROMIUM to the program"
    )
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
        yield browser
