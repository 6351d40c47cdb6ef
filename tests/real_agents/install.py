"""Installs the pinned agent CLIs and mcporter into an ignored folder: `python -m tests.real_agents.install`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from gateway.system.programs import NeededProgram, fetch

PACKAGES = [
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.3",
    "@google/gemini-cli@0.72.0",
    "@earendil-works/pi-coding-agent@1.11.0",
    "opencode-ai@1.19.5",
    "@github/copilot@1.0.102",
]
NODE = NeededProgram("node", "nodejs 24.*", "access to conda-forge, which these tests need")
CACHE = Path(__file__).parents[2] / ".agents_cache"
BIN = CACHE / "node_modules" / ".bin"
# In a folder of its own, so that its many libraries change none that an agent runs with.
MCPORTER_FOLDER = CACHE / "mcporter"
MCPORTER = MCPORTER_FOLDER / "node_modules" / ".bin" / "mcporter"
NPM_OPTIONS = ["--no-package-lock", "--no-audit", "--no-fund"]
INSTALLS = {CACHE: PACKAGES, MCPORTER_FOLDER: ["mcporter@0.12.3"]}
# What a CLI would make anew in each scratch home: its compiled code, and the 235 MB that Copilot unpacks.
SHARED_CACHES = {"NODE_COMPILE_CACHE": str(CACHE / "compiled"), "COPILOT_PKG_CACHE_HOME": str(CACHE / "copilot")}


def is_installed(folder=CACHE):
    stamp = folder / "installed.txt"
    return stamp.exists() and stamp.read_text().split() == INSTALLS[folder]


def unpack_copilot(node_bin):
    """Now, so that no two tests do it at once, and none is killed halfway through."""
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "PATH": str(node_bin), "COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
        subprocess.run([BIN / "copilot", "--help"], env=env | SHARED_CACHES, check=True, stdout=subprocess.DEVNULL)


def main():
    node_bin = fetch(NODE).parent
    for folder, packages in INSTALLS.items():
        if is_installed(folder):
            continue
        print(f"Installing {', '.join(packages)} into {folder} (about a minute, once) ...", file=sys.stderr)
        folder.mkdir(exist_ok=True)
        # npm keeps whatever this file lists, and a package that was renamed would keep its command too.
        (folder / "package.json").write_text("{}")
        subprocess.run(
            [node_bin / "npm", "install", "--prefix", folder, *NPM_OPTIONS, *packages],
            env=os.environ | {"PATH": f"{node_bin}{os.pathsep}{os.environ['PATH']}"},
            check=True,
        )
        (folder / "installed.txt").write_text("\n".join(packages))
    unpack_copilot(node_bin)


if __name__ == "__main__":
    main()
