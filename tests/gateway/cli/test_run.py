"""What `gateway run` says while it waits."""

import re

from hil.bench.waiting import until
from tests.support.forks import start_command


def test_run_names_each_ask_of_its_own_job_once(start_gateway, tmp_path):
    gateway = start_gateway('agents.sh = {driver = "command", command = ["sh"]}')
    gateway.client.ask("sh", "another-session", "Write", "not this job's")
    said = tmp_path / "said"
    with (
        said.open("w") as stderr,
        start_command(
            "run",
            "until [ -e go ]; do sleep 0.05; done; echo built",
            env=gateway.environment,
            cwd=tmp_path,
            stderr=stderr,
        ) as command,
    ):
        try:
            (job,) = until(lambda: gateway.client.jobs("running"), "the job")
            session = gateway.client.get_job(job["id"])["attempts"][0]["session"]
            asked = []
            for text in ("make build", "make install"):
                asked.append(gateway.client.ask("sh", session, "Bash", text)["id"])
                until(lambda: asked[-1] in said.read_text(), "word of the ask", seen=said.read_text)
        finally:
            (tmp_path / "go").touch()
    assert command.returncode == 0
    assert re.findall(r"waits for you: \w+, ask (\w+)", said.read_text()) == asked
