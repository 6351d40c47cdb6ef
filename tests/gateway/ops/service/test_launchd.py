"""Only the file is checked: no test has a Mac to give it to."""

import plistlib
import subprocess

import pytest

from gateway.home import Home
from gateway.ops.service.launchd import Launchd


@pytest.mark.slow
def test_a_launch_agent_keeps_awkward_paths_and_its_command_says_why_it_failed(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    home = Home(tmp_path / """桌面 <a> & "it's" $HOME""")
    home.create()
    launchd = Launchd(home)
    agent = plistlib.loads(launchd.render("serve", {"GATEWAY_HOME": str(home.root)}).encode())
    assert launchd.file("serve") == tmp_path / "Library/LaunchAgents" / f"{agent['Label']}.plist"
    usual = Launchd(Home(tmp_path / "Library/Application Support/andon"))
    assert len({agent["Label"], launchd.unit("watchdog"), usual.unit("serve")}) == 3

    home.config.write_text("api.prot = 1")
    (tmp_path / "gateway.py").write_text("raise SystemExit(0)")
    done = subprocess.run(agent["ProgramArguments"], env=agent["EnvironmentVariables"], cwd=agent["WorkingDirectory"])
    assert (done.returncode, "did you mean port?" in (home.logs / "serve.failure").read_text()) == (1, True)
