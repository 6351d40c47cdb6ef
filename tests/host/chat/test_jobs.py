"""Text becomes a job, and commands manage jobs and memory."""

import re

import pytest

from hil.bench.waiting import until
from hil.chat.server import utf16_units
from tests.host.chat.chat_gateway import PROJECT_TOPIC, TEAM_TOPIC, answer_to

pytestmark = pytest.mark.heavy


def test_text_becomes_a_job_in_the_chats_folder_and_its_result_comes_back(chat_gateway, owner):
    result = answer_to(owner, "/etc/hosts 里有什么? <b>*x*</b>", "on echo: done")

    job = chat_gateway.job("/etc/hosts")
    assert result.text == f"Job {job['id']} on echo: done\n\n/etc/hosts 里有什么? <b>*x*</b>"
    assert (job["cwd"], job["door"], job["untrusted"]) == (str(chat_gateway.folder / "project"), "telegram", False)
    assert job["submitter"] == f"telegram:{owner.id}"


def test_a_reply_resumes_the_session_and_other_text_does_not(chat_gateway, owner):
    first = answer_to(owner, "/run claude fix the parser", "on claude: done")
    answer_to(owner, "and add a test", "on claude: done", reply_to=first)
    answer_to(owner, "something unrelated", "on echo: done")

    started, resumed = chat_gateway.calls[-2:]
    assert (started["prompt"], started["resumed"]) == ("fix the parser", None)
    assert (resumed["prompt"], resumed["resumed"]) == ("and add a test", f"session-{len(chat_gateway.calls) - 1}")


@pytest.mark.slow
def test_a_command_reaches_the_named_cli_and_the_next_message_resumes_its_session(chat_gateway, owner):
    earlier = len(chat_gateway.calls)
    answer_to(owner, "/agent claude read the logs", "on claude: done")
    answer_to(owner, "now the older ones", "on claude: done")
    answer_to(owner, "/new start afresh", "on claude: done")
    answer_to(owner, "/agent off", "job of its own")
    answer_to(owner, "back to the default", "on echo: done")

    assert [(call["prompt"], call["resumed"]) for call in chat_gateway.calls[earlier:]] == [
        ("read the logs", None),
        ("now the older ones", f"session-{earlier + 1}"),
        ("start afresh", None),
    ]


@pytest.mark.slow
def test_messages_to_a_running_job_are_kept_and_passed_on_when_it_ends(chat_gateway, owner, tmp_path):
    chat_gateway.script(sh=f"until [ -e {tmp_path}/go ]; do sleep 0.1; done")
    started = answer_to(owner, "/run claude a slow task", "goes to claude")
    answer_to(owner, "also this", "gets this next", reply_to=started)
    answer_to(owner, "and that", "gets this next", reply_to=started)

    (tmp_path / "go").touch()

    until(lambda: chat_gateway.calls[-1]["prompt"] == "also this\n\nand that", seen=lambda: chat_gateway.calls[-1])
    assert chat_gateway.calls[-1]["resumed"]
    until(lambda: len(chat_gateway.outbox(f"Job {chat_gateway.job('a slow task')['id']} on claude: done")) == 2)


def test_a_failure_is_not_told_as_done(chat_gateway, owner):
    told = answer_to(owner, "/run sh echo half; exit 3", "on sh: failed")

    assert "3" in told.text.partition("failed")[2]


def test_cancel_stops_the_one_running_job_and_jobs_lists_it(chat_gateway, owner):
    answer_to(owner, "/run sh sleep 600", "goes to sh")
    answer_to(owner, "/cancel", "on sh: cancelled")

    listing = answer_to(owner, "/jobs", "sleep 600")
    assert listing.text.startswith(f"Job {chat_gateway.job('sleep 600')['id']} on sh: cancelled")
    answer_to(owner, "/cancel", "none of your jobs")


def test_a_long_answer_arrives_whole_and_in_order(chat_gateway, owner):
    asked = owner.say('/run sh for n in $(seq 700); do echo "line $n 😀"; done')
    owner.wait_for("line 700", after=asked)

    parts = [message.text for message in owner.received if message.id > asked.id and message.text.startswith("(")]
    assert [part.partition("\n")[0] for part in parts] == ["(1/3)", "(2/3)", "(3/3)"]
    assert max(map(utf16_units, parts)) <= 4096
    lines = [line for part in parts for line in part.split("\n") if line.startswith("line")]
    assert lines == [f"line {number} 😀" for number in range(1, 701)]


def test_what_is_remembered_can_be_recalled(chat_gateway, owner):
    answer_to(owner, "/remember The staging database is called heron", "Remembered, for project")
    [entry] = until(lambda: chat_gateway.api.request("GET", "/v1/memory/search", q="heron")["items"])

    assert (entry["project"], entry["untrusted"]) == ("project", False)
    answer_to(owner, '/recall heron "OR (', "is called heron")


def test_status_shows_each_session(chat_gateway, owner):
    chat_gateway.api.report("codex", "status", "error", detail="tests are red")

    answer_to(owner, "/status", "codex: error (tests are red)")


def test_bad_input_gets_its_cause_and_starts_nothing(chat_gateway, owner):
    before = len(chat_gateway.jobs())
    answer_to(owner, "/stauts", "no command /stauts")
    answer_to(owner, "/agent nobody do it", "name one of echo, sh, claude")
    answer_to(owner, "/reply nosuchjob hello", "no job 'nosuchjob'")
    owner.wait_for("only text and voice notes", after=owner.send_photo())

    assert len(chat_gateway.jobs()) == before


def test_a_topic_maps_to_its_project_and_is_answered_there(chat_gateway, owner):
    garden = owner.in_group(PROJECT_TOPIC)

    answer_to(garden, "water the plants", "on echo: done")

    assert chat_gateway.job("water the plants")["cwd"] == str(chat_gateway.folder / "garden")


def test_a_teams_messages_are_mirrored_to_its_topic_and_no_other_teams(chat_gateway, owner):
    topic = owner.in_group(TEAM_TOPIC)
    for team, text in (("ops", "for ops only"), ("web", "the build is green\nJob x on y: done")):
        for name in ("alice", "bob"):
            chat_gateway.api.join(team, name)
        chat_gateway.api.send_message(team, "alice", "bob", text)

    topic.wait_for("the build is green")
    assert topic.texts == ["alice → bob:\n│ the build is green\n│ Job x on y: done"]


def test_unquoted_words_after_a_job_that_needs_input_are_asked_about_and_can_go_to_it(chat_gateway, owner):
    answer_to(owner, "/run claude choose a database", "on claude: done")
    chat_gateway.execute("UPDATE jobs SET state = 'needs_input' WHERE prompt = 'choose a database'")

    question = answer_to(owner, "the one that we used last year", "waits for")
    answer_to(owner, re.search(r"(/to \w+) - go on with", question.text)[1], "on claude: done")

    assert (chat_gateway.calls[-1]["prompt"], bool(chat_gateway.calls[-1]["resumed"])) == (
        "the one that we used last year",
        True,
    )
    assert not chat_gateway.jobs("last year")
