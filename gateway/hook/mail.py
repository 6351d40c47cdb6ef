"""Whether a hook event may concern a team. Nearly none does, and finding that out must cost next to nothing."""

import os

from gateway.agents.context import is_worker, team_db
from gateway.agents.translator import Json, Report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    # stop: a turn has ended well, and can be continued. rest: no turn runs, for any other reason.
    Moment = Literal["prompt", "stop", "rest", "claim", "end"]

BUSY_TIMEOUT_S = 1
# It may say yes in vain, but never no when host.team.listener would have had something to do.
CONCERNED = """
    SELECT EXISTS (
        SELECT 1 FROM roles WHERE json_extract(holder, '$.agent') IN ('', :agent)
        AND (
            :moment = 'rest' OR json_extract(holder, '$.session') IN ('', :session)
            OR json_extract(holder, '$.process[0]') = :parent
        )
    ) OR EXISTS (
        SELECT 1 FROM seats s JOIN members USING (team, name)
        WHERE agent IN ('', :agent) AND (substr(:cwd, 1, length(project)) = project OR project = :main) AND (
            :continued OR delivery IN ('monitor', 'both')
            OR EXISTS (SELECT 1 FROM messages WHERE (team, recipient) = (s.team, s.name) AND state = 'unread')
            OR :moment = 'prompt' AND EXISTS (
                SELECT 1 FROM causes JOIN chains ON chain = id
                WHERE (team, name) = (s.team, s.name) AND deepest > excused
            )
        )
    )
"""


def moment(home: str, origin: Json, report: Report, payload: Json) -> "Moment | None":
    now = _moment_of(report, payload)
    if not now or not os.path.exists(team_db(home)):
        return None
    if is_worker(home):
        return now  # its roster is on the gateway; the file only says that somebody here has joined a team
    import _sqlite3  # the sqlite3 module would load datetime

    from host.base.repositories import main_folder

    try:
        if os.path.getsize(team_db(home)) <= 1:  # SQLite would take it for new, and delete the log beside it
            return None
        facts = origin | {
            "moment": now,
            "parent": os.getppid(),  # a role follows its process into a new conversation
            "cwd": os.path.realpath(origin["cwd"] or "."),
            "main": main_folder(origin["cwd"] or "."),
            "continued": bool(payload.get("stop_hook_active")),
        }
        connection = _sqlite3.connect(team_db(home), BUSY_TIMEOUT_S)
        try:
            return now if connection.execute(CONCERNED, facts).fetchone()[0] else None
        finally:
            connection.close()
    except Exception:  # noqa: BLE001 - whatever is wrong with the team's file, the light must still be set
        return None


def _moment_of(report: Report, payload: Json) -> "Moment | None":
    if report.state == "done" or report.background:
        return "stop"
    if report.state in ("idle", "error"):
        return "rest"
    if report.state == "offline":
        return "end"
    if report.state == "working" and "prompt" in payload:
        return "prompt"
    if report.settles and "actas" in str(payload.get("tool_input") or payload.get("toolArgs")):
        return "claim"
    return None
