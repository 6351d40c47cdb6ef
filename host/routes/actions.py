"""What a route does with its texts. Each action is checked first, and then made inside the delivery's transaction."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from host import notices, remembering
from host.errors import Invalid
from host.inputs import describe
from host.jobs.requests import JobRequest
from host.jobs.service import Jobs, Submitter
from host.routes import messages
from host.routes.route import Route
from host.routes.settings import FROM_OUTSIDE, Action
from host.sessions.reports import Report
from host.store.sql import Tx, new_id
from host.team.records import check_text
from memory import NewEntry

MAX_DETAIL_CHARS = 2000
Texts = Mapping[str, str]
# Returns the id of the job that it made, if any.
Act = Callable[[Tx], str | None]


@dataclass(frozen=True)
class Targets:
    jobs: Jobs
    # Where a job from outside gets an empty folder.
    work_folder: Path


def plan(targets: Targets, route: Route, texts: Texts, sender: str) -> Act:
    source = route.settings.source
    by = Submitter(sender or route.name, source, route.name, untrusted=source in FROM_OUTSIDE)
    try:
        return _PLANS[route.settings.action](targets, route, texts, by)
    except ValidationError as error:
        raise Invalid(f"route {route.name} cannot use this payload: {describe(error.errors())}") from None


def _job(targets: Targets, route: Route, texts: Texts, by: Submitter) -> Act:
    fixed = route.settings
    request = JobRequest(
        prompt=texts["template"], agent=fixed.agent, type=fixed.type, cwd=fixed.cwd, timeout_s=fixed.timeout_s
    )
    folder = targets.work_folder if fixed.source in FROM_OUTSIDE else None
    return lambda tx: targets.jobs.create(tx, request, by, work_folder=folder, permissions=fixed.permission_limit).id


def _remember(_: Targets, route: Route, texts: Texts, by: Submitter) -> Act:
    entry = NewEntry(
        text=texts["template"],
        kind=route.settings.kind,
        author=by.name,
        project=route.settings.project,
        tags=route.settings.tags,
        ref=f"route:{route.name}",
        untrusted=by.untrusted,
    )
    return lambda tx: remembering.request(tx, f"delivery:{new_id()}", entry)


def _notify(_: Targets, route: Route, texts: Texts, by: Submitter) -> Act:
    def post(tx: Tx) -> None:
        notices.post(tx, texts["template"], route=route.name, untrusted=by.untrusted)

    return post


def report_in(route: Route, texts: Texts) -> Report:
    return Report(
        agent=route.settings.agent or route.name,
        session=texts.get("session", route.name).strip(),
        state=texts["state"].strip(),
        detail=texts.get("template", "")[:MAX_DETAIL_CHARS],
        ttl_s=route.settings.ttl_s,
        event=f"through route {route.name}",
    )


def _report(targets: Targets, route: Route, texts: Texts, _: Submitter) -> Act:
    report = report_in(route, texts)

    def show(tx: Tx) -> None:
        targets.jobs.lifecycle.sessions.apply(tx, report)

    return show


def _message(_: Targets, route: Route, texts: Texts, __: Submitter) -> Act:
    check_text(texts["template"])
    return lambda tx: messages.queue(tx, route.name, route.settings.recipient, texts["template"])


_PLANS: dict[Action, Callable[[Targets, Route, Texts, Submitter], Act]] = {
    "job": _job,
    "remember": _remember,
    "notify": _notify,
    "report": _report,
    "message": _message,
}
