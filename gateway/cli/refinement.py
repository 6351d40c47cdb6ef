"""Commands about what reviews propose."""

from typing import Annotated, Literal

import typer

from gateway.cli.output import AsJson, Cursor, Limit, add_group, connect, show, show_table
from host.base.times import ago
from host.replies.skills import Refinement

commands = typer.Typer()
group = add_group(commands, "refine", "Lessons and edits of skills that reviews of past jobs propose.")

Id = Annotated[str, typer.Argument(metavar="ID")]
State = Literal["reviewing", "failed", "empty", "proposed", "rejected", "accepted", "rolled_back"]
SUMMARY_CHARS = 100


@group.command("list")
def list_refinements(
    state: Annotated[State | None, typer.Option(help="Only those in this state.")] = None,
    as_json: AsJson = False,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> None:
    """List the refinements, newest first."""
    page = connect().refinements(state=state, limit=limit, cursor=cursor).page()
    rows = (
        (item["id"], item["state"], item["kind"], item["skill"], ago(item["created_at"]), item["why"][:SUMMARY_CHARS])
        for item in page["items"]
    )
    empty = "No refinements. Reviews run once [refinement] in gateway.toml has `enabled = true` and an `agent`."
    show_table(page, as_json, ("ID", "STATE", "KIND", "SKILL", "AGE", "WHY"), rows, "None." if state else empty)


@group.command("show")
def show_refinement(refinement_id: Id, as_json: AsJson = False) -> None:
    """Print all that accepting it would change."""
    item = connect().get_refinement(refinement_id)
    lines = [f"{item['id']} is {item['state']}. Job {item['review']} reviews {', '.join(item['jobs'])}."]
    if item["untrusted"]:
        lines.append("Take care: those jobs hold words from outside, which may have steered the review.")
    if item["why"]:
        lines.append(f"Why: {' '.join(item['why'].split())}")
    if item["kind"]:
        lines += ["", f"{_subject(item)}:", (item["lesson"] or item["diff"] or "").expandtabs()]
    show(item, as_json, "\n".join(lines))


@group.command()
def accept(refinement_id: Id, as_json: AsJson = False) -> None:
    """Apply a proposal."""
    item = connect().accept_refinement(refinement_id)
    outcome = "is in force."
    if item["untrusted"] and item["lesson"]:
        advice = "To vouch for it, add its words yourself with `gateway memory add`."
        outcome = f"is in memory as untrusted, like its jobs. {advice}"
    show(item, as_json, f"{_subject(item)} {outcome} `gateway refine rollback {item['id']}` undoes it.")


@group.command()
def reject(refinement_id: Id, as_json: AsJson = False) -> None:
    """Turn a proposal down."""
    item = connect().reject_refinement(refinement_id)
    show(item, as_json, f"Rejected {item['id']}.")


@group.command()
def rollback(refinement_id: Id, as_json: AsJson = False) -> None:
    """Undo an accepted one."""
    item = connect().roll_back_refinement(refinement_id)
    show(item, as_json, f"{_subject(item)} is undone.")


def _subject(item: Refinement) -> str:
    return f"The lesson for {item['project'] or 'every project'}" if item["lesson"] else f"The edit of {item['file']}"
