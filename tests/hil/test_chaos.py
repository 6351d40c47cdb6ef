"""Each judgement of the chaos run can fail: the records of a sound run are doctored, one fault at a time."""

import subprocess
from collections import Counter
from dataclasses import replace

import pytest

from hil.chaos import kills, long_faults
from hil.chaos.judge import JUDGEMENTS, judge
from hil.chaos.judge.coverage import DOORS, LONG_FAULTS, VICTIMS
from hil.chaos.recording_agent import RecordingAgent
from hil.chaos.records import (
    AckRecord,
    AskRecord,
    GoalRecord,
    HeldAskRecord,
    InputRecord,
    JobRecord,
    LightCheck,
    Observation,
    Records,
    ReportRecord,
)
from hil.chaos.summary import summary

# By kind: the state, the reason, and whether it is verified.
JOBS = {
    "done": ("done", None, False),
    "verified": ("done", None, True),
    "worktree": ("done", None, True),
    "failed": ("failed", "exit_code", False),
    "gate": ("failed", "gate", False),
    "timeout": ("timeout", "timeout", False),
    "cancelled": ("cancelled", "cancelled", False),
}
GOALS = [
    GoalRecord("goal-verified", "complete", "verified", 2),
    GoalRecord("goal-claimed", "complete", "claimed", 2),
    GoalRecord("goal-budget", "budget_limited", "turns", 2),
    GoalRecord("goal-stuck", "error", "no_progress", 2),
]


@pytest.fixture
def records():
    records = Records(
        inputs={action: InputRecord("mqtt", action, [AckRecord(True)]) for action in ("message", "remember")},
        messages_and_entries=["message", "remember"],
        objectives={goal.objective: goal.objective.removeprefix("goal-") for goal in GOALS},
        goals=[*GOALS],
        starts=[goal.objective for goal in GOALS] * 2,
        asks={
            "api": AskRecord("api", ["a", "a"], {"allowed"}, ["allowed", "allowed"]),
            "button": AskRecord("button", ["b", "b"], {"allowed"}, ["open", "allowed"]),
            "nobody": AskRecord("nobody", ["c", "c"], set(), ["open", "expired"]),
            "denied": AskRecord("api", ["d", "d"], {"denied"}, ["denied"]),
        },
        holds={
            f"{answer} {machine}": HeldAskRecord(
                machine, answer, True, {answer}, 1, [answer], 0, met_fault=machine == "worker"
            )
            for answer in ("allowed", "denied")
            for machine in ("gateway", "worker")
        }
        | {"killed": HeldAskRecord("gateway", "killed", True, exit_status=137)}
        | {"released": HeldAskRecord("gateway", "released", True, exit_status=0)},
        reports=[ReportRecord("one", "error, report 1", "error, report 1")],
        light_checks=[LightCheck("a dead process", ("stale", "offline", "gone"), "stale", "white")],
        observations=[Observation("a short ask", "expired", "expired")],
        slots={"one": 0, "two": 1},
        states={"one": "idle", "two": "error"},
        lights={"node01": ["white", "error", *["dark"] * 30], "node02": ["error"]},
        kills=Counter(VICTIMS),
        long_faults=Counter(LONG_FAULTS),
        killed={"struck": "runner"},
        unanswered=1,
        refused_for_room=1,
    )

    def add_job(prompt, door, kind, state, reason, verified):
        records.inputs[prompt] = InputRecord(
            door, "job", [AckRecord(True, f"j-{prompt}"), AckRecord(False, f"j-{prompt}")], kind
        )
        made = f"{prompt}\n" if kind == "worktree" else None
        records.jobs.append(JobRecord(f"j-{prompt}", prompt, state, f"{prompt}\n", reason, verified, made))
        records.starts.append(prompt)
        records.ends += [] if state in ("timeout", "cancelled", "stale") else [prompt]

    for door in DOORS:
        add_job(door, door, "done", *JOBS["done"])
    for kind, ending in JOBS.items():
        add_job(kind, "gateway", kind, *ending)
        add_job(f"far {kind}", "worker", kind, *ending)
    add_job("struck", "api", "done", "stale", "vanished", False)
    return records


