"""`gateway pipeline run` with the built-in roles, and no gateway."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from benchmarks.pipeline import write_reference
from gateway.pipeline import coordinator
from gateway.pipeline.settings import PipelineSettings
from gateway.pipeline.work import ROLES
from hil.bench.waiting import until
from host.base.errors import Unavailable
from host.team.handoff.segments import FOLDER
from tests.gateway.team.scratch_team import PATIENCE_S

TRACTOR = "How often is the tractor serviced?"


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def role_process(role):
    return next(each for each in psutil.Process().children() if not is_gone(each) and role in each.cmdline())


@pytest.mark.slow
def test_a_task_passes_four_processes_and_its_summary_serves_the_next(team, folder):
    first = team.json("pipeline", "run", TRACTOR, "--folder", str(folder))
    assert first["answer"] == "The tractor is serviced every 200 hours."
    assert [step["role"] for step in first["steps"]] == list(ROLES)
    pids = {step["pid"] for step in first["steps"]}
    assert len(pids) == 4 and not any(map(psutil.pid_exists, pids))

    envelopes = [json.loads(hop["text"]) for hop in first["hops"]]
    assert [each.get("action") for each in envelopes] == ["plan", "retrieve", "execute", "summarise", None]
    assert len({each["id"] for each in envelopes}) == 1
    assert not (FOLDER / envelopes[2]["attachments"]["matches"]["segment"]).exists()
    assert os.listdir(team.scratch.name) == []

    (remembered,) = json.loads(team.run("memory", "search", "tractor", "--json"))["items"]
    assert remembered["id"] == first["entry"]
    again = team.json("pipeline", "run", "-", "--mode", "text", text="When is the tractor serviced?", at=folder)
    assert again["answer"] == first["answer"]
    assert [(each["how"], each["entry"]) for each in again["reused"]] == [("lead", first["entry"])]


@pytest.mark.slow
def test_it_answers_over_pythons_language_reference_alike_in_both_modes(tmp_path):
    (tmp_path / "reference").mkdir()
    write_reference(tmp_path / "reference")
    expected = {
        "Which exception does division by zero raise?": "ZeroDivisionError",
        "What happens when the pass statement is executed?": "nothing happens",
        "Where may a future statement appear?": "near the top of the module",
        "What is the capital of Portugal?": "Found no answer",
    }
    summaries = {}
    for mode in ("text", "structured"):
        with coordinator.start(
            PipelineSettings(str(tmp_path / "reference"), str(tmp_path / f"{mode}.db"), mode)
        ) as pipeline:
            summaries[mode] = [pipeline.ask(question).summary for question in expected]
    assert summaries["text"] == summaries["structured"]
    assert all(words in summary for words, summary in zip(expected.values(), summaries["text"], strict=True))


@pytest.mark.slow
def test_no_answer_is_no_success(team, folder):
    (folder / "old.doc").write_bytes(b"caf\xe9")
    process = team.start("pipeline", "run", "Who invented the telescope?", at=folder)
    output, notes = process.communicate(timeout=PATIENCE_S)
    assert (process.returncode, output) == (3, "Found no answer in the folder.\n")
    assert "Left out old.doc: not UTF-8" in notes


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["what is it?"], "no word to search for"),
        (["word " * 500], "shorten it to 2,000"),
        ([TRACTOR, "--folder", "missing"], "missing is not a folder"),
        ([TRACTOR, "--folder", "ada"], "has no text to read (left out .git/: hidden)"),
        ([TRACTOR, "--executor", "claude"], "start one with `gateway serve`"),
    ],
    ids=["empty", "long", "no_folder", "no_text", "no_gateway"],
)
def test_bad_input_is_refused_with_its_fix(team, arguments, words):
    assert words in team.run("pipeline", "run", *arguments, code=1)


@pytest.mark.slow
def test_the_working_folder_shadows_no_module(folder, tmp_path, monkeypatch):
    (folder / "random.py").write_text("raise SystemExit(7)")
    monkeypatch.chdir(folder)
    with coordinator.start(PipelineSettings(str(folder), str(tmp_path / "memory.db"))) as pipeline:
        assert "200 hours" in pipeline.ask(TRACTOR).answer


@pytest.mark.slow
def test_a_role_that_dies_is_named(folder, tmp_path):
    with coordinator.start(PipelineSettings(str(folder), str(tmp_path / "memory.db"))) as pipeline:
        role_process("executor").kill()
        with pytest.raises(Unavailable, match="the executor's process ended with status -9"):
            pipeline.ask(TRACTOR)


@pytest.mark.slow
def test_a_killed_coordinator_leaves_no_process_and_no_file(team, folder):
    running = psutil.Process(team.start("pipeline", "run", TRACTOR, at=folder).pid)
    until(lambda: len(running.children()) == len(ROLES), "the roles", PATIENCE_S)
    running.suspend()
    roles = running.children()
    assert len(roles) == len(ROLES) and os.listdir(team.scratch.name)
    running.send_signal(signal.SIGKILL)
    until(lambda: all(map(is_gone, roles)), "the roles to end", PATIENCE_S)
    assert os.listdir(team.scratch.name) == []


FAILS_AS_IT_ENDS = """
import sys, time
from gateway.pipeline import carriers, process
from host.base.errors import Unavailable

def receive(*_):
    try:
        print("waiting", file=sys.stderr)
        while True:
            time.sleep(0.01)
    finally:
        raise Unavailable("another role has removed the scratch folder")

carriers.TextCarrier.receive = receive
process.main(*sys.argv[1:])
"""


@pytest.mark.slow
def test_a_role_ends_with_its_input_even_if_an_error_takes_the_place_of_its_exit(folder, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    settings = json.dumps({"folder": str(folder), "memory_db": str(tmp_path / "memory.db"), "mode": "text"})
    command = [sys.executable, "-c", FAILS_AS_IT_ENDS, "executor", scratch, settings]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as role:
        try:
            assert role.stderr.readline() == "waiting\n"
            role.stdin.close()
            assert role.stderr.readline() == ""
        finally:
            role.kill()
    assert not scratch.exists()
