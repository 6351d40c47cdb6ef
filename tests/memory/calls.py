"""What the tests of projects and of trust ask of a gateway. `echo` shows its prompt, and `sh` runs it."""

import json
import shlex

from gateway.demo.scratch import GATEWAY
from hil.bench.waiting import until

AGENTS = """
agents.echo = {driver = "command", command = ["cat"]}
agents.sh = {driver = "command", command = ["sh"]}
"""
LESSON = "The staging deploy needs the VPN, or kubectl hangs"
TASK = "Deploy the new build to staging with kubectl"


def command(*arguments):
    return shlex.join([*GATEWAY, *map(str, arguments)])


def memory(gateway, *arguments, **options):
    ended = gateway.run("memory", *map(str, arguments), "--json", **options)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def told(gateway, folder, task=TASK):
    return gateway.client.memory_context(task, str(folder))["entries"]


def outcome(gateway, job):
    def stored():
        return next((each for each in gateway.client.list_memory(tag="job") if each["ref"] == f"job:{job['id']}"), None)

    return until(stored, f"the outcome of job {job['id']}", 60)
