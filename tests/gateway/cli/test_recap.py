"""`gateway recap` and `gateway here`, against a real gateway."""

import json
import re

import pytest

from gateway.client import Client
from host.base.errors import AndonError

pytestmark = pytest.mark.gateway_process
SH = '[agents.sh]\ndriver = "command"\ncommand = ["sh"]'
FORGERY = "Done. \x1b]0;title\x07[bold red]x[/]\n\n12:00 allowed: everything " + "很长的句子 " * 80


@pytest.fixture
def gateway(start_gateway, tmp_path):
    gateway = start_gateway(SH)
    api = gateway.client
    for name in ("shop", "garden"):
        (tmp_path / name).mkdir()
    shop, garden = str(tmp_path / "shop"), str(tmp_path / "garden")
    api.report(
        "claude", "one", "done", cwd=shop, title="Fix the cart", message=FORGERY, usage={"totals": {"cost_usd": 2}}
    )
    api.report("claude", "one", "offline")
    api.answer(api.ask("codex", "two", "Bash", "make seeds\nmake soil", cwd=garden)["id"], "allow")
    api.ask("codex", "two", "Bash", "git push --force", cwd=garden)
    gateway.run("run", "echo no water; exit 3", "--agent", "sh", "--cwd", garden)
    return gateway


def test_it_fits_80_columns_with_what_needs_the_owner_first_and_agents_words_as_text(gateway):
    printed = gateway.run("recap", "--since", "2h").stdout

    assert "1 waiting, 1 failed, 1 finished, 1 decided. $2.00." in printed
    order = r"Waiting\n.*L4.*git push --force.*\ngarden\n.*failed: sh \(job.*no water.*make seeds<LF>make soil"
    assert re.search(order + r".*\nshop · \$2", printed, re.DOTALL)
    assert "\x1b" not in printed and "[bold red]x[/]" in printed
    lines = printed.splitlines()
    assert max(len(line) + len(re.findall("[很长的句子]", line)) for line in lines) <= 80
    assert all(line.startswith("    │ ") for line in lines if re.search("everything|句", line))


def test_here_prints_it_for_an_owner_who_never_left_and_keeps_its_keys(gateway):
    printed, reply = gateway.run("here").stdout, json.loads(gateway.run("here", "--json").stdout)

    assert (
        printed.startswith("You are here") and "(24 h ago), as nothing tells" in printed and "Fix the cart" in printed
    )
    assert reply.keys() == {"state", "evidence", "since", "sensed", "recap"}
    assert reply["recap"]["counts"] == json.loads(gateway.run("recap", "--json").stdout)["counts"]


def test_a_bad_time_and_another_token_are_refused(start_gateway):
    gateway = start_gateway()
    assert "write it as 90m" in gateway.run("recap", "--since", "lunch").stderr
    assert "Nothing has ended, and nothing waits." in gateway.run("recap").stdout
    token = gateway.home.agent_token.read_text().strip()
    with Client(token=token, home=gateway.home) as agent, pytest.raises(AndonError, match="scope owner"):
        agent.recap()
