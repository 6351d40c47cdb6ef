"""A worker joins the daemon on its own machine. Here that is the stand-in."""

import pytest

from hil.bench.waiting import until
from tests.gateway.agents.clis.codex import samples
from tests.gateway.agents.clis.codex.stand_in import StandInDaemon
from tests.gateway.workers.conftest import PATIENCE_S


@pytest.mark.heavy
@pytest.mark.slow
def test_the_desk_answers_and_prompts_a_session_in_a_worker_s_daemon(pair, tmp_path):
    def wait(condition):
        return until(condition, timeout_s=PATIENCE_S)

    with StandInDaemon(tmp_path / ".codex") as codex:
        pair.laptop.client.report("codex", samples.THREAD, "working", cwd=samples.CWD, transcript=codex.transcript)
        codex.request(*samples.command())
        [ask] = wait(pair.client.asks)
        pair.client.answer(ask["id"], "allow", remember="session")
        assert wait(lambda: codex.replies) == [(samples.command()[1], {"decision": "acceptForSession"})]

        codex.end_turn(items=[{"id": "1", "type": "agentMessage", "text": "It is made."}])
        session = pair.session(host="laptop", state="done", last_message="It is made.")
        pair.client.say(session["id"], "Now test it")
        assert wait(lambda: codex.called("turn/start"))[0]["input"] == [{"type": "text", "text": "Now test it"}]
