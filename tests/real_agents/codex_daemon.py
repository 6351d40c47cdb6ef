"""Lets the real Codex start its daemon, as it does by default, inside a scratch home."""

import json
import os
import shutil
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.real_agents.install import CACHE


@contextmanager
def allowed(codex_home):
    """Enter this before the workstation, which ends the daemon with everything else that it started."""
    config = codex_home / "config.toml"
    package, settings = codex_home / "packages/app-server-daemon/current", codex_home / "app-server-daemon"
    package.parent.mkdir(parents=True)
    package.symlink_to(_shared_package())
    settings.mkdir()
    (settings / "settings.json").write_text(json.dumps({"updater": {"autoUpdateEnabled": False}}))
    try:
        yield lambda: config.write_text(config.read_text().replace("daemon_auto_start = false\n", ""))
    finally:
        # The socket lies outside the home, where a daemon that was killed leaves it.
        if (link := codex_home / "app-server-control/app-server-control.sock").is_symlink():
            for path in (link.resolve(), link.resolve().with_suffix(".lock")):
                path.unlink(missing_ok=True)


def _shared_package():
    """Codex would copy these 400 MB into each home. Hooks tell the daemon by this folder's name in their PATH."""
    [installed] = CACHE.glob("node_modules/@openai/codex-*/vendor/*")
    shared = CACHE / "app-server-daemon" / str((installed / "bin/codex").stat().st_mtime_ns)
    if not shared.exists():
        shared.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=shared.parent) as scratch, suppress(OSError):  # another test was first
            Path(shutil.copytree(installed, Path(scratch, "package"), copy_function=os.link)).rename(shared)
    return shared.resolve(strict=True)
