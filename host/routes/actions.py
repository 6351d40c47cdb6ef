"""What a route does with its texts. Each action is checked first, and then made inside the delivery's transaction."""

from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import ValidationError

from host.base.errors import Invalid
from host.base.inputs import describe
from host.desk import notices
from host.desk.sessions.reports import Report
from host.jobs.requests import JobRequest
from host.jobs.service import Jobs, Submitter
from host.knowledge import service
from host.routes import team_outbox
from host.routes.route import Route
from host.routes.settings import FROM_OUTSIDE
from host.store.sql import Tx, new_id
from host.team.records import Address, check_text
from memory import NewEntry

MAX_DETAIL_CHARS = 2000
Texts = Mapping[str, str]
# One that makes a job returns it.
Act = Callable[[Tx], object]


def plan(jobs: Jobs, work_folder: Path, route: Route, texts: Texts, sender: str) -> Act:
    """A job from outside gets an empty folder in `work_folder`."""
    fixed, text = route.settings, texts.get("template", "")
    by = Submitter(sender or route.name, fixed.source, route.name, untrusted=fixed.source in FROM_OUTSIDE)
    try:
        match fixed.action:
            case "job":
                request = JobRequest(
                    prompt=text, agent=fixed.agent, type=fixed.type, cwd=fixed.cwd, timeout_s=fixed.timeout_s
                )
                folder, limit = work_folder if by.untrusted else None, fixed.permission_limit
                return lambda tx: jobs.create(tx, request, by, work_folder=folder, permissions=limit)
            case "remember":
                entry = NewEntry(
                    text=text,
                    kind=fixed.kind,
                    author=by.name,
                    project=fixed.project,
                    tags=fixed.tags,
                    ref=f"route:{route.name}",
                    untrusted=by.untrusted,
                )
                return lambda tx: service.request(tx, f"delivery:{new_id()}", entry)
            case "notify":
                return lambda tx: notices.post(tx, text, route=route.name, untrusted=by.untrusted)
            case "report":
                report = report_in(route, texts)
                return lambda tx: jobs.lifecycle.sessions.apply(tx, report)
            case "message":
                check_text(text)
                return lambda tx: team_outbox.queue(tx, route.name, Address(fixed.team, fixed.to), text)
    except ValidationError as error:
        raise Invalid(f"route {route.name} cannot use this payload: {describe(error.errors())}") from None


def report_in(route: Route, texts: Texts) -> Report:
    return Report(
        agent=route.settings.agent or route.name,
        session=texts.get("session", route.name).strip(),
        state=texts["state"].strip(),
        detail=texts.get("template", "")[:MAX_DETAIL_CHARS],
        ttl_s=route.settings.ttl_s,
        event=f"through route {route.name}",
    )
