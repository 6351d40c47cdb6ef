"""Commands about jobs."""

import sys
from pathlib import Path
from typing import Annotated, Final, Literal

import typer

from gateway.cli import job_waiting, work
from gateway.cli.output import AsJson, Cursor, Limit, add_group, connect, note, show, show_table
from gateway.client import Client
from gateway.client.jobs import place
from gateway.home import Home
from gateway.text import job_text
from gateway.text.arguments import read_text
from gateway.text.written import first_words, joined, written
from host.base.errors import Invalid
from host.base.times import ago, duration
from host.base.user_files import read_start
from host.replies.jobs import Job, Output

commands = typer.Typer()
jobs = add_group(commands, "jobs", "Work that was handed to agents.")
JobId = Annotated[str, typer.Argument(metavar="ID")]
Detach = Annotated[bool, typer.Option("--detach", help="Print the job at once, and leave it running.")]


@commands.command()
def run(
    prompt: Annotated[str | None, typer.Argument(help="What to do, or - to read it from standard input.")] = None,
    audio: Annotated[Path | None, typer.Option(metavar="FILE", help="A recording of the prompt, or its rest.")] = None,
    agent: work.Agent = None,
    host: work.Host = None,
    peer: Annotated[str | None, typer.Option(help="Hand it to this live member of a team instead.")] = None,
    team: Annotated[str | None, typer.Option(help="The peer's team, if several have that name.")] = None,
    work_type: work.WorkType = None,
    timeout: work.Timeout = None,
    cwd: work.Cwd = None,
    priority: work.Priority = "normal",
    worktree: work.Worktree = False,
    gates: work.Gates = None,
    expect: work.Expect = None,
    gate_retries: Annotated[int | None, typer.Option(help="How often a failed gate goes back; else 3.")] = None,
    wait_for_quota: Annotated[bool, typer.Option("--wait-for-quota", help="Wait out a named agent's limit.")] = False,
    no_context: work.NoContext = False,
    callback: Annotated[str | None, typer.Option(metavar="URL", help="Post the ended job there, signed.")] = None,
    sign_with: Annotated[str | None, typer.Option(metavar="KEY", help="Sign the request with this key file.")] = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Run a job and print its result. Exits 0 if done, 3 if it needs input, 124 on a timeout, else 1."""
    if team and not peer:
        raise typer.BadParameter("it names a peer's team, so give --peer too", param_hint="--team")
    if prompt is None and audio is None:
        raise typer.BadParameter("say what to do, or give a recording with --audio", param_hint="PROMPT")
    typed = read_text(prompt or "", "prompt")
    text = "\n\n".join(filter(None, (typed, _transcribe(audio, agent)))) if audio else typed
    job = connect().submit(
        text,
        agent=agent,
        host=host,
        peer=f"{team}/{peer}" if team else peer,
        type=work_type,
        timeout_s=timeout,
        priority=priority,
        worktree=worktree,
        gates=gates or [],
        expect=expect or [],
        gate_retries=gate_retries,
        wait_for_quota=wait_for_quota,
        context=not no_context,
        callback=callback,
        sign_with=sign_with,
        **place(cwd),
    )
    job_waiting.wait_and_exit(job, detach, as_json)


def _transcribe(file: Path, agent: str | None) -> str:
    """Transcribes here and not in the gateway, so that the progress shows in this terminal."""
    import asyncio

    from gateway.config import load
    from host.chat.voice.transcriber import MAX_RECORDING_BYTES, Transcriber
    from host.jobs.agent_pool import AgentPool

    recording = read_start(file, MAX_RECORDING_BYTES + 1)
    connect()  # before the slow part, find out whether a gateway is there to take the job
    config = load(Home.locate().config)
    if agent and AgentPool(config.agents).runs_prompts(agent):
        raise Invalid(f"{agent} executes its prompt, and words can be misheard; type it, or name another agent")
    transcript = asyncio.run(Transcriber(config.voice).transcribe(recording))
    note(written(f"Heard: {transcript}", for_stderr=True))
    return transcript


@jobs.command("list")
def list_jobs(
    state: work.State = None,
    agent: Annotated[str | None, typer.Option(help="Only this agent's.")] = None,
    as_json: AsJson = False,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> None:
    """List the jobs, newest first."""
    page = connect().jobs(state=state, agent=agent, limit=limit, cursor=cursor).page()
    rows = (
        (job["id"], job["state"], job["reason"], job["agent"], ago(job["created_at"]), first_words(job["prompt"]))
        for job in page["items"]
    )
    show_table(page, as_json, ("ID", "STATE", "REASON", "AGENT", "AGE", "PROMPT"), rows, "No jobs.")


@jobs.command("show")
def show_job(job_id: JobId, as_json: AsJson = False) -> None:
    """Print a job with its attempts and its whole prompt and result."""
    job = connect().get_job(job_id)
    show(job, as_json, job_text.in_full(job))


@jobs.command()
def attach(
    job_id: JobId,
    view: Annotated[Literal["text", "raw", "stderr"], typer.Option(help="`raw` is the CLI's own stream.")] = "text",
    as_json: AsJson = False,
) -> None:
    """Replay a job's output, then follow it. Ctrl-C leaves the job running. Exits as `gateway run` does."""
    from gateway.cli.output_printer import OutputPrinter

    last: Output = {"text": "", "attempt": 1, "next": None}
    printer = OutputPrinter()

    def follow(gateway: Client) -> Job:
        nonlocal last
        for piece in gateway.job_output(job_id, last["next"], view):
            if piece["attempt"] != last["attempt"] and not as_json:
                printer.add("", last=True)
                note(f"Attempt {piece['attempt']}:")
            if as_json:
                show(piece, as_json)
            elif view == "raw" and not sys.stdout.isatty():
                print(piece["text"], end="", flush=True)
            else:
                printer.add(piece["text"])
            last = piece
        return gateway.get_job(job_id)

    # A gateway that is not running at all is not waited for, and a later job cannot make the id's start ambiguous.
    job_id = connect().get_job(job_id)["id"]
    try:
        job = work.across_restarts(follow, "The job is kept")
    finally:
        printer.add("", last=True)
    note(joined([job_text.summary(job), *job_text.closing_lines(job)]))
    raise typer.Exit(job_waiting.EXIT_CODES.get(job["state"], 1))


@jobs.command("cancel")
def cancel_job(job_id: JobId, as_json: AsJson = False) -> None:
    """Cancel a job, ending all of its processes."""
    job = connect().cancel_job(job_id)
    show(job, as_json, job_text.summary(job))


@jobs.command()
def retry(
    job_id: JobId,
    agent: Annotated[str | None, typer.Option(help="Another agent, or auto.")] = None,
    timeout: Annotated[float | None, typer.Option(help="Seconds for each attempt; else as before.")] = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Run an ended job again from its prompt."""
    job = connect().retry_job(job_id, agent, timeout)
    job_waiting.wait_and_exit(job, detach, as_json)


@jobs.command()
def reply(
    job_id: JobId,
    text: Annotated[str, typer.Argument(help="What to tell the agent, or - to read it from standard input.")],
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Go on with an ended job, in its agent's own session."""
    words = read_text(text, "reply")
    job = connect().reply_to_job(job_id, words)
    job_waiting.wait_and_exit(job, detach, as_json)


@jobs.command()
def stats(days: Annotated[float, typer.Option(help="How far to look back.")] = 30, as_json: AsJson = False) -> None:
    """How attempts ended, and what they took, by agent and type of work."""
    items = connect().job_stats(days)
    counts: Final = ("attempts", "done", "verified", "needs_input", "failed", "quota", "timeout")
    rows = (
        (
            item["agent"],
            item["type"],
            *(item[name] for name in counts),
            duration(item["mean_duration_s"] or 0),
            job_text.usage({name: value for name, value in item.items() if value is not None}),
        )
        for item in items
    )
    headings = ("AGENT", "TYPE", *map(str.upper, counts), "MEAN TIME", "USED")
    show_table(items.page(), as_json, headings, rows, "No attempt has ended in that time.")


@jobs.command()
def finish(
    job: JobId,
    result: Annotated[str, typer.Argument(help="The job's final text, or - to read it from standard input.")],
    failed: Annotated[bool, typer.Option("--failed", help="It could not be done; the text says why.")] = False,
    needs_input: Annotated[bool, typer.Option("--needs-input", help="The text is a question.")] = False,
    as_json: AsJson = False,
) -> None:
    """Report, as a live peer, on a job that was handed to you."""
    from gateway.team.caller import open_mail
    from host.team.jobs import Ending

    if failed and needs_input:
        raise Invalid("give --failed or --needs-input, not both")
    state: Ending = "failed" if failed else "needs_input" if needs_input else "done"
    # It goes to team.db, so it works in a sandbox, or with no gateway.
    with open_mail() as mail:
        mail.finish(job, state, read_text(result, "result"))
    show({"id": job, "state": state}, as_json, f"Job {job} is reported as {state}.")


@commands.command()
def notifications(
    ack: Annotated[bool, typer.Option("--ack", help="Acknowledge those that are printed.")] = False,
    acknowledged: Annotated[bool, typer.Option("--all", help="Also those that were acknowledged.")] = False,
    as_json: AsJson = False,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> None:
    """The jobs and goals that have ended since you last acknowledged, oldest first."""
    gateway = connect()
    page = gateway.notifications(acknowledged=acknowledged, limit=limit, cursor=cursor).page()
    rows = (
        (n["job"], n["goal"], n["state"], n["agent"], ago(n["created_at"]), first_words(n["summary"]))
        for n in page["items"]
    )
    show_table(page, as_json, ("JOB", "GOAL", "STATE", "AGENT", "AGE", "SUMMARY"), rows, "Nothing new.")
    if ack:
        gateway.acknowledge([item["id"] for item in page["items"]])
