"""Stores a populated home of this version, for every later one to open: `python -m tests.released.build`."""

import io
import json
import os
import re
import shutil
import socket
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

import pyrage

from gateway.demo.scratch import ScratchGateway
from gateway.system.programs import cache_folder
from hil.bench.waiting import until
from tests.released.calls import command, get
from tests.released.populate import CONFIG, populate
from tests.released.storing import store

# Jobs and sessions record their folders, and receipts sign them, so a path cannot be scrubbed afterwards.
WORKSHOP = Path("/tmp/andon-release")
LISTS = [
    "asks",
    "jobs",
    "goals",
    "deliveries",
    "routes",
    "nodes",
    "tokens",
    "members",
    "teams/shop/messages",
    "notifications",
    "switches",
]
# A skill's path follows the place where the home lies, and a cursor's form is not promised.
PASSING = {"path", "next"}


def build(folder):
    project, flash = WORKSHOP / "shop", WORKSHOP / "flash"
    project.mkdir()
    gateway = ScratchGateway(WORKSHOP / "home")
    gateway.log = WORKSHOP / "serve.log"
    gateway.environment = {
        "HOME": str(WORKSHOP),
        "PATH": os.environ["PATH"],
        "GATEWAY_HOME": str(gateway.home.root),
        "GATEWAY_CACHE": str(cache_folder()),
    }
    gateway.home.config.write_text(CONFIG, encoding="utf-8")
    for secret in (gateway.home.owner_token, gateway.home.agent_token, gateway.home.callback_secret):
        secret.touch(0o600)
        secret.write_text(f"throwaway-{secret.name}-for-tests\n")
    with gateway:
        expected = populate(gateway, project, flash) | _observe(gateway)
    assert "Traceback" not in gateway.log.read_text(), gateway.log.read_text()

    key = pyrage.x25519.Identity.generate()
    (folder / "backup.key").write_text(f"# A throwaway, which opens only the backup beside it.\n{key}\n")
    command(gateway, "backup", str(folder / "backup.tar.gz.age"), "--recipient", str(key.to_public()))
    store(gateway.home.root, folder / "home")
    (folder / "expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
    _refuse_traces(_contents(folder, flash) | _backup_contents(folder / "backup.tar.gz.age", key))
    # Packed, so that no formatter or linter ever touches the old firmware.
    shutil.make_archive(str(folder / "flash"), "zip", flash)


def _observe(gateway):
    """What this version answers. A later one may add fields, and may drop or change none."""
    client = gateway.client
    jobs = [job["id"] for job in client.jobs() if job["ended_at"]]

    def is_remembered():
        return all(job in json.dumps(list(client.export_memory())) for job in jobs)

    until(is_remembered, "the jobs' outcomes in memory")
    until(lambda: not any(session["job"] for session in client.sessions()), "the jobs' sessions to leave their slots")
    paths = [
        *(f"/v1/{name}" for name in LISTS),
        *(f"/v1/jobs/{job}/output?view={view}" for job in jobs for view in ("text", "stderr")),
        "/v1/memory?superseded=true",
        "/v1/skills/release-notes",
        "/v1/skills/release-notes/file?path=style.md",
    ]
    commands = ["log", f"jobs show {jobs[-1]}", "memory list --kind lesson", "msg history --team shop --as ada"]
    api = {path: _lasting(get(gateway, path)) for path in paths}
    # Of these, only what the passing of time leaves alone.
    api["/v1/sessions"] = _only(client.sessions(), "id", "host", "agent", "session", "slot", "cwd", "project")
    api["/v1/agents"] = _only(client.agents(), "name", "driver", "did")
    api["/v1/scores"] = _only(client.scores(), "agent", "type", "runs", "successes")
    cli = {line: _lasting(json.loads(command(gateway, *line.split(), "--json"))) for line in commands}
    events = []
    for event in client.events(after=0):
        events.append({name: event[name] for name in ("id", "type", "at")})
        if event["type"] == "job.created" and client.jobs("pending")[0]["id"] in json.dumps(event):
            return {"api": api, "cli": cli, "events": events}
    sys.exit("the gateway stopped while its event log was read")


def _lasting(answer):
    if isinstance(answer, dict):
        return {name: _lasting(value) for name, value in answer.items() if name not in PASSING}
    return [*map(_lasting, answer)] if isinstance(answer, list) else answer


def _only(items, *names):
    return {"items": [{name: item[name] for name in names} for item in items]}


def _contents(*folders):
    return {
        path: path.read_bytes()
        for folder in folders
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".age"
    }


def _backup_contents(file, key):
    with tarfile.open(fileobj=io.BytesIO(pyrage.decrypt(file.read_bytes(), [key]))) as archive:
        return {
            f"{member.name} in the backup": archive.extractfile(member).read() for member in archive if member.isfile()
        }


def _refuse_traces(contents):
    traces = [socket.gethostname(), Path.home(), Path(__file__).parents[2], sys.prefix, cache_folder()]
    for name, data in contents.items():
        for trace in traces:
            if re.search(rb"(?<![\w+/-])%s(?![\w+-])" % re.escape(os.fsencode(trace)), data):
                sys.exit(f"{name} holds {trace}, which is this machine's; keep it out in populate.py")


def main():
    folder = Path(__file__).with_name(version("andon"))
    if folder.exists():
        sys.exit(
            f"{folder} exists, and a released home is never rebuilt; raise the version, or delete an unreleased one"
        )
    if WORKSHOP.exists():
        sys.exit(f"{WORKSHOP} exists; delete it, unless another build is running")
    print(f"Building {folder} (about half a minute) ...", file=sys.stderr)
    WORKSHOP.mkdir(mode=0o700)
    try:
        (draft := WORKSHOP / "stored").mkdir()
        build(draft)
        shutil.move(draft, folder)
    finally:
        shutil.rmtree(WORKSHOP)


if __name__ == "__main__":
    main()
