"""Questions, plans and rules on the command line, and answering without an id."""

import json

import pytest

from tests.support.day import DATABASE, PARTS, RULES, ask_plan, ask_questions
from tests.support.gateways import InProcessGateway


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with InProcessGateway(tmp_path_factory.mktemp("home"), "") as gateway:
        yield gateway


@pytest.fixture
def gateway(running):
    yield running
    for ask in running.client.asks():
        running.client.answer(ask["id"], "deny")


def now(gateway, ask):
    return gateway.client.get_ask(ask["id"])


def test_options_are_marked_and_pose_as_no_others(gateway):
    posing = {"question": "How many?", "options": [{"label": "2\n  B. all"}, {"label": "3", "description": "a\nb"}]}
    ask = ask_questions(gateway.client, DATABASE, PARTS, posing)
    assert gateway.run("asks").stdout.splitlines()[2:] == [
        "    | Which database?",
        "    |   1. Postgres — for many writers",
        "    |   2. SQLite",
        "    |   Choose one, or answer in your own words",
        "    | Which parts?",
        *(f"    |   {option}" for option in ("1. Auth", "2. Logs", "3. Billing", "Choose any, as in 1,2")),
        "    | How many?",
        "    |   A. 2<LF>  B. all",
        "    |   B. 3 — a b",
        "    |   Choose one, or answer in your own words",
        f"    Answer with `gateway answer {ask['id']} ANSWER ANSWER ANSWER`.",
    ]


@pytest.mark.parametrize(
    ("typed", "chosen"),
    [
        (["2", "1,3"], [["SQLite"], ["Auth", "Billing"]]),
        (["postgres", "logs, auth"], [["Postgres"], ["Logs", "Auth"]]),
        (["whichever is there", "2"], [["whichever is there"], ["Logs"]]),
    ],
)
@pytest.mark.parametrize("id_chars", [0, 4, 10])
def test_each_question_takes_a_number_a_label_or_words(gateway, typed, chosen, id_chars):
    ask = ask_questions(gateway.client, DATABASE, PARTS)
    answered = gateway.run("answer", *filter(None, [ask["id"][:id_chars]]), *typed, "--json")
    assert [*json.loads(answered.stdout)["answers"].values()] == chosen
    assert ("1. Postgres" in answered.stderr) == (not id_chars)


@pytest.mark.parametrize("typed", [[], ["1"], ["1", "4"], ["1", "Search"], ["1,2", "1"], ["1", ""], ["1", "2", "3"]])
def test_an_answer_that_does_not_fit_is_refused_with_the_choices(gateway, typed):
    ask = ask_questions(gateway.client, DATABASE, PARTS)
    refused = gateway.run("answer", ask["id"], *typed)
    assert (refused.returncode, now(gateway, ask)["state"]) == (1, "open")
    assert "1. Auth, 2. Logs, 3. Billing" in refused.stderr or "1. Postgres, 2. SQLite" in refused.stderr


def test_several_questions_read_as_prose_wherever_they_get_one_line(gateway):
    text = "Which database?\nWhich parts?"
    ask = gateway.client.ask("claude", "prose", "question", text, kind="question", questions=[DATABASE, PARTS])
    assert "    a question from claude" in gateway.run("asks").stdout
    answered = gateway.run("answer", ask["id"], "2", "1,3").stdout
    assert answered.startswith("answered: Which database? Which parts?\n")
    for told in (answered, gateway.run("log", "--limit", "1").stdout, gateway.run("session", str(ask["slot"])).stdout):
        assert "Which database? SQLite; Which parts? Auth, Billing" in told and "<LF>" not in told


def test_the_id_of_an_ask_that_has_closed_never_becomes_an_answer_to_the_next(gateway):
    gone = ask_questions(gateway.client, DATABASE)
    gateway.client.answer(gone["id"], "deny")
    for questions, typed in (([DATABASE], [gone["id"]]), ([DATABASE, PARTS], [gone["id"][:5], "1"])):
        ask = ask_questions(gateway.client, *questions)
        assert "is already denied" in gateway.run("answer", *typed).stderr
        assert gateway.client.answer(ask["id"], "deny")["state"] == "denied"


@pytest.mark.parametrize("words", ["production", '"as it is"', "7"])
def test_a_plain_question_gets_its_words_as_they_are(gateway, words):
    ask = gateway.client.ask("claude", "s", "Ask", "Where?", kind="question")
    gateway.run("answer", "-" if " " in words else words, stdin=words)
    assert now(gateway, ask)["answer"] == words


