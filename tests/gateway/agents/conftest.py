import json

import pytest

from gateway.agents.registry import PROGRAMS
from tests.support.commands import run_command


class UserHome:
    """A person's scratch home, with no agent on PATH until a test puts one there."""

    def __init__(self, root):
        self.home = root / "user"
        self.gateway_home = root / "gateway's home 家"
        self.bin = root / "bin"
        self.home.mkdir()
        self.bin.mkdir()
        self.env = {"HOME": str(self.home), "PATH": str(self.bin), "GATEWAY_HOME": str(self.gateway_home)}

    def save(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = json.dumps(content, indent=2) + "\n"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def files(self):
        return {str(path.relative_to(self.home)): path.read_bytes() for path in self.home.rglob("*") if path.is_file()}

    def setup(self, *arguments, typed="", exit_code=0, mcp=False):
        result = run_command("setup", *arguments, *([] if mcp else ["--no-mcp"]), env=self.env, stdin=typed)
        assert result.returncode == exit_code, result.stderr
        assert "Traceback" not in result.stderr
        return result


@pytest.fixture
def owner(tmp_path, monkeypatch):
    owner = UserHome(tmp_path)
    for agent in PROGRAMS.values():
        monkeypatch.delenv(agent.home.variable, raising=False)
    monkeypatch.setenv("PATH", str(owner.bin))
    return owner
