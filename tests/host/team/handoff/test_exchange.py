import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from host.base.errors import Invalid, NotFound
from host.team.backend import ChainStopped
from host.team.handoff import segments
from host.team.handoff.capabilities import parse_capabilities
from host.team.handoff.envelope import MAX_ENVELOPE_BYTES, Refusal
from host.team.handoff.exchange import HandoffExchange

VECTORS = np.arange(12, dtype=np.float32).reshape(3, 4) / 7


def taken(exchange, wait_s=0):
    with exchange.receive(wait_s) as handoff:
        return handoff


def request(**changes):
    return json.dumps({"handoff": 1, "kind": "request", "id": "r1", "action": "rank"} | changes)


def refused(ada, bob, code, words):
    """Both ends hear why, once, and the mailbox goes on."""
    with pytest.raises(Refusal, match=words) as refusal:
        taken(bob)
    assert refusal.value.code == code
    assert taken(bob) is None
    told = taken(ada).envelope
    assert (told.kind, told.error.code) == ("error", code)
    assert told.error.message in str(refusal.value)
    return told


def test_a_request_is_one_compact_message_and_its_reply_repeats_the_id(mail, ada, bob):
    sent = ada.send("bob", action="rank", params={"by": "价格"}, id="r1")
    assert sent.message.text == '{"handoff":1,"kind":"request","id":"r1","action":"rank","params":{"by":"价格"}}'
    with bob.receive() as got:
        assert (got.message.sender, got.envelope.params) == ("ada", {"by": "价格"})
        bob.reply(got.message.id, result=[2, 0, 1])
    reply = taken(ada)
    assert (reply.envelope.kind, reply.envelope.id, reply.envelope.result) == ("result", "r1", [2, 0, 1])
    assert reply.message.reply_to == sent.message.id
    assert [member.unread for member in mail.members()] == [0, 0, 0]


@pytest.mark.parametrize("name", ["rank", "sort", "ORDER"])
def test_an_alias_arrives_as_its_action(ada, bob, name):
    ada.send("bob", action=name)
    assert taken(bob).envelope.action == "rank"


def test_the_handshake_tells_who_takes_what_and_who_is_silent(ada, bob):
    with ThreadPoolExecutor() as pool:
        listening = pool.submit(taken, bob, 60)
        assert ada.discover(["bob"], 60) == {"bob": {"rank": ("sort", "order"), "count": ()}}
        ada.send("bob", action="count")
        assert listening.result().envelope.action == "count"
    assert ada.discover(["cy"], 0) == {"cy": None}


def test_a_late_welcome_is_not_taken_for_a_reply(mail, ada, bob):
    assert ada.discover(["bob"], 0) == {"bob": None}
    assert taken(bob) is None
    assert mail.member("shop", "ada").unread == 1
    assert taken(ada) is None
    assert mail.member("shop", "ada").unread == 0


def test_a_reply_is_awaited_by_its_id_and_its_sender(mail, ada, bob):
    first, second = (ada.send("bob", action="count") for _ in range(2))
    with HandoffExchange(mail, "shop", "cy") as cy:
        cy.send("ada", kind="result", id=second.envelope.id, result="not asked")
    bob.reply(first.message.id, result=1)
    bob.reply(second.message.id, result=2)
    with ada.receive(0, ada.replies_to(second)) as reply:
        assert reply.envelope.result == 2
    assert mail.member("shop", "ada").unread == 2


def test_other_messages_stay_for_the_inbox_and_hide_no_handoff(mail, ada, bob):
    for number in range(120):
        mail.send("shop", "ada", "bob", json.dumps({"note": number}))
    ada.send("bob", action="count")
    assert taken(bob).envelope.action == "count"
    assert mail.member("shop", "bob").unread == 120


def test_a_receiver_that_fails_gets_the_request_and_its_attachment_again(ada, bob):
    ada.send("bob", {"rows": VECTORS}, action="rank")
    with pytest.raises(ZeroDivisionError), bob.receive():
        raise ZeroDivisionError
    assert np.array_equal(taken(bob).attachments["rows"], VECTORS)


def test_a_handoff_that_the_inbox_took_can_be_opened_by_its_number(mail, ada, bob):
    sent = ada.send("bob", {"rows": VECTORS}, action="sort")
    mail.take("shop", "bob").acknowledge()
    with bob.open(sent.message.id) as got:
        assert got.envelope.action == "rank" and np.array_equal(got.attachments["rows"], VECTORS)
    with pytest.raises(Invalid, match="is not for shop/ada"), ada.open(sent.message.id):
        pass


