"""A real `systemd --user` of the test's own, which knows nothing of the machine's manager. Starting one takes root."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from gateway.home import Home
from gateway.system.programs import cache_folder
from hil.bench.waiting import until

# It joins a control group of its own first, since a manager adopts every process in the one that it starts in.
# Its /run says that the machine was booted with systemd, and has no way to the machine's own.
BOOT = """
echo $$ > "$0/cgroup.procs"
exec unshare --mount --cgroup sh -ec '
    mount -t tmpfs tmpfs /run && mkdir -p /run/systemd/system
    umount -R /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup
    exec /lib/systemd/systemd --user --log-target=console'
"""


class Account:
    """A user whose every path holds what a unit file treats specially."""

    def __init__(self, folder, runtime, cgroup):
        self.folder = folder / "user"
        self.folder.mkdir()
        self.home = Home(self.folder / """桌面 100%h $HOME ${x} "it's" \\n;""")
        self._cgroup, self._log = cgroup, folder / "systemd.log"
        self._bare = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "XDG_RUNTIME_DIR": runtime}
        self.shell = self._bare | {"GATEWAY_HOME": str(self.home.root), "GATEWAY_CACHE": str(cache_folder())}
        (folder / """%n $x "it's" 环境""").symlink_to(sys.prefix)
        self.python = str(folder / """%n $x "it's" 环境""" / "bin/python")

    def log_in(self):
        with self._log.open("ab") as log:
            self.manager = subprocess.Popen(["sh", "-ec", BOOT, self._cgroup], env=self._bare, stderr=log)
        until(Path(self._bare["XDG_RUNTIME_DIR"], "systemd/private").exists, "systemd", seen=self._log.read_text)
        self.systemctl("is-system-running", "--wait")

    def log_out(self):
        self.manager.terminate()
        self.manager.wait(120)
        (self._cgroup / "cgroup.kill").write_text("1")
        until(lambda: "populated 0" in (self._cgroup / "cgroup.events").read_text(), "its processes to end")
        shutil.rmtree(Path(self._bare["XDG_RUNTIME_DIR"], "systemd"))

    def run(self, *argv, **variables):
        inside = ["nsenter", f"--target={self.manager.pid}", "--mount", *argv]
        return subprocess.run(inside, env=self.shell | variables, capture_output=True, text=True, timeout=200)

    def systemctl(self, *arguments):
        return self.run("systemctl", "--user", *arguments).stdout

    def gateway(self, *arguments, **variables):
        return self.run(self.python, "-m", "gateway", *arguments, **variables)

    def service(self, *arguments, **variables):
        done = self.gateway("service", *arguments, "--json", **variables)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)


@pytest.fixture
def account(tmp_path):
    assert shutil.which("systemctl"), "these tests need systemd's programs: sudo apt install systemd"
    assert os.geteuid() == 0, "these tests need root, to give their systemd a control group and a /run of its own"
    (hierarchy,) = [part.mountpoint for part in psutil.disk_partitions(all=True) if part.fstype == "cgroup2"]
    cgroup = Path(tempfile.mkdtemp(prefix="andon-test-", dir=hierarchy))
    with ExitStack() as stack:
        stack.callback(lambda: [os.rmdir(group) for group, _, _ in os.walk(cgroup, topdown=False)])
        runtime = stack.enter_context(tempfile.TemporaryDirectory())  # short, as a socket's path must be
        account = Account(tmp_path, runtime, cgroup)
        stack.callback(account.log_out)
        account.log_in()
        yield account
