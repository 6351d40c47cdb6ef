"""Claude Code is told to keep all that the owner was shown, and nothing else."""

import pytest

from gateway.agents.clis.claude import rules

RULE = {"type": "addRules", "behavior": "allow", "destination": "localSettings"}
GIT = RULE | {"rules": [{"toolName": "Bash", "ruleContent": "git init *"}]}
FOLDER = {"type": "addDirectories", "directories": ["/srv"], "destination": "session"}
EDITS = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}


def request(*suggestions):
    return {"permission_suggestions": [*suggestions]}


def test_a_rule_for_the_session_writes_no_file_and_changes_no_mode():
    payload = request(GIT, FOLDER, EDITS)
    assert rules.offered(payload) == {
        "session": "Bash(git init *); access to /srv",
        "always": "Bash(git init *), saved in .claude/settings.local.json; access to /srv",
    }
    assert rules.updates(payload, "session") == [GIT | {"destination": "session"}, FOLDER]
    assert rules.updates(payload, "always") == [GIT, FOLDER]


def test_what_it_suggests_only_for_the_session_is_not_offered_for_always():
    [(scope, words)] = rules.offered(request(EDITS)).items()
    assert (scope, "acceptEdits" in words) == ("session", True)


@pytest.mark.parametrize(
    "suggestion",
    [
        EDITS | {"mode": "bypassPermissions"},
        GIT | {"type": "replaceRules"},
        GIT | {"behavior": "deny"},
        GIT | {"destination": "elsewhere"},
        RULE | {"rules": [*GIT["rules"], "Bash"]},
        None,
    ],
)
def test_a_suggestion_that_cannot_be_shown_exactly_is_left_out(suggestion):
    assert rules.offered(request(suggestion)) == {}
    assert rules.updates(request(FOLDER, suggestion), "session") == [FOLDER]
