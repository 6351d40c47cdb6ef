"""An answer fits its questions, or is refused with the choices."""

import pytest
from pydantic import ValidationError

from host.base.errors import Invalid
from host.desk.ask_service import Answerer
from host.desk.asks import exact, questions
from host.desk.asks.answers import Answer

OWNER = Answerer("owner", "api")
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def question(text, *labels, multiple=False, free_text=True):
    options = [{"label": label, "description": ""} for label in labels]
    return {"question": text, "multiple": multiple, "free_text": free_text, "options": options}


DATABASE = question("Which DB?", "Postgres", "SQLite")
PARTS = question("Which parts?", "Auth", "Logs, all of them", "Logs", multiple=True)
STRICT = question("Go on?", "Yes", "No", free_text=False)
WORKERS = question("How many?", "2", "4", "8")


@pytest.mark.parametrize(
    ("asked", "given", "chosen"),
    [
        (DATABASE, " sqlite ", ["SQLite"]),
        (DATABASE, "SQLite, but in WAL mode", ["SQLite, but in WAL mode"]),
        (DATABASE, "2", ["2"]),
        (PARTS, "Auth, Logs, all of them", ["Auth", "Logs, all of them"]),
        (PARTS, "Logs,Auth,Logs", ["Logs", "Auth"]),
        (PARTS, ["Auth", "and a cache"], ["Auth", "and a cache"]),
    ],
)
def test_what_a_program_sends_is_labels_or_free_text(asked, given, chosen):
    assert questions.fit([asked], {asked["question"]: given}) == [chosen]


@pytest.mark.parametrize(
    ("asked", "typed", "chosen"),
    [
        (DATABASE, "2", ["SQLite"]),
        (DATABASE, "２", ["SQLite"]),
        (DATABASE, "5432", ["5432"]),
        (DATABASE, '"3"', ["3"]),
        (PARTS, "1，3", ["Auth", "Logs"]),
        (WORKERS, "2", ["2"]),
        (WORKERS, "b", ["4"]),
        (question("Which port?"), "1", ["1"]),
    ],
)
def test_what_a_person_types_may_be_the_options_markers(asked, typed, chosen):
    assert questions.from_typed(asked, typed) == chosen


@pytest.mark.parametrize(("asked", "typed"), [(DATABASE, "3"), (DATABASE, "0"), (DATABASE, "1 2"), (STRICT, "maybe")])
def test_a_typed_answer_that_does_not_fit_gets_the_choices(asked, typed):
    with pytest.raises(Invalid, match=f"one of 1. {asked['options'][0]['label']}, 2. "):
        questions.from_typed(asked, typed)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"answers": {"Which DB?": "SQLite"}}, 'also answer "Go on\\?" with one of 1. Yes, 2. No$'),
        ({"answers": {"Which DB": "SQLite", "Go on?": "Yes"}}, "was not asked.*1. Postgres"),
        ({"answers": {"Which DB?": "Postgres, SQLite", "Go on?": "Yes"}}, "2 choices.*1. Postgres"),
        ({"answers": {"Which DB?": " ", "Go on?": "Yes"}}, "empty.*1. Postgres"),
        ({"answers": {"Which DB?": [], "Go on?": "Yes"}}, "empty.*1. Postgres"),
        ({"answers": {"Which DB?": "SQLite", "Go on?": "Perhaps"}}, "none of its choices.*1. Yes"),
        ({"text": "SQLite"}, "1. Postgres.*1. Yes"),
        ({"decision": "allow"}, "1. Postgres.*1. Yes"),
    ],
)
async def test_an_answer_that_does_not_fit_leaves_the_ask_open(desk, answer, cause):
    ask = await desk.ask(kind="question", questions=[DATABASE, STRICT])
    with pytest.raises(Invalid, match=cause):
        await desk.asks.answer(ask.id, Answer(**answer), OWNER)
    assert desk.asks.get(ask.id).state == "open"


async def test_answers_are_stored_in_the_questions_order_and_a_secret_only_for_the_asker(desk):
    ask = await desk.ask(kind="question", questions=[DATABASE, question("Which token?")])
    ended = await desk.asks.answer(ask.id, Answer(answers={"Which token?": TOKEN, "Which DB?": "sqlite"}), OWNER)
    assert (ended.state, ended.risk, ended.answers[0]) == ("answered", None, ["SQLite"])
    assert ended.answer.startswith("Which DB? SQLite\nWhich token? ")
    assert TOKEN not in str([ended.public(), desk.store.all("SELECT * FROM events")])
    assert exact.with_answer(desk.store, ended).public()["answers"] == {
        "Which DB?": ["SQLite"],
        "Which token?": [TOKEN],
    }


async def test_a_question_without_options_takes_answers_by_its_text_as_typed(desk):
    text = f"Is {TOKEN} still good?"
    ask = await desk.ask(text, kind="question")
    [shown] = exact.of(desk.store, ask).public()["questions"]
    assert (shown["question"], shown["options"]) == (text, [])
    assert (await desk.asks.answer(ask.id, Answer(answers={text: "yes"}), OWNER)).answer == "yes"


@pytest.mark.parametrize("asked", [[DATABASE, DATABASE], [question("Which?", "A", "A")], [question("?", *"A" * 27)]])
async def test_questions_that_no_answer_could_fit_are_not_taken(desk, asked):
    with pytest.raises(ValidationError):
        await desk.ask(kind="question", questions=asked)


async def test_a_plan_is_approved_or_sent_back_and_takes_nothing_else(desk):
    ask = await desk.ask("Add a table", kind="plan", detail="# Add a table\n\n- rm -rf /")
    assert (ask.risk, ask.detail_kind, desk.session().detail) == (None, "markdown", "plan: Add a table")
    for wrong in ({"text": "shorter"}, {"answers": {"a": "b"}}, {"decision": "allow", "remember": "session"}):
        with pytest.raises(Invalid, match="plan"):
            await desk.asks.answer(ask.id, Answer(**wrong), OWNER)
    ended = await desk.asks.answer(ask.id, Answer(decision="deny", text="shorter"), OWNER)
    assert (ended.state, ended.answer) == ("denied", "shorter")
