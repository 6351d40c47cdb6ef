"""Copies a bundle to a board so that an interruption at any point leaves a board that can be flashed again."""

import json
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from gateway.nodes.boards.cable import CALL_LIMIT_S, REFUSAL, STEP, Progress, mpremote
from host.base.errors import Invalid

# The first with the `tls` module and TCP_NODELAY.
OLDEST_MICROPYTHON = (1, 23)
MAX_BUNDLE_BYTES = 1024 * 1024
MAX_SETTINGS_BYTES = 16 * 1024

LAUNCHER = "main.py"
STAGED_LAUNCHER = "main.py.new"
SETTINGS = "node.json"
SETTINGS_MARK = "andon-settings: "

# The scripts below run on the board. A watchdog cannot be stopped, but a second WDT() changes its timeout.
TAKE_OVER = f"""
import sys
_found = sys.implementation
_chip = getattr(_found, '_machine', sys.platform)
if _found.name != 'micropython' or 'ESP32S3' not in _chip.replace('-', ''):
    print({REFUSAL!r} + 'runs', _found.name, 'for', _chip + ', not MicroPython for the ESP32-S3')
    raise ValueError
if _found.version[:2] < {OLDEST_MICROPYTHON}:
    print({REFUSAL!r} + 'runs MicroPython %d.%d, and Andon needs %d.%d' % (_found.version[:2] + {OLDEST_MICROPYTHON}))
    raise ValueError
import machine
machine.WDT(timeout={CALL_LIMIT_S * 1000})
"""

# The launcher goes first, so that nothing half removed can boot. Without settings, the files are someone else's.
CLEAR = f"""
import machine, os
def remove(path):
    if os.stat(path)[0] & 0x4000:
        for name in os.listdir(path):
            remove(path + '/' + name)
        os.rmdir(path)
    else:
        os.remove(path)
present = os.listdir('/')
for name in ({LAUNCHER!r}, {STAGED_LAUNCHER!r}, 'boot.json', 'crash.txt', 'ca.der', 'a', 'b'):
    if name in present and {SETTINGS!r} in present:
        remove('/' + name)
    elif name in present:
        kept = name + '.before-andon'
        while kept in present:
            kept += '_'
        os.rename('/' + name, '/' + kept)
        print({STEP!r} + "Kept the board's own", name, 'as', kept)
machine.RTC().memory(b'')
for name in FOLDERS:
    os.mkdir('/' + name)
"""

VERIFY_AND_ARM = f"""
import hashlib, os
for name, expected in DIGESTS:
    digest = hashlib.sha256()
    with open('/' + name, 'rb') as file:
        while chunk := file.read(512):
            digest.update(chunk)
    if digest.digest().hex() != expected:
        raise ValueError(name + ' was damaged on the way')
os.rename('/' + {STAGED_LAUNCHER!r}, '/' + {LAUNCHER!r})
print({STEP!r} + 'Verified', len(DIGESTS), 'files; restarting the board')
"""

PRINT_SETTINGS = f"""
import os
if {SETTINGS!r} in os.listdir('/'):
    with open('/' + {SETTINGS!r}, 'rb') as _file:
        print({SETTINGS_MARK!r} + _file.read(min(os.stat('/' + {SETTINGS!r})[6], {MAX_SETTINGS_BYTES})).hex())
"""

# mpremote's reset takes effect 0.1 s after the command.
RESTART = [["reset"], ["disconnect"], ["sleep", "0.15"]]


def install(port: str, bundle: Path, progress: Progress) -> None:
    """Replace Andon's files on the board with the bundle's, verify them there, and restart it."""
    targets = {name: STAGED_LAUNCHER if name == LAUNCHER else name for name in _files_in_copy_order(bundle)}
    folders = sorted({parent.as_posix() for name in targets for parent in Path(name).parents} - {"."})
    digests = [(target, sha256((bundle / source).read_bytes()).hexdigest()) for source, target in targets.items()]

    # The soft reset frees the memory of whatever was running; the raw REPL then starts no main.py.
    commands = [["exec", TAKE_OVER], ["soft-reset"], ["exec", f"FOLDERS = {folders!r}{CLEAR}"]]
    for number, (source, target) in enumerate(targets.items(), 1):
        announcement = f"{STEP}Copying {source} ({number} of {len(targets)})"
        commands += [["exec", f"print({announcement!r})"], ["fs", "--force", "cp", f"./{source}", f":/{target}"]]
    commands += [["exec", f"DIGESTS = {digests!r}{VERIFY_AND_ARM}"], *RESTART]

    progress(f"Connecting to {port}")
    mpremote(port, commands, progress, bundle)


def interrupt(port: str) -> None:
    """Stop the board's program, changing no file. Raises if `install` could not even begin."""
    mpremote(port, [["exec", TAKE_OVER]], lambda _: None)


def read_settings(port: str) -> dict[str, Any] | None:
    """Return the board's /node.json, or None if it has no whole one. The board restarts afterwards."""
    commands = [["exec", TAKE_OVER], ["soft-reset"], ["exec", PRINT_SETTINGS], *RESTART]
    for line in mpremote(port, commands, lambda _: None):
        if line.startswith(SETTINGS_MARK):
            with suppress(ValueError):
                if isinstance(settings := json.loads(bytes.fromhex(line.removeprefix(SETTINGS_MARK))), dict):
                    return settings
    return None


def _files_in_copy_order(bundle: Path) -> list[str]:
    """Settings come first, because they mark what follows as Andon's; the launcher comes last."""
    for name in (SETTINGS, LAUNCHER):
        if not (bundle / name).is_file():
            raise Invalid(f"{bundle} holds no {name}; make a bundle with `gateway node bundle`")
    paths = [path for path in bundle.rglob("*") if path.is_file()]
    if sum(path.stat().st_size for path in paths) > MAX_BUNDLE_BYTES:
        raise Invalid(f"{bundle} holds over {MAX_BUNDLE_BYTES // 1024} KiB; make a new one with `gateway node bundle`")
    names = {path.relative_to(bundle).as_posix() for path in paths}
    return [SETTINGS, *sorted(names - {SETTINGS, LAUNCHER}), LAUNCHER]
