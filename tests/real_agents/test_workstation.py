import subprocess

import psutil

from host.jobs.tree import is_alive
from tests.real_agents.model_server import ModelServer
from tests.real_agents.workstation import Workstation


def test_a_workstation_ends_its_own_detached_processes_and_no_other_s(offline_desk, tmp_path_factory):
    def detach(desk):
        command = "sleep 600 >/dev/null & echo $!"
        return psutil.Process(int(subprocess.check_output(command, shell=True, env=desk.env, start_new_session=True)))

    other = detach(offline_desk("claude"))
    with ModelServer() as model, Workstation("claude", tmp_path_factory.mktemp("user"), None, model, False) as desk:
        own = detach(desk)
    assert (is_alive(own), is_alive(other)) == (False, True)
