"""An allow has the agent keep a rule only if that rule was on offer."""

import json

import pytest

from host.base.errors import Invalid
from host.desk.ask_service import Answerer
from host.desk.asks.answers import Answer

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
RULES = {"session": "Bash(make *)"}


async def allow(desk, ask, remember, decision="allow"):
    return await desk.asks.answer(ask.id, Answer(decision=decision, remember=remember), Answerer("owner", "api"))


async def test_the_rule_that_was_kept_is_logged(desk):
    await allow(desk, await desk.ask(rules=RULES), "session")
    logged = json.loads(desk.store.value("SELECT data FROM events WHERE type = 'ask.closed'"))
    assert (logged["who"], logged["rules"][logged["remembered"]]) == ("owner", "Bash(make *)")


@pytest.mark.parametrize(
    ("text", "rules", "cause"),
    [
        ("sudo make install", RULES, "it is L4"),
        (f"make TOKEN={TOKEN}", RULES, "it holds a secret"),
        ("make", {"session": f"Bash(make TOKEN={TOKEN})"}, "no such rule"),
        ("make", {}, "no such rule"),
    ],
)
async def test_some_asks_can_only_be_allowed_once(desk, text, rules, cause):
    ask = await desk.ask(text, rules=rules)
    assert ask.rules == {}
    with pytest.raises(Invalid, match=cause):
        await allow(desk, ask, "session")
    assert (await allow(desk, ask, None)).state == "allowed"


async def test_another_scope_than_the_offered_one_or_a_denial_keeps_nothing(desk):
    ask = await desk.ask(rules=RULES)
    with pytest.raises(Invalid, match="allow it once, or for the session"):
        await allow(desk, ask, "always")
    with pytest.raises(Invalid, match='goes with the decision "allow"'):
        await allow(desk, ask, "session", "deny")
    assert desk.asks.get(ask.id).state == "open"
