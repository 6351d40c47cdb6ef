"""The hop budget: what counts as one chain, and what starts its budget again."""

import time
from itertools import cycle, pairwise

import pytest

from host.base.errors import Invalid
from host.team.backend import ChainStopped
from host.team.local_mail import LocalMail
from host.team.records import Seat

BUDGET = 5


@pytest.fixture(autouse=True)
def settings(tmp_path):
    file = tmp_path / "home/gateway.toml"
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(f"\ufeff[team]\r\nhop_budget = {BUDGET}\r\nchain_idle_s = 1000\r\n".encode())
    return file


def relay(mail, names, hops, **options):
    for _, (sender, to) in zip(range(hops), pairwise(cycle(names)), strict=False):
        mail.send("shop", sender, to, "pass it on", **options)
        mail.take("shop", to).acknowledge()


@pytest.mark.parametrize("names", [["ada"], ["ada", "bob"], ["ada", "bob", "cy"]])
def test_a_loop_is_stopped_however_many_are_in_it(mail, names):
    with pytest.raises(ChainStopped, match="Send no more"):
        relay(mail, names, 100)
    assert [message.state for message in mail.history("shop")] == ["held"] + ["read"] * BUDGET


def test_answering_an_early_message_does_not_shorten_the_chain(mail):
    first = mail.send("shop", "cy", "ada", "start")
    with pytest.raises(ChainStopped):
        relay(mail, ["ada", "bob"], 100, reply_to=first.id)


def test_a_loop_through_two_teams_is_stopped(mail):
    for team in ("shop", "lab"):
        for name in ("ada", "bob"):
            mail.join(team, name, Seat(f"/{name}"))
    with pytest.raises(ChainStopped):
        for _ in range(100):
            for team, sender, to in (("shop", "ada", "bob"), ("lab", "bob", "ada")):
                mail.send(team, sender, to, "pass it on")
                mail.take(team, to).acknowledge()


def test_many_answers_to_one_message_are_one_hop(mail):
    relay(mail, ["ada", "bob"], 1)
    assert {mail.send("shop", "bob", "cy", "a part").hop for _ in range(BUDGET * 2)} == {2}


def test_a_person_s_prompt_starts_the_budget_again(mail):
    for _ in range(3):
        relay(mail, ["ada", "bob"], BUDGET - 1)
        mail.attend("shop", "ada")
    assert mail.history("shop")[0].hop == 3 * (BUDGET - 1)


def test_a_message_after_a_long_silence_starts_a_new_chain(mail, monkeypatch):
    relay(mail, ["ada", "bob"], BUDGET)
    later = time.time() + 1001
    monkeypatch.setattr(time, "time", lambda: later)
    assert mail.send("shop", "bob", "ada", "something else").hop == 1


def test_a_release_delivers_what_was_held_and_grants_one_more_budget(mail):
    with pytest.raises(ChainStopped) as stopped:
        relay(mail, ["ada", "bob"], 100)
    mail.release(stopped.value.held.chain)
    with mail.take("shop", "ada") as (message,):
        assert message.id == stopped.value.held.id
    with pytest.raises(ChainStopped) as again:
        relay(mail, ["ada", "bob"], 100)
    assert again.value.held.hop == message.hop + BUDGET + 1


def test_a_bad_budget_is_refused_by_its_file(mail, settings):
    relay(mail, ["ada", "bob"], 1)
    settings.write_text("[team]\nhop_budget = 0")
    with LocalMail(mail.database.path) as fresh, pytest.raises(Invalid, match=r"gateway\.toml .*hop_budget must be"):
        fresh.send("shop", "bob", "ada", "hello")
