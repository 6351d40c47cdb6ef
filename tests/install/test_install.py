"""Andon as a user installs it: into a clean environment, with the newest libraries that it admits, and no checkout.

These tests use the package index and conda-forge, so `make test` leaves them out.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gateway.system.programs import NeededProgram, fetch
from gateway.web import pages

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.timeout(1200)


def run(*command, **options):
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (built,) = folder.glob("andon-*.whl")
    return built


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize(("version", "source"), [("3.11", wheel), ("3.13", git_url)])
def test_the_demo_runs(tmp_path, version, source):
    python = fetch(
        NeededProgram(f"python{version}", f"python {version}.*", "access to conda-forge, which these tests need")
    )
    run(python, "-m", "venv", tmp_path / "environment")
    programs = tmp_path / "environment/bin"
    # Compiling every library would take longer than all the rest. Python compiles what the demo imports.
    run(programs / "pip", "install", "--no-compile", source(tmp_path))
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    elsewhere = {"cwd": tmp_path, "env": env | {"GATEWAY_HOME": str(tmp_path / "home")}, "input": ""}

    assert run(programs / "gateway", "--version", **elsewhere).startswith("andon ")
    assert "Example" in run(programs / "gateway", "tui", "--help", **elsewhere)
    played = run(programs / "gateway", "demo", **elsewhere)
    assert "docs: allow" in played and "shop: deny" in played

    # The demo opens neither the page nor the TUI, so their files are looked for.
    script = "import gateway, json; print(json.dumps(gateway.__path__[0]))"
    installed = Path(json.loads(run(programs / "python", "-c", script, **elsewhere)))
    assets = [*Path(pages.__file__).with_name("static").rglob("*.*"), *ROOT.glob("gateway/tui/*.tcss")]
    assets += ROOT.glob("host/desk/risk/data/*.toml")
    assert installed.is_relative_to(tmp_path) and assets
    assert [asset for asset in assets if not (installed.parent / asset.relative_to(ROOT)).exists()] == []
