import json

import numpy as np
import pytest

from hil.bench.waiting import until
from host.team.handoff import segments
from tests.gateway.team.scratch_team import PATIENCE_S, ScratchTeam


@pytest.fixture
def team(tmp_path):
    with ScratchTeam(tmp_path / "home", tmp_path) as team:
        yield team


def segments_for_bob(team):
    return list(segments.FOLDER.glob(f"andon-{segments.scope_of(team.mail.database.path, 'shop', 'ada', 'bob')}-*"))


def test_vectors_outlive_the_command_that_sent_them_and_are_freed_once_taken(team, tmp_path):
    vectors = np.random.default_rng(1).random((300, 384), np.float32)
    np.save(tmp_path / "ada/rows.npy", vectors)
    sent = team.json("handoff", "send", "bob", "sort", "-", "--attach", "rows=rows.npy", text='{"k": 3}', at="ada")
    assert len(team.mail.message(sent["message"]).text) < 300

    (tmp_path / "taken").touch()
    assert "the hand-off is kept" in team.run("handoff", "receive", "--save", "../taken", at="bob", code=1)
    got = team.json("handoff", "receive", "--offer", "rank=sort", at="bob")
    assert (got["from"], got["action"], got["params"], got["id"]) == ("ada", "rank", {"k": 3}, sent["id"])
    assert np.array_equal(np.load(got["files"]["rows"]), vectors)
    assert segments_for_bob(team) == []
    assert "No request" in team.run("handoff", "receive", at="bob", code=124)


def test_a_waiting_sender_gets_the_result_or_the_error(team):
    for reply, code, words in ((["[1, 2]"], 0, "[1, 2]"), (["--error", "no stock"], 1, 'failed: "no stock"')):
        waiting = team.start("handoff", "send", "bob", "count", "--wait", str(PATIENCE_S), at="ada")
        request = team.json("handoff", "receive", "--wait", str(PATIENCE_S), at="bob")
        team.run("handoff", "reply", str(request["message"]), *reply, at="bob")
        output, _ = waiting.communicate(timeout=PATIENCE_S)
        assert (waiting.returncode, output.splitlines()[1]) == (code, words)


def test_killing_a_waiting_sender_frees_its_attachment(team, tmp_path):
    (tmp_path / "ada/log").write_text("bulk")
    waiting = team.start("handoff", "send", "bob", "read", "--attach", "log=log", "--wait", "600", at="ada")
    until(lambda: team.unread("bob"), "the request", PATIENCE_S)
    assert len(segments_for_bob(team)) == 1
    waiting.kill()
    until(lambda: not segments_for_bob(team), "the segment to be freed")
    assert "segment_gone" in team.run("handoff", "receive", at="bob", code=1)


def test_discovery_lists_what_a_receiver_offers(team):
    team.mail.leave("shop", "cy")
    team.start("handoff", "receive", "--offer", "rank=sort,order", "--wait", "600", at="bob")
    page = team.json("handoff", "discover", "--wait", str(PATIENCE_S), at="ada")
    assert page == {"items": [{"name": "bob", "capabilities": {"rank": ["sort", "order"]}}], "next": None}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["{k: 3}"], "cannot read the parameters as JSON"),
        (["[3]"], "params: Input should be a valid dictionary"),
        ([json.dumps({"text": "x" * 40_000})], "send the bulk as an attachment"),
        (["--attach", "rows.npy"], "write NAME=FILE"),
        (["--attach", "rows=missing.npy"], "cannot read missing.npy"),
        (["--attach", "rows=text.npy"], "save it with numpy.save"),
    ],
    ids=["no_json", "no_object", "oversized", "no_name", "no_file", "no_array"],
)
def test_a_bad_request_is_refused_and_not_sent(team, tmp_path, arguments, words):
    (tmp_path / "ada/text.npy").write_text("1 2 3")
    assert words in team.run("handoff", "send", "bob", "rank", *arguments, at="ada", code=1)
    assert team.unread("bob") == 0
