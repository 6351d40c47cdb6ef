"""Commands about pipelines. With the built-in roles they need no running gateway and no network."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gateway.cli.output import EXIT_TIMEOUT, AsJson, add_group, connect, note, show, show_table
from gateway.home import Home
from gateway.text.arguments import read_text
from gateway.text.written import written
from host.base.errors import Invalid

if TYPE_CHECKING:
    from gateway.pipeline.coordinator import PipelineResult

commands = typer.Typer()
pipeline = add_group(commands, "pipeline", "Questions over a folder, taken through four roles.")

Player = Annotated[
    str | None, typer.Option(metavar="AGENT", help="The agent that plays this role; else it is built in.")
]
Timeout = Annotated[int, typer.Option(min=1, max=86400, help="The most seconds that one question may take.")]

EXIT_NO_ANSWER = 3
REUSE = {
    "answer": "Repeated the answer to",
    "name": "Took a name from the answer to",
    "lead": "Looked first in the source of",
    "shown": "Planned with the answer to",
}


@pipeline.command()
def run(
    question: Annotated[str, typer.Argument(help="What to find out, or - to read it from standard input.")],
    folder: Annotated[Path, typer.Option(help="The folder of text files.")] = Path(),
    mode: Annotated[Literal["structured", "text"], typer.Option(help="How the roles hand work on.")] = "structured",
    planner: Player = None,
    retriever: Player = None,
    executor: Player = None,
    summariser: Player = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Reuse no earlier summary.")] = False,
    timeout: Timeout = 1800,
    as_json: AsJson = False,
) -> None:
    """Answer a question from a folder, and remember the summary. Exits 3 if it finds no answer, 124 on a timeout."""
    from gateway.pipeline import coordinator
    from gateway.pipeline.settings import PipelineSettings

    question = coordinator.check_question(read_text(question, "question"))
    agents = _cast(planner, retriever, executor, summariser)
    home = Home.locate()
    if not home.commons.is_dir():  # a sandboxed agent may write nothing else in the home
        home.create()
    settings = PipelineSettings(
        str(folder.expanduser().resolve()), str(home.memory_db), mode, agents, not fresh, timeout
    )
    try:
        with coordinator.start(settings, note) as running:
            outcome = running.ask(question)
    except coordinator.TimedOut as error:
        note(f"gateway: {error}")
        raise typer.Exit(EXIT_TIMEOUT) from None
    show(outcome.public(), as_json, written(outcome.summary), *_explanation(outcome))
    raise typer.Exit(EXIT_NO_ANSWER if outcome.answer is None else 0)


def _explanation(outcome: "PipelineResult") -> Iterator[str]:
    for reuse in outcome.reused:
        if how := REUSE.get(reuse["how"]):
            yield f'{how} "{reuse["question"]}" (entry {reuse["entry"]}).'
    examples = {why: path for path, why in reversed(outcome.skipped.items())}
    for why, count in Counter(outcome.skipped.values()).items():
        if why != "hidden" or outcome.answer is None:
            yield f"Left out {examples[why]}{f' and {count - 1} more' if count > 1 else ''}: {why}."


@pipeline.command()
def bench(
    out: Annotated[Path, typer.Option(help="The folder for the four reports.")] = Path("pipeline-bench"),
    suite: Annotated[Path | None, typer.Option(help="A TOML file of tasks; else the five built-in pairs.")] = None,
    rounds: Annotated[int | None, typer.Option(min=1, max=100, help="Else 5, or 1 if an agent plays.")] = None,
    tokenizer: Annotated[str | None, typer.Option(help="A tokenizer.json or a hub model; else an estimate.")] = None,
    planner: Player = None,
    retriever: Player = None,
    executor: Player = None,
    summariser: Player = None,
    timeout: Timeout = 1800,
    as_json: AsJson = False,
) -> None:
    """Run pairs of related tasks in text mode and in structured mode, and write JSON, CSV, Markdown and HTML."""
    from gateway.pipeline.bench import report, tokens
    from gateway.pipeline.bench.measure import PipelineBench
    from gateway.pipeline.bench.suite import SAMPLE, load_suite

    tasks = load_suite(suite.expanduser() if suite else SAMPLE)
    out = out.expanduser()
    if out.resolve().is_relative_to(tasks.folder):
        raise Invalid(f"{out} is inside {tasks.folder}, where the next run would read its answers; give another --out")
    counter = tokens.load_counter(tokenizer) if tokenizer else tokens.ESTIMATE
    agents = _cast(planner, retriever, executor, summariser)
    report.prepare(out)
    rounds = rounds or (1 if agents else report.MIN_ROUNDS_FOR_TIME)
    results = PipelineBench(tasks, counter, agents, rounds, timeout, note).run()
    paths = report.write_reports(results, out)
    if as_json:
        show(results, as_json)
    else:
        rows = [(each.label, *each.figures.values(), each.verdict) for each in report.compare(results)]
        show_table({"items": rows, "next": None}, False, ("", "TEXT", "STRUCTURED", "RESULT"), rows, "")
    note(f"Tokens are counted by {counter.method}.\nWrote {', '.join(map(str, paths))}")


def _cast(*players: str | None) -> dict[str, str]:
    """A wrong name is refused before any agent has spent tokens."""
    from gateway.pipeline.work import ROLES

    agents = {role: agent for role, agent in zip(ROLES, players, strict=True) if agent is not None}
    if agents:
        known = [agent["name"] for agent in connect().agents()]
        for role, agent in agents.items():
            if agent not in known:
                advice = f"name one of {', '.join(known)}" if known else "run `gateway setup` to add some"
                raise Invalid(f"--{role}: there is no agent named {agent!r}; {advice}")
    return agents
