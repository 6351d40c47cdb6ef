"""What a recap says of each kind of work, what it leaves out, and what it admits."""

import asyncio
import json
import shutil
from dataclasses import replace

import pytest

from host.base.errors import Invalid
from host.desk.sessions import records as sessions
from host.desk.sessions.states import SessionSettings
from host.housekeeping import Retention, prune
from host.jobs.goals import records as goals
from host.jobs.goals.states import GoalState
from host.recap import service
from host.replies.jobs import REPLY_CANNOT_HELP
from host.store import clock
from tests import repositories
from tests.host.recap.office import START

DAY_S = 86400
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def facts(entries, *keys):
    return [tuple(entry[key] for key in keys) for entry in entries]


async def test_a_session_that_has_exited_keeps_its_last_words_after_its_slot_has_passed_on(office):
    await office.turn("first", prompt="Fix the cart", message="The cart rounds half up now.")
    await office.sessions.ack()
    await office.report("first", "offline")
    await office.advance(120)
    assert (await office.report("second", "idle")).slot == 0

    [ending] = await office.listed("finished")

    assert (ending["title"], ending["said"]) == ("Fix the cart", "The cart rounds half up now.")
    assert (ending["slot"], ending["has_exited"], ending["count"], ending["at"]) == (None, True, 1, START + 2)
    assert not await office.listed("finished", since=START + 3)


async def test_an_exit_in_mid_turn_is_a_failure_unless_its_last_hook_comes_after_all(office):
    for name in ("killed", "hasty"):
        await office.turn(name, message="An earlier turn's words")
        await office.report(name, "working")
        await office.report(name, "offline")
    await office.report("hasty", "done", at=office.now - 0.5, message="All done.")

    assert facts(await office.listed("failed"), "state", "said", "count") == [("exited", None, 2)]
    assert facts(await office.listed("finished"), "said", "count", "failures") == [("All done.", 2, 0)]


async def test_an_agent_without_hooks_that_goes_has_not_failed(office):
    lively = replace(await office.report("pid-7", "idle"), reported_at=None, state="working", light="working")
    await office.store.write(lambda tx: sessions.save(tx, lively))
    await office.store.write(lambda tx: sessions.save(tx, replace(lively, state="offline", light="offline")))

    assert not await office.listed("failed")


async def test_a_closing_question_waits_until_it_is_seen_and_has_then_finished_once(office):
    await office.turn("asks", message="It is built.\n\nWhich account should I use?")
    await office.advance(300)
    waits = facts(await office.listed("waiting"), "kind", "text", "waited_s")
    assert (waits, await office.listed("finished")) == ([("reply", "Which account should I use?", 300)], [])

    await office.sessions.ack()

    assert (await office.listed("waiting"), facts(await office.listed("finished"), "count")) == ([], [(1,)])


async def test_a_limit_waits_and_after_its_reset_is_work_that_stopped(office):
    await office.turn("spent", "limited", resets_at=START + 600)
    assert facts(await office.listed("waiting"), "kind", "until") == [("limit", START + 600)]

    await office.advance(900)
    assert facts(await office.listed("failed"), "state", "has_gone_on") == [("limited", False)]

    await office.turn("spent", message="Done after all.")
    assert (await office.listed("failed"), facts(await office.listed("finished"), "failures")) == ([], [(1,)])


async def test_a_job_is_told_once_with_its_asks_and_with_its_secrets_masked(office):
    await office.begin(job := await office.submit(f"Rotate {SECRET}\nand more"))
    ask = await office.ask(f"job-{job}", "make keys", agent="codex")
    assert (facts(await office.listed("waiting"), "job"), await office.listed("working")) == ([(job,)], [])
    await office.answer(ask, "allow")
    await office.end(job, "failed", detail="no keys")
    await office.retry(job)
    assert facts(await office.listed("failed"), "job", "has_gone_on") == [(job, True)]
    await office.begin(job)
    await office.end(job, "done", result=f"The key is {SECRET}")

    recap = await office.recaps.read(START)

    assert recap["counts"] == {"waiting": 0, "failed": 0, "finished": 1, "decided": 1, "working": 0}
    [project] = recap["projects"]
    assert facts(project["finished"], "job", "count", "failures") == [(job, 2, 1)]
    assert project["finished"][0]["said"].startswith("The key is ") and "a1B2c3" not in json.dumps(recap)


async def test_a_job_that_no_reply_can_help_has_failed_and_does_not_wait(office):
    for detail in ("it asks", f"it may not write, and {REPLY_CANNOT_HELP}"):
        await office.begin(job := await office.submit("Add a cache"))
        await office.end(job, "needs_input", detail=detail)

    assert facts(await office.listed("waiting"), "kind", "text") == [("reply", "it asks")]
    assert facts(await office.listed("failed"), "job", "has_gone_on") == [(job, False)]


async def test_a_goal_speaks_for_its_turns(office):
    turns = [await office.submit("[andon] a turn", goal="g") for _ in range(2)]
    goal = goals.Goal("g", "Make the tests pass", {}, {}, turns[1], "cli", "owner", START, START)
    await office.store.write(lambda tx: goals.insert(tx, goal))
    for turn in turns:
        assert not await office.listed("finished")
        await office.begin(turn)
        await office.end(turn, "done", result=f"Turn {turn}")
    for _ in range(2):
        await office.store.write(lambda tx: goals.change(tx, goal, state=GoalState.COMPLETE, detail="its gates passed"))

    assert facts(await office.listed("finished"), "goal", "title", "said", "detail", "count") == [
        ("g", "Make the tests pass", f"Turn {turns[1]}", "its gates passed", 1)
    ]


