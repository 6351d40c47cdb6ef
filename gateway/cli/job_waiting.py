"""Jobs in words, and following one to its end."""

import sys
import time
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from gateway.cli.output import ago, connect, duration, local_time, note, show
from gateway.cli.work import indented, patiently
from gateway.cli.written import Safe, joined, phrase, written
from host.escaping import visible

if TYPE_CHECKING:
    from gateway.client import Client, Json

Job = Mapping[str, Any]
EXIT_CODES = {"done": 0, "needs_input": 3, "timeout": 124}
LOOK_S = 2
PROGRESS_S = 30


def summary(job: Job) -> Safe:
    state = job["state"]
    if state == "done":
        state += ", verified by its gates" if job["verified"] else ", by its own word"
    detail = f"; {phrase(job['detail'])}" if job["detail"] else ""
    return Safe(visible(f"Job {job['id']} on {job['agent']}: {state}") + detail)


def usage(figures: Mapping[str, float] | None) -> str:
    shapes = {"input_tokens": "{:,.0f} tokens in", "output_tokens": "{:,.0f} out", "cost_usd": "${:.4f}"}
    return ", ".join(shape.format(figures[name]) for name, shape in shapes.items() if figures and name in figures)


def afterword(job: Job) -> list[str]:
    lines = []
    if job["worktree"] and job["worktree"]["kept"]:
        lines.append(f"Its work is in {job['worktree']['path']}, on the branch {job['worktree']['branch']}.")
    if job["state"] == "needs_input":
        lines.append(f"Answer with `gateway jobs reply {job['id']} TEXT`.")
    return lines


def in_full(job: Job) -> str:
    lines = [
        f"From {job['submitter']} through {job['door']} at {local_time(job['created_at'])}, in {job['cwd']}",
        f"Type {job['type']}, {job['priority']} priority, {job['timeout_s']:g} s an attempt. The agent: {job['why']}",
    ]
    if job["signer"]:
        lines.append(f"Request signed by {job['signer']}")
    if job["receipt"]:
        lines.append(f"Receipt signed by {job['receipt']['issuer']}")
    if given := [*job["entries"], *job["skills"]]:
        lines.append(f"Context: {', '.join(given)}")
    if callback := job["callback"]:
        lines.append(f"Callback: {callback['state']}" + (f"; {callback['error']}" if callback["error"] else ""))
    for attempt in job["attempts"]:
        took = attempt["ended_at"] and duration(attempt["ended_at"] - attempt["started_at"])
        facts = filter(None, (attempt["state"], attempt["reason"], took, usage(attempt["usage"])))
        lines.append(f"Attempt {attempt['number']} ({attempt['cause']}) on {attempt['agent']}: {', '.join(facts)}")
        lines += [f"    {'passed' if check['passed'] else 'FAILED'}: {check['detail']}" for check in attempt["checks"]]
    lines += [line for name in ("prompt", "result") if job[name] for line in indented(name.title(), job[name])]
    return joined([summary(job), *lines, *afterword(job)])


def see_out(job: Job, detach: bool, as_json: bool) -> NoReturn:
    """Wait for the job's end, print its result, and exit by its verdict."""
    talkative = not as_json or sys.stderr.isatty()
    if job["routed"] and job["fallbacks"] and talkative:
        note(visible(f"Job {job['id']} goes to {job['agent']}: {job['why']}"))
    if detach:
        show(job, as_json, job["id"])
        raise typer.Exit
    try:
        job = _await_end(job, talkative)
    except KeyboardInterrupt:
        note(f"Cancelling job {job['id']} ...")
        with connect() as gateway:
            job = gateway.cancel_job(job["id"])
    if as_json:
        show(job, as_json, "")
    else:
        _print_result(job)
    raise typer.Exit(EXIT_CODES.get(job["state"], 1))


def _await_end(job: Job, talkative: bool) -> Job:
    advice = f"The job is kept: see `gateway jobs show {job['id']}`"
    progress_at, told = time.monotonic(), set[str]()
    while job["ended_at"] is None:
        job, asks = patiently(partial(_look, job["id"]), advice)
        if job["ended_at"] is None and talkative:
            if time.monotonic() >= progress_at:
                progress_at = time.monotonic() + PROGRESS_S
                note(Safe(f"{summary(job)} ({ago(job['created_at'])}). Ctrl-C cancels it."))
            for ask in asks:
                if ask["id"] not in told:
                    told.add(ask["id"])
                    note(visible(f"It waits for you: {ask['tool']}, ask {ask['id']}. `gateway asks` shows it."))
    return job


def _look(job_id: str, gateway: "Client") -> tuple[Job, list["Json"]]:
    """The job, and its open asks: it has no dialog of its own, so without a word of them it would seem to hang."""
    job = gateway.get_job(job_id, LOOK_S)
    if job["ended_at"] is not None:
        return job, []
    sessions = {(attempt["agent"], attempt["session"]) for attempt in job["attempts"]}
    return job, [ask for ask in gateway.asks() if (ask["agent"], ask["session"]) in sessions]


def _print_result(job: Job) -> None:
    """A pipe gets the result as it is, since it may be a patch or a file that one changed byte would spoil."""
    result = job["result"] or ""
    if result and sys.stdout.isatty():
        show(job, False, written(result))
    else:
        sys.stdout.buffer.write(result.encode())
        sys.stdout.flush()
    if job["result_truncated"]:
        note("That is only the last 1 MiB of its output.")
    note(joined([summary(job), *afterword(job)]))
