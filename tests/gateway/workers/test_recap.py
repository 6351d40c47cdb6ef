"""A worker's work in the desk's recap."""

import time

import pytest

pytestmark = pytest.mark.slow


def test_a_workers_session_and_job_share_its_project_and_keep_their_words(pair):
    since, folder = time.time(), str(pair.laptop.work)
    pair.laptop.client.report("claude", "far", "working", cwd=folder)
    pair.laptop.client.report("claude", "far", "done", message="The logs are rotated.")
    pair.session(host="laptop", session="far", state="done")
    pair.laptop.client.report("claude", "far", "offline")
    pair.session(host="laptop", session="far", state="offline")
    pair.gateway.run("run", "counted", "--agent", "echo", "--on", "laptop", "--cwd", folder)

    [project] = pair.client.recap(since)["projects"]

    told = [(each["host"], each["said"], each["count"], each["has_exited"]) for each in project["finished"]]
    assert told == [("laptop", "The logs are rotated.", 1, True), ("laptop", "counted", 1, False)]
    assert project["label"] == "laptop:laptop-work"
