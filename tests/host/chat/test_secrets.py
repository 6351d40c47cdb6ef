"""Chat gets an ask with its secrets masked, and can allow it only if the masks hide nothing that it does."""

from hil.bench.waiting import until
from tests.host.chat.chat_gateway import answer_to
from tests.host.chat.test_asks import code_in


def card_for(chat_gateway, owner, text, holding, **fields):
    chat_gateway.api.set_away(True)
    return chat_gateway.ask(text, **fields), owner.wait_for(holding)


def test_a_key_is_masked_on_the_card_which_still_allows(chat_gateway, owner):
    ask, card = card_for(
        chat_gateway, owner, "DB_PASS=Xk29fjq81Lm make migrate", "make migrate", detail="+token=abc123def456"
    )
    assert "│ DB_PASS=[redacted] make migrate\n" in card.text
    assert "│ +token=[redacted]\n\nIts secrets are masked here." in card.text

    assert owner.press(card, "Allow").wait_for_answer() == "Allowed"
    assert chat_gateway.outcome(ask) == "allowed"
    until(lambda: "Allowed by owner" in card.text)
    assert not any("Xk29" in text or "abc123" in text for text in owner.texts)


def test_a_card_whose_mask_hides_a_command_only_denies(chat_gateway, owner):
    ask, card = card_for(chat_gateway, owner, "password=Tr0ub&dor3xyz make rotate", "make rotate")
    assert "│ password=[redacted] make rotate" in card.text and "`gateway asks`" in card.text
    assert list(card.buttons) == ["Deny"] and "/allow" not in card.text

    answer_to(owner, f"/allow {code_in(card)}", "could change what this does")
    assert chat_gateway.api.get_ask(ask)["state"] == "open"
    assert not any("dor3xyz" in text for text in owner.texts)
    assert chat_gateway.api.answer(ask, "allow")["state"] == "allowed"


def test_a_command_that_poses_as_a_secret_is_shown(chat_gateway, owner):
    ask, card = card_for(chat_gateway, owner, 'TOKEN="$(touch a1b2c3)" make pose', "make pose")
    assert '│ TOKEN="$(touch a1b2c3)" make pose' in card.text
    assert owner.press(card, "Allow").wait_for_answer() == "Allowed"
    assert chat_gateway.outcome(ask) == "allowed"
