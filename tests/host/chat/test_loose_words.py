"""What reads as an answer or as a mistyped command, and which piece of a message a reply selects."""

import pytest

from host.chat.channel import Selection
from host.chat.loose_words import is_contentless
from host.chat.parsing import meant_command
from host.chat.subjects import piece_in

COMMANDS = ("allow", "deny", "status", "cancel", "run")


@pytest.mark.parametrize(
    "text",
    [
        *("yes", "No.", "OK!", "drop it", "Don’t", "go ahead please", "no, use staging", "yes and push too", "2"),
        *("👍", "?", "[强]", "好的", "不要了", "不，用测试库", "ｏｋ", "thanks, looks good"),
    ],
)
def test_an_answer_names_no_work(text):
    assert is_contentless(text)


@pytest.mark.parametrize(
    "text",
    ["run the tests", "stop the dev server", "drop the unused index", "fix login", "跑一下测试", "note the date"],
)
def test_an_instruction_names_work(text):
    assert not is_contentless(text)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        *(("/ allow K7M2", "allow"), ("/deny, too risky", "deny"), ("/stauts?", "status"), ("/cancel.", "cancel")),
        *(("、allow K7M2", "allow"), ("\\status", "status"), ("/approve:K7M2", "allow")),
        *(("/run/user/1000 is full", None), ("/status.json is stale", None), ("// run later", None), ("run it", None)),
    ],
)
def test_a_command_is_known_through_a_slip_and_a_path_is_none(text, meant):
    assert meant_command(text, COMMANDS) == meant


def test_a_selection_is_found_by_its_digest_among_pieces_with_the_same_ends():
    text = "a1z 好 a2z 🙂 a3z"

    for piece in ("a2z", "a1z 好 a2z", "🙂", "z 🙂 a"):
        assert piece_in(text, Selection.of(piece)) == piece
    assert not piece_in(text, Selection.of("a4z"))
    assert not piece_in(text, Selection("a", "z", ""))