def failures(records):
    return {name: objections for name, objections in judge(records).items() if objections}


def job(prompt, **changes):
    def doctor(records):
        records.jobs = [replace(each, **changes) if each.prompt == prompt else each for each in records.jobs]

    return doctor


def goal(kind, **changes):
    def doctor(records):
        records.goals = [replace(each, **changes) if kind in each.objective else each for each in records.goals]

    return doctor


def hold(text, **changes):
    return lambda records: vars(records.holds[text]).update(changes)


def light_check(*seen):
    return lambda records: records.light_checks.append(LightCheck("it", *seen))


def end_struck_job_as_done(records):
    job("struck", state="done", reason=None)(records)
    records.ends.append("struck")


LOST, TWICE, VERDICTS, GOAL_STATES, ASKS, HOOKS, TRUE_LIGHTS, LAST_LIGHTS, PASSES, SERVED, THIN = JUDGEMENTS
DOCTORINGS = [
    (LOST, "struck was acknowledged, and is gone", lambda r: r.jobs.pop()),
    (LOST, "remember was acknowledged, and is gone", lambda r: r.messages_and_entries.pop()),
    (LOST, "goal-stuck was acknowledged, and is gone", lambda r: r.goals.pop()),
    (LOST, "taken for new", lambda r: r.inputs["message"].receipts.append(AckRecord(True))),
    (LOST, "is now another", job("api", id="another")),
    (LOST, "forgotten", lambda r: r.asks["api"].ids.append("another")),
    (LOST, "forgotten", lambda r: r.asks["api"].states_seen.append("missing")),
    (LOST, "changed after it had ended", lambda r: r.asks["api"].states_seen.append("open")),
    (LOST, "read back as None", lambda r: r.reports.append(ReportRecord("two", "done, report 2", None))),
    (TWICE, "started 2 times", lambda r: r.starts.append("struck")),
    (TWICE, "took effect 2 times", lambda r: r.jobs.append(r.jobs[0])),
    (TWICE, "took effect 2 times", lambda r: r.goals.append(r.goals[0])),
    (TWICE, "took effect 2 times", lambda r: r.messages_and_entries.append("message")),
    (TWICE, "never sent", lambda r: r.starts.append("stranger")),
    (VERDICTS, "still running", job("struck", state="running")),
    (VERDICTS, "still pending", job("api", state="pending")),
    (VERDICTS, "api is stale (vanished), and should be done", job("api", state="stale", reason="vanished")),
    (VERDICTS, "is failed (no_runner), and should be done", job("webhook", state="failed", reason="no_runner")),
    (VERDICTS, "is failed (output_lost), and should be failed (exit_code)", job("failed", reason="output_lost")),
    (VERDICTS, "far gate is done, and should be failed (gate)", job("far gate", state="done", reason=None)),
    (VERDICTS, "is done, and should be timeout", job("timeout", state="done", reason=None)),
    (VERDICTS, "is timeout, and should be cancelled", job("cancelled", state="timeout", reason="timeout")),
    (VERDICTS, "struck is done, and should be stale", end_struck_job_as_done),
    (VERDICTS, "should be failed (signal)", lambda r: r.killed.update(struck="program")),
    (VERDICTS, "never started", lambda r: r.starts.remove("timeout")),
    (VERDICTS, "its program still runs", lambda r: r.still_running.append("cancelled")),
    (VERDICTS, "never reached its end", lambda r: r.ends.remove("api")),
    (VERDICTS, "with the result", job("api", result="mqtt")),
    (VERDICTS, "`verified` is True", job("done", verified=True)),
    (VERDICTS, "`verified` is False", job("verified", verified=False)),
    (VERDICTS, "the file that it made is gone", job("worktree", made=None)),
    (VERDICTS, "the file that it made is 'another'", job("worktree", made="another")),
    (GOAL_STATES, "is active, and should be complete", goal("claimed", state="active", reason=None)),
    (GOAL_STATES, "should be budget_limited", goal("budget", state="complete", reason="claimed")),
    (GOAL_STATES, "is error (no_runner), and should be error (no_progress)", goal("stuck", reason="no_runner")),
    (GOAL_STATES, "took 1 turns", goal("stuck", turns=1)),
    (GOAL_STATES, "took 3 turns", goal("budget", turns=3)),
    (GOAL_STATES, "started 3 times", lambda r: r.starts.append("goal-verified")),
    (ASKS, "nobody was allowed", lambda r: setattr(r.asks["nobody"], "states_seen", ["allowed"])),
    (ASKS, "nobody was denied", lambda r: setattr(r.asks["nobody"], "states_seen", ["denied"])),
    (ASKS, "denied was allowed", lambda r: setattr(r.asks["denied"], "states_seen", ["allowed"])),
    (HOOKS, "printed allowed, and nobody sent", hold("denied worker", printed=["allowed"])),
    (HOOKS, "printed denied, and nobody sent", hold("released", printed=["denied"])),
    (HOOKS, "printed Traceback", hold("killed", printed=["Traceback"])),
    (HOOKS, "printed 2 times", hold("allowed gateway", printed=["allowed"] * 2)),
    (HOOKS, "took 2 answers", hold("allowed worker", answers_acknowledged=2)),
    (HOOKS, "exited with 2", hold("released", exit_status=2)),
    (HOOKS, "exited with 137", hold("released", exit_status=137)),
    (HOOKS, "went without its answer", hold("denied gateway", printed=[])),
    (TRUE_LIGHTS, "the API shows working", light_check(("stale", "gone"), "working", "white")),
    (TRUE_LIGHTS, "the pixel working", light_check(("stale", "gone"), "stale", "working")),
    (TRUE_LIGHTS, "the API shows idle", light_check(("stale",), "idle", "white")),
    (TRUE_LIGHTS, "the API shows gone", light_check(("error",), "gone")),
    (TRUE_LIGHTS, "the API shows waiting", light_check(("working", "stale"), "waiting")),
    (LAST_LIGHTS, "node01 shows", lambda r: r.lights["node01"].reverse()),
    (LAST_LIGHTS, "node01 shows", lambda r: r.lights.update(node01=["white", "error", "working", *["dark"] * 29])),
    (LAST_LIGHTS, "node02 shows ['no link']", lambda r: r.lights.update(node02=["no link"])),
    (PASSES, "running, and should be done", lambda r: r.observations.append(Observation("a job", "done", "running"))),
    (SERVED, "stopped", lambda r: r.mishaps.append("the client api stopped")),
    *((THIN, f"kill of the {victim}", lambda r, victim=victim: r.kills.pop(victim)) for victim in VICTIMS),
    *((THIN, name, lambda r, name=name: r.long_faults.subtract([name])) for name in LONG_FAULTS),
    (THIN, "job by telegram", lambda r: r.inputs["telegram"].receipts.clear()),
    (THIN, "`worktree` job on the worker", lambda r: r.starts.remove("far worktree")),
    (THIN, "`budget` goal", lambda r: r.objectives.pop("goal-budget")),
    (THIN, "by a button", lambda r: r.asks.pop("button")),
    (THIN, "hook that was denied on the worker", lambda r: r.holds.pop("denied worker")),
    (THIN, "answered after a fault", lambda r: [r.holds.pop(f"{end} worker") for end in ("allowed", "denied")]),
    (THIN, "hook that was killed", hold("killed", was_held=False)),
    (THIN, "look at a pixel", lambda r: r.light_checks.clear()),
    (THIN, "write refused by the full disk", lambda r: setattr(r, "refused_for_room", 0)),
]


