"""Random hours of several sessions and jobs. The recap must agree with the event log, as read here by other means."""

import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from host.desk.asks.records import open_asks
from tests.host.recap.office import LISTS, START, office_in

PROJECTS = ("shop", "garden", "other/shop")
SEEDS = range(24)


class Script:
    """Besides acting, it notes what no event carries: words and costs."""

    def __init__(self, office, seed):
        self.office, self.random = office, random.Random(seed)
        self.states, self.jobs, self.totals = {}, {}, Counter()
        self.words, self.costs, self.count = {}, [], 0

    async def play(self, seconds):
        end = self.office.now + seconds
        while self.office.now < end:
            await self.random.choices((self.session, self.job, self.owner), (6, 2, 2))[0]()
            await self.office.advance(self.random.choice((1, 5, 20, 60)))

    async def session(self):
        office, number = self.office, self.random.randrange(6)
        life = sum(name.startswith(f"s{number}-") and state == "exit" for name, state in self.states.items())
        name, project = f"s{number}-{life}", PROJECTS[number % len(PROJECTS)]
        if self.states.get(name) in ("tool", "ask"):
            steps = {"tool": 3, "ask": 3, "done": 4, "question": 2, "error": 2, "limited": 1, "idle": 1, "exit": 1}
        else:
            steps = {"tool": 6, "rename": 1, "exit": 1, "repeat": 2 * (self.states.get(name) in ("done", "error"))}
        [step] = self.random.choices([*steps], [*steps.values()])
        self.count += 1
        if step == "ask":
            await office.ask(name, f"make part{self.count}", project, timeout_s=self.random.choice((30, 600)))
        elif step == "rename":
            step = self.states.get(name, "idle")
            if step in ("done", "error"):
                await office.report(name, step, project, terminal=f"tab {self.count}", title="Renamed")
            return
        elif step == "repeat":
            await office.report(name, self.states[name], project, detail=f"again {self.count}")
            return
        elif step in ("done", "question"):
            message = f"Part {self.count} is ready." + "\n\nWhich part should I do next?" * (step == "question")
            self.totals[name] += (cost := self.random.randrange(1, 9) / 4)
            usage = {"totals": {"cost_usd": self.totals[name]}}
            await office.report(name, "done", project, message=message, usage=usage)
            self.words[name, office.now] = message
            self.costs.append((office.now, office.project(project), cost))
        else:
            state = {"tool": "working", "exit": "offline"}.get(step, step)
            await office.report(name, state, project, detail=f"step {self.count}", settles="*")
        self.states[name] = step

    async def job(self):
        office = self.office
        job = self.random.choice([None, *(job for job, state in self.jobs.items() if state != "done")])
        if not job:
            self.jobs[await office.submit("Count the stock", self.random.choice(PROJECTS))] = "pending"
        elif self.jobs[job] == "pending":
            await office.begin(job)
            self.jobs[job] = "running"
        elif self.jobs[job] == "running":
            self.jobs[job] = self.random.choice(("done", "done", "failed", "timeout", "needs_input"))
            await office.end(job, self.jobs[job], result=f"Result of {job}")
        else:
            await office.retry(job)
            self.jobs[job] = "pending"

    async def owner(self):
        if asks := open_asks(self.office.store):
            by = self.random.choice((("owner", "telegram"), ("desk-1", "node")))
            await self.office.answer(self.random.choice(asks), self.random.choice(("allow", "deny")), *by)
        else:
            await self.office.sessions.ack()


def letter(session):
    if session["state"] == "offline":
        return {"done": "d", "error": "e"}.get(session["light"], "x")
    if session["ended_on_question"]:
        return "d"
    return {"working": "w", "waiting": "w", "stale": "."}.get(session["state"], session["state"][0])


