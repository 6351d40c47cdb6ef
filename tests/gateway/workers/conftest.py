"""A gateway and its workers, each a process with a home of its own, and a network between them that can be cut."""

import json
from contextlib import ExitStack, closing, contextmanager

import pytest

from gateway.demo.scratch import GATEWAY
from hil.bench.proxy import Proxy
from hil.bench.waiting import until
from tests.support.gateways import GatewayProcess

PATIENCE_S = 90
# `hold` notes each start, says something, and ends once its prompt's file exists.
AGENTS = r"""
[agents.echo]
driver = "command"
command = ["cat"]

[agents.hold]
driver = "command"
command = ["sh", "-c", 'read f; echo >>"$f.runs"; echo began; until [ -e "$f" ]; do sleep 0.05; done; echo "$f ended"']
context = false
"""
ASKER = f"""
[agents.asker]
driver = "command"
command = {json.dumps([*GATEWAY, "hook", "claude"])}
env = {{ANDON_JOB_HOLD_S = "{PATIENCE_S}"}}
context = false
"""


class Cluster:
    def __init__(self, folder, stack, config=""):
        self._folder, self._stack, self.machines = folder, stack, []
        self.gateway = self._machine("server", f'host = "server"\n{config}')
        self.tls_port = self.gateway.hold_port()
        if "[mqtt]" not in config:
            self.gateway.configure(f'host = "server"\n{config}\n[mqtt]\ntls_port = {self.tls_port}')

    @property
    def client(self):
        return self.gateway.client

    def invite(self, name, *options):
        """Return the invitation, and the network that it leads through."""
        network = self._stack.enter_context(closing(Proxy("127.0.0.1", self.tls_port)))
        url = f"mqtts://localhost:{network.port}"
        invited = self.gateway.run("worker", "invite", name, "--broker", url, *options)
        assert invited.returncode == 0, invited.stderr
        return invited.stdout, network

    def prepare(self, name, config=AGENTS):
        machine = self._machine(name, config)
        machine.work = self._folder / f"{name}-work"
        machine.work.mkdir()
        return machine

    def add(self, name, *options, config=AGENTS):
        return self.join(name, *self.invite(name, *options), config)

    def join(self, name, invitation, network, config=AGENTS):
        worker = self.prepare(name, config)
        worker.network = network
        joined = worker.run("worker", "join", "--folder", str(worker.work), stdin=invitation)
        assert joined.returncode == 0, joined.stderr
        worker.start()
        self.await_state(name, "online")
        return worker

    def await_state(self, name, state):
        def states():
            return {worker["name"]: worker["state"] for worker in self.client.items("/v1/workers")}

        until(lambda: states()[name] == state, f"{name} to be {state}", PATIENCE_S, seen=states)

    def session(self, **fields):
        def matching():
            return next((each for each in self.client.sessions() if fields.items() <= each.items()), None)

        return until(matching, f"a session with {fields}", PATIENCE_S, seen=self.client.sessions)

    def ended(self, job):
        return self.client.get_job(job["id"], PATIENCE_S)

    def hold(self, worker, name, **fields):
        """Return a job that is running on the worker, once its first words have reached the gateway."""
        job = self.client.submit(f"{name}\n", agent="hold", host=worker.home.root.name, **fields)
        assert next(self.client.job_output(job["id"]))["text"] == "began\n"
        return job

    def _machine(self, name, config):
        self.machines.append(machine := GatewayProcess(self._folder / name, config))
        self._stack.push(machine.__exit__)
        self._stack.callback(_end_jobs, machine)
        return machine


def _end_jobs(machine):
    for begun in machine.home.jobs.glob("*/*/begun"):
        begun.with_name("cancel").touch()
        until(begun.with_name("ending.json").exists, "a job to end")


def data(machine, *arguments, **options):
    ended = machine.run(*arguments, "--json", **options)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


@contextmanager
def cluster_in(folder, config=""):
    with ExitStack() as stack:
        cluster = Cluster(folder, stack, config)
        cluster.gateway.start()
        yield cluster
    for machine in cluster.machines:
        assert not machine.log.exists() or "Traceback" not in machine.log.read_text(), machine.log.read_text()


@pytest.fixture
def cluster(tmp_path):
    with cluster_in(tmp_path.resolve()) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """For the tests that leave the line as it is: a server with one agent, and the owner's laptop."""
    with cluster_in(
        tmp_path_factory.mktemp("pair").resolve(), '[agents.echo]\ndriver = "command"\ncommand = ["rev"]'
    ) as cluster:
        cluster.laptop = cluster.add("laptop", "--owner", config=AGENTS + ASKER + '[worker]\ngates = ["test -e made"]')
        yield cluster
