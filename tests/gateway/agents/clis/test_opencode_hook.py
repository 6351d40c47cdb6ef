"""OpenCode's requests where its terminal cannot easily be brought to make them. The fields are those of 1.19.5."""

import pytest

from gateway.agents.clis.opencode.hook import TRANSLATOR
from gateway.agents.translator import Decision
from host.base.limits import MAX_ASK_DETAIL_CHARS, WHILE_IT_WAITS_S

COMMAND = {"id": "per_1", "permission": "bash", "metadata": {"command": "git add . && make"}, "cwd": "/shop"}
CHOICES = [{"label": "Yes", "description": ""}, {"label": "No", "description": ""}]
PLAN_QUESTION = "Plan at plans/a b.md is complete. Would you like to switch to the build agent and start implementing?"


def question(text="Go on?", **fields):
    asked = {"id": "que_1", "questions": [{"question": text, "custom": False, "options": CHOICES}]}
    return TRANSLATOR.translate("question.asked", asked | fields)


@pytest.mark.parametrize(
    ("always", "shown"),
    [
        (["git add *", "make *"], "bash(git add *), bash(make *), in every conversation"),
        (["make *", "*"], "every use of bash, in every conversation"),
    ],
)
def test_a_rule_names_every_pattern_and_is_never_offered_as_lasting(always, shown):
    rules = TRANSLATOR.translate("permission.asked", COMMAND | {"always": always}).rules
    assert list(rules) == ["session"] and rules["session"].startswith(shown)


@pytest.mark.parametrize("always", [None, [], "make *", [{"pattern": "*"}], ["x" * 5000]])
def test_a_rule_that_cannot_be_shown_exactly_is_not_offered(always):
    assert TRANSLATOR.translate("permission.asked", COMMAND | {"always": always}).rules == {}


def test_a_question_is_held_only_for_a_plugin_that_can_answer_it():
    """The last release's plugin would wait for the hook, and report nothing meanwhile."""
    assert (question().state, question().detail) == ("waiting", "has a question")
    assert question(answerable=True).request.questions[0]["free_text"] is False


def test_a_permission_whose_answer_opencode_did_not_take_is_left_to_the_keyboard():
    report = TRANSLATOR.translate("permission.asked", COMMAND | {"answerable": False})
    assert (report.state, report.ref) == ("waiting", "per_1")


@pytest.mark.parametrize("asked", [None, [], [{"text": "Go on?"}], "Go on?"])
def test_a_question_in_an_unknown_form_is_left_to_the_keyboard(asked):
    assert question(answerable=True, questions=asked).state == "waiting"


@pytest.mark.parametrize("content", [None, b"", b"\xff", b"#" * (MAX_ASK_DETAIL_CHARS + 1)], ids=range(4))
def test_a_plan_that_cannot_be_shown_whole_is_asked_about_in_opencode_s_words(tmp_path, content):
    (tmp_path / "plans").mkdir()
    if content is not None:
        (tmp_path / "plans/a b.md").write_bytes(content)
    fields = {"answerable": True, "tool_name": "plan_exit", "worktree": str(tmp_path)}
    request = question(PLAN_QUESTION, **fields).request
    assert (request.kind, request.text) == ("question", PLAN_QUESTION)
    (tmp_path / "plans/a b.md").write_text("# Steps")
    assert question(PLAN_QUESTION, **fields).request.kind == "plan"


def test_a_model_cannot_have_a_file_shown_by_wording_its_question_as_a_plan(tmp_path):
    (tmp_path / "plans").mkdir()
    (tmp_path / "plans/a b.md").write_text("private")
    assert question(PLAN_QUESTION, answerable=True, tool_name="question", worktree=str(tmp_path)).request.detail == ""


def test_a_denial_without_words_has_no_message_since_one_would_let_the_model_go_on():
    ask = TRANSLATOR.translate("permission.asked", COMMAND)
    assert TRANSLATOR.reply(Decision(ask, {"state": "denied"}), COMMAND) == {"response": "reject"}


def test_a_job_s_requests_are_held_only_for_as_long_as_the_job_says(monkeypatch):
    monkeypatch.delenv("ANDON_JOB_SESSION", raising=False)
    assert TRANSLATOR.hold_setting("opencode", COMMAND) == ("opencode", WHILE_IT_WAITS_S)
    monkeypatch.setenv("ANDON_JOB_SESSION", "worker/job-1")
    assert TRANSLATOR.hold_setting("opencode", COMMAND) == ("opencode", 0)


@pytest.mark.parametrize(
    ("fields", "state"), [({}, "done"), ({"finish": "length"}, "error"), ({"finish": "shell"}, "idle")]
)
def test_only_a_whole_answer_is_done(fields, state):
    assert TRANSLATOR.translate("session.status", {"status": {"type": "idle"}} | fields).state == state