def test_an_unknown_action_is_refused_with_those_on_offer(ada, bob):
    sent = ada.send("bob", {"rows": VECTORS}, action="dance")
    told = refused(ada, bob, "unknown_action", r"'dance'; ask for one of: rank \(sort, order\), count")
    assert told.id == sent.envelope.id
    assert not (segments.FOLDER / sent.envelope.attachments["rows"].segment).exists()


@pytest.mark.parametrize("version", [2, 0, "1", True, 1.5, None])
def test_an_unknown_version_is_refused_whatever_fields_it_has(mail, ada, bob, version):
    mail.send("shop", "ada", "bob", request(handoff=version, novel={}))
    assert refused(ada, bob, "unknown_version", "is unknown here; send version 1").id == "r1"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (request()[:-1], "one valid JSON object"),
        (request(params={"x": float("nan")}), "one valid JSON object"),
        ('{"handoff":1,"params":' + "[" * 5000, "one valid JSON object"),
        (request(action=None), "needs an `action`"),
        (request(parms={}), "parms"),
        (request(id=["r1"]), "id: "),
    ],
)
def test_a_malformed_envelope_is_refused(mail, ada, bob, text, words):
    mail.send("shop", "ada", "bob", text)
    refused(ada, bob, "malformed", words)


def test_an_oversized_envelope_is_refused_at_either_end(mail, ada, bob, scope):
    params = {"text": "汉" * (MAX_ENVELOPE_BYTES // 3)}
    with pytest.raises(Refusal, match="the limit is 32,768; send the bulk as an attachment"):
        ada.send("bob", {"rows": VECTORS}, action="rank", params=params)
    assert mail.history("shop") == [] and not list(segments.FOLDER.glob(f"andon-{scope}-*"))
    mail.send("shop", "ada", "bob", request(params=params))
    refused(ada, bob, "too_large", "the limit is 32,768")


def test_a_changed_segment_is_refused_by_its_checksum(ada, bob):
    sent = ada.send("bob", {"rows": VECTORS}, action="rank")
    path = segments.FOLDER / sent.envelope.attachments["rows"].segment
    path.chmod(0o600)
    with path.open("r+b") as file:
        file.write(b"\x01")
    refused(ada, bob, "wrong_checksum", "does not match its SHA-256")
    assert not path.exists()


def test_a_segment_meant_for_another_is_refused_and_left_alone(mail, ada, bob):
    for_cy = ada.send("cy", {"rows": VECTORS}, action="rank")
    mail.send("shop", "ada", "bob", for_cy.message.text)
    refused(ada, bob, "foreign_segment", "was not made by this sender for this recipient")
    with HandoffExchange(mail, "shop", "cy") as cy:
        assert np.array_equal(taken(cy).attachments["rows"], VECTORS)


def test_a_bad_error_gets_no_error_back(mail, ada, bob):
    mail.send("shop", "ada", "bob", request(kind="error", handoff=9))
    with pytest.raises(Refusal):
        taken(bob)
    assert mail.member("shop", "ada").unread == 0


def test_a_sender_that_has_left_does_not_block_the_mailbox(mail, ada, bob):
    ada.send("bob", kind="hello")
    ada.send("bob", action="count")
    mail.leave("shop", "ada")
    assert taken(bob).envelope.action == "count"


def test_an_unknown_recipient_leaves_no_segment(mail, ada):
    with pytest.raises(NotFound):
        ada.send("dee", {"rows": VECTORS}, action="rank")
    assert not list(segments.FOLDER.glob(f"andon-{segments.scope_of(mail.database.path, 'shop', 'ada', 'dee')}-*"))


def test_the_hop_budget_stops_an_endless_exchange(ada, bob):
    with pytest.raises(ChainStopped):
        for _ in range(100):
            ada.send("bob", action="count")
            bob.reply(taken(bob).message.id)
            taken(ada)


def test_an_alias_of_two_actions_is_refused():
    assert parse_capabilities(["rank=sort, order", "count"]) == {"rank": ["sort", "order"], "count": []}
    with pytest.raises(Invalid, match="'Sort' is offered twice"):
        parse_capabilities(["rank=sort", "count=Sort"])