def read_log(log, since, folders):
    """Each expected entry as a tuple: its list, its project's folder, whose it is, and its facts."""
    events = defaultdict(lambda: defaultdict(list))
    for event in log:
        events[event["type"].partition(".")[0]][event["subject"]].append(event)
    sessions = {key: [e for e in its if e["type"] == "session.changed"] for key, its in events["session"].items()}
    last = {key: its[-1]["data"] for key, its in sessions.items()}
    expected, asking = [], set()
    for its in events["ask"].values():
        ask, at = its[-1]["data"], its[-1]["at"]
        whose = last[ask["session_id"]]["project_root"], ask["session_id"]
        if ask["state"] == "open":
            expected.append(("waiting", *whose, "permission", ask["created_at"], ask["id"]))
            asking.add(ask["session_id"])
        elif ask["state"] != "withdrawn" and at >= since:
            expected.append(("decided", *whose, ask["state"], at, ask["id"], ask["who"], ask["door"]))

    for key, its in sessions.items():
        now, whose = last[key], (last[key]["project_root"], key)
        if now["job"]:
            continue
        letters = "".join(letter(event["data"]) for event in its)
        # An ending is a run of one letter, whatever silence or exit comes within it, or an exit straight from work.
        starts = [run.start(run.lastindex) for run in re.finditer(r"([del])(?:\1|[.x])*|w\.*(x)", letters)]
        endings = [(letters[at], its[at]["data"]["since"]) for at in starts if its[at]["at"] >= since]
        if now["ended_on_question"] or now["state"] == "limited":
            kind = "limit" if now["state"] == "limited" else "reply"
            expected.append(("waiting", *whose, kind, now["since"], None))
            endings = endings[:-1]
        elif now["state"] == "waiting" and key not in asking:
            expected.append(("waiting", *whose, "dialog", now["since"], None))
        elif now["state"] == "working" or re.search(r"w\.+$", letters):
            expected.append(("working", *whose, now["state"]))
        if endings:
            state, at = {"d": "done", "e": "error", "l": "limited", "x": "exited"}[endings[-1][0]], endings[-1][1]
            counts = len(endings), sum(kind != "d" for kind, _ in endings)
            expected.append(("finished" if state == "done" else "failed", *whose, state, at, *counts))

    for key, its in events["job"].items():
        whose, state = (folders[key], key), its[-1]["data"]["state"]
        ended = [(e["data"]["state"], e["at"]) for e in its if e["type"] == "job.ended" and e["at"] >= since]
        if state in ("pending", "running"):
            expected.append(("working", *whose, "pending" if state == "pending" else "working"))
        elif state == "needs_input":
            expected.append(("waiting", *whose, "reply", its[-1]["at"], None))
        if endings := [each for each in ended if each[0] != "needs_input"]:
            counts = len(endings), sum(kind != "done" for kind, _ in endings)
            expected.append(("finished" if endings[-1][0] == "done" else "failed", *whose, *endings[-1], *counts))
    return expected


def as_tuples(recap):
    ending = "state", "at", "count", "failures"
    keys = {"waiting": ("kind", "since", "ask"), "failed": ending, "finished": ending, "working": ("state",)}
    keys["decided"] = "state", "at", "ask", "who", "door"
    return [
        (name, project["project_id"], entry["job"] or entry["session_id"], *(entry[key] for key in keys[name]))
        for project in recap["projects"]
        for name in LISTS
        for entry in project[name]
    ]


async def hold_to_the_log(office, script, since):
    recap, log = await office.recaps.read(since, max_listed=1000), office.log()
    expected = read_log(log, since, dict(office.store.tuples("SELECT id, cwd FROM jobs")))
    assert Counter(as_tuples(recap)) == Counter(expected)
    assert recap["counts"] == {name: sum(entry[0] == name for entry in expected) for name in LISTS}
    assert not recap["notes"]

    names = dict(office.store.tuples("SELECT id, session FROM sessions"))
    for project in recap["projects"]:
        assert project["project"] == Path(project["project_id"]).name
        costs = [cost for at, folder, cost in script.costs if at >= since and folder == project["project_id"]]
        assert project["spent"]["cost_usd"] == (sum(costs) or None)
        for ending in project["finished"]:
            job, session = ending["job"], names.get(ending["session_id"])
            assert ending["said"] == (f"Result of {job}" if job else script.words[session, ending["at"]])
        assert all(wait["waited_s"] == office.now - wait["since"] for wait in project["waiting"])
    assert recap["spent"]["cost_usd"] == (sum(cost for at, _, cost in script.costs if at >= since) or None)
    return {(entry[0], entry[3]) for entry in expected}


@pytest.mark.heavy
async def test_the_recap_of_a_scripted_hour_agrees_with_the_event_log(tmp_path):
    seen = set()
    for seed in SEEDS:
        (folder := tmp_path.resolve() / f"seed-{seed}").mkdir()
        async with office_in(folder) as office:
            script = Script(office, seed)
            await script.play(600)  # so that the hour begins in the middle of things
            left_at = office.now
            for _ in range(4):
                await script.play(900)
                for since in (START, left_at, office.now - 200):
                    seen |= await hold_to_the_log(office, script, since)
    assert seen >= {
        *(("waiting", kind) for kind in ("permission", "dialog", "reply", "limit")),
        *(("failed", state) for state in ("error", "limited", "exited", "failed", "timeout")),
        *(("decided", state) for state in ("allowed", "denied", "expired")),
        *(("working", state) for state in ("working", "pending", "stale")),
        ("finished", "done"),
    }
