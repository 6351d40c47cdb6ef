"""One run: set up the desk, inject faults under load, let it settle, and read what became of everything."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from gateway.client import Client
from hil.bench.waiting import until
from hil.chaos import kills as kill_plan
from hil.chaos import long_faults
from hil.chaos.button_presser import ButtonPresser
from hil.chaos.deployment import Deployment
from hil.chaos.doors import open_doors
from hil.chaos.held_asks import HeldAsks
from hil.chaos.judge import judge
from hil.chaos.judge.coverage import DOORS
from hil.chaos.judge.verdicts import MACHINES
from hil.chaos.kills import ROUND, Killer
from hil.chaos.light_checks import LightChecker
from hil.chaos.load import Load, LoadClient
from hil.chaos.long_faults import LongFaults
from hil.chaos.outcome import read_lights, read_work
from hil.chaos.recording_agent import RecordingAgent
from hil.chaos.records import Records
from hil.chaos.retrying_client import STALL_S, RetryingClient
from hil.chaos.work import JobLoad
from hil.faults.disk import SmallDisk
from host.base.errors import AndonError, Unavailable

Progress = Callable[[str], None]


def run(folder: Path, kills: int, seed: int, progress: Progress) -> Records:
    records = Records()
    with ExitStack() as stack:
        progress("Starting a gateway and a worker, and flashing two emulated nodes")
        target = Deployment(stack, folder, _mount(stack, records, folder / "disk", kills))
        api = stack.enter_context(Client(home=target.gateway.home))
        caller = RetryingClient(records, api)
        doors = stack.enter_context(open_doors(records, target.gateway, api, target.telegram))
        light_checks = LightChecker(records, caller, target.nodes["node01"])
        load = Load(records, caller, seed)
        work = JobLoad(records, caller, target)
        holds = HeldAsks(records, caller, target, light_checks)
        killer = Killer(records, target, caller.writing)
        faults = LongFaults(records, target, caller, killer, work, holds, light_checks)

        load.seat_sessions()
        clients: dict[str, LoadClient] = {"goals": work.keep_pursuing}
        for machine in MACHINES:
            holds.seat(terminal := stack.enter_context(holds.terminal(machine, machine)))
            clients[f"hooks on the {machine}"] = partial(holds.keep_holding, terminal)
            clients[f"jobs on the {machine}"] = partial(work.keep_submitting, machine)
        presser = ButtonPresser(records, target.nodes["node01"], load.to_press)
        with load.running(doors, clients, {"presser": presser.answer_what_is_shown}):
            try:
                _strike(faults, load, kills, seed, progress)
                progress("Waiting for the desk to settle")
                until(load.has_finished, "the clients to finish", STALL_S)
                read_work(records, target, api)
                load.read_back()
                read_lights(records, target)
            except (TimeoutError, AndonError) as error:
                records.mishaps.append(f"the run was cut short: {error}")
                records.cut_short = True
        if any(judge(records).values()):
            target.keep_home()
    return records


def _mount(stack: ExitStack, records: Records, folder: Path, kills: int) -> SmallDisk | None:
    """With room for all that the run leaves in the gateway's home."""
    try:
        return stack.enter_context(SmallDisk(folder, megabytes=96 + kills, files=5000 + 150 * kills))
    except Unavailable:
        records.left_out["full disk"] = "no tmpfs may be mounted here; allow user namespaces, or run this as root"
        return None


def _strike(faults: LongFaults, load: Load, kills: int, seed: int, progress: Progress) -> None:
    records, started, long_fault_before = faults.records, time.monotonic(), long_faults.schedule(seed, kills)

    def tell(number: int, what: str) -> None:
        progress(f"{number}/{kills} {what}: {len(records.inputs)} inputs, {time.monotonic() - started:.0f} s")

    for number, kill in enumerate(kill_plan.schedule(seed, kills), 1):
        if number % len(ROUND) == 1:
            _await_recovery(records, faults.target.recorder)
        if (name := long_fault_before.get(number)) and name not in records.left_out:
            faults.make(name)
            tell(number - 1, f"and {name}")
        # The last kill meets no new input, whose frame would put right a light that the kill had left wrong.
        if number == kills and kill.victim not in ("runner", "program"):
            load.wind_down()
        faults.killer.strike(kill)
        tell(number, kill.victim)
    load.wind_down()


def _await_recovery(records: Records, recorder: RecordingAgent) -> None:
    """Before each round every path must work again, or a slow machine would spend the whole run recovering."""

    def tally() -> dict[str, int]:
        asks = [(ask.answered_by, ask.states_seen[-1:]) for ask in list(records.asks.values())]
        ends = Counter(sent.door for prompt in recorder.noted("end") if (sent := records.inputs.get(prompt)))
        return {f"a job by {door}": ends[door] for door in (*DOORS, "worker")} | {
            "an ask allowed by a button": asks.count(("button", ["allowed"])),
            "an ask allowed by the API": asks.count(("api", ["allowed"])),
            "an ask left alone to its end": sum(by == "nobody" and last not in ([], ["open"]) for by, last in asks),
        }

    def missing() -> list[str]:
        return [name for name, count in tally().items() if count == before[name]]

    before = tally()
    until(lambda: records.mishaps or not missing(), "every path to work again", STALL_S, seen=lambda: f"no {missing()}")
    if records.mishaps:
        raise AndonError("a client has stopped")
