"""What a gateway makes of the status lines' figures. tests/real_agents/test_status_line.py holds the CLIs to these."""

import os
import time
from itertools import count

import pytest

from hil.bench.waiting import until
from tests.gateway.hook.payloads import run_hook
from tests.gateway.hook.status_lines import RESETS_AT, kept, payload, redraw

pytestmark = pytest.mark.heavy
MARKS = count(1)


def spent(gateway):
    """Once the gateway has read every file, which a later one shows."""
    mark = next(MARKS)
    run_hook(gateway.home.root, "claude", {"hook_event_name": "Stop", "session_id": "mark"})
    redraw(gateway.home.root, {"session_id": "mark", "context_window": {"used_percentage": mark}})
    until(lambda: session(gateway, "mark").get("context_percent") == mark, "the files to be read")
    return gateway.client.usage()["total"]["cost_usd"]


def session(gateway, name="s"):
    return next((each for each in gateway.client.sessions() if each["session"] == name), {})


def run(gateway, pid, start, *costs, name="s"):
    """A process opens a conversation at one total, and is prompted."""
    redraw(gateway.home.root, payload(start, name, is_prompted=False), CLAUDE_PID=str(pid))
    for cost in costs:
        redraw(gateway.home.root, payload(cost, name), CLAUDE_PID=str(pid))


def test_resumes_forks_and_a_second_terminal_count_only_their_own(gateway):
    run(gateway, 1, 0, 1, 2)
    run(gateway, 2, 2, 3)  # resumed
    run(gateway, 3, 2, 2.5)  # beside that, or after it was killed before saving its total
    run(gateway, 4, 3, 4, name="fork")
    for cost in (0, 8):  # its transcript tells this one's
        redraw(gateway.home.root, payload(cost, "in an editor"), CLAUDE_CODE_ENTRYPOINT="claude-vscode")
    assert spent(gateway) == 4.5

    run(gateway, 1, 3, 3.25)  # the first comes back to it by /resume
    run(gateway, 2, 0, 0.25)  # and the second, to a total that was never saved
    assert spent(gateway) == 5


def test_a_first_answer_that_overtakes_the_first_redraw_is_counted(gateway):
    for name, source in (("s", "startup"), ("old", "resume")):
        start = {"hook_event_name": "SessionStart", "session_id": name, "source": source}
        run_hook(
            gateway.home.root, "claude", start, env={"HOME": str(gateway.home.root), "CLAUDE_PID": str(os.getpid())}
        )
    spent(gateway)
    assert session(gateway)["cost_usd"] is None
    redraw(gateway.home.root, payload(1))
    redraw(gateway.home.root, payload(7, "old"))
    assert spent(gateway) == 1
    assert [session(gateway, name)["cost_usd"] for name in ("s", "old")] == [1, 7]


def test_what_was_spent_before_setup_is_today_s_only_if_its_session_began_today(gateway):
    for name, usd, duration_ms in (("new", 2, 0), ("old", 70, 2 * 86400 * 1000)):
        redraw(
            gateway.home.root, payload(0, name) | {"cost": {"total_cost_usd": usd, "total_duration_ms": duration_ms}}
        )
    assert spent(gateway) == 2

    for path in kept(gateway.home.root):  # as after a restore from a backup
        path.unlink()
    redraw(gateway.home.root, payload(0, "new") | {"cost": {"total_cost_usd": 3, "total_duration_ms": 0}})
    assert spent(gateway) == 3


def test_nothing_is_lost_while_the_gateway_is_down_nor_repeated_at_its_start(gateway):
    run(gateway, 1, 0, 1)
    assert spent(gateway) == 1
    gateway.stop()
    redraw(gateway.home.root, payload(2, five_hour=50), CLAUDE_PID="1")
    run(gateway, 2, 2, 3)
    down_until = time.time()
    for _ in range(2):
        gateway.start()
        assert spent(gateway) == 3
        [quota] = gateway.client.quotas()
        assert quota["read_at"] < down_until
        gateway.stop()
    gateway.start()


def test_two_accounts_are_two_quotas(gateway, tmp_path):
    redraw(gateway.home.root, payload(five_hour=10))
    redraw(gateway.home.root, payload(session="t", five_hour=90), CLAUDE_CONFIG_DIR=str(tmp_path))
    spent(gateway)
    quotas = {each["account"]: (each["used_percent"], each["resets_at"]) for each in gateway.client.quotas()}
    assert quotas == {"": (10, RESETS_AT), str(tmp_path): (90, RESETS_AT)}


def test_an_old_file_goes_once_it_is_counted_and_its_process_has_ended(gateway):
    gateway.stop()
    run(gateway, 2**31 - 1, 0, 1, name="ended")
    run(gateway, os.getpid(), 0, 2)
    (gateway.home.status_lines / "draft.json.123").write_text("{")
    (gateway.home.status_lines / "empty.json").touch()
    for path in kept(gateway.home.root):
        os.utime(path, (time.time() - 7200,) * 2)
    gateway.start()
    until(lambda: len(kept(gateway.home.root)) == 1, "the old files to go")
    redraw(gateway.home.root, payload(3))
    assert spent(gateway) == 4


@pytest.mark.slow
def test_a_machine_that_gets_another_name_keeps_its_figures_its_lights_and_its_limits(start_gateway):
    agent = '[agents.mine]\ndriver = "command"\ncommand = ["true"]\n'
    gateway = start_gateway(f'host = "at-home"\n{agent}')
    run(gateway, 1, 0, 2)
    gateway.client.report("mine", "s", "limited")
    assert spent(gateway) == 2

    for name in ("at-home", "at-work", "at-home"):
        gateway.stop()
        gateway.configure(f'host = "{name}"\n{agent}')
        gateway.start()
        gateway.client.reload()
        assert spent(gateway) == 2
        assert [each["agent"] for each in gateway.client.usage()["agents"]] == ["claude"]
        assert [each["label"] for each in gateway.client.quotas()] == ["claude"]
        assert [each["host"] for each in gateway.client.sessions()] == [name, name]
        assert [each["state"] for each in gateway.client.agents()] == ["limited"]
