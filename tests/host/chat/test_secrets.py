"""Chat gets an ask with its secrets masked, and can allow it only if the masks hide nothing that it does."""

import pytest

from hil.bench.waiting import until
from tests.host.chat.office import answer_to
from tests.host.chat.test_asks import code_in

pytestmark = pytest.mark.slow


def card_for(office, owner, text, holding, **fields):
    office.api.set_away(True)
    return office.ask(text, **fields), owner.wait_for(holding)


def test_a_key_is_masked_on_the_card_which_still_allows(office, owner):
    ask, card = card_for(
        office, owner, "DB_PASS=Xk29fjq81Lm make migrate", "make migrate", detail="+token=abc123def456"
    )
    assert "│ DB_PASS=[redacted] make migrate\n" in card.text
    assert "│ +token=[redacted]\n\nIts secrets are masked here." in card.text

    assert owner.press(card, "Allow").wait_for_answer() == "Allowed"
    assert office.outcome(ask) == "allowed"
    until(lambda: "Allowed by owner" in card.text)
    assert not any("Xk29" in text or "abc123" in text for text in owner.texts)


def test_a_card_whose_mask_hides_a_command_only_denies(office, owner):
    ask, card = card_for(office, owner, "password=Tr0ub&dor3xyz make rotate", "make rotate")
    assert "│ password=[redacted] make rotate" in card.text and "`gateway asks`" in card.text
    assert list(card.buttons) == ["Deny"] and "/allow" not in card.text

    answer_to(owner, f"/allow {code_in(card)}", "could change what this does")
    assert office.api.get_ask(ask)["state"] == "open"
    assert not any("dor3xyz" in text for text in owner.texts)
    assert office.api.answer(ask, "allow")["state"] == "allowed"


def test_a_command_that_poses_as_a_secret_is_shown(office, owner):
    ask, card = card_for(office, owner, 'TOKEN="$(touch a1b2c3)" make pose', "make pose")
    assert '│ TOKEN="$(touch a1b2c3)" make pose' in card.text
    assert owner.press(card, "Allow").wait_for_answer() == "Allowed"
    assert office.outcome(ask) == "allowed"
