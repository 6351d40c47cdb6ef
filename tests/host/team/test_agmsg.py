"""Moving over from agmsg."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from host.base.errors import Invalid
from host.team.agmsg.importing import MAX_TEXT_BYTES, AgmsgImport, ImportCounts
from host.team.records import Seat
from tests.gateway.team.scratch_team import ScratchTeam, texts
from tests.host.team.agmsg_folder import AT, LATER, AgmsgFolder


@pytest.fixture
def agmsg(tmp_path):
    folder = AgmsgFolder(tmp_path / "agmsg #1?")
    with closing(folder.db):
        yield folder


def run(mail, path, notes=None):
    return AgmsgImport(mail.database, ([] if notes is None else notes).append).run(path, {"claude-code": "claude"})


def history(mail, team="lab"):
    return [(message.text, message.state) for message in mail.history(team, limit=1000)[::-1]]


def test_the_early_schema_keeps_its_order_times_and_read_marks(mail, agmsg):
    agmsg.row("second", created_at=LATER)
    agmsg.row("first\n第二行 'q'", read_at=LATER)
    agmsg.row("third", created_at=LATER)
    assert run(mail, agmsg.root) == ImportCounts(messages=3)
    assert history(mail) == [("first\n第二行 'q'", "read"), ("second", "unread"), ("third", "unread")]
    first = mail.history("lab")[-1]
    assert (first.sender, first.recipient) == ("ann", "ben")
    assert [first.created_at, first.read_at] == [datetime.fromisoformat(at).timestamp() for at in (AT, LATER)]


def test_the_event_schema_gives_each_message_once_however_it_was_marked_read(mail, agmsg):
    agmsg.row("old, unread")
    marked = agmsg.row("old, marked by an event")
    agmsg.upgrade()
    agmsg.mark(marked)
    agmsg.insert("read_cursors", team="lab", agent="ben", local_position=agmsg.send("passed by the cursor"))
    agmsg.send("marked by an event", id="e2")
    agmsg.mark("e2")
    agmsg.send("marked in its copy", read_at=LATER)
    agmsg.send("marked by another", id="e4")
    agmsg.mark("e4", agent="ann")
    assert run(mail, agmsg.root) == ImportCounts(messages=6)
    assert history(mail) == [
        ("old, unread", "unread"),
        ("old, marked by an event", "read"),
        ("passed by the cursor", "read"),
        ("marked by an event", "read"),
        ("marked in its copy", "read"),
        ("marked by another", "unread"),
    ]


def test_events_from_before_the_tables_were_linked_are_read(mail, agmsg):
    agmsg.row("row")
    agmsg.add_events()
    agmsg.event("event", id="e1")
    agmsg.mark("e1")
    run(mail, agmsg.store)
    assert history(mail) == [("row", "unread"), ("event", "read")]


def test_a_second_run_adds_only_news_even_after_agmsg_has_upgraded(mail, agmsg):
    twins = [agmsg.row("ok"), agmsg.row("ok")]
    agmsg.row("read here", to_agent="cy")
    assert run(mail, agmsg.root) == ImportCounts(messages=3)
    mail.take("lab", "cy").acknowledge()
    agmsg.upgrade()
    for seq, twin in zip((-2, -1), twins, strict=True):  # as it copies old rows for a sync server
        agmsg.event("ok", seq=seq, legacy_id=twin)
    agmsg.insert("read_cursors", team="lab", agent="ben", local_position=0)
    agmsg.mark(twins[0])
    agmsg.send("new", seq=9)
    assert run(mail, agmsg.root) == ImportCounts(messages=1, known=3, marked_read=1)
    assert history(mail) == [("ok", "read"), ("ok", "unread"), ("read here", "read"), ("new", "unread")]
    assert run(mail, agmsg.store) == ImportCounts(known=4)


def test_a_team_s_own_store_is_found_and_what_both_stores_have_comes_once(mail, agmsg):
    own = AgmsgFolder(agmsg.root, "db/teams/lab/messages.db")
    agmsg.row("elsewhere", team="other")
    for folder in (agmsg, own):
        folder.row("moved")
    own.row("since")
    own.db.close()
    assert run(mail, agmsg.root) == ImportCounts(messages=3, known=1)
    assert history(mail) == [("moved", "unread"), ("since", "unread")]


@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n\r\n")])
def test_a_store_of_json_lines_is_read_with_its_cursors(mail, tmp_path, start, ending):
    sent = {"type": "message_sent", "team": "lab", "from": "ann", "to": "ben", "at": AT}
    pulled = {"status": "imported", "local_event": sent | {"id": "c", "body": "c\u2028"}}
    events = [
        sent | {"id": "a", "body": "a"},
        sent | {"id": "b", "body": "b"},
        {"type": "message_read", "id": "r", "team": "lab", "agent": "ben", "msg_id": "b", "at": LATER},
        {"type": "sync_pull_commit", "messages": [pulled]},
    ]
    (tmp_path / "db").mkdir()
    lines = start + "".join(json.dumps(event, ensure_ascii=False) + ending for event in events)
    (tmp_path / "db/events.jsonl").write_bytes(lines.encode())
    (tmp_path / "db/read-cursors.tsv").write_bytes(f"{start}lab\tben\t1{ending}".encode())
    run(mail, tmp_path)
    assert history(mail) == [("a", "read"), ("b", "read"), ("c\u2028", "unread")]


@pytest.mark.parametrize("part", ["", "db", "db/messages.db"])
def test_rosters_of_both_shapes_become_remembered_names(mail, agmsg, part):
    two = [{"type": "claude-code", "project": "/p/a"}, {"type": "cursor", "project": "/p/b/"}]
    file = agmsg.roster("lab", {"ann": {"registrations": two}, "ben": {"type": "codex", "project": "/p/a"}, "cy": {}})
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert [run(mail, agmsg.root / part).members for _ in range(2)] == [3, 0]
    assert {member.name: member.seats for member in mail.members("lab")} == {
        "ann": (Seat("/p/a", "claude"), Seat("/p/b", "cursor")),
        "ben": (Seat("/p/a", "codex"),),
        "cy": (),
    }


def test_what_cannot_be_taken_is_named_and_the_rest_comes(mail, agmsg):
    agmsg.row("x" * (MAX_TEXT_BYTES + 1))
    for text in "ab":
        agmsg.row(text, team="-bad")
    agmsg.row(b"caf\xe9")
    agmsg.roster("lab", {"n" * 65: {}, "ben": {}})
    notes = []
    assert run(mail, agmsg.root, notes) == ImportCounts(members=1, messages=1, skipped=4)
    assert history(mail) == [("caf\ufffd", "unread")]
    skipped = [note for note in notes if note.startswith("Skipped")]
    assert len(skipped) == 3 and "over 4 MiB" in skipped[0] and "'-bad' cannot name" in skipped[1]


def test_what_is_not_agmsg_s_is_refused_by_name(mail, agmsg, tmp_path):
    (tmp_path / "notes.txt").write_text("no database " * 100)
    (tmp_path / "cut.jsonl").write_text('{"type": "message_sent"}')
    (tmp_path / "torn.JSONL").write_text('{"type": "other"}\n\n{"type": "mess')
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE carts (id)")
    agmsg.row("hello")
    agmsg.roster("lab", ["ann"])
    for path, complaint in [
        (tmp_path / "missing", "missing has no store or roster"),
        (tmp_path / "notes.txt", "notes.txt .*not a database"),
        (tmp_path / "cut.jsonl", "cut.jsonl .*lacks 'team'"),
        (tmp_path / "torn.JSONL", "line 3 is not JSON"),
        (tmp_path / "other.db", "other.db .*no table of messages"),
        (agmsg.root, r"config.json \(agents "),
    ]:
        with pytest.raises(Invalid, match=complaint):
            run(mail, path)
    assert history(mail) == []


def test_after_the_command_a_project_reads_its_backlog_and_agmsg_s_store_is_unchanged(agmsg, tmp_path):
    agmsg.upgrade()
    sent = [f"n{number}" for number in range(700)]
    for text in sent:
        agmsg.send(text)
    agmsg.roster("lab", {"ben": {"registrations": [{"type": "codex", "project": str(tmp_path / "lab")}]}})
    agmsg.db.close()
    before = agmsg.store.read_bytes()
    (tmp_path / "lab").mkdir()
    with ScratchTeam(tmp_path / "home", tmp_path) as team:
        assert "Messages: 700 added" in team.run("import", "agmsg", str(agmsg.root))
        assert texts(team.json("msg", "inbox", at="lab", env={"CODEX_THREAD_ID": "t"})) == sent
    assert agmsg.store.read_bytes() == before
