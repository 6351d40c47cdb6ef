"""Finds the programs that Andon runs, or fetches them from conda-forge into the user's cache."""

import asyncio
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from host.base.errors import Unavailable

# Package managers put brokers in sbin, which is often not on a user's PATH.
SBIN_FOLDERS = ("/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin")
FETCH_TIMEOUT_S = 300


@dataclass(frozen=True)
class NeededProgram:
    name: str
    conda_spec: str
    install_hint: str


MOSQUITTO = NeededProgram(
    "mosquitto", "mosquitto >=2.0.20,<2.1", "`sudo apt install mosquitto` or `brew install mosquitto`"
)
MICROPYTHON = NeededProgram(
    "micropython", "micropython 1.29.*", "`brew install micropython` or `conda install -c conda-forge micropython`"
)
TMUX = NeededProgram("tmux", "tmux >=3.3,<4", "`sudo apt install tmux` or `brew install tmux`")


def cache_folder() -> Path:
    return Path(os.environ.get("GATEWAY_CACHE") or user_cache_path("andon"))


def locate(program: NeededProgram) -> Path:
    """Return the program's path. The first call on a machine without it downloads it."""
    search_path = os.pathsep.join([os.environ.get("PATH", os.defpath), *SBIN_FOLDERS])
    if found := shutil.which(program.name, path=search_path):
        return Path(found)
    return fetch(program)


def fetch(program: NeededProgram) -> Path:
    """Return the path of conda-forge's build, whatever PATH holds."""
    prefix = cache_folder() / program.name
    complete = prefix / ".complete"
    try:
        prefix.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.with_suffix(".lock")):
            if not complete.exists():
                print(f"Fetching {program.name} from conda-forge into {prefix} (once) ...", file=sys.stderr)
                # A thread of its own, because the caller may already be inside an event loop.
                with ThreadPoolExecutor(1) as pool:
                    pool.submit(asyncio.run, _fetch(program, prefix)).result()
                complete.touch()
    except Exception as error:  # py-rattler's many error types share no base class
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise Unavailable(
            f"{program.name} is not on PATH and could not be fetched ({cause}); install it with {program.install_hint}"
        ) from error
    if found := shutil.which(program.name, path=os.pathsep.join([str(prefix / "bin"), str(prefix / "sbin")])):
        return Path(found)
    raise Unavailable(f"{prefix} holds no {program.name}; delete that folder and try again")


async def _fetch(program: NeededProgram, prefix: Path) -> None:
    import rattler  # 9 MiB that most runs never need

    downloads = cache_folder() / "downloads"
    async with asyncio.timeout(FETCH_TIMEOUT_S):
        records = await rattler.solve(
            ["conda-forge"],
            [program.conda_spec],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty())