def test_a_sound_run_passes(records):
    assert failures(records) == {}


@pytest.mark.parametrize(("judgement", "words", "doctor"), DOCTORINGS)
def test_a_doctored_record_fails_its_judgement(records, judgement, words, doctor):
    doctor(records)
    assert words in "\n".join(judge(records)[judgement])


def test_no_judgement_goes_undoctored():
    assert {judgement for judgement, _, _ in DOCTORINGS} == set(JUDGEMENTS)


def test_a_job_that_was_struck_too_near_its_end_to_tell_may_end_either_way_and_in_no_third(records):
    records.grazed = {"api": "program"}
    assert failures(records) == {}
    job("api", state="failed", reason="signal")(records)
    assert failures(records) == {}
    job("api", state="failed", reason="no_runner")(records)
    assert list(failures(records)) == [VERDICTS]


def test_an_outage_excuses_a_hooks_silence_but_no_other_answer(records):
    records.holds["late"] = HeldAskRecord("gateway", "denied", True, {"denied"}, 1, [], 0, met_outage=True)
    assert failures(records) == {}
    hold("late", printed=["allowed"])(records)
    assert list(failures(records)) == [HOOKS]


def test_the_full_disk_may_be_missing_only_where_it_was_left_out(records):
    records.refused_for_room = records.long_faults["full disk"] = 0
    assert list(failures(records)) == [THIN]
    records.left_out["full disk"] = "cannot mount a tmpfs"
    assert failures(records) == {}


