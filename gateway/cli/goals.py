"""Commands about goals."""

from typing import Annotated

import typer

from gateway.cli import work
from gateway.cli.output import AsJson, Cursor, Limit, add_group, connect, note, show, show_table
from gateway.client.jobs import place
from gateway.text.arguments import read_text
from gateway.text.written import first_words, indented, joined
from host.base.escaping import visible
from host.base.times import ago
from host.replies.jobs import Goal

commands = typer.Typer()
group = add_group(commands, "goal", "Objectives that an agent pursues, turn after turn, within a budget.")

GoalId = Annotated[str, typer.Argument(metavar="ID")]
Turns = Annotated[int | None, typer.Option(help="The most turns in all; at first 10.")]
Tokens = Annotated[int | None, typer.Option(help="The most tokens in all.")]
Cost = Annotated[float | None, typer.Option(help="The most US dollars in all.")]
Time = Annotated[float | None, typer.Option("--time", help="The most seconds of the agent's work in all.")]
Wait = Annotated[bool, typer.Option("--wait", help="Wait until it is no longer active. Exits 0 only if complete.")]
PROGRESS_S = 30


@group.command()
def start(
    objective: Annotated[str, typer.Argument(help="What to achieve, or - to read it from standard input.")],
    gates: work.Gates = None,
    expect: work.Expect = None,
    turns: Turns = None,
    tokens: Tokens = None,
    cost: Cost = None,
    time_s: Time = None,
    agent: work.Agent = None,
    host: work.Host = None,
    work_type: work.WorkType = None,
    timeout: work.Timeout = None,
    cwd: work.Cwd = None,
    priority: work.Priority = "normal",
    worktree: work.Worktree = False,
    no_context: work.NoContext = False,
    wait: Wait = False,
    as_json: AsJson = False,
) -> None:
    """Start a goal and print its id. Only passing gates complete it, or with none the agent's explicit word."""
    text = read_text(objective, "objective")
    goal = connect().start_goal(
        text,
        budget={"turns": turns, "tokens": tokens, "cost_usd": cost, "time_s": time_s},
        gates=gates or [],
        expect=expect or [],
        agent=agent,
        host=host,
        type=work_type,
        timeout_s=timeout,
        priority=priority,
        worktree=worktree,
        context=not no_context,
        **place(cwd),
    )
    _finish(goal, wait, as_json, goal["id"])


@group.command("list")
def list_goals(state: work.State = None, as_json: AsJson = False, limit: Limit = 50, cursor: Cursor = None) -> None:
    """List the goals, newest first."""
    page = connect().goals(state=state, limit=limit, cursor=cursor).page()
    rows = (
        (g["id"], g["state"], g["reason"], _spending(g), ago(g["created_at"]), first_words(g["objective"]))
        for g in page["items"]
    )
    show_table(page, as_json, ("ID", "STATE", "REASON", "USED", "AGE", "OBJECTIVE"), rows, "No goals.")


@group.command("show")
def show_goal(goal_id: GoalId, wait: Wait = False, as_json: AsJson = False) -> None:
    """Print a goal with its budget, its turns and its agent's question."""
    goal = connect().get_goal(goal_id)
    _finish(goal, wait, as_json, _in_full(goal))


@group.command()
def pause(goal_id: GoalId, as_json: AsJson = False) -> None:
    """Let the present turn end, and begin no other."""
    goal = connect().pause_goal(goal_id)
    show(goal, as_json, _summary(goal))


@group.command()
def resume(
    goal_id: GoalId,
    answer: Annotated[str | None, typer.Option(help="For its agent's question, or - to read standard input.")] = None,
    turns: Turns = None,
    tokens: Tokens = None,
    cost: Cost = None,
    time_s: Time = None,
    wait: Wait = False,
    as_json: AsJson = False,
) -> None:
    """Go on with a goal that is not complete, with an answer if its agent asked, and a larger budget if given."""
    budget = {"turns": turns, "tokens": tokens, "cost_usd": cost, "time_s": time_s}
    words = answer and read_text(answer, "answer")
    goal = connect().resume_goal(goal_id, budget, answer=words)
    _finish(goal, wait, as_json, _summary(goal))


@group.command()
def stop(goal_id: GoalId, as_json: AsJson = False) -> None:
    """Cancel the present turn, and begin no other."""
    goal = connect().stop_goal(goal_id)
    show(goal, as_json, _summary(goal))


def _finish(goal: Goal, wait: bool, as_json: bool, text: str) -> None:
    if not wait:
        show(goal, as_json, text)
        return
    goal_id = goal["id"]
    while goal["state"] == "active":
        note(f"{_summary(goal)} ({_spending(goal)}). Ctrl-C leaves it running.")
        goal = work.across_restarts(lambda gateway: gateway.get_goal(goal_id, PROGRESS_S), "The goal is kept")
    show(goal, as_json, _in_full(goal))
    raise typer.Exit(0 if goal["state"] == "complete" else 1)


def _summary(goal: Goal) -> str:
    return visible(f"Goal {goal['id']}: {goal['state']}" + (f"; {goal['detail']}" if goal["detail"] else ""))


def _spending(goal: Goal) -> str:
    def share(name: str) -> str:
        used = goal["used"].get(name)
        return f"{name} {'not reported' if used is None else format(used, '.10g')} of {goal['budget'][name]:.10g}"

    return ", ".join(map(share, goal["budget"]))


def _in_full(goal: Goal) -> str:
    lines = [f"Used: {_spending(goal)}", *(f"Gate: {gate}" for gate in goal["gates"])]
    lines += [f"Expects: {name}" for name in goal["expect"]]
    for number, turn in enumerate(goal["turns"], 1):
        detail = f"; {turn['detail']}" if turn["detail"] else ""
        lines.append(f"Turn {number}, job {turn['id']} on {turn['agent']}: {turn['state']}{detail}")
    lines += indented("Objective", goal["objective"])
    if question := goal["question"]:
        lines += indented("Its agent asks", question["text"])
    return joined([_summary(goal), *lines])