async def test_worktrees_share_a_project_even_once_removed_and_namesakes_do_not(office):
    shop = repositories.with_a_file(office.folder / office.project("shop"))
    for name in ("kept", "removed"):
        repositories.git(shop, "worktree", "add", "-q", f"../{name}")
    for name in ("shop", "kept", "removed"):
        await office.turn(name, project=name)
    shutil.rmtree(office.folder / "removed")
    [project] = (await office.recaps.read(START))["projects"]
    assert (project["label"], len(project["finished"])) == ("shop", 3)

    await office.turn("namesake", project="work/shop")

    projects = {each["project_id"]: each["label"] for each in (await office.recaps.read(START))["projects"]}
    assert projects[office.project("work/shop")].endswith("work/shop)") and projects[str(shop)] != "shop"


async def test_it_is_bounded_keeps_what_matters_and_counts_the_rest(office, monkeypatch):
    monkeypatch.setattr(service, "MAX_PROJECTS", 2)
    await office.answer(await office.ask("one", "rm -rf /"), "allow")
    await office.answer(await office.ask("one", "make refused"), "deny")
    for number in range(4):
        await office.answer(await office.ask("one", f"make {number}"), "allow")
        await office.turn(f"s{number}", project=f"quiet{number}", message="word " * 5000)
    await office.turn("one", "error")

    recap = await office.recaps.read(START, max_listed=3)

    first, second = recap["projects"]
    assert [each["text"] for each in first["decided"]] == ["Bash: rm -rf /", "Bash: make refused", "Bash: make 3"]
    assert (first["left_out"]["decided"], recap["projects_left_out"]) == (3, 3)
    assert (recap["counts"]["decided"], recap["counts"]["finished"]) == (6, 4)
    assert (second["project"], len(second["finished"][0]["said"])) == ("quiet3", 600)


async def test_a_long_log_is_read_in_steps_that_let_others_run(office):
    await office.turn("busy")
    copy = "INSERT INTO events (at, type, subject, data) SELECT at, type, subject, data FROM events"
    while office.store.value("SELECT count(*) FROM events") < 30_000:
        await office.store.write(lambda tx: tx.run(copy))
    await office.turn("busy")
    turns = 0

    async def count_turns():
        nonlocal turns
        while True:
            turns += 1
            await asyncio.sleep(0)

    counting = asyncio.create_task(count_turns())
    [ending] = await office.listed("finished")
    counting.cancel()

    assert ending["count"] == sum(event["data"].get("state") == "done" for event in office.log())
    assert turns >= office.store.last_event / 1000


async def test_what_retention_cut_is_admitted_and_its_aftermath_is_no_ending(office):
    for name in ("seen", "closed"):
        old = await office.turn(name, message="Long ago")
        await office.store.write(lambda tx, old=old: tx.update("sessions", old.id, {"expires_at": None}))
    await office.advance(2 * DAY_S)
    await office.turn("recent", "error")
    await office.store.write(lambda tx: prune(tx, Retention(days=1)))
    await office.report("closed", "offline")
    await office.sessions.ack()

    recap = await office.recaps.read(START)

    assert (recap["counts"]["finished"], recap["counts"]["failed"]) == (0, 1)
    assert ["`[retention]`" in note for note in recap["notes"]] == [True]
    assert not (await office.recaps.read(office.now - 1))["notes"]


async def test_the_gateways_downtime_is_admitted_and_a_mere_restart_is_not(office):
    gaps = [
        (-500, -100, "stopped"),
        (100, 110, "stopped"),
        *((at, at + 600, "asleep") for at in range(1000, 6000, 1000)),
    ]
    for start, end, cause in gaps:
        row = {"since": START + start, "until": START + end, "cause": cause}
        await office.store.write(lambda tx, row=row: tx.insert("downtime", row))
    await office.advance(7000)

    *latest, earlier = (await office.recaps.read(START))["notes"]

    assert ["was asleep from" in note for note in latest] == [True] * 3 and "for 20 min in all" in earlier


async def test_erased_texts_are_admitted(office):
    await office.turn("old", message="Long ago")
    await office.advance(2 * DAY_S)
    await office.sessions.text_keeper.erase(office.sessions.settings)
    assert "texts_kept_s" in (await office.recaps.read(START))["notes"][0]

    await office.turn("new", message="Not yet erased")
    office.sessions.settings = SessionSettings(texts=False)

    recap = await office.recaps.read(START)
    assert "Not yet" not in json.dumps(recap) and "is off" in recap["notes"][0]


@pytest.mark.parametrize("step_s", [7200, -7200])
async def test_times_and_costs_follow_a_clock_that_was_set(office, step_s):
    await office.turn("before", message="Too early", usage={"totals": {"cost_usd": 1}})
    await office.advance(3 * 3600)
    since = office.now
    await office.turn("within", message="In time", usage={"totals": {"cost_usd": 2}})
    await office.report("within", "working")
    office.now += step_s
    await office.store.write(lambda tx: clock._shift(tx, step_s))
    await office.turn("after", message="Later", usage={"totals": {"cost_usd": 4}})

    recap = await office.recaps.read(since + step_s)

    endings = facts(recap["projects"][0]["finished"], "said", "at")
    assert endings == [("In time", since + step_s + 2), ("Later", office.now)]
    assert recap["spent"]["cost_usd"] == 6 and "by 2 h" in recap["notes"][0]


async def test_a_time_out_of_reach_is_refused(office):
    for since, words in ((START + 3600, "yet to come"), (START - 40 * DAY_S, "31 days at most")):
        with pytest.raises(Invalid, match=words):
            await office.recaps.read(since)
