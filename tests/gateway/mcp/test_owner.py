"""`ask_owner`: a question at the desk, and a light that stays true however it ends."""

import os

import pytest

from hil.bench.waiting import until
from tests.gateway.mcp.conftest import failed, succeeded


@pytest.fixture
def hooked(gateway, stdio):
    """A client whose session the hooks have reported. This process stands for its CLI."""
    gateway.client.report("claude", "s1", "working", pid=os.getpid())
    return stdio(gateway.home, "--cli", "claude")


def asked(gateway):
    return until(gateway.client.asks, "the question", 90)[0]


def states(gateway):
    return [session["state"] for session in gateway.client.sessions()]


def test_a_question_lights_the_asker_s_own_session_and_its_answer_comes_back(gateway, hooked):
    asking = hooked.start("ask_owner", question="Euros or 元?")
    ask = asked(gateway)
    assert (ask["kind"], ask["text"], ask["session"]) == ("question", "Euros or 元?", "s1")
    assert states(gateway) == ["waiting"]
    gateway.client.answer(ask["id"], text="Both")
    assert succeeded(asking)["answer"] == "Both"
    assert states(gateway) == ["working"]


def test_options_become_choices(gateway, hooked):
    asking = hooked.start("ask_owner", question="Which parts?", options=["Auth", "Logs", "UI"], multiple=True)
    ask = asked(gateway)
    assert [option["label"] for option in ask["questions"][0]["options"]] == ["Auth", "Logs", "UI"]
    gateway.client.request("POST", f"/v1/asks/{ask['id']}/answer", {"answers": {"Which parts?": ["Auth", "UI"]}})
    assert succeeded(asking)["answer"] == "Auth, UI"


def test_silence_and_a_refusal_are_errors_and_no_answer(gateway, hooked):
    silence = hooked.fails("ask_owner", question="Anyone?", timeout_seconds=0.2)
    assert (silence["state"], silence["answer"], states(gateway)) == ("expired", None, ["working"])

    asking = hooked.start("ask_owner", question="Your password?")
    gateway.client.answer(asked(gateway)["id"], "deny")
    assert failed(asking)["state"] == "denied"


def test_a_cancelled_call_withdraws_its_question(gateway, hooked):
    asking = hooked.start("ask_owner", question="Never mind?")
    ask = asked(gateway)
    asking.cancel()
    assert gateway.client.get_ask(ask["id"], wait_s=60)["state"] == "withdrawn"
    assert states(gateway) == ["stale"]


def test_a_question_outlasts_a_restart_of_the_gateway(gateway, hooked):
    asking = hooked.start("ask_owner", question="Still there?")
    ask = asked(gateway)
    gateway.stop()
    gateway.start()
    gateway.client.answer(ask["id"], text="Yes")
    assert succeeded(asking)["answer"] == "Yes"


def test_a_client_without_hooks_has_a_light_only_while_it_asks(gateway, http):
    asking = http(gateway, query="?as=hermes").start("ask_owner", question="Which city?")
    ask = asked(gateway)
    assert ask["agent"] == "hermes"
    gateway.client.answer(ask["id"], text="Porto")
    assert succeeded(asking)["answer"] == "Porto"
    assert states(gateway) == ["offline"]


def test_a_gateway_stops_cleanly_while_a_call_waits_over_http(gateway, http):
    asking = http(gateway).start("ask_owner", question="Anyone?")
    asked(gateway)
    assert gateway.stop() == 0
    assert asking.exception(60) or asking.result().is_error
