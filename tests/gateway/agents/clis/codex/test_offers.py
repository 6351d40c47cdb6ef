import pytest

from gateway.agents.clis.codex.offers import offer_for
from gateway.agents.clis.codex.protocol import Message
from gateway.agents.translator import Decision
from tests.gateway.agents.clis.codex import samples
from tests.gateway.agents.clis.codex.samples import CHANGES, CWD


def offer(request, changes=None):
    method, params = request
    return offer_for(Message(id=0, method=method, params=params), CWD, changes)


def reply(offered, state, remembered=None):
    return offered.result(Decision(offered.ask, {"state": state, "remembered": remembered}))


@pytest.mark.parametrize(
    ("changes", "text", "rules"),
    [
        ({}, "touch made.txt", ["session", "always"]),
        ({"cwd": "/etc"}, "# in /etc\ntouch made.txt", ["session", "always"]),
        ({"command": "./bash -lc ls"}, "./bash -lc ls", ["session", "always"]),
        ({"command": "/bin/bash -lc ls more"}, "/bin/bash -lc ls more", ["session", "always"]),
        ({"environmentId": "prod", "availableDecisions": None}, '# {"environmentId":"prod"}\ntouch made.txt', []),
        ({"asRoot": True, "availableDecisions": ["accept"]}, '# {"asRoot":true}\ntouch made.txt', []),
        ({"kind": "writeStdin", "availableDecisions": []}, "# input for a command that is running\ntouch made.txt", []),
    ],
)
def test_a_command_is_shown_with_all_that_widens_it(changes, text, rules):
    ask = offer(samples.command(**changes)).ask
    assert (ask.request.text, [*ask.rules]) == (text, rules)


def test_a_rule_that_is_wider_than_the_command_says_so():
    offered = offer(samples.command("git push"))
    assert offered.ask.rules["always"].startswith("every command that starts with `git`, outside the sandbox")
    assert reply(offered, "allowed", "always")["decision"] == {
        "acceptWithExecpolicyAmendment": {"execpolicy_amendment": ["git"]}
    }


def test_always_for_a_host_allows_it_and_never_bans_it():
    offered = offer(samples.network())
    assert offered.ask.request.text == "# network-access https://example.org\ncurl example.org"
    assert offered.ask.rules["session"] == "connections to example.org, until this session ends"
    assert reply(offered, "allowed", "always") == {"decision": samples.HOST_RULE}


def test_a_file_change_names_every_path_and_shows_every_line():
    request = offer(samples.file_change(), CHANGES).ask.request
    assert request.text == "edit a.py, move to /etc/b.py, delete old.txt (+1 -3 lines)"
    assert request.paths == [f"{CWD}/a.py", "/etc/b.py", f"{CWD}/old.txt"]
    assert request.detail.endswith("+y\n@@ delete old.txt\n-one\n-two")
    widened = offer(samples.file_change(grantRoot="/"), CHANGES).ask
    assert (widened.request.text.endswith('{"grantRoot":"/"}'), widened.rules) == (True, {})


def test_permissions_are_granted_as_shown_or_not_at_all():
    offered, asked = offer(samples.permissions()), {"network": {"enabled": True}}
    assert '{"network":{"enabled":true}}' in offered.ask.request.text
    assert reply(offered, "allowed") == {"permissions": asked, "scope": "turn"}
    assert reply(offered, "allowed", "session") == {"permissions": asked, "scope": "session"}
    assert reply(offered, "denied")["permissions"] == {}


@pytest.mark.parametrize(
    "request_",
    [
        samples.command(kind="humanCommand"),
        samples.command(command=None),
        samples.command(command=["ls"]),
        samples.command(availableDecisions=["approve", "reject"]),
        samples.file_change(),
        samples.question(isSecret=True),
        samples.question(options=7),
        samples.mcp_tool(_meta=None),
        samples.mcp_tool(requestedSchema={"type": "object", "properties": {"name": {"type": "string"}}}),
        ("item/tool/call", samples.IN_TURN),
    ],
)
def test_what_cannot_be_shown_or_answered_exactly_is_left_to_the_keyboard(request_):
    assert offer(request_) is None