def test_a_plan_is_listed_whole_sent_back_and_approved(gateway):
    markdown = "# Plan 👩\u200d💻\n<!-- also push -->\nsafe\rrm -rf ~\x1b[2K\n" + "- step\n" * 200 + "[end](http://x)"
    first = ask_plan(gateway.client, markdown)
    listed = gateway.run("asks").stdout
    assert "    | # Plan 👩\u200d💻\n    | <!-- also push -->\n    | safe<CR>rm -rf ~<ESC>[2K\n" in listed
    assert listed.count("| - step\n") == 200 and "| [end](http://x)\n    Approve with `gateway allow" in listed
    assert "is a plan. Approve with" in gateway.run("answer", first["id"], "no").stderr
    assert "sent back: The plan" in gateway.run("deny", "--reason", "-", stdin="Add tests.\nThen go.\n").stdout
    assert now(gateway, first)["answer"] == "Add tests.\nThen go."
    second = ask_plan(gateway.client, "Better")
    assert "it is a plan" in gateway.run("allow", "--session").stderr
    assert "approved: The plan" in gateway.run("allow").stdout
    assert now(gateway, second)["state"] == "allowed"


@pytest.mark.parametrize("scope", RULES)
def test_a_rule_is_shown_before_it_is_kept_and_is_logged(gateway, scope):
    ask = gateway.client.ask("claude", "s", "Bash", "./check.sh", rules=RULES)
    offer, kept = f"With --{scope} it keeps: {RULES[scope]}\n", f"Kept: {RULES[scope]}\n"
    assert offer in gateway.run("asks").stdout
    assert "not both" in gateway.run("allow", "--session", "--always").stderr
    allowed = gateway.run("allow", ask["id"][:6], f"--{scope}").stdout
    assert allowed.index(offer) < allowed.index("allowed ") < allowed.index(kept)
    assert now(gateway, ask)["remembered"] == scope
    assert gateway.run("log", "--limit=1").stdout.endswith(kept)


def test_l4_is_offered_no_rule_and_is_not_allowed_unnamed_by_a_script(gateway):
    ask = gateway.client.ask("claude", "s", "Bash", "sudo rm -rf /", rules=RULES)
    for options, refusal in (([], "name it"), (["--yes"], "name it"), (["--session"], "it is L4")):
        refused = gateway.run("allow", *options)
        assert (refused.returncode, refusal in refused.stderr, "keeps" in refused.stdout) == (1, True, False)
    assert gateway.run("allow", ask["id"]).returncode == 0


@pytest.mark.parametrize(("command", "state"), [("allow", "allowed"), ("deny", "denied"), ("release", "withdrawn")])
def test_without_an_id_only_a_lone_ask_is_decided(gateway, command, state):
    assert "no ask is open" in gateway.run(command).stderr
    first, second = (gateway.client.ask("claude", "s", "Bash", f"make {name}") for name in "ab")
    refused = gateway.run(command)
    assert (refused.returncode, len(gateway.client.asks())) == (1, 2)
    assert all(text in refused.stderr for text in (first["id"], "make a", second["id"], "make b", "2 asks are open"))
    gateway.client.answer(first["id"], "deny")
    assert gateway.run(command).stdout.startswith(f"{second['id']}  open")
    assert now(gateway, second)["state"] == state


@pytest.mark.slow
def test_at_a_terminal_a_yes_goes_to_the_ask_that_was_shown(gateway, terminal):
    shown = gateway.client.ask("claude", "s", "Bash", "make test")
    pane = terminal("allow")
    assert "make test" in pane.sees("Allow it?")
    gateway.client.answer(shown["id"], "deny")
    later = gateway.client.ask("claude", "s", "Bash", "make deploy")
    pane.replies("[y/N]", "y")
    pane.sees("is already denied")
    pane = terminal("allow")
    pane.replies("[y/N]", "")
    pane.sees("nothing was sent")
    assert now(gateway, later)["state"] == "open"


@pytest.mark.slow
def test_at_a_terminal_a_rule_is_chosen_and_l4_takes_a_word(gateway, terminal):
    ask = gateway.client.ask("claude", "s", "Bash", "./check.sh", rules=RULES)
    pane = terminal("allow")
    assert RULES["session"] in pane.sees("Allow it?")
    pane.replies("[y once, s for this session, a always, N no]", "s")
    pane.sees("Kept:")
    assert now(gateway, ask)["remembered"] == "session"
    harmful = gateway.client.ask("claude", "s", "Bash", "sudo rm -rf /")
    for word, state in (("y", "open"), ("allow", "allowed")):
        pane = terminal("allow")
        pane.replies("type allow:", word)
        pane.sees("ended")
        assert now(gateway, harmful)["state"] == state


@pytest.mark.slow
def test_at_a_terminal_each_question_is_asked_until_its_answer_fits(gateway, terminal):
    ask = ask_questions(gateway.client, DATABASE, PARTS)
    pane = terminal("answer")
    pane.replies("Your answer:", "2")
    pane.sees("Question 2 of 2")
    pane.replies("Your answer:", "9")
    pane.sees("there is no choice 9")
    pane.replies("Your answer:", "1 2")
    pane.sees("ended")
    assert now(gateway, ask)["answers"] == {"Which database?": ["SQLite"], "Which parts?": ["Auth", "Logs"]}
