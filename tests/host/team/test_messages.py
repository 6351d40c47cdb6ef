"""Sending, handing over and history, with real processes where they race or die."""

import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from host.base.errors import Conflict, Invalid, NotFound, Unavailable
from host.team import messages
from host.team.local_mail import LocalMail
from host.team.records import MAX_TEXT_BYTES


def start(mail, program, *arguments):
    opening = "import sys; from host.team.local_mail import LocalMail; mail = LocalMail(sys.argv[1])\n"
    command = [sys.executable, "-c", opening + program, mail.database.path, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def read(mail, name, **options):
    with mail.take("shop", name, **options) as taken:
        return [message.text for message in taken]


def test_a_message_is_handed_over_once_and_in_order(mail):
    for text in ("one", "二\n\x00'; --", "three"):
        mail.send("shop", "ada", "bob", text)
    assert read(mail, "cy") == []
    assert read(mail, "bob") == ["one", "二\n\x00'; --", "three"]
    assert read(mail, "bob") == []


def test_a_message_stays_unread_if_showing_it_fails(mail):
    mail.send("shop", "ada", "bob", "hello")
    with pytest.raises(BrokenPipeError), mail.take("shop", "bob"):
        raise BrokenPipeError
    assert read(mail, "bob") == ["hello"]


def test_only_what_is_acknowledged_is_read(mail):
    for text in "abc":
        mail.send("shop", "ada", "bob", text)
    handover = mail.take("shop", "bob")
    handover.acknowledge(handover.messages[1:2])
    assert read(mail, "bob") == ["a", "c"]


def test_one_reader_holds_a_message_and_it_comes_back_when_that_reader_dies(mail):
    mail.send("shop", "ada", "bob", "hello")
    with start(mail, "held = mail.take('shop', 'bob'); print(held.messages[0].text, flush=True); input()") as reader:
        assert reader.stdout.readline() == "hello\n"
        assert read(mail, "bob") == []
        reader.kill()
    assert read(mail, "bob") == ["hello"]


@pytest.mark.slow
def test_eight_senders_of_fifty_lose_none_and_racing_readers_repeat_none(mail):
    sending = "for n in range(50): mail.send('shop', sys.argv[2], 'bob', f'{sys.argv[2]} {n}', force=True)"
    seen = []

    def drain():
        with LocalMail(mail.database.path) as own:
            while any(sender.poll() is None for sender in senders) or own.member("shop", "bob").unread:
                seen.extend(read(own, "bob", limit=7, wait_s=0.1))

    senders = [start(mail, sending, f"s{number}") for number in range(8)]
    readers = [threading.Thread(target=drain) for _ in range(3)]
    for reader in readers:
        reader.start()
    for reader in readers:
        reader.join()
    assert [(sender.communicate()[0], sender.returncode) for sender in senders] == [("", 0)] * 8
    assert sorted(seen) == sorted(f"s{number} {n}" for number in range(8) for n in range(50))


def test_a_wait_ends_with_the_next_message_of_the_wanted_sender(mail):
    mail.send("shop", "cy", "bob", "aside")
    waiting = "print(flush=True); print(mail.take('shop', 'bob', wait_s=60, sender='ada').messages[0].text)"
    with start(mail, waiting) as reader:
        reader.stdout.readline()
        mail.send("shop", "ada", "bob", "now")
        assert reader.stdout.read() == "now\n"


def test_an_unknown_name_is_refused_unless_forced(mail):
    with pytest.raises(NotFound, match=r"bbo is not in team shop, which has ada, bob, cy.*--force"):
        mail.send("shop", "ada", "bbo", "hello")
    with pytest.raises(NotFound, match="dee is not in team"):
        mail.take("shop", "dee")
    mail.send("shop", "ada", "dee", "early", force=True)
    assert read(mail, "dee") == ["early"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("é" * (MAX_TEXT_BYTES // 2 + 1), "over the limit of 256 KiB"),
        (" \n", "empty"),
        ("a\ud800", "not valid Unicode"),
    ],
    ids=["oversized", "empty", "surrogate"],
)
def test_a_bad_text_is_refused(mail, text, complaint):
    with pytest.raises(Invalid, match=complaint):
        mail.send("shop", "ada", "bob", text)
    assert mail.history("shop") == []


@pytest.mark.parametrize("name", ["", "a/b", "-a", " a", "a\nb", "a" * 65, "\x1b[0m"])
def test_a_bad_name_is_refused(mail, name):
    with pytest.raises(Invalid, match="cannot name"):
        mail.join("shop", name)


def test_a_full_mailbox_refuses_more(mail, monkeypatch):
    monkeypatch.setattr(messages, "MAX_WAITING", 2)
    for text in "ab":
        mail.send("shop", "ada", "bob", text)
    with pytest.raises(Conflict, match="waiting"):
        mail.send("shop", "ada", "bob", "c")


def test_a_key_makes_a_repeat_harmless(mail):
    assert mail.send("shop", "ada", "bob", "a", key="k") == mail.send("shop", "ada", "bob", "a", key="k")
    with pytest.raises(Conflict, match="other contents"):
        mail.send("shop", "ada", "bob", "b", key="k")
    assert read(mail, "bob") == ["a"]


def test_history_pages_backwards_and_marks_nothing(mail):
    for text, to in zip("abcd", ["bob", "cy", "bob", "bob"], strict=True):
        mail.send("shop", "ada", to, text)
    newest = mail.history("shop", "bob", limit=2)
    assert [message.text for message in newest + mail.history("shop", "bob", before=newest[-1].id)] == ["d", "c", "a"]
    assert mail.member("shop", "bob").unread == 3


def test_unread_messages_wait_for_one_who_left(mail):
    mail.send("shop", "ada", "bob", "hello")
    mail.leave("shop", "bob")
    assert mail.join("shop", "bob").unread == 1


def test_a_damaged_or_newer_file_is_refused_untouched(tmp_path):
    damaged, newer = tmp_path / "damaged.db", tmp_path / "newer.db"
    damaged.write_bytes(b"no database" * 100)
    with closing(sqlite3.connect(newer)) as db:
        db.execute("PRAGMA user_version = 99")
    for path, complaint in ((damaged, "restore it"), (newer, "upgrade Andon")):
        before = path.read_bytes()
        with pytest.raises(Unavailable, match=complaint):
            LocalMail(path).members()
        assert path.read_bytes() == before
