"""Waits for a job, with signs of progress, and prints how it ended."""

import sys
import time
from functools import partial
from typing import NoReturn

import typer

from gateway.cli.output import EXIT_TIMEOUT, connect, note, show
from gateway.cli.work import across_restarts
from gateway.client import Client
from gateway.text.job_text import closing_lines, summary
from gateway.text.written import SafeText, joined, written
from host.base.escaping import visible
from host.base.times import ago
from host.replies.desk import Ask
from host.replies.jobs import Job

EXIT_CODES = {"done": 0, "needs_input": 3, "timeout": EXIT_TIMEOUT}
LOOK_S = 2
PROGRESS_S = 30


def wait_and_exit(job: Job, detach: bool, as_json: bool) -> NoReturn:
    """Wait for the job's end, print its result, and exit by its verdict."""
    shows_progress = not as_json or sys.stderr.isatty()
    if job["routed"] and job["fallbacks"] and shows_progress:
        note(visible(f"Job {job['id']} goes to {job['agent']}: {job['why']}"))
    if detach:
        show(job, as_json, job["id"])
        raise typer.Exit
    try:
        job = _await_end(job, shows_progress)
    except KeyboardInterrupt:
        note(f"Cancelling job {job['id']} ...")
        job = connect().cancel_job(job["id"])
    if as_json:
        show(job, as_json)
    else:
        _print_result(job)
    raise typer.Exit(EXIT_CODES.get(job["state"], 1))


def _await_end(job: Job, shows_progress: bool) -> Job:
    advice = f"The job is kept: see `gateway jobs show {job['id']}`"
    progress_at, told = time.monotonic(), set[str]()
    while job["ended_at"] is None:
        job, asks = across_restarts(partial(_look, job["id"]), advice)
        if job["ended_at"] is None and shows_progress:
            if time.monotonic() >= progress_at:
                progress_at = time.monotonic() + PROGRESS_S
                note(SafeText(f"{summary(job)} ({ago(job['created_at'])}). Ctrl-C cancels it."))
            for ask in asks:
                if ask["id"] not in told:
                    told.add(ask["id"])
                    note(visible(f"It waits for you: {ask['tool']}, ask {ask['id']}. `gateway asks` shows it."))
    return job


def _look(job_id: str, gateway: Client) -> tuple[Job, list[Ask]]:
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
    note(joined([summary(job), *closing_lines(job)]))