def test_a_run_that_was_cut_short_passes_nothing_that_it_never_read():
    verdict = judge(Records(mishaps=["the gateway did not start"], cut_short=True))
    assert verdict == {ASKS: [], HOOKS: [], TRUE_LIGHTS: [], PASSES: [], SERVED: ["the gateway did not start"]}


def test_a_run_in_which_nothing_happened_proves_nothing():
    assert list(failures(Records(lights={"node01": ["dark"] * 32, "node02": ["dark"]}))) == [THIN]


def test_the_summary_counts_each_fault_and_what_was_judged(records):
    lines = summary(records).splitlines()
    assert lines[1] == "Long faults: 6; " + ", ".join(f"1 {name}" for name in LONG_FAULTS)
    assert "Jobs: 19; 10 done, 4 failed, 2 timeout, 2 cancelled, 1 stale; 7 on the worker" in lines
    assert "Held hooks: 6; 2 allowed, 2 denied, 1 killed, 1 no decision; 2 met a fault" in lines


def test_a_seed_fixes_the_schedule_and_ten_kills_reach_every_victim():
    assert kills.schedule(7, 200) == kills.schedule(7, 200) != kills.schedule(8, 200)
    assert all({kill.victim for kill in kills.schedule(seed, 10)} == set(VICTIMS) for seed in range(20))


@pytest.mark.parametrize(("count", "sets"), [(10, 1), (11, 1), (199, 1), (200, 2), (1000, 10)])
def test_every_long_fault_comes_in_every_run_and_before_its_last_kill(count, sets):
    for seed in range(20):
        planned = long_faults.schedule(seed, count)
        assert Counter(planned.values()) == dict.fromkeys(LONG_FAULTS, sets)
        assert min(planned) > 1 and max(planned) < count
        assert [name for name in planned.values() if "clock" in name] == ["clock back", "clock forward"] * sets


def test_the_recording_agent_notes_no_end_for_a_program_that_was_killed(tmp_path):
    recorder = RecordingAgent(tmp_path / "recorder")
    with subprocess.Popen(recorder.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
        print("done_api_1_held", file=program.stdin, flush=True)
        assert program.stdout.readline() == "done_api_1_held\n"
        recorder.running()["done_api_1_held"].kill()
    failed = subprocess.run(recorder.command, input="failed_api_2_0", capture_output=True, text=True)
    assert failed.returncode == 3
    assert recorder.noted("start") == ["done_api_1_held", "failed_api_2_0"]
    assert recorder.noted("end") == ["failed_api_2_0"]
    assert recorder.running() == {}
