"""A conversation that passes between a job and a terminal is counted once."""

import pytest

from tests.real_agents.model_server import OUTPUT
from tests.real_agents.profiles import PROMPT
from tests.real_agents.prompting import wait_for_screen

RESUME = {"claude": ["claude", "--resume"], "codex": ["codex", "resume"]}


@pytest.mark.parametrize("cli", RESUME)
def test_a_job_is_resumed_in_a_terminal_and_then_gets_a_reply(job_desk, tmp_path, cli):
    desk = job_desk(cli, hooks=True)
    client = desk.gateway.client
    job = client.run(PROMPT, agent="worker")
    [transcript] = [*tmp_path.glob(".claude/projects/*/*.jsonl"), *tmp_path.glob(".codex/sessions/**/*.jsonl")]

    def answers(agent):
        return sum(each["output_tokens"] or 0 for each in client.usage()["agents"] if each["agent"] == agent) / OUTPUT

    def in_a_terminal(text):
        desk.model.text, before = text, answers(cli)
        desk.open_terminal([*RESUME[cli], transcript.stem[-36:], "Go on"])
        wait_for_screen(desk, text)
        desk.until(lambda: answers(cli) > before, "the terminal's tokens")
        desk.until(lambda: "done" in [each["state"] for each in client.sessions() if not each["job"]], "its turn")
        desk.kill()

    in_a_terminal("The first.")
    client.reply_to_job(job["id"], "More")
    assert client.wait_for_job(job["id"])["state"] == "done"
    in_a_terminal("The second.")
    assert (answers("worker"), answers(cli)) == (2, 2)
