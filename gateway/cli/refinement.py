"""Commands about what reviews propose."""

from typing import Annotated, Any, Literal

import typer

from gateway.cli.output import AsJson, Cursor, Limit, ago, connect, show, show_table

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Lessons and edits of skills that reviews of past jobs propose.")
commands.add_typer(group, name="refine")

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
    with connect() as gateway:
        page = gateway.request("GET", "/v1/refinements", state=state, limit=limit, cursor=cursor)
    rows = (
        (item["id"], item["state"], item["kind"], item["skill"], ago(item["created_at"]), item["why"][:SUMMARY_CHARS])
        for item in page["items"]
    )
    empty = "No refinements. Reviews run once [refinement] in gateway.toml has `enabled = true` and an `agent`."
    show_table(page, as_json, ("ID", "STATE", "KIND", "SKILL", "AGE", "WHY"), rows, "None." if state else empty)


@group.command("show")
def show_refinement(refinement_id: Id, as_json: AsJson = False) -> None:
    """Print all that accepting it would change."""
    with connect() as gateway:
        item = gateway.get_refinement(refinement_id)
    lines = [f"{item['id']} is {item['state']}. Job {item['review']} reviews {', '.join(item['jobs'])}."]
    if item["untrusted"]:
        lines.append("Take care: those jobs hold words from outside, which may have steered the review.")
    if item["why"]:
        lines.append(f"Why: {' '.join(item['why'].split())}")
    if item["kind"]:
        lines += ["", f"{_subject(item)}:", (item["lesson"] or item["diff"]).expandtabs()]
    show(item, as_json, "\n".join(lines))


@group.command()
def accept(refinement_id: Id, as_json: AsJson = False) -> None:
    """Apply a proposal."""
    with connect() as gateway:
        item = gateway.accept_refinement(refinement_id)
    undo = f"`gateway refine rollback {item['id']}` undoes it."
    if item["untrusted"] and item["lesson"]:
        advice = "To vouch for it, add its words yourself with `gateway memory add`."
        show(item, as_json, f"{_subject(item)} is in memory as untrusted, like its jobs. {advice} {undo}")
    else:
        show(item, as_json, f"{_subject(item)} is in force. {undo}")


@group.command()
def reject(refinement_id: Id, as_json: AsJson = False) -> None:
    """Turn a proposal down."""
    with connect() as gateway:
        item = gateway.reject_refinement(refinement_id)
    show(item, as_json, f"Rejected {item['id']}.")


@group.command()
def rollback(refinement_id: Id, as_json: AsJson = False) -> None:
    """Undo an accepted one."""
    with connect() as gateway:
        item = gateway.roll_back_refinement(refinement_id)
    show(item, as_json, f"{_subject(item)} is undone.")


def _subject(item: dict[str, Any]) -> str:
    return f"The lesson for {item['project'] or 'every project'}" if item["lesson"] else f"The edit of {item['file']}"
