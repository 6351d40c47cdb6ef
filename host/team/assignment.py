"""The program of a peer's job: `python -m host.team.assignment TEAM_DB TEAM/NAME FOLDER CWD`, the task on stdin."""

import json
import signal
import sys
from pathlib import Path

from host.base.errors import AndonError
from host.team import jobs, quoting
from host.team.database import poll
from host.team.local_mail import LocalMail
from host.team.records import GATEWAY_NAME, Address, Message

OUTCOME_FILE = "outcome.json"
LOOK_AT_PEER_S = 0.5
LOCK_PATIENCE_S = 10
MAX_DETAIL_CHARS = 500

Outcome = dict[str, object]


def main(team_db: str, peer: str, folder: str, cwd: str) -> None:
    # The runner ends a cancelled or overdue job this way, and the peer should hear of it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    task = sys.stdin.buffer.read().decode(errors="replace")
    with LocalMail(team_db) as mail:
        try:
            outcome = _run(mail, Address(*peer.split("/")), Path(folder).parent.name, f"in {cwd}", task)
        except AndonError as error:
            outcome = _failed("peer_unreachable", str(error))
        except KeyboardInterrupt:
            sys.exit(1)
    Path(folder, OUTCOME_FILE).write_text(json.dumps(outcome), encoding="utf-8")


def _run(mail: LocalMail, peer: Address, job: str, place: str, task: str) -> Outcome:
    mark = _mark_of(mail, peer)
    if not mark:
        return _failed("peer_gone", f"no live session holds {peer}") | {"may_have_acted": False}
    awaited = jobs.lock(mail.database, job)
    awaited.acquire(LOCK_PATIENCE_S)
    text = f"Job {job}, {place}. When it is over, {quoting.how_to_report(job)}\n\n{task}"
    message = jobs.assign(mail.database, peer, job, text)
    print(f"Sent to {peer} as message {message.id}.", flush=True)
    try:
        return _await_report(mail, peer, mark, message)
    except KeyboardInterrupt:
        awaited.release()
        if mail.message(message.id).state == "read":
            notice = f"Job {job} was cancelled or ran out of time. Stop working on it; it takes no report."
            mail.send(peer.team, GATEWAY_NAME, peer.name, notice, force=True, new_chain=True)
        raise
    finally:
        awaited.discard()


def _await_report(mail: LocalMail, peer: Address, mark: str, message: Message) -> Outcome:
    was_read = False
    while True:
        # The peer is looked at first, so that one which reports and then exits has reported.
        is_there = _mark_of(mail, peer) == mark
        if report := poll(lambda: jobs.report_on(mail.database, message), LOOK_AT_PEER_S * is_there):
            return _reported(*report)
        if not was_read and (was_read := mail.message(message.id).state == "read"):
            print(f"{peer} has read it.", flush=True)
        if not is_there:
            detail = f"{peer} ended or left its role before it reported"
            return _failed("peer_gone", detail) | {"may_have_acted": was_read}


def _mark_of(mail: LocalMail, peer: Address) -> str | None:
    return next((each.holder.mark for each in mail.members(peer.team) if each.address == peer and each.holder), None)


def _reported(state: str, result: str) -> Outcome:
    # The peer keeps its own context, so there is nothing to remember for going on with it.
    outcome: Outcome = {"state": state, "result": result, "memo": {"peer": True}}
    detail = " ".join(result.split())[:MAX_DETAIL_CHARS]
    if state == "done":
        return outcome
    if state == "needs_input":
        return outcome | {"reason": "question", "detail": detail}
    return outcome | _failed("peer_failed", detail)


def _failed(reason: str, detail: str) -> Outcome:
    return {"state": "failed", "reason": reason, "detail": detail}


if __name__ == "__main__":
    main(*sys.argv[1:])
