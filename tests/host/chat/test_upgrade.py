"""Chat's rows from before a reply could reach a live session."""

import json
import sqlite3
from contextlib import closing

from host.chat.subjects import Subject
from host.store.migrations import MIGRATIONS
from memory.database import migrate

BEFORE = 21  # so many migrations, the last being 29_transcripts.sql
OLD_SUBJECT = {"line": "", "ask": None, "job": None, "host": None, "agent": None, "folder": None, "waiting": False}


def subject(**fields):
    return json.dumps(OLD_SUBJECT | {"quotation": "", "piece": ""} | fields)


def test_told_news_and_kept_words_stay_and_an_old_digest_starts_no_job(tmp_path):
    migrate(path := tmp_path / "state.db", MIGRATIONS[:BEFORE])
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "INSERT INTO chat_people VALUES ('telegram', '1', 'Ada', 'owner', NULL, 0, 1, NULL);"
            "INSERT INTO chat_position VALUES (1, 0);"
            "INSERT INTO chat_news VALUES ('told', 'done', 5, NULL, NULL), ('untold', 'error', 7, 'a line', NULL);"
        )
        for named in (subject(job="j1", host="desk"), subject(host="desk", folder="/shop")):
            database.execute(
                "INSERT INTO chat_outbox (message, channel, chat, topic, kind, rank, unasked, state, created_at,"
                " buttons, text, subjects)"
                " VALUES ('m', 'telegram', '1', '', 'digest', 2, 1, 'delivered', 1, '[]', '', ?)",
                [json.dumps([named])],
            )
        choices = json.dumps({"K7M": subject(host="desk", folder="/shop")})
        database.execute("INSERT INTO chat_kept VALUES (1, 'telegram', '1', '', '1', 1, 0, ?, 'words')", [choices])

    migrate(path, MIGRATIONS)

    with closing(sqlite3.connect(path)) as database:
        [(of_job,), (of_session,)] = database.execute("SELECT subjects FROM chat_outbox")
        [(choices,)] = database.execute("SELECT choices FROM chat_kept")
        news = [*database.execute("SELECT session, channel, light, left_at FROM chat_news, chat_position")]
    assert ([Subject.load(each) for each in json.loads(of_job)], of_session) == ([Subject(job="j1", host="desk")], None)
    assert Subject.load(json.loads(choices)["K7M"]) == Subject(host="desk", folder="/shop")
    assert news == [("told", "telegram", "done", 7)]
