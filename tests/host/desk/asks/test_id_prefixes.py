"""The start of an id never names another ask than the one that the person saw."""

import pytest

from host.base.errors import Invalid
from host.desk import ask_service
from host.desk.ask_service import Answerer
from host.desk.asks.answers import Answer
from host.desk.asks.records import RECENT_S


async def test_a_closed_ask_keeps_its_prefix_for_a_day(desk, monkeypatch):
    monkeypatch.setattr(ask_service, "new_id", iter(["abcaaaaaaa", "abdaaaaaaa"]).__next__)
    first = await desk.ask()
    assert desk.asks.whole_id("ab") == first.id
    await desk.asks.answer(first.id, Answer(decision="deny"), Answerer("owner", "api"))
    second = await desk.ask()
    with pytest.raises(Invalid, match=f"{first.id}, {second.id}"):
        desk.asks.whole_id("ab")
    desk.clock.ahead_s += RECENT_S + 1
    assert [*map(desk.asks.whole_id, ("ab", "abc", "%", ""))] == [second.id, first.id, "%", ""]
