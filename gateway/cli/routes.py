"""Commands about routes and their deliveries."""

import json
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.output import AsJson, Cursor, Limit, add_group, connect, show, show_table
from gateway.text.arguments import MAX_BYTES, decode_text, read_text
from host.base.errors import Invalid
from host.base.times import local_time
from host.base.user_files import read_start
from host.replies.routes import Delivery, Rehearsal, Route

commands = typer.Typer()
routes = add_group(commands, "routes", "Webhooks, MQTT topics, buttons and schedules, and what they do.")


@routes.command("list")
def list_routes(as_json: AsJson = False, limit: Limit = 1000, cursor: Cursor = None) -> None:
    """List the routes in force, each with its last delivery."""
    page = connect().routes(limit=limit, cursor=cursor).page()
    rows = (
        (route["name"], route["source"], _trigger(route), route["action"], _target(route), _last(route["last"]))
        for route in page["items"]
    )
    empty = "No routes. Add a [routes.NAME] table to gateway.toml."
    show_table(page, as_json, ("ROUTE", "SOURCE", "ON", "ACTION", "FOR", "LAST"), rows, empty)


@routes.command()
def deliveries(
    route: Annotated[str | None, typer.Argument(help="Default: all.")] = None,
    as_json: AsJson = False,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> None:
    """List what came to the routes, newest first, and why any of it did nothing."""
    page = connect().deliveries(route=route, limit=limit, cursor=cursor).page()
    rows = (
        (item["id"], local_time(item["received_at"]), item["route"], item["event"], item["status"], _outcome(item))
        for item in page["items"]
    )
    show_table(page, as_json, ("ID", "AT", "ROUTE", "EVENT", "STATUS", "DETAIL"), rows, "No deliveries.")


@routes.command()
def test(
    route: str,
    payload: Annotated[str | None, typer.Argument(help="JSON or plain text; - reads standard input.")] = None,
    file: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="Read the payload there.")] = None,
    event: Annotated[str | None, typer.Option(help="The webhook's event, such as push.")] = None,
    run: Annotated[bool, typer.Option("--run", help="Also do it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what a route, as gateway.toml has it now, makes of a payload. Exit 1 if it would refuse it."""
    given = _read_payload(payload, file)
    gateway = connect()
    gateway.reload()
    outcome = gateway.test_route(route, given, event=event, run=run)
    show(outcome, as_json, _tell(outcome))
    raise typer.Exit(outcome["status"] == "refused")


@routes.command()
def replay(
    delivery: Annotated[int, typer.Argument(help="An ID from `gateway routes deliveries`.")], as_json: AsJson = False
) -> None:
    """Give a delivery to its route again, as gateway.toml has it now. It acts even if it acted before."""
    gateway = connect()
    gateway.reload()
    result = gateway.replay(delivery)
    job = f", and made job {result['job']}" if result["job"] else ""
    show(result, as_json, f"Route {result['route']} {result['status']} it{job}.")


def _read_payload(argument: str | None, file: Path | None) -> object:
    if file and argument is not None:
        raise Invalid("there are two payloads; give either the argument or --file")
    if file:
        text = decode_text(read_start(file, 2 * MAX_BYTES), "payload")
    elif argument is not None:
        text = read_text(argument, "payload")
    else:
        return None
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else text
    except (ValueError, RecursionError) as error:
        raise Invalid(f"the payload starts like JSON, but is none ({error}); correct it") from None


def _tell(outcome: Rehearsal) -> str:
    if outcome["status"] != "accepted":
        return f"{outcome['status'].capitalize()}: {outcome['detail']}"
    head = "Done" if outcome["ran"] else "With --run"
    facts = [f"{key} {text.strip()}" for key in ("session", "state") if (text := outcome[key])]
    action = " ".join(filter(None, (outcome["action"], outcome["job"])))
    return f"{head}: {', '.join([action, *facts])}\n{outcome['text'] or ''}".rstrip()


def _trigger(route: Route) -> str:
    match route["source"]:
        case "webhook":
            return f"/webhooks/{route['name']} ({', '.join([str(route['signature']), *route['events']])})"
        case "mqtt":
            return f"andon/clients/LOGIN/routes/{route['name']}"
        case "button":
            return f"{route['gesture']} on {route['node'] or 'any node'}"
    return str(route["cron"])


def _target(route: Route) -> str | None:
    return f"{route['team']}/{route['to']}" if route["action"] == "message" else route.get("agent", route.get("kind"))


def _last(delivery: Delivery | None) -> str:
    return f"{local_time(delivery['received_at'])} {delivery['status']}" if delivery else "never"


def _outcome(delivery: Delivery) -> str:
    job, original = delivery["job"], delivery["replay_of"]
    return "; ".join(
        filter(None, (job and f"job {job}", delivery["detail"], f"a replay of {original}" if original else ""))
    )
