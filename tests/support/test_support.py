"""The short cuts give what a new interpreter would, and hide no fault."""

import os
import signal
import subprocess
import sys

import pytest

from gateway.client import AndonError
from gateway.demo.scratch import GATEWAY
from hil.bench.waiting import until
from host.desk.sessions.service import Sessions
from tests.support.commands import run_command, run_command_process
from tests.support.gateways import InProcessGateway


@pytest.mark.heavy
@pytest.mark.parametrize("arguments", [["--version"], ["status"], ["allow", "--no-such-option"]], ids=" ".join)
def test_a_command_ends_alike_however_it_is_run(arguments):
    new = subprocess.run([*GATEWAY, *arguments], capture_output=True, text=True)
    for ended in (run_command(*arguments), run_command_process(*arguments)):
        assert (ended.returncode, ended.stdout, ended.stderr) == (new.returncode, new.stdout, new.stderr)


def test_a_command_has_its_own_folder_and_environment_and_gives_ours_back(gateway, tmp_path):
    def ours():
        return dict(os.environ), os.getcwd(), sys.argv, sys.stdout, os.fstat(1).st_ino, signal.getsignal(signal.SIGINT)

    before = ours()
    gateway.environment["TERM_PROGRAM"] = "WezTerm"
    assert gateway.run("report", "done", "--agent=script", cwd=tmp_path).returncode == 0
    [session] = gateway.client.sessions()
    assert (session["cwd"], session["terminal"]) == (str(tmp_path.resolve()), "WezTerm")
    assert ours() == before


def test_a_fault_of_a_gateway_on_a_thread_is_in_its_log(tmp_path, monkeypatch):
    monkeypatch.setattr(Sessions, "report", lambda *_: 1 / 0)
    with InProcessGateway(tmp_path / "home") as gateway:
        with pytest.raises(AndonError, match="its log has the cause"):
            gateway.client.report("script", "s", "done")
        until(lambda: "Traceback" in gateway.log.read_text() and "ZeroDivisionError" in gateway.log.read_text())
